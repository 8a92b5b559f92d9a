// Package fault defines the errors that several packages export, so that [errors.Is]
// gives the same answer for the same fault whichever package reported it.
//
// The one other such error is [mat.ErrNotFinite]. It is not defined here because
// package eig reports it, and must not depend on anything above package mat.
package fault

import (
	"errors"
	"fmt"

	"github.com/evenness/evenness/mat"
)

// Packages export these errors under the same names.
var (
	// ErrOptions reports a setting that is out of range, or conflicts with another.
	ErrOptions = errors.New("bad setting")
	// ErrData reports data that was read correctly, but cannot be learned from or scored.
	ErrData = errors.New("unusable data")
	// ErrDamaged reports a saved file that is not as it was written.
	ErrDamaged = errors.New("the file is damaged")
	// ErrVersion reports a saved file whose format is too new to read.
	ErrVersion = errors.New("the file is from a newer version of evenness")
	// ErrMismatch reports stored embeddings that are not those of the given model or rows.
	ErrMismatch = errors.New("the stored embeddings do not match")
)

// ErrNotFiniteData reports a NaN, an infinity or too large a value in the caller's
// data, as opposed to one that a computation produced. It matches both [ErrData]
// and [mat.ErrNotFinite].
var ErrNotFiniteData = fmt.Errorf("%w: %w", ErrData, mat.ErrNotFinite)

// Overflowed reports whether err is about a NaN or an infinity that a computation
// produced, as opposed to one that was in the data.
func Overflowed(err error) bool {
	return errors.Is(err, mat.ErrNotFinite) && !errors.Is(err, ErrData)
}

// Errorf is like [fmt.Errorf], but the error also wraps kind, whose text does not
// appear in the message. It serves a caller that can describe the fault more exactly.
func Errorf(kind error, format string, args ...any) error {
	return &classified{fmt.Errorf(format, args...), kind}
}

// classified has the message of err, and wraps both err and kind.
type classified struct{ err, kind error }

func (c *classified) Error() string   { return c.err.Error() }
func (c *classified) Unwrap() []error { return []error{c.err, c.kind} }
