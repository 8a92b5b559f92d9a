package learn

// This file fine-tunes a pretrained encoder, and then learns from it as from a frozen one.
//
// A tuned encoder has memorized its training rows, so no check on those would mean anything. Therefore:
//
//  1. Some rows or queries are held out, and the encoder is tuned on the rest until they stop gaining.
//  2. The usual check runs on that same split, once with the frozen encoder and once with the tuned one.
//     Unless the tuned one is better, the fit goes on as if there had been no fine-tuning.
//  3. Otherwise tuning goes on briefly with all the rows, as the rate falls to 0.
//  4. The final fit learns from the tuned encoder and the terms, with the check's settings.
//
// Steps 1 and 3 are the slow ones (finetune_run.go), and they write the checkpoints. One from step 3 also
// holds what the check found, so resuming repeats little.

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/internal/classify"
	"github.com/evenness/evenness/dml/internal/validate"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/dml/transformer"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/internal/fault"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/uer/train"
)

// FineTuning records how an encoder was fine-tuned.
type FineTuning struct {
	// Kept says that the model holds the tuned encoder. Otherwise it gained nothing on the held-out data.
	Kept bool `json:"kept"`

	Steps       int     `json:"steps"` // those that the tuned encoder had taken
	Batch       int     `json:"batch"`
	Rate        float64 `json:"rate"`
	Dropout     float64 `json:"dropout"`
	Temperature float64 `json:"temperature"`
	Penalty     string  `json:"penalty"`
	Lambda      float64 `json:"lambda"`

	// Frozen and Tuned are the held-out scores of the two models, from 0 to 1. They are 0 without a check.
	Frozen float64 `json:"frozen"`
	Tuned  float64 `json:"tuned"`

	// Curve describes the encoder's own embeddings of the held-out data, from before the first step on.
	Curve []TuningPoint `json:"curve,omitempty"`
}

// A TuningPoint describes an encoder's embeddings after some steps of fine-tuning.
type TuningPoint struct {
	Step          int     `json:"step"`
	Score         float64 `json:"score"` // precision, or for pairs nDCG
	EffectiveRank float64 `json:"effective_rank"`
}

// tuningSettings are the settings that belong to the fine-tuning, and not to the map that is learned after it.
var tuningSettings = []string{"steps", "batch", "rate", "dropout", "temperature"}

// A verdict is what steps 1 and 2 found.
type verdict struct {
	FineTuning
	Changes tune.Point
	Check   *Check
	Rule    *classify.Rule
}

// verdictKey names the verdict among a checkpoint's settings.
const verdictKey = "fine_tuning_check"

func (p *Problem) fineTune(ctx context.Context) (*Model, tune.Point, error) {
	ctx = train.WithCheckpoint(ctx, nil)
	frozen, err := p.withEncoder(nil, nil)
	if err != nil {
		return nil, nil, err
	}
	t, err := newTuning(ctx, p, frozen)
	if err != nil {
		return nil, nil, err
	}
	var v verdict
	if saved := t.savedVerdict(); saved != nil {
		err = json.Unmarshal(saved, &v)
	} else {
		v, err = t.check(ctx)
	}
	if err != nil {
		return nil, nil, err
	}
	var model *Model
	if v.Kept {
		model, err = t.finish(ctx, &v)
	} else {
		model, v.Changes, err = Fit(ctx, frozen)
	}
	if err != nil {
		return nil, nil, err
	}
	model.FineTuning = &v.FineTuning
	return model, v.Changes, nil
}

// withEncoder returns the problem of learning from a fixed encoder, which is p's own if e is nil. If split
// is not nil, every check holds out the same data.
func (p *Problem) withEncoder(e *transformer.Encoder, split *fixedSplit) (*Problem, error) {
	c, d := p.config, p.data
	c.FineTune, c.Checkpoint, c.Resume, c.split, c.Given = false, "", false, split, maps.Clone(c.Given)
	for _, name := range tuningSettings {
		delete(c.Given, name)
	}
	if e != nil {
		c.Encoder, d.features = e, nil
	}
	return New(d, c)
}

// A fixedSplit decides which data a check holds out, whatever the features.
type fixedSplit struct {
	plan         validate.Plan
	fingerprints []uint64
}

