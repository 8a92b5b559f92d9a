package dml

// This file trains a ranker's encoder by gradient descent on the contrastive loss (contrast.go).

import (
	"context"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/nn"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer/train"
)

// contrastive is the fitter that learns an encoder from some of a ranker's topics.
type contrastive struct {
	*ranker
	topics  []topic
	aligned bool // as in plan
}

func (c contrastive) fit(ctx context.Context, f *fitting) (*Model, error) {
	net, err := c.network(ctx, f)
	if err == nil && f.Steps > 0 {
		err = c.descend(ctx, f, net)
	}
	if err != nil {
		return nil, err
	}
	model := net.model(f.x)
	model.normalize = f.Loss == NCA
	if c.fixed == nil {
		return model, nil
	}
	asm.Axpy(1, c.fixed.origin, model.bias)
	if f.Steps == 0 && !c.aligned { // Undo the centring, so that the raw distances are kept.
		model = c.fixed.model.ForQueries()
	}
	own := c.fixed.model
	return &Model{
		kind: own.kind, encoder: own.encoder, bias: own.bias, normalize: own.normalize,
		query: querySide{encoder: model.encoder, bias: model.bias},
	}, nil
}

// network returns the network with its initial weights.
func (c contrastive) network(ctx context.Context, f *fitting) (_ encoderNetwork, err error) {
	var centre []float32
	if f.x.sparse {
		centre = f.x.centre
	}
	var a *mat.Dense[float32]
	switch init := c.options.Init; {
	case init != nil && f.Hidden == init.ForQueries().hiddenUnits():
		return init.ForQueries().encoder.(trainable).resume(centre), nil // Options.check has verified the type.
	case init != nil:
		a = init.ForQueries().Components()
	case c.aligned:
		if a, err = c.rotation(ctx, c.topics); err != nil {
			return nil, err
		}
	case c.keepsVectors():
		a = mat.Identity[float32](f.Components)
		mat.Scale(1/f.x.scale[0], a) // all features share one scale
	default:
		a = c.start.Clone()
	}
	if f.Hidden > 0 {
		return withHidden(a, f.Components, f.Hidden, centre, f.Seed), nil
	}
	return newLinearNetwork(a, centre), nil
}

// hardNegatives returns each query's nearest documents, without those that are known to match it.
func (c contrastive) hardNegatives() [][]int {
	hard := make([][]int, len(c.near))
	for _, t := range c.topics {
		hard[t.query] = slices.DeleteFunc(slices.Clone(c.near[t.query]), func(document int) bool {
			rulesOut := func(j data.Judgement) bool { return j.Document == document && j.Grade != 0 }
			return slices.ContainsFunc(t.judgements, rulesOut)
		})
	}
	return hard
}

// descend trains a network on the contrastive loss.
func (c contrastive) descend(ctx context.Context, f *fitting, net network[float32]) error {
	hard := c.hardNegatives()
	drop := nn.NewMask[float32](1-(1-f.Dropout)*(1-f.penalty.Dropout(f.Lambda)), len(f.x.mean), f.Seed)
	loss := contrastLoss[float32]{temperature: f.Temperature, normalize: f.Loss == NCA}
	if c.fixed != nil {
		loss.temperature *= c.fixed.variance
	}
	var drawn contrastBatch
	var b batch[float32]
	var rows []int
	var z, dz, all, dAll mat.Dense[float32] // the network's rows, and those with any fixed documents
	task := net.task()
	task.Batches = f.Steps
	read := f.x.read
	if task.Table != nil {
		read = f.x.readKept
	}
	task.Gradient = func(step train.Step[float32]) (float64, int, error) {
		drawn.draw(c.topics, hard, f.Batch, f.Negatives, c.n, step.Seed)
		rows = rows[:0]
		for _, query := range drawn.queries {
			rows = append(rows, c.firstQuery+query)
		}
		if c.fixed == nil {
			rows = append(rows, drawn.documents...)
		}
		drop.Seed(step.Seed)
		if err := read(&b, rows, drop); err != nil {
			return 0, 0, err
		}
		net.Forward(&z, &b)
		n, m := len(drawn.queries)+len(drawn.documents), f.Components
		all.Resize(n, m)
		dAll.Resize(n, m)
		copy(all.Data(), z.Data())
		if c.fixed != nil {
			documents := all.Slice(len(rows), n, 0, m)
			if err := c.fixed.embed(context.WithoutCancel(ctx), documents, f.x.rows, drawn.documents); err != nil {
				return 0, 0, err
			}
		}
		value := loss.gradient(&dAll, &all, drawn.judged)
		dz.Resize(z.Dims())
		copy(dz.Data(), dAll.Data())
		onOutputs, err := step.OnOutputs(&z, &dz)
		net.Backward(&dz, &b)
		return value + onOutputs, len(drawn.queries), err
	}
	opts := adam(f.Settings, f.penalty)
	opts.Rate *= net.weightScale()
	return f.run(ctx, task, opts)
}
