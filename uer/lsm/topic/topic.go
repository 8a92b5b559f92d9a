// Package topic learns the topics of documents by latent Dirichlet allocation.
//
// Training is variational EM on batches. The E step infers each document's
// shares of the topics (infer.go). A penalty leaves the M step no closed form,
// so that is a gradient step, on logits whose softmax is a topic's distribution β.
//
// The topics are the components. They sum to 1, and the regularizer centres them
// for itself. A proximal penalty acts on the logits.
package topic

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/internal/nn"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/lsm/internal/latent"
)

func init() { dml.Register(Family{}) }

// Family is the topic model as a [dml.Family]. Features are counts, and must not
// be negative. The loss is minus the bound on the log likelihood, for each word.
// A code holds a document's shares of the topics to the power ¾, which lets its
// lesser topics count for more.
type Family struct{}

// Name returns "topic".
func (Family) Name() string { return "topic" }

// Needs asks for counts.
func (Family) Needs() dml.Needs { return dml.Needs{Counts: true} }

// Defaults returns the default settings for n rows.
func (Family) Defaults(n int) dml.Settings {
	return dml.Settings{Components: 50, Steps: max(280, n/64), Batch: 256, Rate: 0.2, Lambda: 0.03}
}

// Train implements [dml.Family].
func (Family) Train(ctx context.Context, t dml.Training) (dml.Encoder, error) {
	if _, projects := t.Penalty.(uer.Entropy[float32]); projects || t.Settings.Project {
		return nil, fmt.Errorf("%w: a topic's probabilities sum to 1, so they cannot be projected to sum to 0, "+
			"as the entropy penalty also does", dml.ErrOptions)
	}
	means, _, err := latent.Survey(ctx, t.Rows)
	if err != nil {
		return nil, err
	}
	d, m := len(means), t.Settings.Components
	l := newLearner(d, m, t.Penalty)
	l.p.Randomize(0.1, t.Settings.Seed)
	asm.Affine(means, 1/asm.Sum(means), means, 1e-8) // every topic starts near the words' frequencies
	asm.Log(means, means)
	mat.AddToRows(l.p.W.T(), 1, means)
	t.Penalty = l
	err = latent.Descend(ctx, t, latent.Learner{
		Weights: l.p, Grad: l.grad, Components: m, LearnsFromUnlabelled: true, Gradient: l.gradient,
	})
	l.softmax()
	return &encoder{l.beta}, err
}

// A learner is the model in training, on batches of B documents. It is also the
// penalty as the optimizer sees it: one on the logits, by way of β.
type learner[T mat.Float] struct {
	uer.Penalty[T]
	p, grad     *latent.Parameters[T] // W holds the logits
	beta, dBeta *mat.Dense[T]         // d×m
	sums        []T

	x             mat.CSR[T]   // the counts, and then their ratios
	e, shares, dz mat.Dense[T] // B×m
	bounds        []float64
}

func newLearner[T mat.Float](d, m int, penalty uer.Penalty[T]) *learner[T] {
	return &learner[T]{Penalty: penalty, p: latent.NewParameters[T](d, m), grad: latent.NewParameters[T](d, m),
		beta: mat.New[T](d, m), dBeta: mat.New[T](d, m), sums: make([]T, m)}
}

// softmax sets each column of β from its logits. It adds a small constant before
// normalizing, so that no word is ever impossible.
func (l *learner[T]) softmax() {
	beta := l.beta.Data()
	asm.Affine(beta, 1, l.p.W.Data(), -asm.Max(l.p.W.Data()))
	asm.Exp(beta, beta)
	asm.Affine(beta, 1, beta, 1e-12)
	mat.ColumnSums(l.sums, l.beta)
	for k, sum := range l.sums {
		l.sums[k] = 1 / sum
	}
	for w := range len(l.p.Visible) {
		asm.Mul(l.beta.Row(w), l.beta.Row(w), l.sums)
	}
}

// backward adds to grad the gradient for the logits, which is β∘(dβ − β·dβ) in
// each column. It overwrites dBeta.
func (l *learner[T]) backward(grad *mat.Dense[T]) {
	asm.Mul(l.dBeta.Data(), l.dBeta.Data(), l.beta.Data())
	mat.ColumnSums(l.sums, l.dBeta)
	asm.Scale(-1, l.sums)
	for w := range len(l.p.Visible) {
		asm.MulAdd(l.dBeta.Row(w), l.beta.Row(w), l.sums)
	}
	asm.Axpy(1, l.dBeta.Data(), grad.Data())
}

