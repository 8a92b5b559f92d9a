package learn

// This file holds the check of a fit from labels. Each held-out row looks for its nearest training
// rows, and a trial's score is the share of those that are of its class. The winning trial's held-out
// rows also calibrate the classifier.
//
// The budget counts multiplications and not seconds, so that the result does not depend on the
// machine. If it is too small for whole trials, they are shortened. The final fit still takes all
// its steps, unless a yet shorter trial did better.

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/internal/classify"
	"github.com/evenness/evenness/dml/internal/embedding"
	"github.com/evenness/evenness/dml/internal/objective"
	"github.com/evenness/evenness/dml/internal/scaled"
	"github.com/evenness/evenness/dml/internal/validate"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/uer"
)

const (
	// Work is counted in multiplications, and quickWork of them take two cores about two seconds.
	// A check's budget is the greatest of half the fit's own work, two thirds of it (which pays
	// for two trials) up to quickWork, and whatever a small fit leaves of quickWork.
	quickWork = 1e11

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

// A labelCheck is one check in progress.
type labelCheck struct {
	labels
	trials *Trials
	first  plan
	x      *scaled.Rows
	values float64 // the cost of multiplying a row by one column of weights
	budget float64
}

func (l labels) check(ctx context.Context, search bool) (outcome, error) {
	c, err := l.newCheck(ctx)
	if c == nil {
		return outcome{}, err
	}
	raw, err := c.trials.untrainedAll(ctx)
	if err != nil {
		return outcome{}, err
	}
	affordable := c.budget / (c.stepWork(c.first) * float64(len(c.trials.Folds))) / plannedTrials
	planned := min(c.first.Steps, max(shortestTrial, c.first.Steps/3, int(min(affordable, math.MaxInt32))))
	var stages [][]tune.Move
	var opening float64 // the first trial's precision
	if search {
		stages = c.stages(ctx, &opening)
	}
	opts := tune.Options{Cost: func(p tune.Point) float64 { return c.cost(ctx, p) }, Work: c.budget, Parallel: true}
	opts.Progress = func(t tune.Trial) { opening = cmp.Or(opening, t.Figures[string(validate.Overall)]) }
	best, check, err := c.trials.search(ctx, tune.Point{"steps": planned}, stages, raw, opts, c.score)
	if best == nil {
		return outcome{}, err
	}
	changes, score := best.Point, best.Scores[0]
	if steps := changes["steps"].(int); steps >= planned && steps <= c.first.Steps {
		delete(changes, "steps")
	}

	// The best of several trials is biased upwards, so this test is stricter than the search's.
	check.Helped = score.GainOver(raw).Exceeds(Margin, 3)
	nearlyPerfect := check.Learned >= max(0.99, check.Untrained)
	if search && !check.Helped && !nearlyPerfect && c.trainsByDefault() {
		if changes, score, err = c.fallBack(ctx, changes, score, raw); err != nil {
			return outcome{}, err
		}
	}
	rule, accuracy, err := classify.Calibrate(ctx, c.heldOut(score.Model.(*candidate)))
	check.Accuracy = accuracy
	return outcome{changes, check, &rule}, err
}

// newCheck sets the budget, and divides the rows. It returns nil if there is to be no check.
func (l labels) newCheck(ctx context.Context) (*labelCheck, error) {
	_, hasLabels := l.data.Similarity.(validate.Classes)
	if !hasLabels || !l.needs().Objective || l.config.NoCheck || l.is("paper") {
		return nil, nil
	}
	first, f, err := l.resolve(ctx, nil)
	if err != nil {
		return nil, err
	}
	c := &labelCheck{labels: l, first: first, x: f.x}
	if c.values, err = valuesPerRow(f.x, first.Seed); err != nil {
		return nil, err
	}
	fit := float64(first.Steps) * c.stepWork(first)
	c.budget = max(fit/2, min(0.67*fit, quickWork), quickWork-fit)

	n := float64(l.rowCount())
	share := min(heldShare, maxQueries/n)
	held, affordable := share*n, int(min(maxFolds, c.budget/(plannedTrials*fit)))
	folds := min(maxFolds, int(maxQueries/held), max(affordable, int(fewQueries/held)))
	if l.data.Table.Times != nil {
		folds = 1
	}
	c.trials, err = l.Trials(ctx, validate.Plan{
		Share: share, Repeats: folds, K: retrieval.DefaultK, Aim: validate.Balanced,
		SearchTraining: true, Gallery: maxGallery, Seed: first.Seed,
	})
	if errors.Is(err, validate.ErrTooFew) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	queries := 0
	for _, fold := range c.trials.Folds {
		queries += len(fold.Held)
	}
	if queries < minQueries {
		return nil, nil
	}
	return c, nil
}

// valuesPerRow estimates the multiplications that a row takes with one column of weights.
func valuesPerRow(x *scaled.Rows, seed uint64) (values float64, err error) {
	n, d := x.Raw.Dims()
	if !x.Sparse {
		return float64(d), nil
	}
	var b data.Batch[float32]
	rows := slice.Sample(n, 256, seed)
	if err := x.Raw.Read(&b, rows); err != nil {
		return 0, err
	}
	// A sparse product waits for memory, and is several times as slow as a dense one.
	const sparseCost = 6
	for i := range rows {
		columns, _ := b.Sparse.Row(i)
		values += sparseCost * float64(len(columns)) / float64(len(rows))
	}
	return values, nil
}

// stepWork estimates the multiplications in one step.
func (c *labelCheck) stepWork(s plan) float64 {
	const weightCost, pairCost = 60, 200 // for updating a weight, and for the loss of a pair
	n, d := c.x.Raw.Dims()
	batch, width := float64(min(s.Batch, n)), float64(s.Components+s.Hidden)
	firstLayer := 2 * batch * c.values * width
	pairs := batch * batch * (pairCost + 3*float64(s.Components))
	outputLayer := 3 * batch * float64(s.Hidden*s.Components)
	if usesTable(c.x, s) {
		return firstLayer + pairs + outputLayer
	}
	return firstLayer + pairs + outputLayer + weightCost*float64(d)*width
}

// cost estimates the multiplications in a trial. One whose settings are refused fails at no cost.
func (c *labelCheck) cost(ctx context.Context, changes tune.Point) float64 {
	s, _, err := c.resolve(ctx, changes)
	if err != nil {
		return 0
	}
	return float64(s.Steps) * c.stepWork(s) * float64(len(c.trials.Folds))
}

// score runs a trial, and leaves out any blend.
func (c *labelCheck) score(ctx context.Context, changes tune.Point) (tune.Score, error) {
	trained, err := c.trials.trainAll(ctx, changes)
	if err != nil {
		return tune.Score{}, err
	}
	return c.scoreBlend(ctx, trained, 0)
}

func (c *labelCheck) scoreBlend(ctx context.Context, trained *candidate, share float64) (tune.Score, error) {
	blended := func(m *embedding.Map) []*embedding.Map { return []*embedding.Map{m.WithBlend(share)} }
	scores, err := c.trials.scoreAll(ctx, trained, blended)
	if err != nil {
		return tune.Score{}, err
	}
	return scores[0], nil
}

// stages returns the changes to try, those that may gain most first. The moves of one stage go in
// opposite directions. opening will hold the first trial's precision.
func (c *labelCheck) stages(ctx context.Context, opening *float64) [][]tune.Move {
	euclidean := c.set(ctx, "loss", objective.EuclideanNCA, func(s plan) bool {
		return c.config.Init == nil && !s.Normalize && !usesTable(c.x, s)
	})

	// A higher temperature and more dropout both keep the model from overfitting. The budget may
	// allow only the first move. If the classes are already well separated, the reverse is the
	// likelier to gain.
	soften := func(first bool) tune.Move {
		return c.move(ctx, func(s plan) (change tune.Point) {
			factor, step := 1.6, 0.1
			if first == (*opening > 0.8) {
				factor, step = 1/1.5, -0.1
			}
			if hasSoftmax(s) {
				change = times("temperature", s.Temperature, factor, 0.025, 1)
			}
			if s.Dropout > 0 {
				change = change.With(plus("dropout", s.Dropout, step, 0.01, 0.8))
			}
			return change
		})
	}
	stages := [][]tune.Move{{euclidean}, {soften(true), soften(false)}, {
		c.move(ctx, func(s plan) tune.Point { return within("steps", s.Steps/3, 10, math.MaxInt32) }),
		c.move(ctx, func(s plan) tune.Point { return within("steps", 3*s.Steps, 1, 9*c.first.Steps) }),
	}}
	if _, uniform := c.config.Penalty.(uer.Uniform[float32]); uniform {
		stages = append(stages, []tune.Move{c.lambdaTimes(ctx, 0.1, 0.003, 10), c.lambdaTimes(ctx, 10.0/3, 0.003, 10)})
	}
	return stages
}

// trainsByDefault reports whether every option that affects training has its default.
func (c *labelCheck) trainsByDefault() bool {
	_, uniform := c.config.Penalty.(uer.Uniform[float32])
	given := c.gave("steps", "batch", "lambda", "rate", "dropout", "balance", "temperature", "loss", "project",
		"normalize")
	return uniform && !given && c.first.Hidden == 0 && c.first.Blend == 0 && c.config.Init == nil &&
		c.config.Family == nil
}

// fallBack returns a metric that is no worse than the raw features, which the best
// trial has not beaten. Their principal components are enough unless there are many
// features. Then only a blend will do, although it makes the embeddings wider.
func (c *labelCheck) fallBack(
	ctx context.Context, changes tune.Point, best, raw tune.Score,
) (tune.Point, tune.Score, error) {
	untrained := tune.Point{"steps": 0}
	principal, err := c.score(ctx, untrained)
	switch {
	case err != nil || !beats(raw, principal):
		return untrained, principal, err
	case !beats(raw, best) || c.gave("components", "blend"):
		return changes, best, nil
	}
	half, err := c.scoreBlend(ctx, best.Model.(*candidate), 0.5)
	share := 1.0
	if overall := string(validate.Overall); half.Figures[overall] >= raw.Figures[overall] {
		share = 0.5
	}
	return changes.With(tune.Point{"blend": share}), best, err
}

// heldOut returns the held-out rows of each fold, with what a trial learned there.
func (c *labelCheck) heldOut(trained *candidate) (folds []classify.HeldOut) {
	rows := trained.features.Documents
	for k, fold := range c.trials.Folds {
		training := classify.Training{
			Map: trained.maps[k], Features: data.Subset(rows, fold.Rows), Classes: fold.Classes, Seed: trained.Seed,
		}
		folds = append(folds, classify.HeldOut{Training: training, Rows: data.Subset(rows, fold.Held),
			Labels: fold.Labels})
	}
	return folds
}
