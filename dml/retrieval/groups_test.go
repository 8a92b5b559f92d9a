package retrieval

import (
	"slices"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/mat"
)

func TestScanSetsLeavesOutAQuerysGroup(t *testing.T) {
	set := Set{
		Rows:   data.Dense(mat.FromSlice(6, 1, []float32{0, 1, 3, 7, 15, 31})),
		Groups: []string{"a", "a", "a", "", "", "b"},
	}
	lists, err := ScanSets(t.Context(), set, set, SearchOptions{K: 2, Self: true})
	if err != nil {
		t.Fatal(err)
	}
	for query, want := range [][]int{{3, 4}, {3, 4}, {3, 4}, {2, 1}, {3, 2}, {4, 3}} {
		var got []int
		for _, n := range lists[query] {
			got = append(got, n.Row)
		}
		if !slices.Equal(got, want) {
			t.Errorf("row %d finds %v, want %v", query, got, want)
		}
	}
}
