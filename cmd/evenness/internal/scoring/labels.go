package scoring

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/show"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/retrieval"
)

// LabelResult is what eval prints for labelled rows. Without a model, both sets of scores are the
// untrained ones.
type LabelResult struct {
	K int `json:"k"`
	LabelScores
	Untrained LabelScores `json:"untrained"`

	Gain      *interval `json:"gain,omitempty"` // in precision over untrained, with 95% confidence
	Ceiling   float64   `json:"most_possible"`
	Repeats   int       `json:"repeats"`
	InGallery int       `json:"in_gallery"`
	Sampled   bool      `json:"sampled"`

	*dml.ClassScores // nil without a model that has classes
	LatentScores
}

// interval is a confidence interval.
type interval struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// addCaveats tells the user if the queries were sampled, or if repeated rows may flatter the
// scores. queries is their number before any sampling.
func (r *LabelResult) addCaveats(env *cli.Env, queries int, hasGallery bool) {
	if r.Sampled {
		env.Notef("scored a sample of %d of the %d queries, which keeps the rare classes; "+
			"--sample all scores every one", r.Queries+r.Skipped, queries)
	}
	warnIfMany := func(count int, format string) {
		if count > queries/20 {
			env.Warnf(format+", so the scores flatter", count, queries)
		} else if count > 0 {
			env.Notef(format, count, queries)
		}
	}
	warnIfMany(r.InGallery, "%d of the %d queries are also in the gallery")
	if !hasGallery {
		warnIfMany(r.Repeats, "%d of the %d rows repeat another's features, and can find their own copies")
	} else if r.Repeats > 0 {
		env.Notef("%d of the %d queries repeat another's features", r.Repeats, queries)
	}
}

// LabelScores is a [retrieval.Report] in the shape of eval's JSON.
type LabelScores struct {
	rates
	Head          float64 `json:"head"` // these four are precisions
	Tail          float64 `json:"tail"`
	Unseen        float64 `json:"unseen"`
	Macro         float64 `json:"macro"`
	Skipped       int     `json:"skipped"`
	HeadQueries   int     `json:"head_queries"`
	TailQueries   int     `json:"tail_queries"`
	UnseenQueries int     `json:"unseen_queries"`
	pairScores
	Classes []classScores `json:"per_class,omitempty"`

	Report *retrieval.Report `json:"-"`
}

// rates is [retrieval.Scores] with names for JSON.
type rates struct {
	Queries    int     `json:"queries"`
	Precision  float64 `json:"precision_at_k"`
	Recall     float64 `json:"recall_at_k"`
	MRR        float64 `json:"mrr_at_k"`
	RPrecision float64 `json:"r_precision"`
	MAPAtR     float64 `json:"map_at_r"`
}

type classScores struct {
	Label string `json:"label"`
	Group string `json:"group"`
	Size  int    `json:"size"` // in training, or in the gallery if there is no model
	rates
}

func (e Scorer) labelScores(s dml.Scores) LabelScores {
	return LabelScores{
		rates: rates(s.All), Skipped: s.Skipped, Report: s.Report, pairScores: e.atThreshold(s.Pairs),
		Head: s.Head.Precision, Tail: s.Tail.Precision, Unseen: s.Unseen.Precision, Macro: s.Macro.Precision,
		HeadQueries: s.Head.Queries, TailQueries: s.Tail.Queries, UnseenQueries: s.Unseen.Queries,
	}
}

// AddClasses adds the scores of each class to what r prints.
func (r *LabelResult) AddClasses() {
	for _, s := range []*LabelScores{&r.LabelScores, &r.Untrained} {
		for _, c := range s.Report.Classes {
			group := "tail"
			if c.IsHead {
				group = "head"
			} else if c.Count == 0 {
				group = "unseen"
			}
			s.Classes = append(s.Classes, classScores{c.Label, group, c.Count, rates(c.Scores)})
		}
	}
}

// scoreTable lays out the scores before learning, and after it if there is a model.
type scoreTable struct{ hasModel bool }

func (t scoreTable) header(cells ...string) []string {
	if t.hasModel {
		return append(cells, "untrained", "learned", "change")
	}
	return append(cells, "untrained")
}

func (t scoreTable) row(before, after float64, cells ...string) []string {
	if t.hasModel {
		return append(cells, term.Percent(before), term.Percent(after), fmt.Sprintf("%+.1f", 100*(after-before)))
	}
	return append(cells, term.Percent(before))
}

