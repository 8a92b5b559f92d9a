package dml

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/mat"
)

// sampleRows is how many rows a finished model's embeddings are measured on.
const sampleRows = 2048

// model folds the features' mean and scale into the weights.
func (t *trainer) model(ctx context.Context) (*Model, error) {
	_, d := t.x.rows.Dims()
	model := &Model{weights: t.a, bias: make([]float32, t.Components), normalize: t.normalize || t.Loss == NCA, pipeline: feature.Identity(d),
		settings: t.Settings, mean: t.x.mean, scale: t.x.scale}
	bias := make([]float64, t.Components)
	for j, scale := range t.x.scale {
		asm.Scale(scale, t.a.Row(j))
		for c, w := range t.a.Row(j) {
			bias[c] -= float64(t.x.mean[j]) * float64(w)
		}
	}
	for c, b := range bias {
		model.bias[c] = float32(b)
	}
	if err := t.describe(ctx, model); err != nil {
		return nil, err
	}
	if t.init != nil {
		model.pipeline = t.init.pipeline
		if model.classes == nil {
			model.classes = map[string]int{}
		}
		for label, count := range t.init.classes {
			model.classes[label] = max(model.classes[label], count)
		}
	}
	return model, nil
}

// describe adds to a model that can embed what is known of its training: the
// embeddings' covariance, the classes and the course of the loss.
func (t *trainer) describe(ctx context.Context, model *Model) error {
	n, _ := t.x.rows.Dims()
	rows := sample(n, sampleRows, t.Seed)
	z := mat.New[float32](len(rows), len(model.bias))
	err := model.WithBlend(0).embedInto(ctx, z, t.x.rows, rows)
	if err == nil {
		err = t.findMeans(ctx, model)
	}
	if errors.Is(err, ErrNotFinite) {
		return t.failed(t.Steps-1, ErrDiverged)
	} else if err != nil {
		return err
	}
	model.covariance = scatter(z, slices.Repeat([]float32{1 / float32(len(rows))}, len(rows)))
	for c := range model.bias {
		model.rawScale += model.covariance.At(c, c) / t.x.variance
	}
	model.rawScale = math.Sqrt(model.rawScale)
	if counter, ok := t.similarity.(interface{ Counts() map[string]int }); ok {
		model.classes = counter.Counts()
	}
	parts := min(t.Steps, 100)
	for i := range parts {
		model.losses = append(model.losses, mean(t.losses[i*t.Steps/parts:(i+1)*t.Steps/parts]))
	}
	return nil
}