func (l *learner[T]) OnWeights(c uer.Components[T], lambda float64) (float64, error) {
	clear(l.dBeta.Data())
	value, err := l.Penalty.OnWeights(uer.Components[T]{Weights: l.beta, Grad: l.dBeta}, lambda)
	l.backward(c.Grad)
	return value, err
}

// gradient holds each posterior fixed, as EM does. It is at the bound's maximum,
// so its own movement would add nothing.
func (l *learner[T]) gradient(step latent.Step[T]) (float64, error) {
	x := step.Noisy.Nonzeros()
	b, d := x.Dims()
	words := 1e-9 // so that a batch of empty documents has no gradient
	l.x.Reset(d)
	for i := range b {
		l.x.AppendRow(x.Row(i))
		_, counts := x.Row(i)
		words += float64(asm.Sum(counts))
	}
	for _, m := range []*mat.Dense[T]{&l.e, &l.shares, &l.dz} {
		m.Resize(b, len(l.sums))
	}
	if len(l.bounds) != b {
		l.bounds = make([]float64, b)
	}
	l.softmax()
	parallel.For(b, l)

	// The bound's gradient for β_wk is Σ count(w)·eₖ/(e·β_w) over the documents.
	mat.Scale(T(-1/words), &l.e)
	mat.MulSparseT(l.dBeta, &l.x, &l.e)

	// The posteriors are no simple function of β, so a penalty on activations acts
	// on the mean probability of each document's words under each topic, times d.
	mat.MulSparse(&l.shares, x, l.beta)
	scale := T(float64(d) * float64(b) / words)
	mat.Scale(scale, &l.shares)
	clear(l.dz.Data())
	penalty, err := step.OnOutputs(&l.shares, &l.dz)
	if penalty != 0 {
		mat.MulSparseT(l.grad.W, x, &l.dz)
		mat.AddScaled(l.dBeta, scale, l.grad.W)
	}
	clear(l.grad.All)
	l.backward(l.grad.W)
	return -asm.Sum(l.bounds)/words + penalty, err
}

// Do is the E step for document i.
func (l *learner[T]) Do(i int) {
	p := parallel.Get[posterior[T]]()
	defer parallel.Put(p)
	words, counts := l.x.Row(i)
	p.infer(l.beta, words, counts)
	l.bounds[i] = p.bound(counts)
	copy(counts, p.ratios)
	copy(l.e.Row(i), p.e)
}

// encoder is a trained topic model.
type encoder struct{ beta *mat.Dense[float32] }

// Width returns the number of topics.
func (e *encoder) Width() int {
	_, m := e.beta.Dims()
	return m
}

// Encode sets each row of z to the code of that row of x.
func (e *encoder) Encode(z *mat.Dense[float32], x *data.Batch[float32]) {
	documents := x.Nonzeros()
	n, _ := x.Dims()
	parallel.For(n, parallel.Func(func(i int) {
		words, counts := documents.Row(i)
		e.Shares(z.Row(i), words, counts)
		for k, share := range z.Row(i) {
			z.Set(i, k, float32(math.Pow(float64(share), 0.75)))
		}
	}))
}

// Shares sets theta to a document's expected shares of the topics. A negative
// count, which has no posterior, is taken as 0.
func (e *encoder) Shares(theta []float32, words []int32, counts []float32) {
	if len(counts) > 0 && slices.Min(counts) < 0 {
		counts = slices.Clone(counts)
		for k := range counts {
			counts[k] = max(counts[k], 0)
		}
	}
	p := parallel.Get[posterior[float32]]()
	defer parallel.Put(p)
	p.infer(e.beta, words, counts)
	asm.Affine(theta, 1/asm.Sum(p.gamma), p.gamma, 0)
}

// Components returns the topics, as columns of the words' probabilities.
func (e *encoder) Components() *mat.Dense[float32] { return e.beta }

// Store adds e to a model file.
func (e *encoder) Store(f *modelfile.File) { nn.StoreColumns(f, "encoder.topics", e.beta) }

// Restore implements [dml.Family].
func (Family) Restore(f *modelfile.File, features int) (dml.Encoder, error) {
	topics, err := nn.RestoreColumns(f, "encoder.topics", features, -1)
	if err != nil {
		return nil, err
	}
	return &encoder{topics}, nil
}
