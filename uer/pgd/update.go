package pgd

// An update does a few operations for each weight, so memory sets its speed.
// The buffers are cut into chunks that fit in cache, and everything that a chunk
// needs is done in one visit: scaling a clipped gradient, the update itself, and
// the check for divergence. Only the norm for clipping takes a pass of its own,
// since it must be known before any weight moves.

import (
	"math"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/mat"
)

// Method is a rule for turning gradients into steps. Each matches PyTorch's
// optimizer of the same name at its default settings.
type Method int

// The methods.
const (
	SGD      Method = iota // with [Options.Momentum], if any
	Adam                   // β₁ = 0.9, β₂ = 0.999, ε = 1e-8, with bias correction
	AdaDelta               // ρ = 0.9, ε = 1e-6
)

// String returns "sgd", "adam" or "adadelta".
func (m Method) String() string {
	return map[Method]string{SGD: "sgd", Adam: "adam", AdaDelta: "adadelta"}[m]
}

const (
	adamBeta1, adamBeta2, adamEpsilon = 0.9, 0.999, 1e-8
	adaDeltaRho, adaDeltaEpsilon      = 0.9, 1e-6
)

// chunkSize lets a chunk of all four of Adam's buffers stay in a level 2 cache.
const chunkSize = 8192

// runningMeans returns how many numbers the method remembers for each weight.
func (o Options[T]) runningMeans() int {
	switch {
	case o.Method != SGD:
		return 2
	case o.Momentum != 0:
		return 1
	}
	return 0
}

// sums holds totals over a chunk, or over all of them.
type sums struct {
	squares       float64 // of the gradient before an update, of the weights after it
	square, moved float64 // of the running means of the squared gradient and step
}

func chunk[T mat.Float](buffer []T, i int) []T {
	return buffer[i*chunkSize : min((i+1)*chunkSize, len(buffer))]
}

// total adds up the chunks' sums in order, and reports whether they are finite.
func (o *Optimizer[T]) total() (all sums, finite bool) {
	for _, s := range o.chunks {
		all.squares += s.squares
		all.square += s.square
		all.moved += s.moved
	}
	return all, all.squares+all.square <= math.MaxFloat64
}

// update clips the gradient and moves the weights. It reports whether all
// stayed finite.
//
// reach is how far a typical weight moves for each unit of a steady gradient.
// A proximal step of that size weighs λR against the loss as a gradient of λR
// would, so that λ means about the same under every method.
func (o *Optimizer[T]) update(rate float64) (reach float64, finite bool) {
	job := move[T]{Optimizer: o, rate: rate, shrink: 1}
	if o.opts.Clip > 0 {
		parallel.For(len(o.chunks), measure[T]{o})
		all, finite := o.total()
		if !finite {
			return 0, false
		}
		job.shrink = min(1, o.opts.Clip/math.Sqrt(all.squares))
	}
	// Adam's means start at zero, so after t steps they are short by 1 − βᵗ.
	t := float64(o.steps + 1)
	short1, short2 := 1-math.Pow(adamBeta1, t), math.Sqrt(1-math.Pow(adamBeta2, t))
	if o.opts.Method == Adam {
		job.rate, job.epsilon = rate*short2/short1, adamEpsilon*short2
	}
	parallel.For(len(o.chunks), job)

	all, finite := o.total()
	n := float64(len(o.weights))
	switch {
	case o.opts.Method == SGD:
		rate /= 1 - o.opts.Momentum
	case o.opts.Method == AdaDelta:
		rate *= math.Sqrt((all.moved/n + adaDeltaEpsilon) / (all.square/n + adaDeltaEpsilon))
	case all.square > 0:
		rate /= math.Sqrt(all.square/n)/short2 + adamEpsilon
	}
	return rate * job.shrink, finite
}

// measure is the job of finding the squared norm of each chunk of the gradient.
type measure[T mat.Float] struct{ *Optimizer[T] }

func (m measure[T]) Do(i int) {
	grad := chunk(m.grad, i)
	m.chunks[i] = sums{squares: float64(asm.Dot(grad, grad))}
}

// move is the job of updating each chunk of the weights.
type move[T mat.Float] struct {
	*Optimizer[T]
	rate, epsilon float64
	shrink        float64 // the factor that clips the gradient
}

func (m move[T]) Do(i int) {
	w, grad := chunk(m.weights, i), chunk(m.grad, i)
	if m.opts.Clip > 0 && len(m.state) == 0 && m.chunks[i].squares == 0 {
		return // Plain SGD has nothing to do here, as in most of an embedding.
	}
	if m.shrink < 1 && len(m.state) > 0 {
		asm.Scale(T(m.shrink), grad)
	}
	var s sums
	switch {
	case m.opts.Method == Adam:
		mean, square := chunk(m.state[0], i), chunk(m.state[1], i)
		asm.Adam(w, grad, mean, square, T(m.rate), 1-adamBeta1, 1-adamBeta2, T(m.epsilon))
		s.square = float64(asm.Sum(square))
	case m.opts.Method == AdaDelta:
		square, moved := chunk(m.state[0], i), chunk(m.state[1], i)
		asm.AdaDelta(w, grad, square, moved, T(m.rate), 1-adaDeltaRho, adaDeltaEpsilon)
		s.square, s.moved = float64(asm.Sum(square)), float64(asm.Sum(moved))
	case m.opts.Momentum != 0:
		asm.Momentum(w, grad, chunk(m.state[0], i), T(m.rate), T(m.opts.Momentum))
	default:
		asm.Axpy(T(-m.rate*m.shrink), grad, w)
	}
	s.squares = float64(asm.Dot(w, w))
	m.chunks[i] = s
}
