package npy

// This file opens an npy file whose rows stay on disk.

import (
	"io"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/array"
	"github.com/evenness/evenness/data/internal/check"
)

// Open is [Read] for a file that may not fit in memory. A matrix of numbers in C
// order stays in r, and the table's OnDisk reads it as needed, so r must stay
// open and unchanged. Any other array is read at once.
func Open(r io.ReaderAt, size int64, source string, opts data.ReadOptions) (*data.Table, error) {
	h, err := readHeader(io.NewSectionReader(r, 0, size))
	if err != nil || h.IsText() || h.fortran || len(h.shape) < 2 {
		t, err := Read(io.NewSectionReader(r, 0, size), size, source, opts)
		if err == nil && h.fortran {
			t.Notes = append(t.Notes, "it is in Fortran order, so all of it is held in memory; "+
				"to avoid that, save numpy.ascontiguousarray(X)")
		}
		return t, err
	}
	t := new(data.Table)
	err = array.Unlabelled(opts)
	if err == nil {
		t.OnDisk, err = array.OnDisk(io.NewSectionReader(r, h.size, size-h.size), h.Type, h.shape, source)
	}
	return check.In(source, t, err)
}
