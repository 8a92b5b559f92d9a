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
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer/lsm/internal/latent"
	"github.com/evenness/evenness/uer/network"
	"github.com/evenness/evenness/uer/train"
)

func init() { network.Register(Family{}) }

// Family is the machine as a [network.Family]. Features are counts, and must not be
// negative. A code holds the hidden units' activation probabilities.
type Family struct{}

// Name returns "rbm".
func (Family) Name() string { return "rbm" }

// Needs asks for counts.
func (Family) Needs() network.Needs { return network.Needs{Counts: true} }

// Defaults returns the default settings for n rows.
func (Family) Defaults(n int) network.Settings {
	return network.Settings{Components: 50, Steps: max(1000, n/32), Batch: 128, Rate: 0.005, Lambda: 1}
}

// Start implements [network.Family].
func (Family) Start(ctx context.Context, t network.Training) (network.Trainable, error) {
	means, _, err := latent.Survey(ctx, t.Rows)
	if err != nil {
		return nil, err
	}
	d, m := len(means), t.Components
	r := newMachine[float32](d, m)
	r.Weights.Randomize(0.01, t.Seed)
	asm.Affine(r.Weights.Visible, 1/asm.Sum(means), means, 1e-8) // start from the words' relative frequencies
	asm.Log(r.Weights.Visible, r.Weights.Visible)
	latent.Feed(&r.Base, t, true)
	return trainable{r}, nil
}

// trainable is a machine that can become an encoder.
type trainable struct {
	*machine[float32]
}

// Encoder implements [network.Trainable].
func (t trainable) Encoder() (network.Encoder, []float32) { return &encoder{t.Weights}, nil }

// A machine is an RBM in training, on batches of B documents.
type machine[T mat.Float] struct {
	latent.Base[T]
	part *mat.Dense[T] // d×m: one term of W's gradient

	v              *mat.CSR[T]
	reconstruction mat.CSR[T]
	z              *mat.Dense[T] // B×m: the hidden units' probabilities, given v
	h, dh          mat.Dense[T]  // B×m
	words          mat.Dense[T]  // B×d: the words' probabilities in each reconstruction
	draws          [][]int32     // the words drawn for each reconstruction
	losses         []float64
	seed           uint64
}

func newMachine[T mat.Float](d, m int) *machine[T] {
	return &machine[T]{Base: latent.NewBase[T](d, m, m), part: mat.New[T](d, m)}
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

// Forward implements [network.Network].
func (r *machine[T]) Forward(z *mat.Dense[T], rows []int, step train.Step[T]) error {
	if err := r.Read(rows, step); err != nil {
		return err
	}
	r.v, r.z, r.seed = r.Noisy.Nonzeros(), z, step.Seed
	z.Resize(len(rows), r.Components)
	hidden(z, r.v, r.Weights)
	return nil
}

// Loss implements [network.Objective]. The likelihood is intractable, so it reports the
// reconstruction's cross-entropy for each word. The likelihood's gradient does not pass through z.
func (r *machine[T]) Loss(dz, z *mat.Dense[T]) (float64, error) {
	clear(dz.Data())
	r.gibbsStep(z)
	return slice.Mean(r.losses), nil
}

// Backward implements [network.Network], by contrastive divergence.
func (r *machine[T]) Backward(dz *mat.Dense[T]) {
	b, m := dz.Dims()
	r.addFreeEnergy(r.v, 1/T(b), r.z, dz)
	hidden(&r.h, &r.reconstruction, r.Weights)
	r.dh.Resize(b, m)
	clear(r.dh.Data())
	r.addFreeEnergy(&r.reconstruction, -1/T(b), &r.h, &r.dh)
}

// addFreeEnergy adds weight·∇F for each document of v, whose hidden units have the probabilities
// h. It also backpropagates dh, the gradient of any penalty on h, which it overwrites.
func (r *machine[T]) addFreeEnergy(v *mat.CSR[T], weight T, h, dh *mat.Dense[T]) {
	b, _ := v.Dims()
	slopes := dh.Data() // becomes the gradient for vW + D·a
	for i, p := range h.Data() {
		slopes[i] = slopes[i]*p*(1-p) - weight*p
	}
	mat.MulSparseT(r.part, v, dh)
	asm.Axpy(1, r.part.Data(), r.Grad.W.Data())
	for i := range b {
		columns, counts := v.Row(i)
		asm.Axpy(asm.Sum(counts), dh.Row(i), r.Grad.Hidden)
		for k, j := range columns {
			r.Grad.Visible[j] -= weight * counts[k]
		}
	}
}

// maxDraws bounds the words drawn for one reconstruction. In a longer document,
// each draw counts for more than one word.
const maxDraws = 512

// gibbsStep samples the hidden units from their probabilities given r.v, and then samples
// r.reconstruction from them.
func (r *machine[T]) gibbsStep(probabilities *mat.Dense[T]) {
	b, d := r.v.Dims()
	rng := rand.New(rand.NewPCG(r.seed, 0))
	r.h.Resize(probabilities.Dims())
	for i, probability := range probabilities.Data() {
		r.h.Data()[i] = 0
		if rng.Float64() < float64(probability) {
			r.h.Data()[i] = 1
		}
	}
	r.words.Resize(b, d)
	mat.Mul(&r.words, &r.h, r.Weights.W.T())
	if len(r.draws) != b {
		r.draws, r.losses = make([][]int32, b), make([]float64, b)
	}
	parallel.For(b, r)

	var columns []int32
	var counts []T
	r.reconstruction.Reset(d)
	for i, draws := range r.draws {
		_, own := r.v.Row(i)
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
	asm.Axpy(1, r.Weights.Visible, probabilities)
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

// Restore implements [network.Family].
func (Family) Restore(f *modelfile.File, features int) (network.Encoder, error) {
	p, err := latent.RestoreParameters(f, features)
	return &encoder{p}, err
}
