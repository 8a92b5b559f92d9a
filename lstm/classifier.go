package lstm

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/internal/fault"
	"github.com/evenness/evenness/internal/identity"
	"github.com/evenness/evenness/internal/nn"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer/train"
)

// Series is a sequence of vectors and its class.
type Series[T mat.Float] struct {
	Steps *mat.Dense[T] // a row for each step, best scaled to about ±1
	Class int           // counts from 0
}

// ClassifierOptions describes a [Classifier] and how to train it. The zero value works.
type ClassifierOptions[T mat.Float] struct {
	// Hidden is the number of units in each direction. The default is 32.
	Hidden int

	// Layers is the number of stacked LSTMs. The default is 1.
	Layers int

	// Bidirectional reads each series backwards as well as forwards.
	Bidirectional bool

	// Batch is the number of series in a step. The default is 24.
	Batch int

	// Dropout is the dropout rate between the stacked LSTMs.
	Dropout float64

	// Training configures the training loop. Its validation scores are mean losses.
	Training Options[T]
}

// Classifier assigns a class to a whole sequence: it is a [Softmax] on the mean
// over time of a [Layer]'s output. It is not safe for concurrent use.
type Classifier[T mat.Float] struct {
	weights, grad []T
	layer         *Layer[T]
	output        *Softmax[T]
	settings      train.Settings

	// The current batch.
	lengths     []int
	classes     []int32
	tape        Tape[T]
	x, dy       mat.Dense[T] // a row for each step
	mean, dMean mat.Dense[T] // a row for each series
}

func newClassifier[T mat.Float](shape Config, classes int) *Classifier[T] {
	outputSize := classes * (shape.Outputs() + 1)
	p := nn.NewParams[T](shape.Size() + outputSize)
	layer, dLayer := p.Take(int64(shape.Size()))
	output, dOutput := p.Take(int64(outputSize))
	c := &Classifier[T]{weights: p.Weights, grad: p.Grad}
	c.layer, c.output = NewLayer(shape, layer, dLayer), NewSoftmax(shape.Outputs(), classes, output, dOutput)
	return c
}

// TrainClassifier learns to classify series, which may differ in length. If
// valid is not empty, it returns the classifier with the least loss on valid.
func TrainClassifier[T mat.Float](
	ctx context.Context, training, valid []Series[T], opts ClassifierOptions[T],
) (*Classifier[T], train.History, error) {
	if min(opts.Hidden, opts.Layers, opts.Batch) < 0 || !(opts.Dropout >= 0 && opts.Dropout < 1) {
		return nil, train.History{}, fmt.Errorf("%w: a size is negative, or dropout is outside [0, 1)", ErrOptions)
	}
	if len(training) == 0 {
		return nil, train.History{}, fmt.Errorf("%w: there are no series to train on", ErrData)
	}
	shape := Config{Hidden: cmp.Or(opts.Hidden, 32), Layers: opts.Layers, Bidirectional: opts.Bidirectional}
	_, shape.Inputs = training[0].Steps.Dims()
	classes := 1 + slices.MaxFunc(training, func(a, b Series[T]) int { return cmp.Compare(a.Class, b.Class) }).Class
	if classes < 2 || classes > len(training) {
		return nil, train.History{}, fmt.Errorf("%w: the greatest class of %d series is %d; "+
			"number two or more classes from 0", ErrData, len(training), classes-1)
	}
	trainDigest, err := checkSeries("training", training, shape.Inputs, classes)
	if err != nil {
		return nil, train.History{}, err
	}
	validDigest, err := checkSeries("validation", valid, shape.Inputs, classes)
	if err != nil {
		return nil, train.History{}, err
	}

	c, batch := newClassifier[T](shape, classes), min(cmp.Or(opts.Batch, 24), len(training))
	Randomize(c.weights, 1/math.Sqrt(float64(shape.Hidden)), rand.New(rand.NewPCG(opts.Training.Seed, 1)))
	task := c.task(training, batch, opts.Dropout)
	task.Identity = map[string]any{
		"training_data": trainDigest, "validation_data": validDigest,
		"inputs": shape.Inputs, "hidden": shape.Hidden, "layers": max(1, shape.Layers),
		"bidirectional": shape.Bidirectional, "batch": batch, "dropout": opts.Dropout,
	}
	if len(valid) > 0 {
		task.Validate = func(ctx context.Context) (float64, error) { return c.meanLoss(ctx, valid, batch) }
	}
	history, err := train.Run(ctx, task, opts.Training)
	if err != nil {
		return nil, history, err
	}
	c.settings = history.Settings
	return c, history, nil
}

