package page

import (
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/mat"
)

func TestHeatmapKeepsABlocksExtreme(t *testing.T) {
	values := mat.New[float64](2*maxCells, 2*maxCells)
	values.Set(2, 6, 0.2)
	values.Set(3, 7, -0.5)
	if got := (Heatmap{Values: values}).Shades(); !slices.Equal(got, []Shade{{"M3 1h1v1h-1z", 0.5, true}}) {
		t.Errorf("drew %v", got)
	}
}

func TestMarkdownKeepsTextAsText(t *testing.T) {
	var out strings.Builder
	(&Page{Tables: []Table{{
		Title: "T", Header: []string{"a|b", "<b>*"}, Rows: [][]string{{"x\ny", "1"}},
	}}}).Markdown(&out)
	if want := "\n**T**\n\n| a\\|b | \\<b\\>\\* |\n|---|--:|\n| x\\\\ny | 1 |\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}
