package bidaf

// Attention flow lets each token of a passage see the query. With hₜ the rows of
// H for one passage, and uⱼ the rows of U for its query:
//
//	Sₜⱼ = w₁·hₜ + w₂·uⱼ + w₃·(hₜ∘uⱼ)         similarity
//	ũₜ  = Σⱼ Aₜⱼ uⱼ,  Aₜ = softmax(Sₜ)        the query's words relevant to token t
//	h̃   = Σₜ bₜ hₜ,   b = softmax(maxⱼ Sₜⱼ)   the passage's words relevant to the query
//	Gₜ  = [hₜ; ũₜ; hₜ∘ũₜ; hₜ∘h̃]
//
// No hₜ∘uⱼ is ever formed: with vⱼ = w₁ + w₃∘uⱼ, the similarities are the product
// H·Vᵀ plus w₂·uⱼ in each column. Both softmaxes subtract their greatest input,
// so nothing overflows.
//
// Questions do not interact here, so each is a task of its own. A task keeps its
// share of w's gradient apart, and the shares are added in order.

import (
	"math"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/internal/nn"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

type attention[T mat.Float] struct {
	w nn.Param[T] // 3 × D: w₁, w₂ and w₃

	batch     *batch
	x, dx, dg *mat.Dense[T]
	g         mat.Dense[T] // P × 4D
	flows     []flow[T]    // one for each question
}

// flow is what attention keeps about a passage of t tokens and a query of j.
type flow[T mat.Float] struct {
	v, dv             mat.Dense[T] // j × D
	a, ds             mat.Dense[T] // t × j
	b, db             []T          // t
	best              []int        // t: the column of the greatest similarity
	offsets           []T          // j: w₂·uⱼ, and later its gradient
	summary, dSummary []T          // D: h̃
	dw                mat.Dense[T] // 3 × D
}

func newAttention[T mat.Float](p *params[T], size int) *attention[T] {
	return &attention[T]{w: p.Add("attention.weight", 3, size, math.Sqrt(1/float64(size)))}
}

// forward returns G, given the contextual layer's output x (N × D).
func (l *attention[T]) forward(b *batch, x *mat.Dense[T]) *mat.Dense[T] {
	_, size := x.Dims()
	l.batch, l.x = b, x
	l.g.Resize(b.passageTokens(), 4*size)
	for len(l.flows) < b.len() {
		l.flows = append(l.flows, flow[T]{})
	}
	parallel.For(b.len(), attendForward[T]{l})
	return &l.g
}

// backward sets dx from dg, which it overwrites.
func (l *attention[T]) backward(dx, dg *mat.Dense[T]) {
	l.dx, l.dg = dx, dg
	dx.Resize(l.x.Dims())
	parallel.For(l.batch.len(), attendBackward[T]{l})
	for i := range l.batch.len() {
		mat.AddScaled(l.w.Grad, 1, &l.flows[i].dw)
	}
}

type attendForward[T mat.Float] struct{ *attention[T] }

func (l attendForward[T]) Do(question int) {
	f, w := &l.flows[question], l.w.Value
	_, d := l.x.Dims()
	t0, t1 := l.batch.passage(question)
	j0, j1 := l.batch.query(question)
	h, u, g := l.x.Slice(t0, t1, 0, d), l.x.Slice(j0, j1, 0, d), l.g.Slice(t0, t1, 0, 4*d)
	tokens, words := t1-t0, j1-j0

	f.v.Resize(words, d)
	f.offsets = slice.Resize(f.offsets, words)
	for j := range words {
		copy(f.v.Row(j), w.Row(0))
		asm.MulAdd(f.v.Row(j), w.Row(2), u.Row(j))
		f.offsets[j] = asm.Dot(w.Row(1), u.Row(j))
	}
	f.a.Resize(tokens, words)
	mat.Mul(&f.a, h, f.v.T())

	f.b, f.best = slice.Resize(f.b, tokens), slice.Resize(f.best, tokens)
	for t := range tokens {
		s, best := f.a.Row(t), 0
		for j := range s {
			s[j] += f.offsets[j]
			if s[j] > s[best] {
				best = j
			}
		}
		f.b[t], f.best[t] = s[best], best
		asm.Softmax(s, s)
	}
	asm.Softmax(f.b, f.b)

	mat.Mul(g.Slice(0, tokens, d, 2*d), &f.a, u)
	f.summary = slice.Resize(f.summary, d)
	mat.MulVec(f.summary, h.T(), f.b)
	for t := range tokens {
		own, attended, withAttended, withSummary := quarters(g.Row(t))
		copy(own, h.Row(t))
		asm.Mul(withAttended, own, attended)
		asm.Mul(withSummary, own, f.summary)
	}
}

type attendBackward[T mat.Float] struct{ *attention[T] }

func (l attendBackward[T]) Do(question int) {
	f, w := &l.flows[question], l.w.Value
	_, d := l.x.Dims()
	t0, t1 := l.batch.passage(question)
	j0, j1 := l.batch.query(question)
	h, u := l.x.Slice(t0, t1, 0, d), l.x.Slice(j0, j1, 0, d)
	dh, du := l.dx.Slice(t0, t1, 0, d), l.dx.Slice(j0, j1, 0, d)
	tokens, words := t1-t0, j1-j0

	// From G to H, ũ and h̃. The gradient for ũ accumulates in dg's second quarter.
	f.dSummary = slice.Resize(f.dSummary, d)
	clear(f.dSummary)
	for t := range tokens {
		own, attended, _, _ := quarters(l.g.Row(t0 + t))
		dOwn, dAttended, dWithAttended, dWithSummary := quarters(l.dg.Row(t0 + t))
		copy(dh.Row(t), dOwn)
		asm.MulAdd(dh.Row(t), dWithAttended, attended)
		asm.MulAdd(dh.Row(t), dWithSummary, f.summary)
		asm.MulAdd(dAttended, dWithAttended, own)
		asm.MulAdd(f.dSummary, dWithSummary, own)
	}

	// From ũ = A·U and h̃ = bᵀH, through the softmaxes, to S.
	dAttended := l.dg.Slice(t0, t1, d, 2*d)
	mat.Mul(du, f.a.T(), dAttended)
	f.ds.Resize(tokens, words)
	mat.Mul(&f.ds, dAttended, u.T())
	f.db = slice.Resize(f.db, tokens)
	mat.MulVec(f.db, h, f.dSummary)
	softmaxBackward(f.db, f.b)
	for t := range tokens {
		asm.Axpy(f.b[t], f.dSummary, dh.Row(t))
		softmaxBackward(f.ds.Row(t), f.a.Row(t))
		f.ds.Row(t)[f.best[t]] += f.db[t]
	}

	// From S to H, V and the offsets, and from those two to U and w.
	mat.MulAdd(dh, 1, &f.ds, &f.v)
	f.dv.Resize(words, d)
	mat.Mul(&f.dv, f.ds.T(), h)
	mat.ColumnSums(f.offsets, &f.ds)
	nn.ZeroLike(&f.dw, w)
	for j, dOffset := range f.offsets {
		asm.MulAdd(du.Row(j), f.dv.Row(j), w.Row(2))
		asm.Axpy(dOffset, w.Row(1), du.Row(j))
		asm.Axpy(1, f.dv.Row(j), f.dw.Row(0))
		asm.Axpy(dOffset, u.Row(j), f.dw.Row(1))
		asm.MulAdd(f.dw.Row(2), f.dv.Row(j), u.Row(j))
	}
}

// softmaxBackward turns the gradient for p = softmax(s) into that for s, which
// is p∘(grad − p·grad).
func softmaxBackward[T mat.Float](grad, p []T) {
	asm.Affine(grad, 1, grad, -asm.Dot(p, grad))
	asm.Mul(grad, grad, p)
}

func quarters[T any](row []T) (a, b, c, d []T) {
	n := len(row) / 4
	return row[:n], row[n : 2*n], row[2*n : 3*n], row[3*n:]
}
