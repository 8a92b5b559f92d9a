package nn

// Dropout zeroes a random share of some values, and scales the rest up so that
// the expected value is unchanged. It comes in three forms, which differ in where
// their random numbers come from: a seed (Dropout), a mask that is drawn once
// (Mask), or the caller's generator (Thin).

import (
	"math/rand/v2"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

// Dropout sets dst, which may be x, to x with each element dropped with
// probability rate. The choice depends only on seed and on the element's place,
// so the backward pass is the same call on the gradient.
func Dropout[T mat.Float](dst, x *mat.Dense[T], rate float64, seed uint64) {
	rows, _ := x.Dims()
	if rate == 0 && dst == x {
		return
	}
	parallel.For((rows+dropoutRows-1)/dropoutRows, dropoutJob[T]{*dst, *x, uint64(rate * (1 << 16)), seed})
}

// dropoutRows is the number of rows that share a generator and a thread.
const dropoutRows = 64

type dropoutJob[T mat.Float] struct {
	dst, x mat.Dense[T]
	cut    uint64 // an element is dropped if its 16 random bits are below this
	seed   uint64
}

func (j dropoutJob[T]) Do(chunk int) {
	var rng rand.PCG
	rng.Seed(j.seed, uint64(chunk))
	rows, _ := j.x.Dims()
	for r := chunk * dropoutRows; r < min(rows, (chunk+1)*dropoutRows); r++ {
		j.dropRow(r, &rng)
	}
}

func (j *dropoutJob[T]) dropRow(r int, rng *rand.PCG) {
	// Looking the factor up avoids a branch that could not be predicted.
	factor := [2]T{T(1<<16) / T(1<<16-j.cut), 0}
	dst := j.dst.Row(r)
	var bits uint64
	for i, v := range j.x.Row(r) {
		if i%4 == 0 {
			bits = rng.Uint64()
		}
		dst[i] = v * factor[(bits&0xffff-j.cut)>>63]
		bits >>= 16
	}
}

// VariationalDropout is [Dropout] for sequences of the given lengths, which lie
// one after the other in x. All the rows of a sequence lose the same columns.
func VariationalDropout[T mat.Float](dst, x *mat.Dense[T], lengths []int, rate float64, seed uint64) {
	if rate == 0 && dst == x {
		return
	}
	parallel.For(len(lengths), variationalJob[T]{dropoutJob[T]{*dst, *x, uint64(rate * (1 << 16)), seed}, lengths})
}

type variationalJob[T mat.Float] struct {
	dropoutJob[T]
	lengths []int
}

func (j variationalJob[T]) Do(sequence int) {
	first := 0
	for _, length := range j.lengths[:sequence] {
		first += length
	}
	var rng rand.PCG
	for r := first; r < first+j.lengths[sequence]; r++ {
		rng.Seed(j.seed, uint64(sequence))
		j.dropRow(r, &rng)
	}
}

// A Mask is the quickest dropout, for wide rows. A fresh random number for each
// value would take longer than the rest of a step. So one long mask is drawn once,
// and each row gets a window on it at a random place. A nil Mask drops nothing.
type Mask[T mat.Float] struct {
	source  *rand.PCG
	rng     *rand.Rand
	factors []T
	windows []int
}

const maskWindows = 1 << 15

// NewMask returns a mask for rows of up to the given width.
func NewMask[T mat.Float](rate float64, width int, seed uint64) *Mask[T] {
	if rate <= 0 {
		return nil
	}
	source := rand.NewPCG(seed, 0xd0)
	m := &Mask[T]{source: source, rng: rand.New(source), factors: make([]T, maskWindows+width)}
	for i := range m.factors {
		if m.rng.Float64() >= rate {
			m.factors[i] = T(1 / (1 - rate))
		}
	}
	return m
}

// Seed makes the next windows depend only on seed.
func (m *Mask[T]) Seed(seed uint64) {
	if m != nil {
		m.source.Seed(seed, 0xd1)
	}
}

// Draw chooses the windows of a batch's rows.
func (m *Mask[T]) Draw(rows int) {
	if m != nil {
		m.windows = slice.Resize(m.windows, rows)
		for i := range m.windows {
			m.windows[i] = m.rng.IntN(maskWindows)
		}
	}
}

// Apply drops some of the values of one of the batch's rows.
func (m *Mask[T]) Apply(row int, values []T) {
	if m != nil {
		asm.Mul(values, values, m.Factors(row, len(values)))
	}
}

// Factors returns what [Mask.Apply] multiplies the first n values of a row by. The mask must not be nil.
func (m *Mask[T]) Factors(row, n int) []T { return m.factors[m.windows[row]:][:n] }

// Thin keeps each value with the given probability.
func Thin[T mat.Float](values []T, kept float64, rng *rand.Rand) {
	for k := range values {
		values[k] /= T(kept)
		if rng.Float64() >= kept {
			values[k] = 0
		}
	}
}

// Mix derives the nth of a family of unrelated seeds from one.
func Mix(seed uint64, n int) uint64 {
	var rng rand.PCG
	rng.Seed(seed, uint64(n))
	return rng.Uint64()
}
