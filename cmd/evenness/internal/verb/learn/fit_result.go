package learn

import (
	"fmt"
	"io"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/options"
	"github.com/evenness/evenness/cmd/evenness/internal/scoring"
	"github.com/evenness/evenness/cmd/evenness/internal/show"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
)

type fitResult struct {
	Model      string          `json:"model"`
	Rows       int             `json:"rows"`
	Features   int             `json:"features"`
	Classes    int             `json:"classes"`
	Singletons int             `json:"singletons"`
	Settings   dml.Settings    `json:"settings"`
	Seconds    float64         `json:"seconds"`
	Kernels    string          `json:"kernels"`
	Check      *dml.Check      `json:"check,omitempty"`
	FineTuning *dml.FineTuning `json:"fine_tuning,omitempty"`
	Holdout    scoring.Result  `json:"holdout,omitempty"`

	SimilarPairs    int `json:"similar_pairs,omitempty"`
	DissimilarPairs int `json:"dissimilar_pairs,omitempty"`
	Queries         int `json:"queries,omitempty"` // those that have a relevant document
}

// describeFit returns the summary of a fit, and prints notes on what the user may not expect.
func describeFit(env *cli.Env, model *dml.Model, train *data.Table, opts dml.Options) *fitResult {
	r := &fitResult{Rows: train.Len(), Settings: model.Settings(), Kernels: asm.Kernels()}
	r.Features, _ = model.Dims()
	for _, pair := range train.Pairs {
		if pair.Similar {
			r.SimilarPairs++
		}
	}
	r.DissimilarPairs = len(train.Pairs) - r.SimilarPairs
	if train.Queries != nil {
		r.Queries, r.SimilarPairs, r.DissimilarPairs = countJudgements(train.Judgements)
	}
	if check, ok := model.Check(); ok {
		r.Check = &check
		warnOfCheck(env, check, r.Settings, opts, train.Queries != nil)
	} else if train.HasPairs() && !opts.NoCheck && r.Settings.Negatives > 0 {
		env.Warnf("there are too few pairs to check on, so learning may have made things worse; eval can tell")
	} else if !train.HasPairs() && !opts.NoCheck && !opts.Paper && r.Settings.Method == "dml" {
		env.Notef("there are too few different rows to check on, so learning may have made things worse")
	}
	if tuning, ok := model.FineTuning(); ok {
		r.FineTuning = &tuning
		if tuning.Curve == nil && !opts.NoCheck {
			env.Warnf("the fine-tuning could not be checked on held-out rows, " +
				"so it may have made things worse; eval can tell")
		}
	}
	if !model.Symmetric() {
		env.Notef("the model embeds queries differently from documents; give embed --as queries or --as documents")
	}
	if !train.HasPairs() {
		for _, count := range data.NewTags(train.LabelSets()).Counts() {
			r.Classes++
			if count == 1 {
				r.Singletons++
			}
		}
	}
	if opts.Family != nil {
		return r
	}
	if absent := len(model.ClassCounts()) - r.Classes; absent > 0 && r.Classes > 0 {
		env.Notef("%d of the first model's classes have no rows here, so synthetic rows stood in for them, "+
			"in the check too; their real rows would keep them better", absent)
	}
	if r.Singletons > 0 {
		env.Notef("classes with only one row: %d; such a row is only pushed away from the others", r.Singletons)
	}
	m := r.Settings.Components
	isLimited := m < dml.DefaultComponents && m == min(r.Features+r.Settings.Hidden, r.Rows-1)
	if opts.Components == 0 && opts.Init == nil && isLimited {
		env.Notef("components: %d, as %d rows of %s support no more", m, r.Rows, term.Count(r.Features, "feature"))
	}
	return r
}

// notableLoss is the least fall in the check's score that gets a warning.
const notableLoss = 0.005

// warnOfCheck says what became of a fit in which learning did not help.
func warnOfCheck(env *cli.Env, check dml.Check, s dml.Settings, opts dml.Options, hasQueries bool) {
	switch {
	case check.Measure != "" && check.Learned < check.Untrained-notableLoss:
		env.Warnf("learning did worse than the raw features on the held-out queries; " +
			"try more pairs, or leave --blend and the other settings to the check")
	case check.Measure != "" && (hasQueries || s.Blend == max(opts.Blend, 0)):
		if !check.Helped {
			env.Notef("learning did not beat the raw features by more than noise on the held-out queries")
		}
	case s.Steps == 0 && check.Measure == "":
		env.Warnf("nothing beat the raw features, so the model keeps their distances; " +
			"more rows or better features may help")
	case s.Blend != max(opts.Blend, 0) && s.Sketch == 0:
		env.Warnf("nothing beat the raw features, " +
			"so the model is blended with them, and its embeddings hold every feature")
	case check.Learned < check.Untrained-notableLoss && options.GaveSettings(env):
		env.Warnf("learning did worse than the raw features on the held-out rows; " +
			"try leaving the settings to the check")
	case !check.Helped:
		env.Notef("learning did not beat the raw features' precision by more than noise on the held-out rows")
	}
}

func (r *fitResult) print(w io.Writer) {
	supervision, held := "in "+term.Count(r.Classes, "class"), "rows"
	if r.Classes == 0 {
		supervision = "without labels"
	}
	if r.SimilarPairs > 0 {
		supervision = fmt.Sprintf("in %d similar and %s",
			r.SimilarPairs, term.Count(r.DissimilarPairs, "dissimilar pair"))
		held = "pairs"
	}
	if r.Queries > 0 {
		supervision, held = supervision+" with "+term.Count(r.Queries, "query"), "queries"
	}
	fmt.Fprintf(w, "Learned from %d rows of %s %s, in %.1f s.\n",
		r.Rows, term.Count(r.Features, "feature"), supervision, r.Seconds)
	if c := r.Check; c != nil && c.Measure != "" {
		fmt.Fprintf(w, "Checked on %d held-out queries: nDCG@%d was %s untrained and %s learned.\n",
			c.Queries, c.K, term.Percent(c.Untrained), term.Percent(c.Learned))
	} else if c != nil {
		fmt.Fprintf(w, "Checked on %d held-out rows: precision@%d was %s untrained and %s learned, and accuracy %s.\n",
			c.Queries, c.K, term.Percent(c.Untrained), term.Percent(c.Learned), term.Percent(c.Accuracy))
	}
	if t := r.FineTuning; t != nil {
		fmt.Fprintln(w, show.FineTuning(*t))
	}
	fmt.Fprintf(w, "Saved %s: %s.\n", term.Escape(r.Model), show.Settings(r.Settings))
	if r.Holdout != nil {
		fmt.Fprintf(w, "\nOn the held-out %s:\n", held)
		r.Holdout.Print(w)
	}
}

// countJudgements counts the queries that have a relevant document, and the judgements of each kind.
func countJudgements(judgements []data.Judgement) (queries, relevant, irrelevant int) {
	answered := map[int]bool{}
	for _, j := range judgements {
		if j.Grade > 0 {
			answered[j.Query] = true
			relevant++
		} else if j.Grade == 0 {
			irrelevant++
		}
	}
	return len(answered), relevant, irrelevant
}
