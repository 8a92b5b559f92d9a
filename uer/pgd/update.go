package pgd

// An update does a few operations for each weight, so memory sets its speed.
// The buffers are cut into chunks that fit in cache, and everything that a chunk
// needs is done in one visit: scaling a clipped gradient, the update itself, the
// check for divergence, and clearing the gradient. Only the norm for clipping takes
// a pass of its own, since it must be known before any weight moves.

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
	squaredNorm              float64 // the gradient's before an update, and the weights' after it
	squaredGrad, squaredStep float64 // the sums of the running means of the squared gradient and step
}

func chunk[T mat.Float](buffer []T, i int) []T {
	return buffer[i*chunkSize : min((i+1)*chunkSize, len(buffer))]
}

// total adds up the chunks' sums in order, and reports whether they are finite.
func (o *Optimizer[T]) total() (all sums, finite bool) {
	for _, s := range o.chunks {
		all.squaredNorm += s.squaredNorm
		all.squaredGrad += s.squaredGrad
		all.squaredStep += s.squaredStep
	}
	return all, all.squaredNorm+all.squaredGrad <= math.MaxFloat64
}

// update clips the gradient and moves the weights. It reports whether all
// stayed finite.
//
// effectiveRate is how far a typical weight moves for each unit of a steady gradient.
// A proximal step of that size weighs λR against the loss as a gradient of λR
// would, so that λ means about the same under every method.
func (o *Optimizer[T]) update(rate float64, clearGrad bool) (effectiveRate float64, finite bool) {
	job := move[T]{Optimizer: o, rate: rate, clipFactor: 1, shrink: 1 - rate*o.opts.WeightDecay, clearGrad: clearGrad}
	if o.opts.Clip > 0 {
		parallel.For(len(o.chunks), measure[T]{o, clearGrad})
		all, finite := o.total()
		if !finite {
			return 0, false
		}
		job.clipFactor = min(1, o.opts.Clip/math.Sqrt(all.squaredNorm))
	}
	// Adam's means start at zero, so after t steps they are biased by a factor of 1 − βᵗ.
	t := float64(o.steps + 1)
	correction1, correction2 := 1-math.Pow(adamBeta1, t), math.Sqrt(1-math.Pow(adamBeta2, t))
	if o.opts.Method == Adam {
		job.rate, job.epsilon = rate*correction2/correction1, adamEpsilon*correction2
	}
	parallel.For(len(o.chunks), job)

	all, finite := o.total()
	n := float64(len(o.weights))
	switch {
	case o.opts.Method == SGD:
		rate /= 1 - o.opts.Momentum
	case o.opts.Method == AdaDelta:
		rate *= math.Sqrt((all.squaredStep/n + adaDeltaEpsilon) / (all.squaredGrad/n + adaDeltaEpsilon))
	case all.squaredGrad > 0:
		rate /= math.Sqrt(all.squaredGrad/n)/correction2 + adamEpsilon
	}
	return rate * job.clipFactor, finite
}

// measure is the job of finding the squared norm of each chunk of the gradient.
type measure[T mat.Float] struct {
	*Optimizer[T]
	clearGrad bool
}

func (m measure[T]) Do(i int) {
	grad := chunk(m.grad, i)
	m.chunks[i] = sums{squaredNorm: float64(asm.Dot(grad, grad))}
	if m.clearGrad && m.isIdle(i) {
		clear(grad) // It may hold numbers whose squares underflow.
	}
}

// isIdle reports whether an update may skip a chunk that has been measured. Plain
// SGD has nothing to do where the gradient is zero, as in most of an embedding.
func (o *Optimizer[T]) isIdle(i int) bool {
	return o.opts.Clip > 0 && len(o.state) == 0 && o.chunks[i].squaredNorm == 0
}

// move is the job of updating each chunk of the weights.
type move[T mat.Float] struct {
	*Optimizer[T]
	rate, epsilon float64
	clipFactor    float64 // the factor that clips the gradient
	shrink        float64 // the factor of the weight decay
	clearGrad     bool
}

func (m move[T]) Do(i int) {
	w, grad := chunk(m.weights, i), chunk(m.grad, i)
	if m.shrink != 1 {
		asm.Scale(T(m.shrink), w)
	}
	if m.isIdle(i) {
		return
	}
	if m.clipFactor < 1 && len(m.state) > 0 {
		asm.Scale(T(m.clipFactor), grad)
	}
	var s sums
	switch {
	case m.opts.Method == Adam:
		mean, squaredGrad := chunk(m.state[0], i), chunk(m.state[1], i)
		asm.Adam(w, grad, mean, squaredGrad, T(m.rate), 1-adamBeta1, 1-adamBeta2, T(m.epsilon))
		s.squaredGrad = float64(asm.Sum(squaredGrad))
	case m.opts.Method == AdaDelta:
		squaredGrad, squaredStep := chunk(m.state[0], i), chunk(m.state[1], i)
		asm.AdaDelta(w, grad, squaredGrad, squaredStep, T(m.rate), 1-adaDeltaRho, adaDeltaEpsilon)
		s.squaredGrad, s.squaredStep = float64(asm.Sum(squaredGrad)), float64(asm.Sum(squaredStep))
	case m.opts.Momentum != 0:
		asm.Momentum(w, grad, chunk(m.state[0], i), T(m.rate), T(m.opts.Momentum))
	default:
		asm.Axpy(T(-m.rate*m.clipFactor), grad, w)
	}
	s.squaredNorm = float64(asm.Dot(w, w))
	m.chunks[i] = s
	if m.clearGrad {
		clear(grad)
	}
}
