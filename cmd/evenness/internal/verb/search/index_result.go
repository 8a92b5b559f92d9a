package search

// This file prints the results of "index search".

import (
	"fmt"
	"io"

	"github.com/evenness/evenness/cmd/evenness/internal/show"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/collection"
	"github.com/evenness/evenness/dml/retrieval"
)

type indexResult struct {
	K       int           `json:"k"`
	Queries []indexAnswer `json:"results"`

	ofImages bool
}

type indexAnswer struct {
	show.Row
	Neighbours []indexHit `json:"neighbours"`
}

type indexHit struct {
	ID       string            `json:"id"`
	Distance float32           `json:"distance"`
	Text     string            `json:"text,omitempty"`
	Label    string            `json:"label,omitempty"`
	Meta     map[string]string `json:"meta,omitempty"`
	Passage  retrieval.Span    `json:"passage,omitzero"` // where Text is in the item's, if it is only a part
	Score    float32           `json:"score,omitempty"`
}

func newIndexResult(queries *data.Table, hits [][]collection.Hit, k int) indexResult {
	r := indexResult{k, make([]indexAnswer, len(hits)), queries.HasImages}
	for i, list := range hits {
		r.Queries[i].Row = show.NewRow(queries, i)
		for _, hit := range list {
			r.Queries[i].Neighbours = append(r.Queries[i].Neighbours,
				indexHit{hit.ID, hit.Distance, hit.Text, hit.Label, hit.Meta, hit.Passage, hit.Score})
		}
	}
	return r
}

func (r indexResult) print(w io.Writer) {
	for i, q := range r.Queries {
		if i > 0 {
			fmt.Fprintln(w)
		}
		answer := searchAnswer{Row: q.Row}
		var hasLabels, hasTexts bool
		for _, n := range q.Neighbours {
			row := show.Row{ID: n.ID, Label: n.Label, Text: n.Text}
			answer.Neighbours = append(answer.Neighbours, searchHit{row, n.Distance, n.Score, n.Passage})
			hasLabels, hasTexts = hasLabels || n.Label != "", hasTexts || n.Text != "" && !r.ofImages
		}
		answer.print(w, "id", hasLabels, hasTexts)
	}
}
