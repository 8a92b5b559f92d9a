package learn

// This file holds the check of a fit from labels. Each held-out row looks for its nearest training
// rows, and its score is the share of those that are of its class. Where the check can choose between
// classifiers too, the score is mostly that of the row's probabilities.
//
// The check chooses the model, then its settings (labels_moves.go), and then how much of the raw distance
// to keep (labels_raw.go), within a budget (labels_budget.go). The winner's held-out rows also calibrate
// the classifier.

import (
	"context"
	"errors"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/internal/classify"
	"github.com/evenness/evenness/dml/internal/embedding"
	"github.com/evenness/evenness/dml/internal/objective"
	"github.com/evenness/evenness/dml/internal/validate"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/internal/parallel"
)

// classifierShare is the share of a row's score that its probabilities have, where they count.
const classifierShare = 0.75

// A labelCheck is one check in progress.
type labelCheck struct {
	labels
	budget
	trials   *Trials
	first    plan
	features *features
	raw      tune.Score // the precision of the raw features
}

// A result is a trial that has ended.
type result struct {
	*candidate
	changes   tune.Point
	precision tune.Score
	score     tune.Score // by which trials are compared
}

func (l labels) check(ctx context.Context, search bool) (outcome, error) {
	c, err := l.newCheck(ctx)
	if c == nil {
		return outcome{}, err
	}
	if c.raw, err = c.trials.untrainedAll(ctx); err != nil {
		return outcome{}, err
	}
	best, trials, err := c.choose(ctx, search)
	if best == nil {
		return outcome{}, err
	}
	overall := string(validate.Overall)
	check := &Check{
		Queries: len(c.raw.Values), Trials: trials, K: c.trials.K,
		Untrained: c.raw.Figures[overall], Learned: best.precision.Figures[overall],

		// The best of several trials is biased upwards, so this test is stricter than the search's.
		Helped: best.precision.GainOver(c.raw).Exceeds(Margin, 3),
	}
	nearlyPerfect := check.Learned >= max(0.99, check.Untrained)
	if search && !check.Helped && !nearlyPerfect && c.trainsByDefault() {
		if best, err = c.fallBack(ctx, best); err != nil {
			return outcome{}, err
		}
	}
	if search {
		if err := c.keepRawDistance(ctx, best); err != nil {
			return outcome{}, err
		}
	}
	calibration, err := c.finalCalibration(ctx, best)
	if err != nil {
		return outcome{}, err
	}
	check.Accuracy = calibration.Accuracy
	score := mixed(best.precision, calibration, classifierShare)
	return outcome{best.changes, check, &calibration.Rule, score}, nil
}

