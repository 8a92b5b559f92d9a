// Package rbm learns codes for documents with a restricted Boltzmann machine:
// the replicated softmax of Salakhutdinov and Hinton.
//
// A document is a vector v of counts, of D words in all. The hidden units h are
// 0 or 1, and each side is easy to draw given the other:
//
//	P(hⱼ = 1 | v) = σ(vW + D·a)ⱼ      each word ~ softmax(Wh + b)
//
// Summing h out leaves P(v) ∝ exp(−F(v)), with the free energy
//
//	F(v) = −v·b − Σⱼ log(1 + exp(vW + D·a)ⱼ).
//
// The gradient of −log P(v) is ∇F at the document less the mean of ∇F over all
// documents of that length under the model. That mean is intractable, so
// contrastive divergence puts one sample in its place: the reconstruction, made
// by a Gibbs step from v to h and back. W's columns are the components.
package rbm

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer/lsm/internal/latent"
)

func init() { dml.Register(Family{}) }

// Family is the machine as a [dml.Family]. Features are counts, and must not be
// negative. A code holds the hidden units' activation probabilities.
type Family struct{}

// Name returns "rbm".
func (Family) Name() string { return "rbm" }

// Needs asks for counts.
func (Family) Needs() dml.Needs { return dml.Needs{Counts: true} }

// Defaults returns the default settings for n rows.
func (Family) Defaults(n int) dml.Settings {
	return dml.Settings{Components: 50, Steps: max(1000, n/32), Batch: 128, Rate: 0.005, Lambda: 1}
}

// Train implements [dml.Family].
func (Family) Train(ctx context.Context, t dml.Training) (dml.Encoder, error) {
	means, _, err := latent.Survey(ctx, t.Rows)
	if err != nil {
		return nil, err
	}
	d, m := len(means), t.Settings.Components
	r := newMachine[float32](d, m)
	r.p.Randomize(0.01, t.Settings.Seed)
	asm.Affine(r.p.Visible, 1/asm.Sum(means), means, 1e-8) // start from the words' relative frequencies
	asm.Log(r.p.Visible, r.p.Visible)
	err = latent.Descend(ctx, t, latent.Learner{
		Weights: r.p, Grad: r.grad, Components: m, LearnsFromUnlabelled: true, Gradient: r.gradient,
	})
	return &encoder{r.p}, err
}

// A machine is an RBM in training, on batches of B documents.
type machine[T mat.Float] struct {
	p, grad, part *latent.Parameters[T]

	v              *mat.CSR[T]
	reconstruction mat.CSR[T]
	h, dh          mat.Dense[T] // B×m
	words          mat.Dense[T] // B×d: the words' probabilities in each reconstruction
	draws          [][]int32    // the words drawn for each reconstruction
	losses         []float64
	seed           uint64
}

func newMachine[T mat.Float](d, m int) *machine[T] {
	return &machine[T]{
		p: latent.NewParameters[T](d, m), grad: latent.NewParameters[T](d, m), part: latent.NewParameters[T](d, m),
	}
}

// hidden sets h to P(h = 1 | v).
func hidden[T mat.Float](h *mat.Dense[T], v *mat.CSR[T], p *latent.Parameters[T]) {
	mat.MulSparse(h, v, p.W)
	rows, _ := h.Dims()
	for i := range rows {
		_, counts := v.Row(i)
		asm.Axpy(asm.Sum(counts), p.Hidden, h.Row(i))
		asm.Sigmoid(h.Row(i), h.Row(i))
	}
}

// gradient is contrastive divergence. The likelihood is intractable, so the loss
// that it reports is the reconstruction's cross-entropy for each word.
func (r *machine[T]) gradient(step latent.Step[T]) (float64, error) {
	v := step.Noisy.Nonzeros()
	b, _ := v.Dims()
	clear(r.grad.All)
	penalty, err := r.addFreeEnergy(v, 1/T(b), step.OnOutputs)
	if err != nil {
		return 0, err
	}
	r.gibbsStep(v, step.Seed)
	_, err = r.addFreeEnergy(&r.reconstruction, -1/T(b), nil)
	return asm.Sum(r.losses)/float64(b) + penalty, err
}

