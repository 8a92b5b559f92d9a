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
	Accuracy         float64      `json:"accuracy"` // over the labelled rows, so NaN if there are none
	Labelled         int          `json:"labelled"`
	Rejected         int          `json:"rejected"`
	AcceptedAccuracy float64      `json:"accepted_accuracy"` // over the labelled rows that were not rejected
	Predictions      []prediction `json:"predictions"`
}

type prediction struct {
	Index int    `json:"index"`
	ID    string `json:"id,omitempty"`
	candidate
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

// newPredictResult gives each row the first of its ranked labels. classified says which rows the
// model's own classifier rejected.
func newPredictResult(queries *data.Table, ranked [][]candidate, classified []dml.Prediction) *predictResult {
	r := new(predictResult)
	for i, list := range ranked {
		p := prediction{
			Index: i, ID: show.Cell(queries.IDs, i),
			Actual: show.Cell(queries.Labels, i), Rejected: classified[i].Rejected,
		}
		p.Confidence, p.Share, p.Distance = math.NaN(), math.NaN(), float32(math.NaN())
		if p.Rejected {
			r.Rejected++
		}
		if len(list) > 0 {
			p.candidate = list[0]
		}
		if len(list) > 1 {
			p.Others = list[1:]
		}
		r.Predictions = append(r.Predictions, p)
	}
	labels := queries.LabelSets()
	all, accepted := r.score(labels, true), r.score(labels, false)
	r.Labelled, r.Accuracy, r.AcceptedAccuracy = all.Rows, all.Accuracy, accepted.Accuracy
	return r
}

// score scores the predictions against each row's labels, with or without the rejected rows.
func (r *predictResult) score(labels [][]string, withRejected bool) dml.ClassScores {
	var predictions []dml.Prediction
	var actual [][]string
	for i, own := range labels {
		if p := r.Predictions[i]; withRejected || !p.Rejected {
			predictions = append(predictions, dml.Prediction{Guess: dml.Guess{Label: p.Label}})
			actual = append(actual, own)
		}
	}
	return dml.ScorePredictions(predictions, actual, nil)
}

func (r *predictResult) print(w io.Writer) {
	hasLabels := r.Labelled > 0
	header := []string{"row", "predicted", "confidence %"}
	score := func(c candidate) string { return term.Percent(c.Confidence) }
	if hasLabels {
		header = append(header, "actual")
	}
	if slices.ContainsFunc(r.Predictions, func(p prediction) bool { return p.Others != nil }) {
		header = append(header, "others")
	}
	table := term.NewTable("rlrll", header...)
	for _, p := range r.Predictions {
		cells := []string{show.RowName(p.ID, p.Index), cmp.Or(p.Label, "-"), score(p.candidate)}
		if p.Rejected {
			cells[1], cells[2] = "(none of these)", ""
		}
		if hasLabels {
			cells = append(cells, cmp.Or(p.Actual, "-"))
		}
		var others []string
		for _, c := range p.Others {
			others = append(others, c.Label+" "+score(c))
		}
		if others != nil {
			cells = append(cells, strings.Join(others, ", "))
		}
		table.Add(cells...)
	}
	table.Print(w)
	if hasLabels {
		fmt.Fprintf(w, "Accuracy: %s%% of %s\n", term.Percent(r.Accuracy), term.Count(r.Labelled, "row"))
	}
	if r.Rejected > 0 && hasLabels {
		fmt.Fprintf(w, "Rejected %s. Accuracy on the others: %s%%\n",
			term.Count(r.Rejected, "row"), term.Percent(r.AcceptedAccuracy))
	}
}
