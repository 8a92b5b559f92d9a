package learn

import "sync"

// A memo keeps values that are slow to make. The zero value is empty, and is safe for concurrent use.
type memo[K comparable, V any] struct {
	onlyLatest bool // It forgets the others whenever it makes a value.

	mutex  sync.Mutex
	values map[K]V
}

// get returns the value of a key, which it makes if it does not have it.
func (m *memo[K, V]) get(key K, create func() (V, error)) (V, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if value, ok := m.values[key]; ok {
		return value, nil
	}
	if m.values == nil || m.onlyLatest {
		m.values = map[K]V{}
	}
	value, err := create()
	if err == nil {
		m.values[key] = value
	}
	return value, err
}
