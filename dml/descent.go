package dml

// This file holds the default method: minibatch gradient descent on a metric loss (loss.go).

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/nn"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/pgd"
	"github.com/evenness/evenness/uer/train"
)

const (
	// penaltyEvery is the number of steps between applications of a penalty on the weights, whose
	// strength is multiplied by the same number. That scores as well as applying it at every step,
	// for a quarter of the cost.
	penaltyEvery = 4

	// Rows with more than wideFeatures features, such as rich text, have defaults of their own. If
	// they are sparse, each step updates only the weights that its batch touches (see tableInput).
	wideFeatures = 6000

	// maxHiddenWeights bounds features × hidden units: 2 GiB with the optimizer's state.
	maxHiddenWeights = 1 << 27

	// Under Paper, training has converged when the mean objective over a window of steps has
	// fallen by less than the relative tolerance since the window before.
	window    = 200
	tolerance = 1e-3
)

// A network is an encoder in training. It is independent of the loss: it computes a batch's
// embeddings, and backpropagates the gradient for them.
type network[T mat.Float] interface {
	// task returns the weights, their gradient, and the components among them.
	task() train.Task[T]

	// weightScale returns the size of a typical weight at the start.
	weightScale() float64

	// Forward resizes z and sets it to the embeddings of x.
	Forward(z *mat.Dense[T], x *batch[T])

	// Backward sets the gradient, given the one for the latest z.
	Backward(dz *mat.Dense[T], x *batch[T])
}

// An encoderNetwork is a network that can become a model.
type encoderNetwork interface {
	network[float32]

	// model returns the encoder for the raw features of x. The network cannot be used again.
	model(x *source) *Model
}

// A trainable is an [Encoder] that can be trained further.
type trainable interface {
	// scaling returns the mean and scale by which the training features were standardized.
	scaling() (mean, scale []float32)

	// resume returns a network that starts from the encoder's weights. centre is as for newInput.
	resume(centre []float32) encoderNetwork

	// withFeatures returns the encoder with new features, of zero weight, inserted at index at.
	withFeatures(at int, mean, scale []float32) Encoder
}

// descent is the method that lowers a metric loss by gradient descent.
type descent struct{}

func (descent) needs() Needs { return Needs{Labels: true} }

func (descent) settings(o *Options, n, d int) (Settings, error) {
	def := Settings{
		Method: "dml", Components: DefaultComponents, Hidden: o.Hidden, Loss: NCA, Lambda: 0.3,
		Steps: max(400, n/64), Batch: 256, Rate: 0.04, Balance: 0.5, Temperature: 0.15,
	}
	if o.Init != nil {
		def.Hidden = cmp.Or(o.Hidden, o.Init.hiddenUnits())
	}
	if weights := int64(d) * int64(def.Hidden); weights > maxHiddenWeights {
		return Settings{}, fmt.Errorf("%w: %d hidden units for %d features have %d weights, and the limit is %d",
			ErrOptions, def.Hidden, d, weights, maxHiddenWeights)
	}
	dropout := 0.3
	switch {
	case o.Paper:
		def.Loss, def.Steps, def.Rate, def.Balance, dropout = Pair, 5000, 0.1, 0, 0
	case d > wideFeatures: // There are enough weights to memorize every row.
		def.Steps, def.Lambda, dropout = max(100, min(n/16, 1000), n/64), 0.1, 0.5
	case def.Hidden > 0:
		def.Components, def.Steps, def.Rate, def.Temperature = 64, max(1000, n/16), 0.12, 0.12
		if d > 100 { // The hidden units then have enough weights to overfit.
			def.Steps, def.Rate, def.Lambda = max(800, n/16), 0.05, 3
		}
	}
	def.Components = min(def.Components, o.MostComponents(n, d))
	if o.Init != nil {
		def.Components = len(o.Init.bias)
		if o.Init.settings.Method != untrainedName {
			def.Loss = cmp.Or(o.Init.settings.Loss, Pair)
		}
	}
	def.Loss = cmp.Or(o.Loss, def.Loss)
	if def.Loss == Pair {
		def.Lambda = 1
	} else if d > 100 {
		def.Dropout = dropout
	}
	return o.withDefaults(def), nil
}

func (descent) fit(ctx context.Context, f *fitting) (*Model, error) {
	net, err := f.start(ctx)
	if err != nil {
		return nil, err
	}
	if err := f.descend(ctx, net); err != nil {
		return nil, err
	}
	model := net.model(f.x)
	model.normalize = f.Loss == NCA
	return model, nil
}

