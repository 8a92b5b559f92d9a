package learn

// This file trains a classifier's head apart from the embeddings, as tags need if the loss trained none.

import (
	"cmp"
	"context"
	"math"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/internal/embedding"
	"github.com/evenness/evenness/dml/internal/objective"
	"github.com/evenness/evenness/internal/nn"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer/network"
	"github.com/evenness/evenness/uer/pgd"
	"github.com/evenness/evenness/uer/train"
)

// headSteps is the number of steps in which a head is trained alone.
const headSteps = 300

// headOnCodes trains a head for tags on the codes of a map, which stay as they are.
func headOnCodes(
	ctx context.Context, metric *embedding.Map, rows data.Rows, tags data.Similarity, seed uint64,
) (*objective.Head, error) {
	codes := metric.Codes()
	sample, err := codes.EmbedSample(ctx, rows, seed)
	if err != nil {
		return nil, err
	}
	read := func(z *mat.Dense[float32], batch []int) error { return codes.EmbedInto(ctx, z, rows, batch) }
	return trainHead(ctx, read, sample, objective.Classes{Similarity: tags, Tags: true, Balance: 0.5, Seed: seed}, 0.1)
}

// trainHead trains a head on the inputs that read gives, of which sample holds some.
func trainHead(
	ctx context.Context, read func(z *mat.Dense[float32], rows []int) error, sample *mat.Dense[float32],
	classes objective.Classes, rate float64,
) (*objective.Head, error) {
	n, width := sample.Dims()
	net := &frozen{read, width, nn.NewParams[float32](objective.HeadSize(width, len(classes.Similarity.Groups())))}
	classes.Batch = 256
	goal := objective.Named(objective.Softmax).New(classes)
	head := goal.(objective.HeadTrainer)
	head.Start(net.weights.Weights, net.weights.Grad, cmp.Or(math.Sqrt(mat.SumSquares(sample)/float64(n)), 1))
	opts := train.Options[float32]{Optimizer: pgd.Options[float32]{Method: pgd.Adam}, Rate: rate, Cosine: true,
		Epochs: 1}
	_, err := train.Run(ctx, network.Task[float32](net, goal, headSteps), opts)
	return head.Head(), err
}

// frozen is a network that has no weights but those that it leaves for its objective.
type frozen struct {
	read    func(z *mat.Dense[float32], rows []int) error
	width   int
	weights *nn.Params[float32]
}

func (f *frozen) Parameters() train.Task[float32] {
	return train.Task[float32]{Weights: f.weights.Weights, Grad: f.weights.Grad}
}

func (f *frozen) Forward(z *mat.Dense[float32], rows []int, _ train.Step[float32]) error {
	z.Resize(len(rows), f.width)
	return f.read(z, rows)
}

func (*frozen) Backward(*mat.Dense[float32]) {}
