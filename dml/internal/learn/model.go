package learn

// This file holds the final fit, and the model that it makes.

import (
	"context"
	"fmt"
	"maps"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/dml/internal/classify"
	"github.com/evenness/evenness/dml/internal/embedding"
	"github.com/evenness/evenness/dml/internal/layers"
	"github.com/evenness/evenness/dml/internal/validate"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/internal/fault"
	"github.com/evenness/evenness/internal/slice"
)

// A Model is all that a fit learns.
type Model struct {
	Kind       string
	Pipeline   *feature.Pipeline
	QueryTexts []string // the columns that held the training queries' text, if not the documents'
	Map        *embedding.Map
	Classifier *classify.Classifier // nil if there were no labels

	// What training left, for inspection.
	Settings   Settings
	Check      *Check      // or nil
	FineTuning *FineTuning // or nil
	Classes    map[string]int
	Losses     []float64
}

// CheckWidth returns an error unless m takes rows of d features.
func (m *Model) CheckWidth(d int) error {
	if d != m.Map.Features {
		return fmt.Errorf("%w: the rows have %d features, and the model has %d", data.ErrColumns, d, m.Map.Features)
	}
	return nil
}

// Fit has the check choose the settings, and then learns from all the data. It also returns the
// check's changes to the defaults.
func Fit(ctx context.Context, p *Problem) (*Model, tune.Point, error) {
	if p.config.FineTune {
		return p.fineTune(ctx)
	}
	p, err := p.withReplay(ctx)
	if err != nil {
		return nil, nil, err
	}
	checked, err := p.supervision.check(ctx, true)
	if err != nil {
		return nil, nil, p.explainResume(err)
	}
	model, err := p.finish(ctx, checked)
	return model, checked.changes, p.explainResume(err)
}

// FitWith learns from all the data, with some changes to the defaults. Its check, if there is one,
// only calibrates the classifier.
func FitWith(ctx context.Context, p *Problem, changes tune.Point) (*Model, error) {
	if p.config.FineTune {
		return nil, fmt.Errorf("%w: fine-tuning is too slow to try many settings with", fault.ErrOptions)
	}
	config := p.config
	config.Given = config.Given.With(changes)
	p, err := Reconfigure(p, config)
	if err != nil {
		return nil, err
	}
	if p, err = p.withReplay(ctx); err != nil {
		return nil, err
	}
	checked, err := p.supervision.check(ctx, false)
	if err != nil {
		return nil, err
	}
	return p.finish(ctx, checked)
}

// finish learns from all the data, with the settings that a check chose.
func (p *Problem) finish(ctx context.Context, checked outcome) (*Model, error) {
	s, f, err := p.resolve(ctx, checked.changes)
	if err != nil {
		return nil, err
	}
	r := &run{plan: s, problem: p, features: f, cache: &foldCache{final: true}}
	metric, err := p.supervision.train(ctx, r, nil)
	if err != nil {
		return nil, r.explain(err)
	}
	model := &Model{
		Kind: layers.Kind(metric.Encoder), Pipeline: f.pipeline, Map: metric,
		Settings: r.Settings, Check: checked.check, Losses: learningCurve(r.losses),
	}
	if e, _ := p.config.encoderFor(p.data.Table); e != nil { // The model is not to remember every text.
		model.Pipeline = f.pipeline.WithEncoder(e)
	}
	if p.config.Family != nil {
		model.Kind = p.config.Family.Name()
	}
	if f.search != nil {
		model.QueryTexts = f.search.queryTexts
	}
	if classes, ok := p.data.Similarity.(validate.Classes); ok {
		if p.data.synthetic == nil {
			model.Classes = countRows(classes)
		}
		training := classify.Training{
			Map: metric, Head: r.head, Tags: p.data.tags, Features: f.Documents, Classes: classes, Seed: s.Seed,
			Synthetic: p.data.synthetic,
		}
		if training.Head == nil && checked.rule != nil {
			if training.Head, err = p.probe(ctx, f.Documents, classes, s.Seed); err != nil {
				return nil, err
			}
		}
		if model.Classifier, err = classify.New(ctx, training, checked.rule); err != nil {
			return nil, r.explain(err)
		}
	}
	if f.init != nil {
		model.Classes = mergeCounts(model.Classes, f.init.Classes)
	}
	return model, nil
}

// learningCurve returns the mean of each of up to 100 equal runs of steps.
func learningCurve(losses []float64) (curve []float64) {
	steps := len(losses)
	parts := min(steps, 100)
	for i := range parts {
		curve = append(curve, slice.Mean(losses[i*steps/parts:(i+1)*steps/parts]))
	}
	return curve
}

// mergeCounts returns the greater of each label's two counts.
func mergeCounts(a, b map[string]int) map[string]int {
	merged := map[string]int{}
	maps.Copy(merged, a)
	for label, count := range b {
		merged[label] = max(merged[label], count)
	}
	return merged
}
