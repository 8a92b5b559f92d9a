package dml

// This file adapts a model that is trained further (Options.Init) to its new data.

import (
	"context"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
)

// widened returns a copy of m for a pipeline that has gained terms, given the rows in which
// they were found. The new terms' weights are zero, so they have no effect until trained.
func (m *Model) widened(ctx context.Context, pipeline *feature.Pipeline, rows data.Rows) (*Model, error) {
	if pipeline.Width() == m.pipeline.Width() {
		return m, nil
	}
	x, err := standardized(ctx, rows)
	if err != nil {
		return nil, err
	}
	// Terms keep their order, and new ones come after them, but before any word vectors.
	old, now := m.pipeline.Names(), pipeline.Names()
	at := 0
	for at < len(old) && old[at] == now[at] {
		at++
	}
	end := at + len(now) - len(old)
	wide := *m
	wide.pipeline, wide.encoder = pipeline, m.encoder.(trainable).withFeatures(at, x.mean[at:end], x.scale[at:end])
	return &wide, nil
}

// inherit gives m the pipeline and class sizes of init, the model that it was trained from.
// The classes that only init saw have no prototypes in the new metric, so the classifier
// cannot keep them.
func (m *Model) inherit(init *Model) {
	m.pipeline = init.pipeline
	if m.classes == nil {
		m.classes = map[string]int{}
	}
	for label, count := range init.classes {
		m.classes[label] = max(m.classes[label], count)
	}
}
