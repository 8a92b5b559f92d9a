package dml

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/pgd"
)

const (
	// penaltyEvery is how often the default recipe applies a penalty on the
	// weights, with that many times the force. It scores the same as at every
	// step, for a quarter of the cost.
	penaltyEvery = 4

	// Under Paper, training has converged when the mean objective of a window
	// of steps is not this share below that of the window before.
	window    = 200
	tolerance = 1e-3
)

// A trainer is one fit in progress.
type trainer struct {
	Settings
	x          *source
	similarity data.Similarity
	penalty    uer.Penalty[float32]
	init       *Model
	normalize  bool
	progress   func(Progress)

	a      *mat.Dense[float32] // d×m: the components, as columns
	unit   float64             // what Rate is measured in
	losses []float64           // the objective at each step
}

// start sets the first weights, and the unit of the step size.
func (t *trainer) start(ctx context.Context) (err error) {
	n, d := t.x.rows.Dims()
	switch {
	case t.init != nil:
		variance := t.x.variance
		t.x, t.a = newSource(t.x.rows, t.x.sparse, t.init.mean, t.init.scale), t.init.Components()
		t.x.variance = variance
	case t.Paper:
		t.a = randomStart(d, t.Components, t.Seed)
	default:
		if t.a, err = discriminantStart(ctx, t.x, t.similarity.Groups(), t.Components, t.Seed); err != nil {
			return err
		}
	}
	if !t.Paper {
		t.unit = math.Sqrt(mat.SumSquares(t.a) / float64(d) / float64(t.Components))
		return nil
	}
	variances, _, err := t.x.leading(ctx, sample(n, 4096, t.Seed), nil, 1, t.Seed)
	if err == nil {
		t.unit = 1 / max(variances[0], 1/float64(d))
	}
	return err
}

// run takes the steps.
func (t *trainer) run(ctx context.Context) error {
	d, m := t.a.Dims()
	grad := mat.New[float32](d, m)
	opts := pgd.Options[float32]{Method: pgd.Adam, Penalty: t.penalty, Lambda: t.Lambda, Every: penaltyEvery, Project: t.Project}
	if t.Paper {
		opts.Method, opts.Every = pgd.SGD, 1
	}
	optimizer := pgd.New(t.a.Data(), grad.Data(), []uer.Components[float32]{{Weights: t.a, Grad: grad}}, opts)
	sampler := data.NewSampler(t.similarity, t.Batch, t.Balance, t.Seed)
	drop := newDropout(1-(1-t.Dropout)*(1-t.penalty.Dropout(t.Lambda)), d, t.Seed)
	loss := batchLoss[float32]{loss: t.Loss, temperature: t.Temperature, similarity: t.similarity}

	var b batch[float32]
	var z, dz mat.Dense[float32]
	for step := 0; step < t.Steps && !t.converged(); step++ {
		rows := sampler.Next()
		if err := errors.Join(ctx.Err(), t.x.read(&b, rows, drop)); err != nil {
			return err
		}
		b.mul(&z, t.a)
		dz.Resize(z.Dims())
		value := loss.gradient(&dz, &z, rows)
		onOutputs, err := t.penalty.OnOutputs(&z, &dz, t.Lambda)
		if err != nil {
			return t.failed(step, err)
		}
		b.mulT(grad, &dz)

		rate := t.Rate * t.unit
		if !t.Paper {
			rate *= pgd.CosineDecay(step, t.Steps)
		}
		if err := optimizer.Step(rate); err != nil {
			return t.failed(step, err)
		}
		value += onOutputs + optimizer.Penalty()
		if math.IsNaN(value) || math.IsInf(value, 0) {
			return t.failed(step, ErrDiverged)
		}
		t.record(value)
	}
	t.Steps = len(t.losses)

	// Adam's steps are bounded, so it can go astray without overflowing.
	if last := mean(t.losses[t.Steps*9/10:]); last > t.losses[0]+10*(1+math.Abs(t.losses[0])) {
		return t.failed(t.Steps-1, ErrDiverged)
	}
	return nil
}

func (t *trainer) record(loss float64) {
	t.losses = append(t.losses, loss)
	if t.progress != nil {
		t.progress(Progress{len(t.losses), t.Steps, loss})
	}
}

// failed words any overflow as a divergence, with the rate that caused it.
func (t *trainer) failed(step int, err error) error {
	if errors.Is(err, ErrDiverged) || errors.Is(err, uer.ErrNotFinite) {
		return fmt.Errorf("step %d, at rate %v and lambda %v: %w", step+1, t.Rate, t.Lambda, ErrDiverged)
	}
	return err
}

func (t *trainer) converged() bool {
	n := len(t.losses)
	if !t.Paper || n < 2*window || n%window != 0 {
		return false
	}
	before := mean(t.losses[n-2*window : n-window])
	return mean(t.losses[n-window:]) > before-tolerance*math.Abs(before)
}

func mean(x []float64) float64 { return asm.Sum(x) / float64(len(x)) }
