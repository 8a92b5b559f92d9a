package npy

// This file reads the sparse matrices that scipy.sparse.save_npz writes.

import (
	"fmt"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/array"
	"github.com/evenness/evenness/data/internal/check"
)

// SciPy saves a sparse matrix as the arrays "format", "shape" and "data", and
// others that say where each value of data goes:
//
//	coo   its row is in "row" and its column in "col", or both are in "coords"
//	csr   its column is in "indices", and row i runs from indptr[i] to indptr[i+1]
//	csc   the same, with rows and columns exchanged

func isSparse(f array.Archive) bool {
	return !slices.Contains(data.MatchColumns(f.Names, []string{"format", "shape", "data"}), -1)
}

// member decodes the named array, unless *err is already set.
func member[V any](f array.Archive, name string, decode func(*array.Array) ([]V, error), err *error) (values []V) {
	switch i := slices.Index(f.Names, name); {
	case *err != nil:
	case i < 0:
		*err = check.Malformed("the sparse matrix has no array %q", name)
	default:
		values, *err = array.Read(f, i, decode)
	}
	return values
}

func readSparse(f array.Archive, opts data.ReadOptions) (*data.Table, error) {
	err := array.Unlabelled(opts)
	indices := func(name string) []int { return member(f, name, (*array.Array).Indices, &err) }
	format, shape := member(f, "format", (*array.Array).Strings, &err), indices("shape")
	if err != nil {
		return nil, err
	}
	isKnownFormat := len(format) == 1 && slices.Contains([]string{"csr", "csc", "coo"}, format[0])
	if !isKnownFormat || len(shape) != 2 || shape[1] == 0 {
		return nil, check.Malformed("only a matrix in csr, csc or coo form can be read; save matrix.tocsr()")
	}
	values := member(f, "data", (*array.Array).Floats, &err)
	if err == nil {
		err = check.SparseSize(int64(shape[0]), int64(shape[1]), int64(len(values)))
	}
	// Empty rows take no room in the file, but they do in memory.
	if err == nil && shape[0]/1000 > 100+len(values) {
		err = fmt.Errorf("%w: it claims %d rows for %d entries", data.ErrLimit, shape[0], len(values))
	}

	var rows, columns []int
	switch {
	case format[0] == "csr":
		rows, columns = expand(indices("indptr"), shape[0], len(values)), indices("indices")
	case format[0] == "csc":
		rows, columns = indices("indices"), expand(indices("indptr"), shape[1], len(values))
	case slices.Contains(f.Names, "coords"):
		both := indices("coords")
		rows, columns = both[:len(both)/2], both[len(both)/2:]
	default:
		rows, columns = indices("row"), indices("col")
	}
	if err != nil {
		return nil, err
	}
	if len(rows) != len(values) || len(columns) != len(values) ||
		len(values) > 0 && (slices.Max(rows) >= shape[0] || slices.Max(columns) >= shape[1]) {
		return nil, check.Malformed("the sparse matrix's indices do not fit its shape %v and its %d values",
			shape, len(values))
	}

	// A counting sort by row. next[i] starts where row i does, and finishes where it ends.
	next := make([]int, shape[0]+1)
	for _, i := range rows {
		next[i+1]++
	}
	for i := range shape[0] {
		next[i+1] += next[i]
	}
	entries := make([]array.Entry, len(values))
	for k, i := range rows {
		entries[next[i]] = array.Entry{Column: int32(columns[k]), Value: values[k]}
		next[i]++
	}
	return &data.Table{Sparse: array.Sparse(entries, next[:shape[0]], 0, shape[1])}, nil
}

// expand returns which of n runs each of count values is in, given where the
// runs start. It returns nil if starts does not divide the values into n runs.
func expand(starts []int, n, count int) []int {
	if len(starts)-1 != n || starts[0] != 0 || starts[n] != count || !slices.IsSorted(starts) {
		return nil
	}
	runs := make([]int, count)
	for i := range n {
		for k := starts[i]; k < starts[i+1]; k++ {
			runs[k] = i
		}
	}
	return runs
}
