package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/evenness/evenness/cmd/evenness/internal/page"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/internal/chart"
	"github.com/evenness/evenness/internal/slice"
)

// The pictures that report and compare share. The charts come without series.

func precisionAxis(k int) chart.Axis { return chart.Axis{Name: fmt.Sprintf("precision@%d (%%)", k)} }

func classSizeChart(k int) chart.Chart {
	return chart.Chart{Title: "Precision against class size", Scatter: true,
		Note: "A point is a class. One that training never saw is drawn at 1.",
		X:    chart.Axis{Name: "training rows", Log: true, Whole: true}, Y: precisionAxis(k)}
}

func addClassPoint(s *chart.Series, label string, size int, precision float64) {
	s.X, s.Y = append(s.X, float64(max(size, 1))), append(s.Y, 100*precision)
	s.Labels = append(s.Labels, shorten(label, labelColumns))
}

func componentsChart(k int, note string) chart.Chart {
	return chart.Chart{Title: "Precision against components", Note: note,
		X: chart.Axis{Name: "components", Log: true, Whole: true}, Y: precisionAxis(k)}
}

func spectrumChart() chart.Chart {
	return chart.Chart{Title: "Spectrum", Note: "Flat means that the components are uncorrelated and equally strong.",
		X: chart.Axis{Name: "eigenvalue, largest first", Whole: true}, Y: chart.Axis{Name: "share of the sum", Log: true}}
}

// spectrumSeries stops where the shares are no more than rounding errors.
func spectrumSeries(name string, shares []float64) chart.Series {
	if end := slices.IndexFunc(shares, func(share float64) bool { return share < 1e-9 }); end >= 0 {
		shares = shares[:end]
	}
	return numbered(name, shares, 1)
}

func lossChart() chart.Chart {
	return chart.Chart{Title: "Training curve", Note: "The objective, which includes the penalty.",
		X: chart.Axis{Name: "training done (%)"}, Y: chart.Axis{Name: "loss"}}
}

func lossSeries(name string, losses []float64) chart.Series {
	return numbered(name, losses, 100/float64(len(losses)))
}

// numbered plots values against the multiples of step.
func numbered(name string, values []float64, step float64) chart.Series {
	s := chart.Series{Name: name, Y: values}
	for i := range values {
		s.X = append(s.X, float64(i+1)*step)
	}
	return s
}

func cosineMap(suffix string, model *dml.Model) page.Heatmap {
	cosines := model.Cosines()
	m, _ := cosines.Dims()
	return page.Heatmap{Title: "Cosines between components" + suffix, Values: cosines,
		Note: fmt.Sprintf("%d × %d. Uncorrelated components leave only the diagonal.", m, m)}
}

const exampleCount, exampleNeighbours, exampleColumns = 6, 5, 160

// exampleQueries shows the first query of a few classes, spread evenly from the
// largest to the smallest, whatever their scores. prefix begins each title.
func exampleQueries(queries, gallery *embeddedTable, counts map[string]int, prefix string) ([]page.Example, error) {
	index, err := retrieval.NewIndex(gallery.z)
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
		found, err := index.Nearest(queries.z.Row(row), exampleNeighbours+1)
		if err != nil {
			return nil, err
		}
		found = slices.DeleteFunc(found, func(n retrieval.Neighbour) bool { return queries == gallery && n.Row == row })
		examples[e] = page.Example{Title: fmt.Sprintf("%sa class of %d training rows", prefix, counts[label]), Query: exampleItem(queries.Table, row)}
		for _, n := range found[:min(len(found), exampleNeighbours)] {
			item := exampleItem(gallery.Table, n.Row)
			item.Distance = n.Distance
			item.Relevant = slices.ContainsFunc(offered[n.Row], func(other string) bool { return slices.Contains(asked[row], other) })
			examples[e].Neighbours = append(examples[e].Neighbours, item)
		}
	}
	return examples, nil
}

func exampleItem(t *data.Table, i int) page.Item {
	row := showRow(t, i)
	return page.Item{Name: cmp.Or(shorten(row.ID, labelColumns), strings.TrimPrefix(t.Where(i), t.Source+": ")), Label: shorten(row.Label, labelColumns), Text: shorten(row.Text, exampleColumns)}
}
