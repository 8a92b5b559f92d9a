package learn

// This file gives a classifier of tags its head, if the loss trained none.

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

// trainHead trains a head on the codes of a map, which stay as they are.
func (r *run) trainHead(ctx context.Context, metric *embedding.Map, rows data.Rows, tags data.Similarity) error {
	net := &frozen{codes: metric.Codes(), rows: rows}
	net.weights = nn.NewParams[float32](objective.HeadSize(metric.Components(), len(tags.Groups())))
	goal := objective.Named(objective.Softmax).New(objective.Classes{
		Similarity: tags, Tags: true, Batch: 256, Balance: 0.5, Seed: r.Seed,
	})
	sample, err := net.codes.EmbedSample(ctx, rows, r.Seed)
	if err != nil {
		return err
	}
	n, _ := sample.Dims()
	head := goal.(objective.HeadTrainer)
	head.Start(net.weights.Weights, net.weights.Grad, cmp.Or(math.Sqrt(mat.SumSquares(sample)/float64(n)), 1))
	opts := train.Options[float32]{Optimizer: pgd.Options[float32]{Method: pgd.Adam}, Rate: 0.1, Cosine: true,
		Epochs: 1}
	_, err = train.Run(ctx, network.Task[float32](net, goal, headSteps), opts)
	r.head = head.Head()
	return err
}

// frozen is a network that has no weights but those that it leaves for its objective.
type frozen struct {
	codes   *embedding.Map
	rows    data.Rows
	weights *nn.Params[float32]
}

func (f *frozen) Parameters() train.Task[float32] {
	return train.Task[float32]{Weights: f.weights.Weights, Grad: f.weights.Grad}
}

func (f *frozen) Forward(z *mat.Dense[float32], rows []int, _ train.Step[float32]) error {
	z.Resize(len(rows), f.codes.Width())
	return f.codes.EmbedInto(context.Background(), z, f.rows, rows)
}

func (*frozen) Backward(*mat.Dense[float32]) {}