// newCheck sets the budget, and divides the rows. It returns nil if there is to be no check.
func (l labels) newCheck(ctx context.Context) (c *labelCheck, err error) {
	_, hasLabels := l.data.Similarity.(validate.Classes)
	if !hasLabels || !l.needs().Objective || l.config.NoCheck || l.is("paper") {
		return nil, nil
	}
	c = &labelCheck{labels: l}
	if c.first, c.features, err = l.resolve(ctx, nil); err != nil {
		return nil, err
	}
	if c.budget, err = newBudget(c.features.x, c.first); err != nil {
		return nil, err
	}
	if c.features.encoded() > 0 { // Embedding the rows took far longer than a few more trials will.
		c.forSettings = max(c.forSettings, 2*c.work(c.first))
	}
	plan := c.plan()
	plan.Share, plan.Repeats = c.folds(c.first)
	if l.data.Table.Times != nil {
		plan.Repeats = 1
	}
	c.trials, err = l.Trials(ctx, plan)
	if errors.Is(err, validate.ErrTooFew) || err == nil && c.trials.held() < minQueries {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return c, nil
}

// plan returns how the check scores held-out rows.
func (c *labelCheck) plan() validate.Plan {
	return validate.Plan{
		K: retrieval.DefaultK, Aim: validate.Balanced, SearchTraining: true, Gallery: maxGallery, Seed: c.first.Seed,
	}
}

// choose returns the best trial, with the changes for the final fit, and the number of trials. Unless
// search is set, it tries only the defaults. The trial is nil if every one diverged.
func (c *labelCheck) choose(ctx context.Context, search bool) (best *result, trials int, err error) {
	var opening float64 // the first trial's precision
	searches := []struct {
		stages [][]tune.Move
		opts   tune.Options
	}{
		// No model is the more likely beforehand, so the best wins without a test of significance.
		{[][]tune.Move{c.models(ctx)}, tune.Options{Work: c.forModels()}},
		{c.stages(ctx, &opening), tune.Options{Work: c.forSettings, Significance: significance}},
	}
	if !search {
		searches[0].stages, searches = nil, searches[:1]
	}
	start := tune.Point{}
	for _, s := range searches {
		s.opts.Parallel, s.opts.Cost = true, func(p tune.Point) float64 { return c.cost(ctx, p) }
		known := best
		found, count, err := searchBriefly(ctx, start, s.stages, s.opts, func(p tune.Point) (tune.Score, error) {
			if known != nil && p.String() == known.changes.String() {
				return known.score, nil
			}
			r, err := c.try(ctx, p)
			if err != nil {
				return tune.Score{}, err
			}
			return r.score, nil
		})
		if err != nil {
			return nil, 0, err
		}
		trials += count - min(trials, 1)
		if found != nil {
			best = found.Model.(*result)
			start, opening = best.changes, best.precision.Figures[string(validate.Overall)]
		}
	}
	if best == nil {
		return nil, 0, nil
	}
	return best, trials, c.restoreSteps(ctx, best.changes)
}

// try runs a trial, and leaves out any blend.
func (c *labelCheck) try(ctx context.Context, changes tune.Point) (r *result, err error) {
	s, err := c.shortened(ctx, changes)
	if err != nil {
		return nil, err
	}
	r = &result{changes: changes}
	if r.candidate, err = c.trials.trainAll(ctx, changes.With(tune.Point{"steps": s.Steps})); err != nil {
		return nil, err
	}
	if r.precision, err = c.precision(ctx, r.candidate, 0); err != nil {
		return nil, err
	}
	r.score = tune.Score{Values: slices.Clone(r.precision.Values), Model: r}
	if !c.choosesModel() && !c.data.tags && c.features.encoded() == 0 {
		return r, nil
	}
	if r.calibration, err = c.calibrate(ctx, c.trials, r.candidate, changes); err != nil {
		return nil, err
	}
	share := classifierShare
	if c.features.encoded() > 0 { // Terms can pull the training rows into tight clusters, which flatters precision.
		share = 1
	}
	r.score.Values = mixed(r.precision, r.calibration, share).Values
	return r, nil
}

// mixed returns a score in which the classifier has the given share, and precision the rest. If the classifier
// was calibrated on other rows, it has none.
func mixed(precision tune.Score, calibration *classify.Calibration, share float64) tune.Score {
	values := slices.Clone(precision.Values)
	if len(calibration.Scores) == len(values) {
		asm.Scale(1-share, values)
		asm.Axpy(share, calibration.Scores, values)
	}
	return tune.Score{Values: values}
}

// precision scores a trial's neighbours under a blend.
func (c *labelCheck) precision(ctx context.Context, trained *candidate, share float64) (tune.Score, error) {
	blended := func(m *embedding.Map) []*embedding.Map { return []*embedding.Map{m.WithBlend(share)} }
	scores, err := c.trials.scoreAll(ctx, trained, blended)
	if err != nil {
		return tune.Score{}, err
	}
	return scores[0], nil
}

// training returns what a trial learned on a fold, and from what.
func (c *labelCheck) training(t *Trials, trained *candidate, fold int) classify.Training {
	return classify.Training{
		Map: trained.maps[fold], Head: trained.heads[fold], Tags: c.data.tags, Seed: trained.Seed,
		Features: data.Subset(trained.features.Documents, t.Folds[fold].Rows), Classes: t.Folds[fold].Classes,
	}
}

// calibrate fits the classifier's rule on the held-out rows of some trials, for a final fit with the given changes.
func (c *labelCheck) calibrate(
	ctx context.Context, t *Trials, trained *candidate, changes tune.Point,
) (*classify.Calibration, error) {
	final, _, err := c.resolve(ctx, changes)
	if err != nil {
		return nil, err
	}
	// More rows will make the final model right more often. More steps will make it surer of itself anyway.
	growth := 1.0
	if trained.Steps >= final.Steps {
		growth = float64(c.rowCount()) / float64(len(t.Folds[0].Rows))
	}
	rows := trained.features.Documents
	var folds []classify.HeldOut
	for k, fold := range t.Folds {
		held := classify.HeldOut{Training: c.training(t, trained, k), Rows: data.Subset(rows, fold.Held),
			Labels: fold.Labels}
		if held.Head == nil {
			held.Head, err = t.caches[k].probes.get(trained.features, func() (*objective.Head, error) {
				return c.probe(ctx, held.Features, fold.Classes, trained.Seed)
			})
			if err != nil {
				return nil, err
			}
		}
		if texts := c.data.textsOf(rows); texts != nil {
			held.Coverages = make([]float32, len(fold.Held))
			parallel.For(len(fold.Held), parallel.Func(func(i int) {
				held.Coverages[i] = trained.features.pipeline.HeldOutCoverage(texts(fold.Held[i]))
			}))
		}
		folds = append(folds, held)
	}
	calibration, err := classify.Calibrate(ctx, folds, growth)
	return &calibration, err
}

// finalCalibration returns the winner's calibration. If the rows are few, and that is cheap, it is found
// by cross-validation, in which every row is held out once and training is not shortened.
func (c *labelCheck) finalCalibration(ctx context.Context, best *result) (*classify.Calibration, error) {
	s, _, err := c.resolve(ctx, best.changes)
	if err != nil {
		return nil, err
	}
	trials, trained := c.trials, best.candidate
	if c.affordsCrossValidation(s) && c.data.Table.Times == nil && c.config.split == nil {
		plan := c.plan()
		plan.Folds = maxFolds
		if trials, err = c.Trials(ctx, plan); err != nil {
			return nil, err
		}
		if trained, err = trials.trainAll(ctx, best.changes.With(tune.Point{"sketch": 0})); err != nil {
			return nil, err
		}
	}
	if trained.calibration != nil {
		return trained.calibration, nil
	}
	return c.calibrate(ctx, trials, trained, best.changes)
}
