// Package check holds what all readers share: the checks of the size limits, the constructors
// of their errors, and the rules about columns.
package check

import (
	"errors"
	"fmt"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/remedy"
)

// Errorf is [fmt.Errorf], but returns a [data.OptionError] if the message names any option,
// as package remedy describes.
func Errorf(format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	var options []string
	for _, part := range remedy.Parse(err.Error()) {
		if part.Option != nil && !slices.Contains(options, part.Option.Name) {
			options = append(options, part.Option.Name)
		}
	}
	if options == nil {
		return err
	}
	return &data.OptionError{Options: options, Err: err}
}

// Malformed returns a [data.ErrFormat] with the given reason.
func Malformed(format string, args ...any) error {
	return Errorf("%w: %s", data.ErrFormat, fmt.Sprintf(format, args...))
}

// Unmatched returns a [data.ErrColumns] with the given reason.
func Unmatched(format string, args ...any) error {
	return Errorf("%w: %s", data.ErrColumns, fmt.Sprintf(format, args...))
}

// CutShort explains a failure to read bytes that should have been there.
func CutShort(err error) error {
	if errors.Is(err, data.ErrLimit) || errors.Is(err, data.ErrFormat) {
		return err
	}
	return Malformed("it is cut short or damaged (%v); copy or save it again", err)
}

// ErrNoRows is the error for a file without data.
var ErrNoRows = Malformed("the file has no rows of data")

// Size refuses a dense table that is past the limits.
func Size(rows, cols int64) error {
	if rows > data.MaxRows || cols > data.MaxColumns || rows*cols > data.MaxValues {
		return fmt.Errorf("%w: a table may have %d rows, %d columns and %d numbers",
			data.ErrLimit, data.MaxRows, data.MaxColumns, int64(data.MaxValues))
	}
	return nil
}

// SparseSize refuses a sparse table that is past the limits.
func SparseSize(rows, cols, entries int64) error {
	if rows > data.MaxRows || cols > data.MaxSparseColumns || entries > data.MaxValues/2 {
		return fmt.Errorf("%w: a sparse table may have %d rows, %d columns and %d entries",
			data.ErrLimit, data.MaxRows, data.MaxSparseColumns, int64(data.MaxValues/2))
	}
	return nil
}

// Unpacked refuses compressed data that grows more than real data does.
func Unpacked(packed, unpacked int64) error {
	if unpacked > data.UnpackAllowance+data.MaxRatio*packed {
		return fmt.Errorf("%w: it unpacks to over %d times its size; if it is genuine, unpack it first",
			data.ErrLimit, data.MaxRatio)
	}
	return nil
}

// In returns what a reader found in source, or its error under source's name.
func In(source string, t *data.Table, err error) (*data.Table, error) {
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	t.Source = source
	return t, nil
}
