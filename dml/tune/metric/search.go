package metric

// This file gives the search its validator, its moves and its budget.

import (
	"context"
	"time"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/internal/learn"
	"github.com/evenness/evenness/dml/internal/validate"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/internal/slice"
)

const (
	// significance is the number of standard errors by which a change must gain.
	significance = 1.5

	// A fold scores at most so many rows, since the cost grows as their square.
	// Blended embeddings hold the features too, and get fewer.
	maxQueries, maxBlendedQueries = 6000, 1500

	// untrainedFigure names the raw features' score among a trial's figures, so that a study keeps it.
	untrainedFigure = "untrained"
)

// A search is one run of [Tune].
type search struct {
	*Options
	trainer   *dml.Trainer
	trials    *learn.Trials
	study     *tune.Study // or nil
	hasPairs  bool
	untrained map[int]float64 // the raw features' score on each fold so far
}

func newSearch(ctx context.Context, trainer *dml.Trainer, t *data.Table, o *Options) (s *search, err error) {
	s = &search{Options: o, trainer: trainer, hasPairs: t.HasPairs(), untrained: map[int]float64{}}
	plan := validate.Plan{
		Folds: o.Folds, Repeats: o.repeats, K: o.K, LeastK: (o.K-1)/o.Folds + 1, Aim: o.Aim,
		Gallery: maxQueries, Unseen: o.Unseen, Seed: o.Fit.Seed,
	}
	if o.Unseen || o.Fit.Blend > 0 {
		plan.Gallery = maxBlendedQueries
	}
	if s.hasPairs { // The check has used the first division of the queries.
		plan.Seed += 1 << 32
	}
	if s.trials, err = trainer.Trials(ctx, plan); err != nil || o.Study == nil {
		return s, err
	}
	s.study, err = o.Study.With(tune.Digest(t), o.Fit.String(), o.Aim, o.K, o.Folds, o.repeats, o.Unseen)
	return s, err
}

// run searches from the settings that the check chose.
func (s *search) run(ctx context.Context, start tune.Point, deadline time.Time) (*Result, error) {
	opts := tune.Options{
		Study: s.study, Folds: len(s.trials.Folds), Trials: s.Trials, Tolerance: Tolerance, Progress: s.Progress,
		Deadline: deadline,
		Refit:    3, // The final fit has more rows than a fold's, it checks itself, and the machine may slow down.
	}
	if s.tunesBlend() {
		opts.Refit += 2.5 * float64(s.Folds)
	}
	moves, err := s.trainer.Moves(ctx, s.Deep)
	if err != nil {
		return nil, err
	}
	start = start.With(nil)
	if s.tunesBlend() { // Its blend holds every feature.
		delete(start, "blend")
		delete(start, "sketch")
	}
	if s.PaperGrid {
		opts.Exhaustive = true
		if start, moves, err = s.grid(ctx, start); err != nil {
			return nil, err
		}
	} else {
		opts.Margin, opts.Significance, opts.Revisit = learn.Margin/float64(s.repeats), significance, true
		opts.Smaller = func(best tune.Point) []tune.Point { return s.trainer.Smaller(ctx, best) }
	}
	found, err := tune.Search(ctx, start, [][]tune.Move{moves}, s.objective, opts)
	if err != nil {
		return nil, err
	}
	r := &Result{Result: *found, Folds: opts.Folds, K: s.trials.K}
	r.Untrained = r.Trials[r.Best].Figures[untrainedFigure]
	for _, trial := range r.Trials {
		delete(trial.Figures, untrainedFigure)
	}
	return r, nil
}

// grid returns the first point of the paper's grid, and the moves to the others. Only a search keeps
// what the check chose, since it needs its blend.
func (s *search) grid(ctx context.Context, checked tune.Point) (start tune.Point, moves []tune.Move, err error) {
	points, err := s.trainer.PaperGrid(ctx)
	if err != nil {
		return nil, nil, err
	}
	for _, p := range points[1:] {
		moves = append(moves, tune.To(p))
	}
	if s.hasPairs {
		return checked.With(points[0]), moves, nil
	}
	return points[0], moves, nil
}

// objective is the tune.Objective of the search.
func (s *search) objective(ctx context.Context, p tune.Point, fold int) (tune.Score, error) {
	if s.tunesBlend() {
		p = p.With(tune.Point{"blend": searchBlend})
	}
	score, err := s.trials.Score(ctx, p, fold)
	if err != nil {
		return score, err
	}
	if _, known := s.untrained[fold]; !known {
		raw, err := s.trials.Untrained(ctx, fold)
		if err != nil {
			return score, err
		}
		s.untrained[fold] = slice.Mean(raw.Values)
	}
	score.Figures[untrainedFigure], score.Model = s.untrained[fold], nil
	return score, nil
}

// fitWinner picks the winner's blend, and fits it in place of r's model, which has the checked settings.
func (s *search) fitWinner(ctx context.Context, r *Result, checked tune.Point) (err error) {
	best := r.Trials[r.Best]
	finished := best.Status == tune.Finished
	if s.tunesBlend() {
		share := searchBlend
		if finished {
			r.Blends, share, err = s.pickBlend(ctx, best.Point)
		}
		defer func() { r.Model = r.Model.WithBlend(share) }()
	}
	if err != nil || !finished || best.Point.String() == checked.String() {
		return err
	}
	model, err := s.trainer.FitWith(ctx, best.Point)
	if err == nil {
		r.Model = model
	}
	return err
}
