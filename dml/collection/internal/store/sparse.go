package store

// This file keeps the sparse parts of embeddings in an inverted index.
//
// A blended model's embedding ends with the raw features, of which a text has few.
// Their share of a squared distance is ‖q‖² + ‖g‖² − 2·q·g, and q·g has a term only
// where both are nonzero. So each column lists the rows that use it, and a query
// walks the lists of its own columns. As in package retrieval, the sums are taken
// in float64 and always in the order of the columns, so that nothing cancels and a
// duplicate is at distance exactly zero.

import "sort"

// A posting is a row's value in some column.
type posting struct {
	row   int32
	value float32
}

func (t *Table) addSparse(row int, e Embedding) {
	for k, column := range e.Columns {
		t.columns[column] = append(t.columns[column], posting{int32(row), e.Values[k]})
	}
	if len(t.columns) > 0 {
		t.squares = append(t.squares, squaredLength(e.Values))
	}
}

func squaredLength(values []float32) (sum float64) {
	for _, v := range values {
		sum += float64(v) * float64(v)
	}
	return sum
}

// A SparseQuery is the sparse part of a query, with a snapshot of the table's lists for its columns.
type SparseQuery struct {
	values  []float32
	lists   [][]posting
	squares []float64
}

// SparseQuery returns nil if the table's embeddings have no sparse part.
func (v *View) SparseQuery(e Embedding) *SparseQuery {
	t := v.table
	if t.options.Sparse == 0 {
		return nil
	}
	q := &SparseQuery{e.Values, make([][]posting, len(e.Columns)), v.squares}
	t.mu.RLock()
	defer t.mu.RUnlock()
	for k, column := range e.Columns {
		list := t.columns[column]
		q.lists[k] = list[:sort.Search(len(list), func(i int) bool { return int(list[i].row) >= v.Len() })]
	}
	return q
}

// SquaredDistances sets dst, which has a place for each row, to the squared distance of its sparse part.
func (q *SparseQuery) SquaredDistances(dst []float64) {
	clear(dst)
	for k, list := range q.lists {
		v := float64(q.values[k])
		for _, p := range list {
			dst[p.row] += v * float64(p.value)
		}
	}
	square := squaredLength(q.values)
	for row, product := range dst {
		dst[row] = square + q.squares[row] - 2*product
	}
}
