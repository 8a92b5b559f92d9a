package parallel

import "sync"

// pools maps the nil pointer of each type to that type's pool. Go has no
// generic variables, so a generic function cannot keep a pool of its own.
var pools sync.Map

// poolOf is not generic, so that sync.Map's generic code is compiled only in this package.
//
//go:noinline
func poolOf(key any) *sync.Pool {
	p, ok := pools.Load(key)
	if !ok {
		p, _ = pools.LoadOrStore(key, new(sync.Pool))
	}
	return p.(*sync.Pool)
}

// Get returns scratch space: a zero S, or one that was given to [Put].
func Get[S any]() *S {
	if s, ok := poolOf((*S)(nil)).Get().(*S); ok {
		return s
	}
	return new(S)
}

// Put gives s back for reuse.
func Put[S any](s *S) { poolOf((*S)(nil)).Put(s) }
