// Package array decodes the block of elements that lies behind the header of
// every binary format, and builds tables from such blocks.
package array

import (
	"fmt"
	"io"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/mat"
)

// Type is the type of an array's elements.
type Type struct {
	Kind      byte // NumPy's f, i, u or b for numbers and U or S for strings, or B for bfloat16
	Size      int  // in bytes
	BigEndian bool
}

// IsText reports whether the elements are strings.
func (t Type) IsText() bool { return t.Kind == 'U' || t.Kind == 'S' }

// Array is an array whose elements have yet to be read, which can be done once.
// It is seen as a matrix with a row for each first index.
type Array struct {
	Type
	Fortran bool // the first index varies fastest

	shape      []int
	rows, cols int
	r          io.Reader
	rounding   Rounding // observes the first rows that Floats reads
}

// New returns the array whose elements r holds, in size bytes or fewer. It
// checks that they are within the limits and are all there, so that no header
// can cause an allocation that its file does not justify.
func New(r io.Reader, size int64, t Type, shape []int64) (*Array, error) {
	a := &Array{Type: t, r: r, rows: 1, cols: 1}
	for k, n := range shape {
		rows, cols := n, int64(1)
		if k > 0 {
			rows, cols = int64(a.rows), int64(a.cols)*min(n, data.MaxColumns+1)
		}
		// A vector may hold all the entries of a sparse matrix.
		if err := check.Size(rows, cols); err != nil && (len(shape) > 1 || n > data.MaxValues) {
			return nil, fmt.Errorf("its shape is %v: %w", shape, err)
		}
		a.shape, a.rows, a.cols = append(a.shape, int(n)), int(rows), int(cols)
	}
	if a.cols == 0 {
		return nil, check.Malformed("its shape is %v, which is not rows of values", shape)
	}
	if err := a.checkSize(size); err != nil {
		return nil, err
	}
	return a, nil
}

func (a *Array) checkSize(size int64) error {
	if a.Bytes() > size {
		return check.Malformed("it is cut short: shape %v takes %d bytes, and there are %d; copy or save it again",
			a.shape, a.Bytes(), size)
	}
	return nil
}

// Bytes returns the size of all the elements.
func (a *Array) Bytes() int64 { return int64(a.rows) * int64(a.cols) * int64(a.Size) }

// Table reads the array as the features of a file that has no labels.
func (a *Array) Table(opts data.ReadOptions) (*data.Table, error) {
	if err := Unlabelled(opts); err != nil {
		return nil, err
	}
	return a.features(opts.Schema)
}

// Unlabelled refuses the options that a file of bare numbers cannot meet.
func Unlabelled(opts data.ReadOptions) error {
	if opts.Labels == data.LabelsRequired {
		return check.Unmatched("the file holds no labels; give them with Options.LabelsFile")
	}
	return check.Plain(opts)
}

// features reads the array as a table of numbers, or of one text column. model may be nil.
func (a *Array) features(model *data.Schema) (*data.Table, error) {
	if a.shape == nil {
		return nil, check.Malformed("it is a single value, not rows of values")
	}
	if a.IsText() {
		texts, err := a.Strings()
		return &data.Table{Texts: []data.TextColumn{{Name: "text", Values: texts}}}, err
	}
	rows, cols := a.rows, a.cols
	if model != nil && len(a.shape) == 1 && rows == model.Numbers {
		rows, cols = 1, rows // a single query
	}
	if err := check.Size(int64(rows), int64(cols)); err != nil {
		return nil, err
	}
	values, err := a.Floats()
	if err != nil {
		return nil, err
	}
	t := &data.Table{Numbers: mat.FromSlice(rows, cols, values)}
	if model != nil {
		return t, nil
	}
	return t, a.rounding.Check(t)
}

// labels reads one label a row. A row of zeros and ones is spelled as a list, such as [0 1 1].
func (a *Array) labels() ([]string, error) {
	if a.cols == 1 || a.IsText() {
		return a.Strings()
	}
	values, err := a.Floats()
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(values, func(v float32) bool { return v != 0 && v != 1 }) {
		return nil, check.Malformed("its shape is %v, but it is not zeros and ones; "+
			"for scores of classes, save y.argmax(1)", a.shape)
	}
	labels := []string{}
	for row := range slices.Chunk(values, a.cols) {
		labels = append(labels, fmt.Sprint(row))
	}
	return labels, nil
}

// Labels reads a as the labels in source, unless opening it gave an error.
func Labels(source string, a *Array, err error) (labels []string, _ error) {
	if err == nil {
		labels, err = a.labels()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	return labels, nil
}
