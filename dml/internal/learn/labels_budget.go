package learn

// This file holds the budget of a check on labels.
//
// It counts multiplications and not seconds, so that the result does not depend on the machine. If it
// is too small for whole trials, they are shortened. The final fit still takes all its steps, unless a
// yet shorter trial did better.

import (
	"context"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/internal/objective"
	"github.com/evenness/evenness/dml/internal/scaled"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/internal/slice"
)

const (
	// Work is counted in multiplications, and quickWork of them take two cores about two seconds.
	// A small fit may spend what it leaves of that, but no more than workPerValue for each number
	// in its table, or leastWork if that is more.
	quickWork, workPerValue, leastWork = 1e11, 1e6, 5e9

	// Trials are shortened so that the budget pays for plannedTrials of them. They keep at least a
	// third of the steps, and at least shortestTrial, since fewer would say little about the final
	// fit.
	plannedTrials = 5
	shortestTrial = 60

	// heldShare is the greatest share of the rows that a fold holds out.
	heldShare = 0.2

	// A check aims to hold out maxQueries rows in all. Small data is split up to maxFolds times to
	// approach that number if the budget allows, and to approach fewQueries in any case.
	fewQueries, maxQueries = 200, 2000
	maxFolds               = 5

	// maxGallery is the greatest number of training rows that the held-out rows search.
	maxGallery = 10000
)

// A budget says how much work a check may do on some rows.
type budget struct {
	x           *scaled.Rows
	values      float64 // the cost of multiplying a row by one column of weights
	quick       float64 // the work that goes unnoticed, on data of this size
	forSettings float64
}

// newBudget returns the budget for a fit by a plan. For settings, that is the greatest of half the fit's
// own work, two thirds of it (which pays for two trials) up to quickWork, and what it leaves of the quick work.
func newBudget(x *scaled.Rows, s plan) (budget, error) {
	n, d := x.Raw.Dims()
	b := budget{x: x, values: float64(d)}
	if x.Sparse {
		var batch data.Batch[float32]
		rows := slice.Sample(n, 256, s.Seed)
		if err := x.Raw.Read(&batch, rows); err != nil {
			return b, err
		}
		// A sparse product waits for memory, and is several times as slow as a dense one.
		const sparseCost = 6
		b.values = 0
		for i := range rows {
			columns, _ := batch.Sparse.Row(i)
			b.values += sparseCost * float64(len(columns)) / float64(len(rows))
		}
	}
	fit := b.work(s)
	b.quick = min(quickWork, max(leastWork, workPerValue*float64(n)*b.values))
	b.forSettings = max(fit/2, min(0.67*fit, quickWork), b.quick-fit)
	return b, nil
}

// forModels returns the work that may go on choosing the model, which gains more than any setting does.
func (b budget) forModels() float64 { return max(b.forSettings, 2*b.quick) }

// work estimates the multiplications in training by a plan.
func (b budget) work(s plan) float64 {
	// These are the costs of updating a weight, of the loss of a pair, and of all else for a row.
	const weightCost, pairCost, rowCost = 60, 200, 10000
	n, d := b.x.Raw.Dims()
	values, features := b.values, float64(d)
	if s.Bins > 0 {
		features += float64(min(d, 30) * s.Bins / 4)
		values = features
	}
	batch, width := float64(min(s.Batch, n)), float64(s.Components+s.Hidden)
	step := 2*batch*values*width + 3*batch*float64(s.Hidden*s.Components)
	if s.Loss == objective.Softmax {
		step += batch * rowCost
	} else {
		step += batch * batch * (pairCost + 3*float64(s.Components))
	}
	if !usesTable(b.x, s) {
		step += weightCost * features * width
	}
	return float64(s.Steps) * step
}

// folds returns the share of the rows that each fold holds out, and the number of folds.
func (b budget) folds(s plan) (share float64, count int) {
	n, _ := b.x.Raw.Dims()
	share = min(heldShare, maxQueries/float64(n))
	held, affordable := share*float64(n), int(min(maxFolds, b.forSettings/(plannedTrials*b.work(s))))
	return share, max(1, min(maxFolds, int(maxQueries/held), max(affordable, int(fewQueries/held))))
}

// affordsCrossValidation reports whether it is quick to train by a plan on each of maxFolds folds, and
// whether that would hold out many more rows than the trials did.
func (c *labelCheck) affordsCrossValidation(s plan) bool {
	n := c.rowCount()
	return n <= maxFolds*maxQueries && 2*c.trials.held() < n && maxFolds*c.work(s) <= 0.6*c.quick
}

// trialSteps returns the steps of a plan's trials. Those of a head are not shortened, since its logits
// grow as it trains, and its calibration would not carry over.
func (c *labelCheck) trialSteps(s plan) int {
	if s.Loss.kind().Head {
		return s.Steps
	}
	share := c.forSettings / (c.work(s) * float64(len(c.trials.Folds)) * plannedTrials)
	return min(s.Steps, max(shortestTrial, s.Steps/3, int(min(share, 1)*float64(s.Steps))))
}

// shortened returns the plan of a trial, whose steps are fewer unless the search has set them.
func (c *labelCheck) shortened(ctx context.Context, changes tune.Point) (plan, error) {
	s, _, err := c.resolve(ctx, changes)
	if err == nil && changes["steps"] == nil {
		s.Steps = c.trialSteps(s)
	}
	return s, err
}

// restoreSteps takes the steps out of the winner's changes, if they only made up for its shortening.
func (c *labelCheck) restoreSteps(ctx context.Context, changes tune.Point) error {
	steps, changed := changes["steps"].(int)
	delete(changes, "steps")
	s, _, err := c.resolve(ctx, changes)
	if err == nil && changed && (steps < c.trialSteps(s) || steps > s.Steps) {
		changes["steps"] = steps
	}
	return err
}

// cost estimates the multiplications in a trial. One whose settings are refused fails at no cost.
func (c *labelCheck) cost(ctx context.Context, changes tune.Point) float64 {
	s, err := c.shortened(ctx, changes)
	if err != nil {
		return 0
	}
	return c.work(s) * float64(len(c.trials.Folds))
}
