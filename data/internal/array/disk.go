package array

// This file reads rows from disk on demand, for an array that may not fit in memory.

import (
	"fmt"
	"io"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/internal/parallel"
)

// OnDisk returns the rows of an array of numbers in C order, which are read
// from r only when asked for. They are not held in memory, so only the numbers of rows
// and of columns are limited. source names the file in the errors of reading.
func OnDisk(r *io.SectionReader, t Type, shape []int64, source string) (data.Rows, error) {
	row, err := New(nil, r.Size(), t, append([]int64{min(shape[0], 1)}, shape[1:]...))
	if err == nil {
		err = check.Size(shape[0], 1)
	}
	if err != nil {
		return nil, err
	}
	row.shape[0], row.rows = int(shape[0]), int(shape[0])
	if err := row.checkSize(r.Size()); err != nil {
		return nil, err
	}
	return diskRows{row, r, source}, nil
}

type diskRows struct {
	*Array
	file   io.ReaderAt
	source string
}

type diskScratch struct{ bytes []byte }

func (d diskRows) Dims() (rows, cols int) { return d.rows, d.cols }

// Read fetches each run of consecutive rows at once, up to a size that stays in the cache.
func (d diskRows) Read(b *data.Batch[float32], rows []int) error {
	b.IsSparse = false
	b.Dense.Resize(len(rows), d.cols)
	rowBytes := d.cols * d.Size
	longest := max(1, 4*chunkBytes/rowBytes)
	scratch := parallel.Get[diskScratch]()
	defer parallel.Put(scratch)
	if len(scratch.bytes) < longest*rowBytes {
		scratch.bytes = make([]byte, longest*rowBytes)
	}
	for k := 0; k < len(rows); {
		run := 1
		for run < longest && k+run < len(rows) && rows[k+run] == rows[k]+run {
			run++
		}
		elements := scratch.bytes[:run*rowBytes]
		if n, err := d.file.ReadAt(elements, int64(rows[k])*int64(rowBytes)); n < len(elements) {
			return fmt.Errorf("%s: row %d: %w", d.source, rows[k]+n/rowBytes+1, check.CutShort(err))
		}
		d.toLittleEndian(elements)
		d.decode(b.Dense.Data()[k*d.cols:][:run*d.cols], elements)
		k += run
	}
	return nil
}
