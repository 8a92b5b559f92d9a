package eig

// The reduction's reflections turn T's eigenvectors into A's (see
// internal/tridiagonal). Vectors are independent, so a thread takes a strip of them
// through all the reflections while it stays in cache, and writes it out as columns
// of the result.

import (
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

// transform sets vectors to A's eigenvectors, as columns and in order.
func (w *Solver) transform(vectors *mat.Dense[float64]) {
	size, strip := blockSize, stripSize
	if w.n >= wideSize {
		size, strip = 2*size, 2*strip
	}
	w.form.Pack(size)
	run(w.n, pieces(w.n, strip), transformStrips{w, *vectors, strip})
}

type transformStrips struct {
	*Solver
	result mat.Dense[float64]
	strip  int
}

// Do finishes one strip of eigenvectors.
func (t transformStrips) Do(task int) {
	first, last := task*t.strip, min((task+1)*t.strip, t.n)
	s := parallel.Get[scratch]()
	defer parallel.Put(s)
	reshape(last-first, t.n, &s.wide)
	for k, i := range t.rank[first:last] {
		copy(s.wide.Row(k), t.q.Row(i))
	}
	t.form.TransformRows(s.wide.Raw())
	mat.Copy(t.result.Slice(0, t.n, first, last), s.wide.T())
}
