// Package identity says which run some saved work belongs to, so that a checkpoint
// or a study's trial is reused only by the run that would compute it again.
//
// A run's identity is a set of values, which are compared as JSON. Most are plain
// settings. Data is represented by its [Digest], and the code by [Program].
//
// A checkpoint stores the values by name ([Encode]), so that it can tell the user
// which of them changed ([Differences]). A study stores only their [Sum].
package identity

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// Encode returns each of the named values as JSON.
func Encode(values map[string]any) (map[string]json.RawMessage, error) {
	encoded := map[string]json.RawMessage{}
	for name, value := range values {
		text, err := json.Marshal(value)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		encoded[name] = text
	}
	return encoded, nil
}

// Differences returns a phrase for each value that differs between two results
// of [Encode], in order of name.
func Differences(then, now map[string]json.RawMessage) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(now)), maps.Keys(then))
	slices.Sort(names)
	var differences []string
	for _, name := range slices.Compact(names) {
		was, is := cmp.Or(string(then[name]), "unset"), cmp.Or(string(now[name]), "unset")
		if was != is {
			differences = append(differences, fmt.Sprintf("%s was %s and is now %s", name, was, is))
		}
	}
	return differences
}

// A Sum is the digest of an identity. The zero value is that of the empty identity.
type Sum [32]byte

// With returns the sum of an identity that has one more value.
func (s Sum) With(value any) (Sum, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return Sum{}, err
	}
	return SumOf(s[:], text), nil
}

// SumOf returns the digest of the parts, joined.
func SumOf(parts ...[]byte) Sum {
	d := NewDigest()
	for _, part := range parts {
		d.Write(part)
	}
	return Sum(d.Sum(nil))
}
