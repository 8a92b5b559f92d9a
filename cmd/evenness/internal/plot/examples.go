package plot

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/evenness/evenness/cmd/evenness/internal/page"
	"github.com/evenness/evenness/cmd/evenness/internal/show"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

// EmbeddedTable is a table with an embedding for each row.
type EmbeddedTable struct {
	*data.Table
	Embeddings *mat.Dense[float32]
}

const exampleCount, exampleNeighbours, exampleColumns = 6, 5, 160

// ExampleQueries shows the first query of a few classes, spread evenly from the
// largest to the smallest, whatever their scores. prefix begins each title.
func ExampleQueries(queries, gallery *EmbeddedTable, counts map[string]int, prefix string) ([]page.Example, error) {
	index, err := retrieval.NewIndex(gallery.Embeddings)
	if err != nil {
		return nil, err
	}
	asked, offered := queries.LabelSets(), gallery.LabelSets()
	relevant, first := data.NewTags(offered).Counts(), map[string]int{}
	for row, labels := range slices.Backward(asked) {
		for _, label := range labels {
			if relevant[label] > 1 || relevant[label] == 1 && queries != gallery {
				first[label] = row
			}
		}
	}
	classes := slice.CommonestFirst(maps.Keys(first), counts)

	examples := make([]page.Example, min(exampleCount, len(classes)))
	for e := range examples {
		label := classes[e*(len(classes)-1)/max(1, len(examples)-1)]
		row := first[label]
		found, err := index.Nearest(queries.Embeddings.Row(row), exampleNeighbours+1)
		if err != nil {
			return nil, err
		}
		found = slices.DeleteFunc(found, func(n retrieval.Neighbour) bool { return queries == gallery && n.Row == row })
		examples[e] = page.Example{Title: fmt.Sprintf("%sa class of %d training rows", prefix, counts[label]), Query: ExampleItem(queries.Table, row)}
		for _, n := range found[:min(len(found), exampleNeighbours)] {
			item := ExampleItem(gallery.Table, n.Row)
			item.Distance = n.Distance
			item.Relevant = slices.ContainsFunc(offered[n.Row], func(other string) bool { return slices.Contains(asked[row], other) })
			examples[e].Neighbours = append(examples[e].Neighbours, item)
		}
	}
	return examples, nil
}

func ExampleItem(t *data.Table, i int) page.Item {
	row := show.NewRow(t, i)
	return page.Item{Name: cmp.Or(show.Shorten(row.ID, show.LabelColumns), strings.TrimPrefix(t.Where(i), t.Source+": ")), Label: show.Shorten(row.Label, show.LabelColumns), Text: show.Shorten(row.Text, exampleColumns)}
}
