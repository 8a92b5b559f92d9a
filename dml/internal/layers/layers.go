// Package layers holds a metric's own networks: a linear map (linear.go), and one with a hidden
// layer beside it (deep.go). It finds their initial weights (start.go), and saves and loads the
// encoders that they become (file.go).
package layers

import (
	"github.com/evenness/evenness/dml/internal/scaled"
	"github.com/evenness/evenness/internal/nn"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer/network"
	"github.com/evenness/evenness/uer/train"
)

// Options says what network to make.
type Options struct {
	Components, Hidden int
	Dropout            float64
	Spare              int // the weights to leave for the objective, after the network's own

	// Table trains the first layer as an embedding table, which suits wide sparse rows.
	Table bool
	Seed  uint64
}

// New returns the network that reads x, and starts as the linear map a, which it takes over.
func New(x *scaled.Rows, a *mat.Dense[float32], o Options) network.Trainable {
	if o.Hidden > 0 {
		return &metricNetwork{Options: o, x: x, stack: withHidden(a, o.centre(x), o)}
	}
	return &metricNetwork{Options: o, x: x, stack: newLinearNetwork(a, o.centre(x), o.Spare)}
}

// WarmStart returns the network that reads x, and starts from an encoder's weights. A linear encoder
// gains a hidden layer if o has one. It panics unless the encoder is [Resumable].
func WarmStart(x *scaled.Rows, from network.Encoder, o Options) network.Trainable {
	if o.Hidden != HiddenUnits(from) {
		return New(x, whole(from).Components(), o)
	}
	return &metricNetwork{Options: o, x: x, stack: whole(from).resume(o.centre(x), o.Spare)}
}

// centre returns the rows' mean if they are to be trained through a table, and otherwise nil.
func (o Options) centre(x *scaled.Rows) []float32 {
	if o.Table {
		return x.Centre
	}
	return nil
}

// A stack is the layers of a network, which take batches that are already read.
type stack interface {
	// task returns the weights, their gradient, and the components among them.
	task() train.Task[float32]

	// weightScale returns the size of a typical weight at the start.
	weightScale() float64

	// Forward resizes z and sets it to the embeddings of x, and Backward takes the gradient for z.
	Forward(z *mat.Dense[float32], x *scaled.Batch[float32])
	Backward(dz *mat.Dense[float32], x *scaled.Batch[float32])

	// encoder returns the encoder and the bias for the raw features of x.
	encoder(x *scaled.Rows) (network.Encoder, []float32)
}

// A metricNetwork reads batches of standardized rows, drops some of their features, and passes
// them through a stack.
type metricNetwork struct {
	Options
	x     *scaled.Rows
	stack stack
	batch scaled.Batch[float32]
	mask  *nn.Mask[float32] // nil without dropout
}

func (n *metricNetwork) Parameters() train.Task[float32] { return n.stack.task() }

func (n *metricNetwork) WeightScale() float64 { return n.stack.weightScale() }

func (n *metricNetwork) Forward(z *mat.Dense[float32], rows []int, step train.Step[float32]) error {
	if n.mask == nil {
		n.mask = nn.NewMask[float32](step.Dropout(n.Dropout), len(n.x.Mean), n.Seed)
	}
	n.mask.Seed(step.Seed)
	read := n.x.Read
	if n.Table {
		read = n.x.ReadKept
	}
	if err := read(&n.batch, rows, n.mask); err != nil {
		return err
	}
	n.stack.Forward(z, &n.batch)
	return nil
}

func (n *metricNetwork) Backward(dz *mat.Dense[float32]) { n.stack.Backward(dz, &n.batch) }

func (n *metricNetwork) Encoder() (network.Encoder, []float32) { return n.stack.encoder(n.x) }