// start returns the network with its initial weights.
func (f *fitting) start(ctx context.Context) (encoderNetwork, error) {
	if init := f.options.Init; init != nil && f.Hidden == init.hiddenUnits() {
		return init.encoder.(trainable).resume(f.tableCentre()), nil // Options.check has verified the type.
	}
	a, err := f.linearStart(ctx)
	if err != nil {
		return nil, err
	}
	if f.Hidden > 0 {
		return withHidden(a, f.Components, f.Hidden, f.tableCentre(), f.Seed), nil
	}
	return newLinearNetwork(a, f.tableCentre()), nil
}

// tableCentre returns the rows' mean if they are to be trained through a table of
// weights (see tableInput), and otherwise nil.
func (f *fitting) tableCentre() []float32 {
	if f.x.sparse && len(f.x.mean) > wideFeatures && !f.Paper {
		return f.x.centre
	}
	return nil
}

// linearStart returns the linear map from which training starts. It has no more
// components than there are features.
func (f *fitting) linearStart(ctx context.Context) (*mat.Dense[float32], error) {
	d := len(f.x.mean)
	switch m := min(f.Components, d); {
	case f.sharedStart != nil:
		return f.sharedStart.Clone(), nil
	case f.options.Init != nil:
		return f.options.Init.Components(), nil
	case f.Paper:
		return randomStart(d, m, f.Seed), nil
	case f.tableCentre() != nil:
		return wideStart(ctx, f.x, f.similarity.Groups(), m, f.Seed)
	default:
		return discriminantStart(ctx, f.x, f.similarity.Groups(), m, f.Seed)
	}
}

// descend trains a network on the metric loss.
func (f *fitting) descend(ctx context.Context, net network[float32]) error {
	n, d := f.x.rows.Dims()
	sampler := data.NewSampler(f.similarity, f.Batch, f.Balance, f.Seed)
	drop := nn.NewMask[float32](1-(1-f.Dropout)*(1-f.penalty.Dropout(f.Lambda)), d, f.Seed)
	loss := batchLoss[float32]{loss: f.Loss, temperature: f.Temperature, similarity: f.similarity}
	var b batch[float32]
	var z, dz mat.Dense[float32]
	drawn, latest := 0, 0.0
	task := net.task()
	task.Batches = f.Steps
	read := f.x.read
	if task.Table != nil {
		read = f.x.readKept
	}
	task.Gradient = func(step train.Step[float32]) (float64, int, error) {
		for ; drawn < step.Batch; drawn++ { // A resumed run skips the batches that it has already used.
			drop.Draw(len(sampler.Next()))
		}
		drawn++
		rows := sampler.Next()
		if err := read(&b, rows, drop); err != nil {
			return 0, 0, err
		}
		net.Forward(&z, &b)
		dz.Resize(z.Dims())
		latest = loss.gradient(&dz, &z, rows)
		onOutputs, err := step.OnOutputs(&z, &dz)
		net.Backward(&dz, &b)
		return latest + onOutputs, len(rows), err
	}

	opts := adam(f.Settings, f.penalty)
	if f.Paper {
		variances, _, err := f.x.leading(ctx, sample(n, 4096, f.Seed), nil, 1, f.Seed)
		if err != nil {
			return err
		}
		opts.Optimizer.Method, opts.Optimizer.Every, opts.Cosine, task.Converged = pgd.SGD, 1, false, converged
		opts.Rate *= 1 / max(variances[0], 1/float64(d))
	} else {
		opts.Rate *= net.weightScale()
	}
	if err := f.run(ctx, task, opts); err != nil {
		return err
	}
	f.Steps = len(f.losses)

	// Adam's steps are bounded, so it can diverge without overflowing.
	if latest > f.losses[0]+10*(1+math.Abs(f.losses[0])) {
		return ErrDiverged
	}
	return nil
}

// adam returns the trainer's options for the default recipe.
func adam(s Settings, penalty uer.Penalty[float32]) train.Options[float32] {
	optimizer := pgd.Options[float32]{
		Method: pgd.Adam, Penalty: penalty, Lambda: s.Lambda, Every: penaltyEvery, Project: s.Project,
	}
	return train.Options[float32]{Optimizer: optimizer, Rate: s.Rate, Cosine: true, Epochs: 1, Seed: s.Seed}
}

// converged is the stopping rule under Paper. It takes the objective at each step so far.
func converged(objectives []float64) bool {
	n := len(objectives)
	if n < 2*window || n%window != 0 {
		return false
	}
	before := slice.Mean(objectives[n-2*window : n-window])
	return slice.Mean(objectives[n-window:]) > before-tolerance*math.Abs(before)
}

func rootMeanSquare[T mat.Float](a *mat.Dense[T]) float64 {
	rows, cols := a.Dims()
	return math.Sqrt(mat.SumSquares(a) / float64(rows) / float64(cols))
}
