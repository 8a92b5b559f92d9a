package search

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/evenness/evenness/cmd/evenness/internal/show"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
)

type searchResult struct {
	K       int            `json:"k"`
	Queries []searchAnswer `json:"results"`
}

type searchAnswer struct {
	show.Row
	Neighbours []searchHit `json:"neighbours"`
}

type searchHit struct {
	show.Row
	Distance float32 `json:"distance"`
	Score    float32 `json:"score,omitempty"` // of BM25; Distance is then its negative
}

// print shows a query and its neighbours, whose names go under the given heading.
func (q searchAnswer) print(w io.Writer, heading string, hasLabels, hasTexts bool) {
	// shown drops the last two cells, label and text, if the neighbours lack them.
	shown := func(cells ...string) []string {
		if !hasTexts {
			cells = cells[:4]
		}
		if !hasLabels {
			cells = slices.Delete(cells, 3, 4)
		}
		return cells
	}
	fmt.Fprint(w, "query ", show.RowName(q.ID, q.Index))
	if q.Label != "" {
		fmt.Fprintf(w, " (%s)", show.Label(q.Label))
	}
	if q.Text != "" {
		fmt.Fprint(w, ": ", show.Text(q.Text))
	}
	fmt.Fprintln(w)
	if len(q.Neighbours) == 0 {
		fmt.Fprintln(w, "no good match")
		return
	}
	measure := "distance"
	if q.Neighbours[0].Score > 0 {
		measure = "score"
	}
	table := term.NewTable("rrrll", shown("rank", measure, heading, "label", "text")...)
	for rank, n := range q.Neighbours {
		value := fmt.Sprintf("%.4f", cmp.Or(n.Score, n.Distance))
		table.Add(shown(strconv.Itoa(rank+1), value, show.RowName(n.ID, n.Index),
			show.Label(n.Label), show.Text(n.Text))...)
	}
	table.Print(w)
}
