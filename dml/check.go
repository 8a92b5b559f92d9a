package dml

// This file holds the check, in which a fit chooses its settings by holdout validation.
//
// No one setting suits both ten rows a class and a thousand, or both four features
// and sixty thousand. So a fit first holds some rows out, and runs a few trials on
// the rest. Each held-out row looks for its nearest training rows, and a trial's
// score is the share of those that are of its class.
//
// The search changes one setting at a time (moves.go), and keeps a change only if its gain is
// statistically significant. Its budget counts multiplications and not seconds, so that the
// result does not depend on the machine. If the budget is too small for whole trials, they are
// shortened. The final fit still takes all its steps, unless a yet shorter trial did better.
//
// The winning trial's held-out rows also calibrate the classifier (calibrate.go).
// Then the final fit starts afresh, with the winner's settings and every row.

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

// Check is what a fit measured on the rows that it held out, before it learned from all.
type Check struct {
	Queries int `json:"queries"` // the number of held-out rows, over all the splits
	Trials  int `json:"trials"`  // the number of settings that were tried

	// Untrained and Learned are the precision@K of the raw features and of the best
	// trial, where each held-out row looks among the training rows.
	K         int     `json:"k"`
	Untrained float64 `json:"untrained"`
	Learned   float64 `json:"learned"`

	// Measure is "ndcg" for a fit from pairs. Untrained and Learned are then the nDCG@K of
	// held-out queries among all the documents, and there is no Accuracy.
	Measure string `json:"measure,omitempty"`

	// Helped says that the best trial beat the raw features by more than noise.
	Helped bool `json:"helped"`

	// Accuracy is that of the classifier, with the metric that was kept.
	Accuracy float64 `json:"accuracy"`
}

// Check returns what the fit measured, and false if it held no rows out.
func (m *Model) Check() (Check, bool) {
	if m.check == nil {
		return Check{}, false
	}
	return *m.check, true
}

// A checker runs the trials of one fit.
type checker struct {
	*fitting
	pairedTest
	folds    []fold
	k        int     // the depth at which precision is measured
	stepWork float64 // the approximate cost of a step, in multiplications
	budget   float64 // the multiplications that the trials may still spend
	trials   int
}

// A trial is some settings, with what they gave on each fold.
type trial struct {
	Settings
	by         fitter
	models     []*Model
	precisions []float64 // of each held-out row; nil if training diverged
}

// A pairedTest compares two lists of scores for the same held-out rows, by the mean of their
// differences. It holds the rows' weights, which favour rare classes as the batches do, so
// that the common classes cannot gain at their expense.
type pairedTest []float64

func newPairedTest(folds []fold) pairedTest {
	var weights pairedTest
	for _, f := range folds {
		for _, own := range f.own {
			weights = append(weights, 1/math.Sqrt(float64(len(f.similarity.Groups()[own[0]]))))
		}
	}
	asm.Scale(1/slice.Mean(weights), weights)
	return weights
}

// beats reports whether a is far enough above b to justify changing a setting.
func (weights pairedTest) beats(a, b []float64) bool { return weights.beatsBy(1.25, a, b) }

// beatsBy reports whether a is above b by more than the given number of standard errors of
// their difference, and by more than another seed would change a score. Any list beats nil.
func (weights pairedTest) beatsBy(standardErrors float64, a, b []float64) bool {
	if a == nil || b == nil {
		return a != nil
	}
	differences := slices.Clone(a)
	asm.Axpy(-1, b, differences)
	asm.Mul(differences, differences, weights)
	n, gain := float64(len(a)), slice.Mean(differences)
	variance := asm.Dot(differences, differences)/n - gain*gain
	return gain > max(0.002, standardErrors*math.Sqrt(max(variance, 0)/n))
}

