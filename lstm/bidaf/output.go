package bidaf

// The output layer points at the answer. Each mention of an entity gets a logit
// that is linear in its rows of G and M, and one softmax p runs over a
// question's mentions. Other tokens are masked simply by never being scored. An
// entity's probability is the sum over its mentions, so the loss is
//
//	−log Σ_answer p = log Σ_all e^s − log Σ_answer e^s
//
// and its gradient for the logits is p − q, where q is the softmax over the
// answer's mentions alone. Computing the two logarithms separately keeps the loss finite
// when the answer's share of p underflows.

import (
	"math"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/internal/nn"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/lstm"
	"github.com/evenness/evenness/mat"
)

type output[T mat.Float] struct {
	w nn.Param[T] // 1 × 5D; a bias would cancel in the softmax

	features     mat.Dense[T] // mentions × 5D: G beside M, and later their gradient
	logits, p, q []T          // for each mention
	logSums      []T          // for each question
}

func newOutput[T mat.Float](p *params[T], size int) *output[T] {
	return &output[T]{w: p.Add("output.weight", 1, size, math.Sqrt(1/float64(size)))}
}

// forward sets p, given G (P × 4D) and M (P × D).
func (l *output[T]) forward(b *batch, g, m *mat.Dense[T], drop dropout) {
	n, w := len(b.mentions), l.w.Value.Row(0)
	l.features.Resize(n, len(w))
	for i, at := range b.mentions {
		row := l.features.Row(i)
		copy(row[copy(row, g.Row(at.token)):], m.Row(at.token))
	}
	lstm.Dropout(&l.features, &l.features, drop.rate, drop.seed)
	l.logits, l.p, l.q = slice.Resize(l.logits, n), slice.Resize(l.p, n), slice.Resize(l.q, n)
	l.logSums = slice.Resize(l.logSums, b.len())
	mat.MulVec(l.logits, &l.features, w)
	for i := range b.len() {
		from, to := b.firsts[i], b.firsts[i+1]
		l.logSums[i] = asm.Softmax(l.p[from:to], l.logits[from:to])
	}
}

// loss returns the loss of one question, whose passage must mention its answer,
// and sets that question's part of q.
func (l *output[T]) loss(b *batch, question int) float64 {
	from, to := b.firsts[question], b.firsts[question+1]
	for i := from; i < to; i++ {
		l.q[i] = l.logits[i]
		if b.mentions[i].entity != b.questions[question].Answer {
			l.q[i] = T(math.Inf(-1))
		}
	}
	return float64(l.logSums[question] - asm.Softmax(l.q[from:to], l.q[from:to]))
}

// backward returns the batch's mean loss, and adds its gradient to w's and to dm.
func (l *output[T]) backward(b *batch, dm *mat.Dense[T], drop dropout) (loss float64) {
	for i := range b.len() {
		loss += l.loss(b, i)
	}
	for i := range b.mentions {
		row, dLogit := l.features.Row(i), (l.p[i]-l.q[i])/T(b.len())
		if max(dLogit, -dLogit) < negligible {
			dLogit = 0
		}
		asm.Axpy(dLogit, row, l.w.Grad.Row(0))
		asm.Affine(row, dLogit, l.w.Value.Row(0), 0)
	}
	lstm.Dropout(&l.features, &l.features, drop.rate, drop.seed)
	_, d := dm.Dims()
	l.scatter(b, dm, 4*d)
	return loss / float64(b.len())
}

// negligible is a gradient too small to move any weight. Left alone, it would
// spread slow subnormal numbers through the layers below.
const negligible = 1e-20

// scatter adds the features' gradient, from the given column on, to the rows of
// dst that they came from. Column 0 starts G's part.
func (l *output[T]) scatter(b *batch, dst *mat.Dense[T], column int) {
	for i, at := range b.mentions {
		row := dst.Row(at.token)
		asm.Axpy(1, l.features.Row(i)[column:][:len(row)], row)
	}
}
