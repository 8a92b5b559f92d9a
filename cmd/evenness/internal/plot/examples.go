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

const (
	exampleCount      = 6   // of queries on a page
	exampleNeighbours = 5   // shown for each query
	exampleColumns    = 160 // the greatest width of a text
)

// ExampleQueries shows the first query of a few classes, spread evenly from the largest to
// the smallest, whatever their scores. counts holds the classes' sizes, and prefix begins each title.
func ExampleQueries(queries, gallery *EmbeddedTable, counts map[string]int, prefix string) ([]page.Example, error) {
	index, err := retrieval.NewIndex(gallery.Embeddings)
	if err != nil {
		return nil, err
	}
	queryLabels, galleryLabels, isOwnGallery := queries.LabelSets(), gallery.LabelSets(), queries == gallery
	first := firstQueries(queryLabels, galleryLabels, isOwnGallery)
	classes := slice.CommonestFirst(maps.Keys(first), counts)

	examples := make([]page.Example, min(exampleCount, len(classes)))
	for e := range examples {
		label := classes[e*(len(classes)-1)/max(1, len(examples)-1)]
		row := first[label]
		found, err := index.Nearest(queries.Embeddings.Row(row), exampleNeighbours+1)
		if err != nil {
			return nil, err
		}
		found = slices.DeleteFunc(found, func(n retrieval.Neighbour) bool { return isOwnGallery && n.Row == row })
		examples[e].Title = fmt.Sprintf("%sa class of %d training rows", prefix, counts[label])
		examples[e].Query = ExampleItem(queries.Table, row)
		queryHas := func(label string) bool { return slices.Contains(queryLabels[row], label) }
		for _, n := range found[:min(len(found), exampleNeighbours)] {
			item := ExampleItem(gallery.Table, n.Row)
			item.Distance, item.Relevant = n.Distance, slices.ContainsFunc(galleryLabels[n.Row], queryHas)
			examples[e].Neighbours = append(examples[e].Neighbours, item)
		}
	}
	return examples, nil
}

// firstQueries returns the first query of each class that has another row in the gallery.
func firstQueries(queryLabels, galleryLabels [][]string, isOwnGallery bool) map[string]int {
	inGallery, first := data.NewTags(galleryLabels).Counts(), map[string]int{}
	for row, labels := range slices.Backward(queryLabels) {
		for _, label := range labels {
			if inGallery[label] > 1 || inGallery[label] == 1 && !isOwnGallery {
				first[label] = row
			}
		}
	}
	return first
}

// ExampleItem describes row i for a page. A row without an id is named by its place in the file.
func ExampleItem(t *data.Table, i int) page.Item {
	row := show.NewRow(t, i)
	if t.HasImages { // Its id names it, without telling where its folder is.
		row.Text = ""
	}
	return page.Item{
		Name:  cmp.Or(show.Shorten(row.ID, exampleColumns), strings.TrimPrefix(t.Where(i), t.Source+": ")),
		Label: show.Label(row.Label),
		Text:  show.Shorten(row.Text, exampleColumns),
	}
}
