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
	"github.com/evenness/evenness/internal/fault"
	"github.com/evenness/evenness/internal/nn"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/lsm/internal/latent"
	"github.com/evenness/evenness/uer/network"
	"github.com/evenness/evenness/uer/train"
)

func init() { network.Register(Family{}) }

// Family is the topic model as a [network.Family]. Features are counts, and must not
// be negative. The loss is minus the bound on the log likelihood, for each word.
// A code holds a document's shares of the topics to the power ¾, which lets its
// lesser topics count for more.
type Family struct{}

// Name returns "topic".
func (Family) Name() string { return "topic" }

// Needs asks for counts.
func (Family) Needs() network.Needs { return network.Needs{Counts: true} }

// Defaults returns the default settings for n rows.
func (Family) Defaults(n int) network.Settings {
	return network.Settings{Components: 50, Steps: max(280, n/64), Batch: 256, Rate: 0.2, Lambda: 0.03}
}

// Start implements [network.Family].
func (Family) Start(ctx context.Context, t network.Training) (network.Trainable, error) {
	if _, projects := t.Penalty.(uer.Entropy[float32]); projects || t.Project {
		return nil, fmt.Errorf("%w: a topic's probabilities sum to 1, so they cannot be projected to sum to 0, "+
			"as the entropy penalty also does", fault.ErrOptions)
	}
	means, _, err := latent.Survey(ctx, t.Rows)
	if err != nil {
		return nil, err
	}
	d, m := len(means), t.Components
	l := newLearner(d, m, t.Penalty)
	l.Weights.Randomize(0.1, t.Seed)
	asm.Affine(means, 1/asm.Sum(means), means, 1e-8) // every topic starts near the words' frequencies
	asm.Log(means, means)
	mat.AddToRows(l.Weights.W.T(), 1, means)
	latent.Feed(&l.Base, t, true)
	return trainable{l}, nil
}

// trainable is a learner that can become an encoder.
type trainable struct {
	*learner[float32]
}

// Encoder implements [network.Trainable].
func (t trainable) Encoder() (network.Encoder, []float32) {
	t.softmax()
	return &encoder{t.beta}, nil
}

// A learner is the model in training, on batches of B documents. It is also the
// penalty as the optimizer sees it: one on the logits, by way of β.
type learner[T mat.Float] struct {
	uer.Penalty[T]
	latent.Base[T]               // W holds the logits
	beta, dBeta    *mat.Dense[T] // d×m
	sums           []T

	x      mat.CSR[T]   // the counts, and then their ratios
	e      mat.Dense[T] // B×m
	bounds []float64
	words  float64 // in the whole batch
	scale  T       // of the embeddings
}

func newLearner[T mat.Float](d, m int, penalty uer.Penalty[T]) *learner[T] {
	return &learner[T]{
		Penalty: penalty, Base: latent.NewBase[T](d, m, m),
		beta: mat.New[T](d, m), dBeta: mat.New[T](d, m), sums: make([]T, m),
	}
}

// softmax sets each column of β from its logits. It adds a small constant before
// normalizing, so that no word is ever impossible.
func (l *learner[T]) softmax() {
	beta := l.beta.Data()
	asm.Affine(beta, 1, l.Weights.W.Data(), -asm.Max(l.Weights.W.Data()))
	asm.Exp(beta, beta)
	asm.Affine(beta, 1, beta, 1e-12)
	mat.ColumnSums(l.sums, l.beta)
	for k, sum := range l.sums {
		l.sums[k] = 1 / sum
	}
	for w := range len(l.Weights.Visible) {
		asm.Mul(l.beta.Row(w), l.beta.Row(w), l.sums)
	}
}

// softmaxBackward adds to grad the gradient for the logits, which is β∘(dβ − β·dβ) in
// each column. It overwrites dBeta.
func (l *learner[T]) softmaxBackward(grad *mat.Dense[T]) {
	asm.Mul(l.dBeta.Data(), l.dBeta.Data(), l.beta.Data())
	mat.ColumnSums(l.sums, l.dBeta)
	asm.Scale(-1, l.sums)
	for w := range len(l.Weights.Visible) {
		asm.MulAdd(l.dBeta.Row(w), l.beta.Row(w), l.sums)
	}
	asm.Axpy(1, l.dBeta.Data(), grad.Data())
}

func (l *learner[T]) OnWeights(c uer.Components[T], lambda float64) (float64, error) {
	clear(l.dBeta.Data())
	value, err := l.Penalty.OnWeights(uer.Components[T]{Weights: l.beta, Grad: l.dBeta}, lambda)
	l.softmaxBackward(c.Grad)
	return value, err
}

// Forward implements [network.Network]. The posteriors are no simple function of β, so the
// embeddings that a penalty on activations sees are the mean probability of each document's words
// under each topic, times d.
func (l *learner[T]) Forward(z *mat.Dense[T], rows []int, step train.Step[T]) error {
	if err := l.Read(rows, step); err != nil {
		return err
	}
	counts := l.Noisy.Nonzeros()
	b, d := counts.Dims()
	l.words = 1e-9 // so that a batch of empty documents has no gradient
	l.x.Reset(d)
	for i := range b {
		l.x.AppendRow(counts.Row(i))
		_, own := counts.Row(i)
		l.words += float64(asm.Sum(own))
	}
	l.softmax()
	l.scale = T(float64(d) * float64(b) / l.words)
	z.Resize(b, l.Components)
	mat.MulSparse(z, counts, l.beta)
	mat.Scale(l.scale, z)
	return nil
}

// Loss implements [network.Objective]. It is the E step, and its gradient does not pass through z.
func (l *learner[T]) Loss(dz, _ *mat.Dense[T]) (float64, error) {
	clear(dz.Data())
	b, m := dz.Dims()
	l.e.Resize(b, m)
	l.bounds = slice.Resize(l.bounds, b)
	parallel.For(b, l)
	return -asm.Sum(l.bounds) / l.words, nil
}

// Backward implements [network.Network]. It holds each posterior fixed, as EM does. That is at
// the bound's maximum, so its own movement would add nothing.
func (l *learner[T]) Backward(dz *mat.Dense[T]) {
	// The bound's gradient for β_wk is Σ count(w)·eₖ/(e·β_w) over the documents.
	mat.Scale(T(-1/l.words), &l.e)
	mat.MulSparseT(l.dBeta, &l.x, &l.e)
	if mat.SumSquares(dz) != 0 {
		mat.MulSparseT(l.Grad.W, l.Noisy.Nonzeros(), dz)
		mat.AddScaled(l.dBeta, l.scale, l.Grad.W)
		clear(l.Grad.All)
	}
	l.softmaxBackward(l.Grad.W)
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

// Restore implements [network.Family].
func (Family) Restore(f *modelfile.File, features int) (network.Encoder, error) {
	topics, err := nn.RestoreColumns(f, "encoder.topics", features, -1)
	if err != nil {
		return nil, err
	}
	return &encoder{topics}, nil
}