// A tuning holds out at most tuningHeld rows or queries, and rows search at most tuningGallery others.
// It embeds them all at each validation.
const tuningHeld, tuningGallery = 500, 1000

// split returns what the check of a tuning holds out, or nil if there is to be no check.
func (t *tuning) split(ctx context.Context) (s *fixedSplit, fold *validate.Fold, err error) {
	p, items := t.frozen, t.frozen.rowCount()
	s = &fixedSplit{plan: validate.Plan{
		K: retrieval.DefaultK, Aim: validate.Balanced, SearchTraining: true, Gallery: tuningGallery, Seed: t.Seed,
	}}
	if p.ranks() {
		items, s.plan.Depth = t.features.search.topics, checkDepth
	}
	if p.config.NoCheck || items < minQueries || p.data.Table.HasPairs() && !p.ranks() {
		return nil, nil, nil
	}
	s.plan.Share = min(heldShare, tuningHeld/float64(items))
	if s.fingerprints, err = data.Fingerprints(ctx, t.features.Documents); err != nil {
		return nil, nil, err
	}
	if p, err = p.withEncoder(nil, s); err != nil {
		return nil, nil, err
	}
	trials, err := p.Trials(ctx, s.plan)
	if errors.Is(err, validate.ErrTooFew) || err == nil && !p.ranks() && trials.held() < minQueries {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	return s, &trials.Folds[0], nil
}

// check takes steps 1 and 2.
func (t *tuning) check(ctx context.Context) (v verdict, err error) {
	v.FineTuning = FineTuning{
		Kept: true, Batch: t.Batch, Rate: t.Rate, Dropout: t.Dropout, Temperature: t.Temperature,
		Penalty: t.penalty.Name(), Lambda: t.Lambda,
	}
	split, fold, err := t.split(ctx)
	if fold == nil {
		return v, err
	}
	if v.Steps, v.Curve, err = t.runOnFold(ctx, fold); err != nil {
		return v, err
	}
	tuned, err := t.encoder()
	if err != nil {
		return v, err
	}
	var outcomes [2]outcome
	for k, e := range []*transformer.Encoder{nil, tuned} {
		p, err := t.frozen.withEncoder(e, split)
		if err != nil {
			return v, err
		}
		if outcomes[k], err = p.supervision.check(ctx, true); err != nil {
			return v, err
		} else if outcomes[k].check == nil {
			return v, fmt.Errorf("%w: no setting could be learned from the encoder", fault.ErrData)
		}
	}
	before, after := outcomes[0], outcomes[1]
	v.Frozen, v.Tuned = slice.Mean(before.score.Values), slice.Mean(after.score.Values)
	v.Changes, v.Check, v.Rule = after.changes, after.check, after.rule
	v.Check.Untrained = before.check.Untrained

	// A few held-out rows cannot show a gain of a point. But beside its original a tuned encoder seldom loses, so it
	// is kept if precision and the classifier together are better. A few queries must show a clear gain.
	v.Kept = t.config.KeepTuned || v.Tuned > v.Frozen+Margin
	if !t.classifies() {
		v.Kept = t.config.KeepTuned || beats(after.score, before.score)
	}
	return v, nil
}

// classifies reports whether the model is to have a linear probe.
func (t *tuning) classifies() bool { return !t.frozen.data.Table.HasPairs() && !t.frozen.data.tags }

// encoder returns the encoder as it is now tuned.
func (t *tuning) encoder() (*transformer.Encoder, error) {
	tuned, err := t.net.Encoder()
	if err == nil && t.classifies() {
		tuned = tuned.Beside(t.frozen.data.encoder)
	}
	return tuned, err
}

// finish takes steps 3 and 4.
func (t *tuning) finish(ctx context.Context, v *verdict) (*Model, error) {
	steps, err := t.runOnAll(ctx, *v)
	if err != nil {
		return nil, err
	}
	v.Steps += steps
	tuned, err := t.encoder()
	if err != nil {
		return nil, err
	}
	t.net = nil // Its memory is now wanted for the features.
	p, err := t.frozen.withEncoder(tuned, nil)
	if err != nil {
		return nil, err
	}
	return p.finish(ctx, outcome{changes: v.Changes, check: v.Check, rule: v.Rule})
}