// checkedModel returns the fit's model, after a check if there is to be one.
func (f *fitting) checkedModel(ctx context.Context) (*Model, error) {
	c, err := f.newChecker(ctx)
	if err != nil {
		return nil, err
	}
	if c == nil {
		return f.model(ctx, f.options.method())
	}
	best, err := c.search(ctx)
	if err != nil {
		return nil, err
	}
	if best.precisions == nil { // Every trial diverged. If the final fit does too, it reports why.
		return f.model(ctx, descent{})
	}
	raw, err := c.score(ctx, nil)
	if err != nil {
		return nil, err
	}
	check := &Check{
		Queries: len(raw), Trials: c.trials, K: c.k,
		Untrained: slice.Mean(raw), Learned: slice.Mean(best.precisions),
	}
	// The best of several trials is biased upwards, so this test is stricter than the search's.
	check.Helped = c.beatsBy(3, best.precisions, raw)
	nearlyPerfect := check.Learned >= max(0.99, check.Untrained)
	if !check.Helped && !nearlyPerfect && f.options.trainsByDefault() {
		if best, err = c.fallBack(ctx, best, raw); err != nil {
			return nil, err
		}
	}
	rule, err := c.calibrate(ctx, best, check)
	if err != nil {
		return nil, err
	}

	f.Settings, c.folds, best.models = best.Settings, nil, nil
	model, err := f.model(ctx, best.by)
	if err != nil {
		return nil, err
	}
	model.check, model.rule = check, rule.scaled(mat.Trace(model.covariance))
	model.voters, err = f.findPrototypes(ctx, model, f.similarity.Groups())
	return model, err
}

// run trains and scores some trials in parallel. A trial that diverges is left without precisions.
func (c *checker) run(ctx context.Context, trials ...*trial) error {
	c.trials += len(trials)
	return parallel.Try(len(trials), func(i int) error {
		if err := c.runTrial(ctx, trials[i]); !overflowed(err) {
			return err
		}
		return nil
	})
}

func (c *checker) runTrial(ctx context.Context, t *trial) (err error) {
	for _, fold := range c.folds {
		f := *fold.fitting
		f.Settings = t.Settings
		model, err := f.learn(ctx, t.by)
		if err != nil {
			return err
		}
		t.models = append(t.models, model.WithBlend(0))
	}
	t.precisions, err = c.score(ctx, t.models)
	return err
}

// score returns each held-out row's precision under its fold's model, or under the
// raw features if models is nil.
func (c *checker) score(ctx context.Context, models []*Model) (precisions []float64, err error) {
	for k, fold := range c.folds {
		var metric Embedder
		test := fold.test
		test.K = c.k
		if models != nil {
			metric, test.Untrained = models[k], new(Scores)
		}
		e, err := Evaluate(ctx, metric, test)
		if err != nil {
			return nil, err
		}
		for _, query := range e.Learned.Queries {
			precisions = append(precisions, query.Precision)
		}
	}
	return precisions, nil
}

// fallBack returns a metric that is no worse than the raw features, which the best
// trial has not beaten. Their principal components are enough unless there are many
// features. Then only a blend will do, although it makes the embeddings wider.
func (c *checker) fallBack(ctx context.Context, best *trial, raw []float64) (*trial, error) {
	principal := &trial{Settings: c.Settings, by: untrained{}}
	if err := c.run(ctx, principal); err != nil {
		return nil, err
	}
	switch {
	case !c.beats(raw, principal.precisions):
		return principal, nil
	case !c.beats(raw, best.precisions) || c.options.Components != 0 || c.options.Blend < 0:
		return best, nil
	}
	var blended []*Model
	for k, model := range best.models {
		model = model.WithBlend(0.5)
		if err := c.folds[k].measure(ctx, model); err != nil {
			return nil, err
		}
		blended = append(blended, model)
	}
	precisions, err := c.score(ctx, blended)
	best.Blend = 1
	if slice.Mean(precisions) >= slice.Mean(raw) {
		best.Blend = 0.5
	}
	return best, err
}

// calibrate returns the voting rule for a trial's metric, for embeddings of variance 1.
// It also sets the check's accuracy.
func (c *checker) calibrate(ctx context.Context, t *trial, check *Check) (votingRule, error) {
	sets, variance := make([]calibrationSet, len(c.folds)), 0.0
	for k, fold := range c.folds {
		model, b := t.models[k], &sets[k]
		err := fold.measure(ctx, model)
		if err != nil {
			return votingRule{}, err
		}
		variance += mat.Trace(model.covariance) / float64(len(c.folds))
		if b.voters, err = fold.findPrototypes(ctx, model, fold.similarity.Groups()); err != nil {
			return votingRule{}, err
		}
		if b.z, err = model.EmbedRows(ctx, fold.test.Queries.Rows); err != nil {
			return votingRule{}, err
		}
		b.own = fold.own
	}
	rule, accuracy := calibrate(sets, variance, c.pairedTest)
	check.Accuracy = accuracy
	return rule.scaled(1 / cmp.Or(variance, 1)), nil
}
