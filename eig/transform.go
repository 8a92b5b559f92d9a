package eig

// The reduction's reflections turn T's eigenvectors into A's (see
// internal/householder). Vectors are independent, so a thread takes a strip of them
// through all the reflections while it stays in cache, and writes it out as columns
// of the result.

import (
	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/internal/householder"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/mat"
)

// The longer a strip is, the less often the reflections come from memory. See BenchmarkSym.
var (
	blockSize = 16 // reflections; three times as many from wideSize rows on
	wideSize  = 400
	stripSize = 24 // the fewest vectors in a strip
)

// Strips come in multiples of this number, so that they divide evenly among most numbers of threads.
const stripsAtOnce, maxStripSize = 16, 132

// scratch is a task's own memory.
type scratch struct{ wide mat.Dense[float64] }

// transform multiplies the rows of q by the reflections, and sets column k of result to row rank[k].
func transform(result, q *mat.Dense[float64], rank []int, p *householder.Sequence[float64]) {
	n, size := len(rank), blockSize
	if n >= wideSize {
		size *= 3
	}
	strips := stripsAtOnce * pieces(n, stripsAtOnce*maxStripSize)
	strip := max(asm.TileRows*pieces(n, asm.TileRows*strips), stripSize)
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
