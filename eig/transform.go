package eig

// The reduction's reflections turn T's eigenvectors into A's (see
// internal/householder). Vectors are independent, so a thread takes a strip of them
// through all the reflections while it stays in cache, and writes it out as columns
// of the result.

import (
	"github.com/evenness/evenness/internal/householder"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/mat"
)

// A matrix of at least wideSize rows has blocks of reflections, and strips, of twice these sizes.
var (
	blockSize = 16
	stripSize = 24 // whole tiles of a product, and whole cache lines of the result
	wideSize  = 160
)

// scratch is a task's own memory.
type scratch struct{ wide mat.Dense[float64] }

// transform multiplies the rows of q by the reflections, and sets column k of result to row rank[k].
func transform(result, q *mat.Dense[float64], rank []int, p *householder.Sequence[float64]) {
	n, size, strip := len(rank), blockSize, stripSize
	if n >= wideSize {
		size, strip = 2*size, 2*strip
	}
	p.Pack(size)
	run(n, pieces(n, strip), transformStrips{*result, *q, rank, p, strip})
}

type transformStrips struct {
	result, q mat.Dense[float64]
	rank      []int
	p         *householder.Sequence[float64]
	strip     int
}

// Do finishes one strip of vectors.
func (t transformStrips) Do(task int) {
	n := len(t.rank)
	first, last := task*t.strip, min((task+1)*t.strip, n)
	s := parallel.Get[scratch]()
	defer parallel.Put(s)
	reshape(last-first, n, &s.wide)
	for k, i := range t.rank[first:last] {
		copy(s.wide.Row(k), t.q.Row(i))
	}
	t.p.TransformRows(s.wide.Raw())
	mat.Copy(t.result.Slice(0, n, first, last), s.wide.T())
}
