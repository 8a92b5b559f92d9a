package metric

import (
	"context"
	"fmt"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/dml/tune/internal/trial"
)

// tunePairs is Tune for a table that has pairs. The search starts from what the default
// fit's check chose, and each fold holds out whole queries.
// Fits on all of t must end by the deadline of timed.
func tunePairs(ctx, timed context.Context, t *data.Table, opts *Options, search tune.Options) (*Result, error) {
	model, err := dml.FitTable(timed, t, opts.Fit)
	if err != nil {
		return nil, err
	}
	study, err := opts.openStudy(t)
	if err != nil {
		return nil, err
	}
	v := &pairValidator{validator{Options: opts, table: t}, trial.Checked(opts.Fit, model), map[int]float64{}}
	s := space{given: opts.Fit, start: model.Settings()}
	s.features, _ = model.Dims()
	s.most = opts.Fit.MostComponents(t.Len(), s.features)
	if opts.Fit.QueryOnly {
		s.given.Components = s.start.Components
	}
	var found *tune.Result
	search.Refit, search.Margin = 2, margin
	if opts.PaperGrid {
		found, err = tune.Grid(ctx, study, s.paperGrid(), v.objective, search)
	} else {
		search.Smaller = s.smaller
		found, err = tune.Search(ctx, study, tune.Point{}, s.pairDirections(opts.Deep), v.objective, search)
	}
	if err != nil {
		return nil, err
	}
	r := newResult(found, model, opts, opts.K)
	best := r.Trials[r.Best]
	if best.Status != tune.Finished || len(best.Point) == 0 {
		return r, nil
	}
	winner := apply(v.start, best.Point)
	model, err = dml.FitTable(timed, t, winner)
	if overBudget(ctx, err) {
		r.Late = true
		return r, nil
	}
	r.Model, r.Options = model, winner
	return r, err
}

// A pairValidator scores settings on the folds of a table's pairs.
type pairValidator struct {
	validator
	start     dml.Options
	untrained map[int]float64 // the raw features' score on each fold so far
}

func (v *pairValidator) objective(ctx context.Context, p tune.Point, fold int) (tune.Score, error) {
	part, folds := float64(fold%v.Folds), float64(v.Folds)
	kept, held := v.table.SplitPairs(part/folds, (part+1)/folds, v.Fit.Seed+uint64(fold/v.Folds+1)<<32)
	if held.Judgements == nil {
		return tune.Score{}, fmt.Errorf("%w: there are too few queries for %d folds", dml.ErrData, v.Folds)
	}
	opts, depth := apply(v.start, p), retrieval.SearchOptions{K: v.K}
	opts.Progress = nil
	model, err := dml.FitTable(ctx, kept, opts)
	if err != nil {
		return tune.Score{}, v.classifyError(err)
	}
	if _, known := v.untrained[fold]; !known {
		e, err := dml.EvaluateSearch(ctx, model, held, depth)
		if err != nil {
			return tune.Score{}, v.classifyError(err)
		}
		v.untrained[fold] = e.Untrained.NDCG
	}
	report, err := model.ScoreSearch(ctx, held, depth)
	if err != nil {
		return tune.Score{}, v.classifyError(err)
	}
	return tune.Score{
		Values: report.NDCGs(), Size: float64(model.Settings().Components),
		Figures: map[string]float64{string(Overall): report.NDCG, untrainedFigure: v.untrained[fold]},
	}, nil
}

// pairDirections returns the directions to search for pairs, those with the largest gains first.
func (s space) pairDirections(deep bool) []tune.Ladder {
	o, start := s.given, s.start
	descends := o.Learner == nil && !o.Paper
	softmax, steps := descends && start.Loss != dml.Pair && o.Temperature == 0, max(start.Steps, 20)
	blended := o.Blend == 0 && start.Blend > 0
	return []tune.Ladder{
		vary(deep && o.Hidden == 0, "hidden", 256, 512),
		vary(o.Components == 0, "components", s.components(start.Components+1, 200, 400)...),
		vary(softmax, "temperature", times(start.Temperature, 0.5, 0.3)...),
		vary(softmax, "temperature", times(start.Temperature, 2, 4)...),
		vary(descends && o.Steps == 0, "steps", 3*steps, 9*steps),
		vary(blended, "blend", times(start.Blend, 0.8, 0.6, 0.3)...),
		vary(blended, "blend", above(start.Blend, 0.25, 0.55, 0.8, 0.94)...),
		vary(descends && o.Rate == 0, "rate", times(start.Rate, 2, 4)...),
		vary(descends && o.Rate == 0, "rate", times(start.Rate, 0.5, 0.25)...),
		vary(o.Lambda == 0, "lambda", s.strengths(times(start.Lambda, 10, 100)...)...),
		vary(o.Negatives == 0 && start.Negatives > 0, "negatives", 3*start.Negatives),
		vary(descends && o.Dropout == 0 && start.Dropout > 0, "dropout", 0.5, 0.7),
	}
}
