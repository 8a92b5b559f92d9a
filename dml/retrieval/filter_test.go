package retrieval

import (
	"fmt"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/mat"
)

func TestFilter(t *testing.T) {
	texts := func(values ...string) []data.TextColumn { return []data.TextColumn{{Values: values}} }
	ids := func(values ...string) []string { return values }
	plain := texts("w", "x", "y", "z")
	for _, c := range []struct {
		name             string
		queries, gallery *data.Table // a nil gallery is the queries' own table
		want             string
	}{
		{"groups", &data.Table{Texts: plain, Groups: ids("a", "a", "", "")}, nil, "[[2 3] [2 3] [1 0] [2 1]]"},
		{"blanks", &data.Table{Texts: texts("w", "", " ", "z")}, nil, "[[3] [] [] [0]]"},
		{"only blanks", &data.Table{Texts: texts("", "", "", "")}, nil, "[[] [] [] []]"},
		{"a query among the documents", &data.Table{IDs: ids("a", "b", "e", "f"), Texts: texts("W.", "v", "y", "z")},
			&data.Table{IDs: ids("a", "b", "c", "d"), Texts: plain}, "[[1 2] [1 0] [2 1] [3 2]]"},
		{"both files count from 1", &data.Table{IDs: ids("1", "2", "3", "4"), Texts: texts("w", "t", "u", "v")},
			&data.Table{IDs: ids("1", "2", "3", "4"), Texts: plain}, "[[0 1] [1 0] [2 1] [3 2]]"},
	} {
		if c.gallery == nil {
			c.gallery = c.queries
		}
		points := data.Dense(mat.FromSlice(4, 1, []float32{0, 1, 3, 7}))
		filter := NewFilter(c.queries, c.gallery)
		filter.LeaveOutSelves()
		lists, err := filter.Scan(t.Context(), points, points, SearchOptions{K: 2})
		rows := make([][]int, len(lists))
		for query, list := range lists {
			for _, n := range list {
				rows[query] = append(rows[query], n.Row)
			}
		}
		if got := fmt.Sprint(rows); err != nil || got != c.want {
			t.Errorf("%s: %s, %v; want %s", c.name, got, err, c.want)
		}
	}
}