// addFreeEnergy adds weight·∇F for each document of v, and the gradient of any
// penalty on their hidden units, whose value it returns.
func (r *machine[T]) addFreeEnergy(
	v *mat.CSR[T], weight T, onOutputs func(z, grad *mat.Dense[T]) (float64, error),
) (penalty float64, err error) {
	b, _ := v.Dims()
	r.h.Resize(b, len(r.p.Hidden))
	r.dh.Resize(b, len(r.p.Hidden))
	hidden(&r.h, v, r.p)
	clear(r.dh.Data())
	if onOutputs != nil {
		penalty, err = onOutputs(&r.h, &r.dh)
	}
	dh := r.dh.Data() // becomes the gradient for vW + D·a
	for i, h := range r.h.Data() {
		dh[i] = dh[i]*h*(1-h) - weight*h
	}
	mat.MulSparseT(r.part.W, v, &r.dh)
	asm.Axpy(1, r.part.W.Data(), r.grad.W.Data())
	for i := range b {
		columns, counts := v.Row(i)
		asm.Axpy(asm.Sum(counts), r.dh.Row(i), r.grad.Hidden)
		for k, j := range columns {
			r.grad.Visible[j] -= weight * counts[k]
		}
	}
	return penalty, err
}

// maxDraws bounds the words drawn for one reconstruction. In a longer document,
// each draw counts for more than one word.
const maxDraws = 512

// gibbsStep samples the hidden units, whose activation probabilities given v are in
// r.h, and then samples r.reconstruction from them.
func (r *machine[T]) gibbsStep(v *mat.CSR[T], seed uint64) {
	b, d := v.Dims()
	rng := rand.New(rand.NewPCG(seed, 0))
	for i, probability := range r.h.Data() {
		r.h.Data()[i] = 0
		if rng.Float64() < float64(probability) {
			r.h.Data()[i] = 1
		}
	}
	r.words.Resize(b, d)
	mat.Mul(&r.words, &r.h, r.p.W.T())
	if len(r.draws) != b {
		r.draws, r.losses = make([][]int32, b), make([]float64, b)
	}
	r.v, r.seed = v, seed
	parallel.For(b, r)

	var columns []int32
	var counts []T
	r.reconstruction.Reset(d)
	for i, draws := range r.draws {
		_, own := v.Row(i)
		each := asm.Sum(own) / T(len(draws))
		columns, counts = columns[:0], counts[:0]
		for k, j := range draws {
			if k == 0 || j != draws[k-1] {
				columns, counts = append(columns, j), append(counts, 0)
			}
			counts[len(counts)-1] += each
		}
		r.reconstruction.AppendRow(columns, counts)
	}
}

// Do draws the words of reconstruction i, in ascending order.
func (r *machine[T]) Do(i int) {
	probabilities := r.words.Row(i)
	columns, counts := r.v.Row(i)
	length, logitSum := float64(asm.Sum(counts)), 0.0
	asm.Axpy(1, r.p.Visible, probabilities)
	for k, j := range columns {
		logitSum += float64(counts[k] * probabilities[j])
	}
	logSum := float64(asm.Softmax(probabilities, probabilities))
	r.losses[i] = (length*logSum - logitSum) / max(length, 1)

	total := 0.0
	for j, probability := range probabilities {
		total += float64(probability)
		probabilities[j] = T(total)
	}
	var source rand.PCG
	source.Seed(r.seed, uint64(i+1))
	r.draws[i] = r.draws[i][:0]
	for range int(min(math.Ceil(length), maxDraws)) {
		j, _ := slices.BinarySearch(probabilities, T(total*float64(source.Uint64()>>11)/(1<<53)))
		r.draws[i] = append(r.draws[i], int32(min(j, len(probabilities)-1)))
	}
	slices.Sort(r.draws[i])
}

// encoder is a trained machine.
type encoder struct{ p *latent.Parameters[float32] }

// Width returns the number of hidden units.
func (e *encoder) Width() int { return len(e.p.Hidden) }

// Encode sets each row of z to the code of that row of x.
func (e *encoder) Encode(z *mat.Dense[float32], x *data.Batch[float32]) { hidden(z, x.Nonzeros(), e.p) }

// Components returns the hidden units' weights, as columns.
func (e *encoder) Components() *mat.Dense[float32] { return e.p.W }

// Store adds e to a model file.
func (e *encoder) Store(f *modelfile.File) { e.p.Store(f) }

// Restore implements [dml.Family].
func (Family) Restore(f *modelfile.File, features int) (dml.Encoder, error) {
	p, err := latent.RestoreParameters(f, features)
	return &encoder{p}, err
}