// Print writes the tables, and the remarks on them.
func (r *LabelResult) Print(w io.Writer) {
	before, after := r.Untrained.Report, r.Report
	layout := scoreTable{before != after}
	header, row := layout.header, layout.row
	at := "@" + strconv.Itoa(r.K)
	table := term.NewTable("l", header("percent", "queries")...)
	for _, line := range []struct {
		name          string
		queries       int
		before, after float64
	}{
		{"precision" + at, r.Queries, before.All.Precision, after.All.Precision},
		{"  head classes", r.HeadQueries, before.Head.Precision, after.Head.Precision},
		{"  tail classes", r.TailQueries, before.Tail.Precision, after.Tail.Precision},
		{"  unseen classes", r.UnseenQueries, before.Unseen.Precision, after.Unseen.Precision},
		{"  macro", r.Queries, before.Macro.Precision, after.Macro.Precision},
		{"recall" + at, r.Queries, before.All.Recall, after.All.Recall},
		{"MRR" + at, r.Queries, before.All.MRR, after.All.MRR},
		{"R-precision", r.Queries, before.All.RPrecision, after.All.RPrecision},
		{"MAP@R", r.Queries, before.All.MAPAtR, after.All.MAPAtR},
	} {
		if line.queries > 0 {
			table.Add(row(line.before, line.after, line.name, strconv.Itoa(line.queries))...)
		}
	}
	table.Print(w)
	if r.Gain != nil && !math.IsNaN(r.Gain.Low) {
		fmt.Fprintf(w, "With 95%% confidence, the gain in precision%s is from %+.1f to %+.1f.\n",
			at, 100*r.Gain.Low, 100*r.Gain.High)
	}
	if r.Ceiling < 0.99 {
		fmt.Fprintf(w,
			"Small classes cap precision%s: %s is the most possible. A smaller -k, or R-precision, has no such cap.\n",
			at, term.Percent(r.Ceiling))
	}
	if r.Skipped > 0 {
		fmt.Fprintf(w, "Skipped %d of %d queries, whose label no other row has.\n", r.Skipped, r.Skipped+r.Queries)
	}
	if r.ClassScores != nil {
		printClassifier(w, r.ClassScores)
	}
	if r.SimilarPairs > 0 && r.DissimilarPairs > 0 {
		fmt.Fprintln(w)
		(&PairsResult{r.pairScores, r.Untrained.pairScores, layout.hasModel}).Print(w)
	}
	if r.LatentScores != (LatentScores{}) {
		fmt.Fprintln(w)
		r.LatentScores.Print(w)
	}
	if r.Classes != nil {
		fmt.Fprintln(w)
		r.printClasses(w, layout)
	}
}

// TagScores describes how well sets of tags were predicted. It returns "" if the predictions were single labels.
func TagScores(c *dml.ClassScores) string {
	if math.IsNaN(c.MicroF1) {
		return ""
	}
	text := fmt.Sprintf("As sets of tags: micro-F1 %s, macro-F1 %s.", term.Percent(c.MicroF1), term.Percent(c.MacroF1))
	if !math.IsNaN(c.HeadF1 + c.TailF1) {
		text += fmt.Sprintf(" Micro-F1 of the head tags %s, and of the tail tags %s.",
			term.Percent(c.HeadF1), term.Percent(c.TailF1))
	}
	return text
}

// printClassifier prints a classifier's scores, and its accuracy at a few levels of coverage.
func printClassifier(w io.Writer, c *dml.ClassScores) {
	if tags := TagScores(c); tags != "" {
		fmt.Fprintf(w, "\n%s\nA row's likeliest tag is one of its own in %s%% of rows, with calibration error %s.\n",
			tags, term.Percent(c.Accuracy), term.Percent(c.CalibrationError))
		return
	}
	fmt.Fprintf(w, "\nAs a classifier: accuracy %s, macro-F1 %s, calibration error %s.\n",
		term.Percent(c.Accuracy), term.Percent(c.MacroF1), term.Percent(c.CalibrationError))
	if !math.IsNaN(c.HeadAccuracy + c.TailAccuracy) {
		fmt.Fprintf(w, "Accuracy in percent: head classes %s, tail classes %s.\n",
			term.Percent(c.HeadAccuracy), term.Percent(c.TailAccuracy))
	}
	table := term.NewTable("r", "coverage", "accuracy", "least confidence")
	for i, point := range c.Coverage {
		if slices.Contains([]int{1, 2, 4, 10}, i) { // 95%, 90%, 80% and 50%
			table.Add(term.Percent(point.Share), term.Percent(point.Accuracy), term.Percent(point.Confidence))
		}
	}
	table.Print(w)
}

// printClasses prints the precision of each class.
func (r *LabelResult) printClasses(w io.Writer, layout scoreTable) {
	table := term.NewTable("ll", layout.header("precision@"+strconv.Itoa(r.K), "group", "size", "queries")...)
	for i, c := range r.Classes {
		table.Add(layout.row(r.Untrained.Classes[i].Precision, c.Precision,
			show.Label(c.Label), c.Group, strconv.Itoa(c.Size), strconv.Itoa(c.Queries))...)
	}
	table.Print(w)
}
