package compare

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/baseline"
	"github.com/evenness/evenness/dml/internal/learn"
	"github.com/evenness/evenness/dml/internal/validate"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/uer/rival"
)

const (
	heldShare     = 0.25 // This share of the rows is held out for validation, or for a test.
	maxValidation = 4000 // No more rows are validated, since the cost of scoring grows as their square.
)

// An evaluator trains and scores metrics for [Metrics].
type evaluator struct {
	train, test *data.Table
	opts        Options

	// shared is what the check of one default fit chose for pairs, such as the blend. All methods share it.
	shared tune.Point

	latest *dataset // It is kept, since consecutive trials use the same split.
}

// A dataset is one split of the data.
type dataset struct {
	split       int
	train, test *data.Table
	trainer     *dml.Trainer
	counts      map[string]int // the number of training rows with each label

	pipeline *feature.Pipeline // the latest with which the test rows were read
	rows     data.Rows
}

// identity returns all that decides a trial's outcome, apart from the [Trial].
func (ev *evaluator) identity() []any {
	fit := ev.opts.Fit
	fit.Components, fit.Lambda, fit.Penalty, fit.Learner = 0, 0, nil, nil
	identity := []any{"compare", tune.Digest(ev.train), ev.opts.K, ev.opts.Frequent, fit.String()}
	if ev.test != nil {
		identity = append(identity, tune.Digest(ev.test))
	}
	return identity
}

// dataset returns one split of the data.
func (ev *evaluator) dataset(ctx context.Context, split int) (s *dataset, err error) {
	if ev.latest != nil && ev.latest.split == split {
		return ev.latest, nil
	}
	s = &dataset{split: split, train: ev.train, test: ev.test}
	if seed := ev.opts.Fit.Seed + uint64(split); s.test == nil && s.train.HasPairs() {
		s.train, s.test = s.train.SplitPairs(0, heldShare, seed)
	} else if s.test == nil {
		parts, err := s.train.HoldOut(ctx, heldShare, seed)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.train.Source, err)
		}
		s.train, s.test = parts.Train, parts.Test
	}
	s.counts = labelCounts(s.train)
	several := func(rows []int) bool { return len(rows) > 1 }
	if !s.test.HasPairs() && !slices.ContainsFunc(s.test.Similarity().Groups(), several) {
		return nil, fmt.Errorf("%s: %w: no two of the %d rows kept for scoring share a label; "+
			"more rows of each class are needed", s.test.Source, dml.ErrData, s.test.Len())
	}
	fit := ev.opts.Fit
	fit.Penalty, fit.Lambda = nil, 0
	if s.trainer, err = dml.NewTrainer(s.train, fit); err != nil {
		return nil, fmt.Errorf("%s: %w", s.train.Source, err)
	}
	ev.latest = s
	return s, nil
}

// testRows returns the features of the test rows.
func (s *dataset) testRows(ctx context.Context, pipeline *feature.Pipeline) (data.Rows, error) {
	if pipeline != s.pipeline {
		rows, err := pipeline.TransformContext(ctx, s.test, nil)
		if err != nil {
			return nil, err
		}
		s.pipeline, s.rows = pipeline, rows
	}
	return s.rows, nil
}

// validation returns the plan by which a split's settings are chosen.
func (ev *evaluator) validation(s *dataset) validate.Plan {
	plan := validate.Plan{
		Share: heldShare, K: ev.opts.K, LeastK: ev.opts.K, Aim: validate.Overall,
		Seed: ev.opts.Fit.Seed + uint64(s.split),
	}
	if !s.train.HasPairs() {
		plan.Share = min(heldShare, maxValidation/float64(s.train.Len()))
	}
	return plan
}

// prepare finds what all methods share, from the first split. It returns the default settings,
// with the most components that tuning supports.
func (ev *evaluator) prepare(ctx context.Context) (defaults dml.Settings, err error) {
	s, err := ev.dataset(ctx, 0)
	if err != nil {
		return defaults, err
	}
	if s.train.HasPairs() {
		if _, ev.shared, err = s.trainer.Fit(ctx); err != nil {
			return defaults, fmt.Errorf("%s: %w", s.train.Source, err)
		}
	}
	if defaults, err = s.trainer.Settings(ctx, ev.shared); err != nil {
		return defaults, err
	}
	trials, err := s.trainer.Trials(ctx, ev.validation(s))
	if err != nil {
		return defaults, fmt.Errorf("%s: %w", s.train.Source, err)
	}
	members := ev.opts.Fit.Family != nil && ev.opts.Fit.Family.Needs().Members
	if rows := len(trials.Folds[0].Rows); rows > 0 && defaults.Components >= rows && !members {
		if ev.opts.Fit.Components != 0 {
			return defaults, fmt.Errorf("%w: %d components were asked for, "+
				"but the rows left for tuning support at most %d", dml.ErrOptions, defaults.Components, rows-1)
		}
		defaults.Components = rows - 1
	}
	return defaults, nil
}

