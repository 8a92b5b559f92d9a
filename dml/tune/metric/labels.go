package metric

import (
	"cmp"
	"context"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/tune"
)

// tuneLabels is [Tune] for a table that has labels. Fits on all of t must end by the deadline of timed.
func tuneLabels(ctx, timed context.Context, t *data.Table, opts *Options, search tune.Options) (*Result, error) {
	// The default model is fitted first, to show the shape of the data. Under a budget it
	// is also the result if time runs out, so it then checks itself as any other fit would.
	calibrates := !opts.Fit.NoCheck
	first := opts.Fit
	first.NoCheck = first.NoCheck || opts.Budget == 0
	model, err := dml.FitTable(timed, t, first)
	if err != nil {
		return nil, err
	}
	opts.Fit.NoCheck = true // The search takes the place of the check in every trial.
	v, err := newValidator(ctx, t, model, opts)
	if err != nil {
		return nil, err
	}
	found, err := v.search(ctx, model, search)
	if err != nil {
		return nil, err
	}
	r := newResult(found, model, opts, v.k)
	r.Options = first

	// An unfinished search is no evidence for the defaults, and the check may have found better settings.
	_, checked := model.Check()
	best := r.Trials[r.Best]
	if checked && r.TimedOut && len(best.Point) == 0 && !v.tunesBlend() {
		r.Late = best.Status == tune.Finished
		return r, nil
	}
	err = v.fitWinner(timed, r, calibrates)
	r.Late = overBudget(ctx, err)
	if err != nil && !r.Late {
		return nil, err
	}
	if v.tunesBlend() {
		r.Model = r.Model.WithBlend(r.Options.Blend)
	}
	return r, nil
}

// search runs the trials, given the default model.
func (v *validator) search(ctx context.Context, model *dml.Model, opts tune.Options) (*tune.Result, error) {
	// The final fit has more rows than a fold's, it checks itself, and the machine may slow down.
	opts.Refit = 3
	if v.tunesBlend() {
		opts.Refit += 2.5 * float64(v.Folds)
	}
	s, err := v.space(model)
	if err != nil {
		return nil, err
	}
	if v.PaperGrid {
		return tune.Grid(ctx, v.study, s.paperGrid(), v.objective, opts)
	}
	opts.Margin, opts.Smaller = margin/float64(v.repeats), s.smaller
	directions := s.directions()
	if v.Deep && v.Fit.Hidden == 0 {
		directions = slices.Insert(directions, 0, vary(true, "hidden", 512, 1024, 2048), vary(true, "hidden", 128))
	}
	return tune.Search(ctx, v.study, tune.Point{}, directions, v.objective, opts)
}

// fitWinner picks the winner's blend, and fits it in place of r's default model. If
// calibrates is set, the fit checks itself, but only to calibrate the classifier.
func (v *validator) fitWinner(ctx context.Context, r *Result, calibrates bool) (err error) {
	best := r.Trials[r.Best]
	if v.tunesBlend() {
		r.Options.Blend = searchBlend
	}
	if best.Status != tune.Finished {
		return nil
	}
	if v.tunesBlend() {
		r.Blends, r.Options.Blend, err = v.pickBlend(ctx, best.Point)
		if err != nil {
			return err
		}
	}
	opts := apply(r.Options, best.Point)
	opts.NoCheck = true
	if calibrates && opts.Learner == nil && opts.Family == nil && !opts.Paper {
		opts, err = calibrationOnly(opts, v.table)
		if err != nil {
			return err
		}
	} else if len(best.Point) == 0 {
		return nil
	}
	model, err := dml.FitTable(ctx, v.table, opts)
	if err != nil {
		return err
	}
	r.Model, r.Options = model.WithBlend(max(0, opts.Blend)), opts
	return nil
}

// calibrationOnly returns o with the check on, and with every setting that the check could choose given.
func calibrationOnly(o dml.Options, t *data.Table) (dml.Options, error) {
	pipeline, err := feature.Fit(t, o.FeatureOptions())
	if err != nil {
		return o, err
	}
	s, err := o.Settings(t.Len(), pipeline.Width())
	o.NoCheck, o.Loss, o.Steps, o.Lambda, o.Temperature = false, s.Loss, s.Steps, s.Lambda, s.Temperature
	o.Dropout = cmp.Or(s.Dropout, -1) // To dml, 0 is the default and a negative number is none.
	return o, err
}
