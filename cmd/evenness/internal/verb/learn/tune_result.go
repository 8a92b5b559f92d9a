package learn

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/show"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/dml/tune/metric"
)

type tuneResult struct {
	Model     string         `json:"model"`
	Settings  dml.Settings   `json:"settings"`
	Aim       metric.Aim     `json:"aim"`
	Measure   string         `json:"measure,omitempty"` // "ndcg" for pairs
	K         int            `json:"k"`
	Folds     int            `json:"folds"`
	Untrained *float64       `json:"untrained_score"`
	Best      *tune.Trial    `json:"best"`
	Smallest  *tune.Trial    `json:"smallest"`
	Trials    []tune.Trial   `json:"trials"`
	Blends    []metric.Blend `json:"blends,omitempty"`
	Seconds   float64        `json:"seconds"`

	unseen   bool
	defaults tune.Point // what fit's check chose, if the search started there
}

// describeTuning returns the summary of a search, and prints notes on what the user may not expect.
func describeTuning(env *cli.Env, found *metric.Result, opts metric.Options) *tuneResult {
	r := &tuneResult{Settings: found.Model.Settings(), Aim: opts.Aim, K: found.K, Folds: found.Folds,
		Trials: found.Trials, Blends: found.Blends, unseen: opts.Unseen}
	if !opts.PaperGrid {
		r.defaults = r.Trials[0].Point
	}
	switch best := &r.Trials[found.Best]; best.Status {
	case tune.Finished:
		r.Best, r.Smallest, r.Untrained = best, &r.Trials[found.Smallest], &found.Untrained
		if best.Score < found.Untrained-metric.Tolerance {
			env.Warnf("the best metric scored %s, and the raw features %s; "+
				"train on more rows, or keep the raw features",
				term.Percent(best.Score), term.Percent(found.Untrained))
		}
	case tune.Failed:
		env.Warnf("no trial finished, so the model has fit's defaults; %s", best.Failure)
	default:
		env.Warnf("no trial finished in time, so the model is that of fit; give a longer --budget")
	}
	if found.Late {
		env.Warnf("time ran out before better settings were fitted, so the model is that of fit; " +
			"give a longer --budget")
	}
	if r.K < opts.K {
		env.Notef("scores are precision@%d, as a held-out row rarely has %d others of its class to find", r.K, opts.K)
	}
	return r
}

// changes lists the settings in which a trial differs from the defaults.
func changes(p, defaults tune.Point) string {
	p = maps.Clone(p)
	maps.DeleteFunc(p, func(name string, value any) bool { return fmt.Sprint(value) == fmt.Sprint(defaults[name]) })
	return cmp.Or(p.String(), "defaults")
}

func (r *tuneResult) print(w io.Writer) {
	figures := []string{string(metric.Overall), string(metric.Tail), string(metric.Macro)}
	if r.unseen {
		figures = append(figures, "unseen")
	}
	heading, measure := "Precision", "precision"
	if r.Measure != "" {
		heading, measure, figures = "nDCG", "nDCG", figures[:1]
	}
	fmt.Fprintf(w, "%s@%d in percent on %d folds. Gain is in the aim, over the first trial.\n\n", heading, r.K, r.Folds)
	table := term.NewTable("ll",
		slices.Concat([]string{"settings", "status"}, figures, []string{"gain", "±", "s/fold"})...)
	for i := range r.Trials {
		table.Add(r.row(&r.Trials[i], figures)...)
	}
	table.Print(w)
	for _, t := range r.Trials {
		if t.Failure != "" {
			fmt.Fprintf(w, "With %s, %s.\n", changes(t.Point, r.defaults), term.Escape(t.Failure))
		}
	}
	if len(r.Blends) > 0 {
		fmt.Fprint(w, "\nThe winner at each blend, where 1 is untrained:\n\n")
		table := term.NewTable("l", "blend", "seen", "unseen")
		for _, b := range r.Blends {
			table.Add(fmt.Sprint(b.Share), term.Percent(b.Seen), term.Percent(b.Unseen))
		}
		table.Print(w)
	}
	fmt.Fprintln(w)
	if r.Best != nil {
		aim := string(r.Aim)
		if r.unseen {
			aim = "the mean of " + aim + " and unseen"
		}
		fmt.Fprintf(w, "Best for %s %s: %s, at %s against %s untrained.\n",
			aim, measure, changes(r.Best.Point, r.defaults), term.Percent(r.Best.Score), term.Percent(*r.Untrained))
		fmt.Fprintf(w, "Smallest within half a point: %s (%s), at %s.\n",
			term.Count(int(r.Smallest.Size), "component"), changes(r.Smallest.Point, r.defaults),
			term.Percent(r.Smallest.Score))
	}
	fmt.Fprintf(w, "Saved %s after %.0f s: %s.\n", term.Escape(r.Model), r.Seconds, show.Settings(r.Settings))
}

// row returns a trial's cells. It leaves out the precisions of an unfinished trial, which were
// measured on fewer folds than the others'.
func (r *tuneResult) row(t *tune.Trial, figures []string) []string {
	status := string(t.Status)
	if t == r.Best {
		status = "best"
	} else if t.Status == tune.Dropped {
		status += fmt.Sprintf(" at %d/%d", t.Folds, r.Folds)
	}
	cells := []string{changes(t.Point, r.defaults), status}
	for _, name := range figures {
		if t.Status == tune.Finished {
			cells = append(cells, term.Percent(t.Figures[name]))
		} else {
			cells = append(cells, "")
		}
	}
	if t.Folds == 0 {
		return append(cells, "", "", "")
	}
	return append(cells, fmt.Sprintf("%+.1f", 100*t.Gain),
		term.Percent(t.Noise), strconv.FormatFloat(t.Seconds, 'f', 1, 64))
}