// labelCounts returns the number of t's rows that have each label.
func labelCounts(t *data.Table) map[string]int { return data.NewTags(t.LabelSets()).Counts() }

// halves returns the largest size, half of it, and so on: at least one size, and at most n.
func halves(largest, n int) []int {
	sizes := []int{largest}
	for size := largest / 2; size > 0 && len(sizes) < n; size /= 2 {
		sizes = append(sizes, size)
	}
	return sizes
}

// trainer returns the trainer of a trial's method, and the trial's changes to its defaults.
func (ev *evaluator) trainer(s *dataset, t Trial) (_ *dml.Trainer, changes tune.Point, err error) {
	opts := ev.opts.Fit
	opts.Seed, opts.NoCheck, opts.Normalize = t.Seed, true, opts.Normalize || t.Variant == Cosine
	if slices.Contains(baseline.Names(), t.Method) {
		opts.Learner, err = baseline.ByName(t.Method)
	} else {
		opts.Penalty, err = rival.ByName[float32](t.Method)
	}
	if err != nil {
		return nil, nil, err
	}
	trainer, err := s.trainer.With(opts)
	changes = ev.shared.With(tune.Point{"components": t.Components, "lambda": t.Lambda})
	if t.Steps > 0 {
		changes["steps"] = t.Steps
	}
	return trainer, changes, err
}

// fit returns the model of a final run, and how long it took without making its features.
func (ev *evaluator) fit(ctx context.Context, s *dataset, t Trial) (_ *dml.Model, seconds float64, err error) {
	trainer, changes, err := ev.trainer(s, t)
	if err == nil {
		_, err = trainer.Settings(ctx, changes) // This makes the features.
	}
	if err != nil {
		return nil, 0, err
	}
	began := time.Now()
	model, err := trainer.FitWith(ctx, changes)
	return model, time.Since(began).Seconds(), err
}

// measure is a [Measure].
func (ev *evaluator) measure(ctx context.Context, t Trial) (m Measurement, err error) {
	s, err := ev.dataset(ctx, t.Split)
	if err != nil {
		return m, err
	}
	if !t.Final {
		return ev.validate(ctx, s, t)
	}
	score := ev.scoreLabels
	if s.train.HasPairs() {
		score = ev.scoreSearch
	}
	if t.Method == Euclidean {
		return score(ctx, s, nil)
	}
	model, seconds, err := ev.fit(ctx, s, t)
	if err != nil {
		return m, err
	}
	if m, err = score(ctx, s, model); err != nil {
		return m, err
	}
	m.Figures["seconds"] = seconds
	err = describe(&m, model)
	return m, err
}

// validate scores a tuning trial, with early stopping: it cuts the steps to a third for as long as that
// gains. A method that overfits would otherwise lose only because it was trained for too long.
func (ev *evaluator) validate(ctx context.Context, s *dataset, t Trial) (best Measurement, err error) {
	trainer, changes, err := ev.trainer(s, t)
	if err != nil {
		return best, err
	}
	trials, err := trainer.Trials(ctx, ev.validation(s))
	if err != nil {
		return best, fmt.Errorf("%s: %w", s.train.Source, err)
	}
	settings, err := trainer.Settings(ctx, changes)
	if err != nil {
		return best, learn.MarkFailed(err)
	}
	best, err = s.score(ctx, trials, changes)
	best.Steps = settings.Steps
	for err == nil && ev.opts.Fit.Steps == 0 && best.Steps >= 3 {
		var shorter Measurement
		shorter, err = s.score(ctx, trials, changes.With(tune.Point{"steps": best.Steps / 3}))
		if !(shorter.Score > best.Score) {
			break
		}
		shorter.Steps = best.Steps / 3
		best = shorter
	}
	return best, err
}

// score trains once, and validates. On labels, a metric whose embeddings are not of unit length is
// also tried with them scaled to it.
func (s *dataset) score(ctx context.Context, trials *learn.Trials, changes tune.Point) (m Measurement, err error) {
	plain, err := trials.Score(ctx, changes, 0)
	m.Score = slice.Mean(plain.Values)
	if err != nil || s.train.HasPairs() {
		return m, err
	}
	cosine, differs, err := trials.ScoreNormalized(ctx, changes, 0, plain)
	if differs && slice.Mean(cosine.Values) > m.Score {
		m.Score, m.Variant = slice.Mean(cosine.Values), Cosine
	}
	return m, err
}
