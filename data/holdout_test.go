package data_test

import (
	"slices"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/mat"
)

func TestHoldOut(t *testing.T) {
	rows := data.Table{
		Numbers: mat.FromSlice(8, 1, []float32{0, 1, 2, 3, 4, 5, 6, 7}),
		Labels:  slices.Repeat([]string{"a", "b"}, 4),
	}
	h, err := rows.HoldOut(t.Context(), 0.25, 1)
	if err != nil || h.Train.Len() != 6 || h.Test.Len() != 2 || h.Test.Labels[0] == h.Test.Labels[1] {
		t.Errorf("of labelled rows: %+v, %v", h, err)
	}

	paired, asked := rows, rows
	asked.Queries = &rows
	for i := range 8 {
		paired.Pairs = append(paired.Pairs, data.Pair{A: i, B: (i + 1) % 8, Similar: i < 4})
		asked.Judgements = append(asked.Judgements, data.Judgement{Query: i, Document: i, Grade: 1})
	}
	h, err = paired.HoldOut(t.Context(), 0.25, 1)
	if err != nil || len(h.Train.Pairs) != 6 || h.Test.Len() != 8 ||
		h.Test.Pairs[0].Similar == h.Test.Pairs[1].Similar {
		t.Errorf("of pairs: %+v, %v", h, err)
	}
	h, err = asked.HoldOut(t.Context(), 0.25, 1)
	if err != nil || len(h.Train.Judgements) != 6 || len(h.Test.Judgements) != 2 {
		t.Errorf("of queries: %+v, %v", h, err)
	}
	for _, table := range []data.Table{rows, paired, asked} {
		if _, err := table.HoldOut(t.Context(), 0.01, 1); err == nil {
			t.Error("a share that holds nothing out was accepted")
		}
	}
}
