// Package plot makes the charts and the example queries on the pages of report and of the comparisons.
package plot

import (
	"fmt"
	"slices"

	"github.com/evenness/evenness/cmd/evenness/internal/page"
	"github.com/evenness/evenness/cmd/evenness/internal/show"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/internal/chart"
)

func precisionAxis(k int) chart.Axis { return chart.Axis{Name: fmt.Sprintf("precision@%d (%%)", k)} }

// ClassSizeChart returns an empty chart of each class's precision against its size.
func ClassSizeChart(k int) chart.Chart {
	return chart.Chart{Title: "Precision against class size", Scatter: true,
		Note: "A point is a class. One that training never saw is drawn at 1.",
		X:    chart.Axis{Name: "training rows", Log: true, Whole: true}, Y: precisionAxis(k)}
}

// AddClassPoint adds a class to a series of a [ClassSizeChart].
func AddClassPoint(s *chart.Series, label string, size int, precision float64) {
	s.X, s.Y = append(s.X, float64(max(size, 1))), append(s.Y, 100*precision)
	s.Labels = append(s.Labels, show.Label(label))
}

// ComponentsChart returns an empty chart of precision against the number of components.
func ComponentsChart(k int, note string) chart.Chart {
	return chart.Chart{Title: "Precision against components", Note: note,
		X: chart.Axis{Name: "components", Log: true, Whole: true}, Y: precisionAxis(k)}
}

// SpectrumChart returns a chart of the given spectra.
func SpectrumChart(series ...chart.Series) chart.Chart {
	return chart.Chart{
		Title: "Spectrum", Series: series,
		Note: "Flat means that the components are uncorrelated and equally strong.",
		X:    chart.Axis{Name: "eigenvalue, largest first", Whole: true},
		Y:    chart.Axis{Name: "share of the sum", Log: true},
	}
}

// SpectrumSeries plots each eigenvalue's share of the sum. It stops where the shares are no more
// than rounding errors.
func SpectrumSeries(name string, shares []float64) chart.Series {
	if end := slices.IndexFunc(shares, func(share float64) bool { return share < 1e-9 }); end >= 0 {
		shares = shares[:end]
	}
	return Numbered(name, shares, 1)
}

// LossChart returns a chart of the given training curves.
func LossChart(series ...chart.Series) chart.Chart {
	return chart.Chart{
		Title: "Training curve", Series: series,
		Note: "The objective, which includes the penalty.",
		X:    chart.Axis{Name: "training done (%)"},
		Y:    chart.Axis{Name: "loss"},
	}
}

// LossSeries plots the losses against the percentage of training that was done.
func LossSeries(name string, losses []float64) chart.Series {
	return Numbered(name, losses, 100/float64(len(losses)))
}

// Numbered plots values against the multiples of step.
func Numbered(name string, values []float64, step float64) chart.Series {
	s := chart.Series{Name: name, Y: values}
	for i := range values {
		s.X = append(s.X, float64(i+1)*step)
	}
	return s
}

// CosineMap returns a heat map of the cosines between a model's components. suffix ends its title.
func CosineMap(suffix string, model *dml.Model) page.Heatmap {
	cosines := model.Cosines()
	m, _ := cosines.Dims()
	return page.Heatmap{Title: "Cosines between components" + suffix, Values: cosines,
		Note: fmt.Sprintf("%d × %d. Uncorrelated components leave only the diagonal.", m, m)}
}