// checkSeries returns a digest of all, or an error for the first series that is unusable.
func checkSeries[T mat.Float](set string, all []Series[T], inputs, classes int) (digest string, err error) {
	hash := identity.NewDigest()
	for i, s := range all {
		rows, cols := s.Steps.Dims()
		if rows < 1 || cols < 1 || cols != inputs || s.Class < 0 || s.Class >= classes {
			return "", fmt.Errorf("%w: %s series %d is %d×%d and of class %d; "+
				"each needs at least one step of %d numbers, and a class from 0 to %d",
				ErrData, set, i, rows, cols, s.Class, max(1, inputs), classes-1)
		}
		bytes := fmt.Appendln(nil, rows, s.Class)
		for j, v := range s.Steps.Clone().Data() {
			if math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) {
				return "", fmt.Errorf("%w: %s series %d has %v in row %d, column %d",
					fault.ErrNotFiniteData, set, i, v, j/cols, j%cols)
			}
			bytes = binary.LittleEndian.AppendUint64(bytes, math.Float64bits(float64(v)))
		}
		hash.Write(bytes)
	}
	return hash.Labelled(), nil
}

func (c *Classifier[T]) task(training []Series[T], size int, dropout float64) train.Task[T] {
	order, batch, shuffled := make([]int, len(training)), make([]Series[T], 0, size), -1
	return train.Task[T]{
		Weights: c.weights, Grad: c.grad, Components: c.layer.Components(),
		Batches: (len(training) + size - 1) / size,
		Gradient: func(step train.Step[T]) (float64, int, error) {
			if step.Epoch != shuffled {
				step.Shuffle(order)
				shuffled = step.Epoch
			}
			batch = batch[:0]
			for _, i := range order[step.Batch*size : min(len(order), (step.Batch+1)*size)] {
				batch = append(batch, training[i])
			}
			loss, err := c.gradient(batch, dropout, step)
			return loss, len(batch), err
		},
	}
}

// forward sets c.mean for a batch, and returns the layer's output.
func (c *Classifier[T]) forward(batch []Series[T], inputDropout, dropout float64) *mat.Dense[T] {
	c.lengths, c.classes = c.lengths[:0], c.classes[:0]
	rows, inputs, outputs := 0, c.layer.config.Inputs, c.layer.config.Outputs()
	for _, s := range batch {
		n, _ := s.Steps.Dims()
		c.lengths, c.classes, rows = append(c.lengths, n), append(c.classes, int32(s.Class)), rows+n
	}
	c.x.Resize(rows, inputs)
	rows = 0
	for i, n := range c.lengths {
		mat.Copy(c.x.Slice(rows, rows+n, 0, inputs), batch[i].Steps)
		rows += n
	}
	c.tape.InputDropout, c.tape.Dropout = inputDropout, dropout
	y := c.layer.Forward(&c.tape, &c.x, c.lengths, nil)

	c.mean.Resize(len(batch), outputs)
	rows = 0
	for i, n := range c.lengths {
		mat.ColumnSums(c.mean.Row(i), y.Slice(rows, rows+n, 0, outputs))
		asm.Scale(1/T(max(1, n)), c.mean.Row(i))
		rows += n
	}
	return y
}

// gradient adds the gradient of a batch's mean loss, and returns that loss.
func (c *Classifier[T]) gradient(batch []Series[T], dropout float64, step train.Step[T]) (float64, error) {
	c.tape.Seed = step.Seed
	y := c.forward(batch, step.Dropout(0), dropout)
	c.dMean.Resize(c.mean.Dims())
	loss := c.output.Loss(&c.mean, c.classes, 1/T(len(batch)), &c.dMean)

	c.dy.Resize(y.Dims())
	row := 0
	for i, n := range c.lengths {
		for range n {
			asm.Affine(c.dy.Row(row), 1/T(n), c.dMean.Row(i), 0)
			row++
		}
	}
	if _, err := step.OnOutputs(y, &c.dy); err != nil {
		return 0, err
	}
	c.layer.Backward(&c.tape, &c.dy, nil, nil)
	return loss / float64(len(batch)), nil
}

func (c *Classifier[T]) meanLoss(ctx context.Context, all []Series[T], size int) (loss float64, err error) {
	for batch := range slices.Chunk(all, size) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		c.forward(batch, 0, 0)
		loss += c.output.Loss(&c.mean, c.classes, 0, nil)
	}
	return loss / float64(len(all)), nil
}

// Predict returns the likeliest class of a series, and every class's probability.
func (c *Classifier[T]) Predict(steps *mat.Dense[T]) (class int, probabilities []T) {
	c.forward([]Series[T]{{Steps: steps}}, 0, 0)
	probabilities = make([]T, len(c.output.b))
	c.output.Logits(probabilities, c.mean.Row(0))
	asm.Softmax(probabilities, probabilities)
	return slices.Index(probabilities, asm.Max(probabilities)), probabilities
}

// Layer returns the classifier's LSTM, which shares its weights.
func (c *Classifier[T]) Layer() *Layer[T] { return c.layer }
