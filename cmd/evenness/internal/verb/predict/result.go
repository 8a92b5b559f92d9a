package predict

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/evenness/evenness/cmd/evenness/internal/show"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
)

type predictResult struct {
	Accuracy         float64 `json:"accuracy"` // over the labelled rows, so NaN if there are none
	Labelled         int     `json:"labelled"`
	Rejected         int     `json:"rejected"`
	AcceptedAccuracy float64 `json:"accepted_accuracy"` // over the labelled rows that were not rejected

	// These score the sets of tags. They are NaN if there are none, or if no row is labelled.
	MicroF1 float64 `json:"micro_f1"`
	MacroF1 float64 `json:"macro_f1"`

	Predictions []prediction `json:"predictions"`
}

type prediction struct {
	Index int    `json:"index"`
	ID    string `json:"id,omitempty"`
	candidate
	*tagSet              // nil unless rows may have several labels
	Rejected bool        `json:"rejected"`
	Others   []candidate `json:"others,omitempty"` // the runners-up that --top asks for
	Actual   string      `json:"actual,omitempty"`
}

type candidate struct {
	Label      string  `json:"label"`
	Confidence float64 `json:"confidence"`
	Share      float64 `json:"share"`    // of the votes, or NaN without a gallery
	Distance   float32 `json:"distance"` // to the class's mean, or NaN with a gallery
}

// A tagSet is all the labels that a row is given, likeliest first. A rejected row is given none.
type tagSet struct {
	Labels      []string  `json:"labels"`
	Confidences []float64 `json:"confidences"`
}

// newPredictResult gives each row its answer. classified says which rows the model's own classifier rejected.
func newPredictResult(queries *data.Table, answers []answer, classified []dml.Prediction) *predictResult {
	r := &predictResult{MicroF1: math.NaN(), MacroF1: math.NaN()}
	for i, a := range answers {
		p := prediction{
			Index: i, ID: show.Cell(queries.IDs, i),
			Actual: show.Cell(queries.Labels, i), Rejected: classified[i].Rejected,
		}
		p.Confidence, p.Share, p.Distance = math.NaN(), math.NaN(), float32(math.NaN())
		if len(a.ranked) > 0 {
			p.candidate = a.ranked[0]
		}
		if len(a.ranked) > 1 {
			p.Others = a.ranked[1:]
		}
		if a.tags != nil {
			p.tagSet = new(tagSet)
		}
		if p.Rejected {
			r.Rejected++
		} else {
			for _, tag := range a.tags {
				p.Labels, p.Confidences = append(p.Labels, tag.Label), append(p.Confidences, tag.Confidence)
			}
		}
		r.Predictions = append(r.Predictions, p)
	}
	labels := queries.LabelSets()
	all, accepted := r.score(labels, true), r.score(labels, false)
	r.Labelled, r.Accuracy, r.AcceptedAccuracy = all.Rows, all.Accuracy, accepted.Accuracy
	if r.hasTags() && r.Labelled > 0 {
		r.MicroF1, r.MacroF1 = all.MicroF1, all.MacroF1
	}
	return r
}

func (r *predictResult) hasTags() bool {
	return len(r.Predictions) > 0 && r.Predictions[0].tagSet != nil
}

// score scores the predictions against each row's labels, with or without the rejected rows.
func (r *predictResult) score(labels [][]string, withRejected bool) dml.ClassScores {
	var predictions []dml.Prediction
	var actual [][]string
	for i, own := range labels {
		p := r.Predictions[i]
		if p.Rejected && !withRejected {
			continue
		}
		scored := dml.Prediction{Guess: dml.Guess{Label: p.Label}}
		if p.tagSet != nil {
			scored.Tags = make([]dml.Guess, len(p.Labels))
			for k, tag := range p.Labels {
				scored.Tags[k].Label = tag
			}
		}
		predictions, actual = append(predictions, scored), append(actual, own)
	}
	return dml.ScorePredictions(predictions, actual, nil)
}

func (r *predictResult) print(w io.Writer) {
	alignment, header := "rlrll", []string{"row", "predicted", "confidence %"}
	if r.hasTags() {
		alignment, header = "rlll", []string{"row", "tags, with confidence %"}
	}
	if r.Labelled > 0 {
		header = append(header, "actual")
	}
	if slices.ContainsFunc(r.Predictions, func(p prediction) bool { return p.Others != nil }) {
		header = append(header, "others")
	}
	table := term.NewTable(alignment, header...)
	for _, p := range r.Predictions {
		cells := append([]string{show.RowName(p.ID, p.Index)}, p.answerCells()...)
		if r.Labelled > 0 {
			cells = append(cells, cmp.Or(p.Actual, "-"))
		}
		if others := p.othersCell(); others != "" {
			cells = append(cells, others)
		}
		table.Add(cells...)
	}
	table.Print(w)
	if r.Labelled > 0 {
		r.printScores(w)
	}
}

func (r *predictResult) printScores(w io.Writer) {
	rejected := term.Count(r.Rejected, "row")
	if r.hasTags() {
		fmt.Fprintf(w, "Micro-F1 %s and macro-F1 %s, of the tags of %s\n",
			term.Percent(r.MicroF1), term.Percent(r.MacroF1), term.Count(len(r.Predictions), "row"))
		if r.Rejected > 0 {
			fmt.Fprintf(w, "Rejected %s. A rejected row is given no tags.\n", rejected)
		}
		return
	}
	fmt.Fprintf(w, "Accuracy: %s%% of %s\n", term.Percent(r.Accuracy), term.Count(r.Labelled, "row"))
	if r.Rejected > 0 {
		fmt.Fprintf(w, "Rejected %s. Accuracy on the others: %s%%\n", rejected, term.Percent(r.AcceptedAccuracy))
	}
}

// answerCells returns a cell with the row's tags, or else one for its label and one for the confidence.
func (p prediction) answerCells() []string {
	const refusal = "(none of these)"
	switch {
	case p.tagSet == nil && p.Rejected:
		return []string{refusal, ""}
	case p.tagSet == nil:
		return []string{cmp.Or(p.Label, "-"), term.Percent(p.Confidence)}
	case p.Rejected:
		return []string{refusal}
	}
	var tags []string
	for k, tag := range p.Labels {
		tags = append(tags, tag+" "+term.Percent(p.Confidences[k]))
	}
	return []string{cmp.Or(strings.Join(tags, ", "), "(no tags)")}
}

// othersCell lists the labels that --top asks for, less those that the row is given.
func (p prediction) othersCell() string {
	others := p.Others
	if p.tagSet != nil && others != nil {
		isGiven := func(c candidate) bool { return slices.Contains(p.Labels, c.Label) }
		others = slices.DeleteFunc(append([]candidate{p.candidate}, others...), isGiven)
	}
	var cells []string
	for _, c := range others {
		cells = append(cells, c.Label+" "+term.Percent(c.Confidence))
	}
	return strings.Join(cells, ", ")
}
