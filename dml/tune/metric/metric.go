// Package metric finds good settings for package dml by cross-validation on the
// training table, and fits a model with them.
//
// [Tune] starts from the model that [dml.FitTable] gives, goes on with the search that its check
// began, and keeps that model unless other settings beat it by more than noise.
package metric

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/internal/validate"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/dml/tune"
)

// ErrBudget says that the time allowed is not enough for even one fit.
var ErrBudget = errors.New("the budget is too short for one fit")

// Aim names the precision to raise. See [retrieval.Report].
type Aim = validate.Aim

// The aims. They are also the names of a trial's figures.
const (
	Overall = validate.Overall // every query weighs the same
	Tail    = validate.Tail    // only queries from the smaller classes count
	Macro   = validate.Macro   // every class weighs the same
)

// Tolerance is how far below the winner the smallest model may score: half a point.
const Tolerance = 0.005

// In a table of up to smallTable rows, a third of them is too few queries to tell settings
// apart, and fits are quick. So by default it is halved, in smallRepeats different ways.
const smallTable, smallRepeats = 500, 5

// Options controls [Tune]. The zero value searches until nothing helps.
type Options struct {
	// Fit holds what is not tuned: the penalty or learner, the seed, and any other
	// field that is not zero. Its Init must be nil. Its Progress follows only the
	// fits on the whole table.
	Fit dml.Options

	// Aim is the precision to raise. The default is Overall.
	Aim Aim

	// K is the number of neighbours that precision counts. The default is 10.
	K int

	// Folds is the number of folds. The default is 3, or 5 for PaperGrid. A table of
	// up to 500 rows is by default divided into 2 folds, in each of five shuffles.
	Folds int

	// Trials, if not 0, is the most settings to try. Budget, if not 0, is the time
	// in which Tune returns, final fit included. Without a budget, the same data
	// and options give the same result.
	Trials int
	Budget time.Duration

	// Unseen also holds out whole classes, aims at them and the seen ones equally,
	// and then picks the least blend at which they do as well as without training.
	Unseen bool

	// Deep also tries hidden layers of several sizes. As with any change, one is kept
	// only if it wins by more than noise.
	Deep bool

	// PaperGrid replaces the search by the grid of Xie, Singh and Xing: λ from 1e-5
	// to 1e5 by factors of ten, with 50, 100, 200, … 500 components.
	PaperGrid bool

	// Study, if not nil, keeps the trials and names the shard. The data and these
	// options are added to its identity.
	Study *tune.Study

	Progress func(tune.Trial) // called as each trial ends, if not nil

	repeats int // the number of times that the rows are shuffled and divided into folds
}

// Result is what [Tune] found.
//
// A trial's point holds its changes from the defaults, under the names of the
// flags of "evenness fit", and its size is its number of components. Its figures
// are the three aims, and "unseen" under [Options.Unseen].
type Result struct {
	tune.Result
	Model *dml.Model // the winner, fitted on the whole table

	// Late says that time ran out before the winner was fitted. Model is then that of
	// [dml.FitTable] with [Options.Fit].
	Late bool

	// Folds is the number of folds, over all the shuffles.
	Folds int

	// K is the number of neighbours that were scored. It is less than was asked for
	// if held-out rows have few others of their class to find.
	K int

	// Untrained is the aim's score for the raw features, or 0 if no trial was scored.
	Untrained float64

	// Blends holds the blends tried under [Options.Unseen], in ascending order. A share of 1 is untrained.
	Blends []Blend
}

// Tune searches for the settings that give the best precision on held-out rows
// of t, and fits them on all of t. A trial that diverges fails, and the rest go
// on. If t has pairs, the aim is the nDCG of held-out queries. In a shard of a
// study it may return [tune.ErrPending].
func Tune(ctx context.Context, t *data.Table, opts Options) (*Result, error) {
	if err := opts.resolve(t.Len()); err != nil {
		return nil, err
	}
	switch {
	case t.HasPairs() && (opts.Unseen || opts.Aim != Overall):
		return nil, fmt.Errorf("%w: pairs have no classes, so none can be held out or aimed at", dml.ErrOptions)
	case t.Labels == nil && !t.HasPairs():
		return nil, fmt.Errorf("%w: tuning scores rows by their labels, and these have none", dml.ErrData)
	case t.HasTags() && opts.Unseen:
		return nil, fmt.Errorf("%w: whole classes cannot be held out when a row has several labels", dml.ErrOptions)
	}
	timed, deadline := ctx, time.Time{}
	if opts.Budget > 0 {
		// Work notices a deadline only between steps, so it is set a little early.
		var cancel context.CancelFunc
		deadline = time.Now().Add(opts.Budget - opts.Budget/50)
		timed, cancel = context.WithDeadline(ctx, deadline)
		defer cancel()
	}
	trainer, err := dml.NewTrainer(t, opts.Fit)
	if err != nil {
		return nil, err
	}
	// This model is the result if nothing beats it, or if time runs out.
	model, checked, err := trainer.Fit(timed)
	if overBudget(ctx, err) {
		return nil, ErrBudget
	} else if err != nil {
		return nil, err
	}
	s, err := newSearch(ctx, trainer, t, &opts)
	if err != nil {
		return nil, err
	}
	r, err := s.run(ctx, checked, deadline)
	if err != nil {
		return nil, err
	}
	r.Model = model
	err = s.fitWinner(timed, r, checked)
	r.Late = overBudget(ctx, err)
	if err != nil && !r.Late {
		return nil, err
	}
	return r, nil
}

// overBudget reports whether err comes from the budget's deadline, and not from that of the caller's context.
func overBudget(ctx context.Context, err error) bool {
	return errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil
}

// resolve checks the options and fills in their defaults.
func (o *Options) resolve(rows int) error {
	o.repeats = 1
	if o.Folds == 0 && rows <= smallTable && !o.PaperGrid && !o.Unseen {
		o.Folds, o.repeats = 2, smallRepeats
	}
	if o.PaperGrid {
		o.Folds = cmp.Or(o.Folds, 5)
	}
	o.Aim, o.K, o.Folds = cmp.Or(o.Aim, Overall), cmp.Or(o.K, retrieval.DefaultK), cmp.Or(o.Folds, 3)
	switch {
	case o.Aim != Overall && o.Aim != Tail && o.Aim != Macro:
		return fmt.Errorf("%w: the aim is %q, but must be %q, %q or %q",
			dml.ErrOptions, o.Aim, Overall, Tail, Macro)
	case o.Folds < 2 || o.Folds > 100:
		return fmt.Errorf("%w: the number of folds is %d, but must be between 2 and 100", dml.ErrOptions, o.Folds)
	case o.K < 0 || o.Trials < 0 || o.Budget < 0:
		return fmt.Errorf("%w: k, the number of trials and the budget cannot be negative", dml.ErrOptions)
	case o.Deep && (o.PaperGrid || o.Fit.Learner != nil || o.Fit.Family != nil):
		return fmt.Errorf("%w: a hidden layer is tried only in a search of the default method", dml.ErrOptions)
	case o.Fit.Init != nil:
		return fmt.Errorf("%w: a model to train further may have seen the held-out rows, so it cannot be tuned",
			dml.ErrOptions)
	}
	return nil
}
