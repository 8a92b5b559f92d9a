package rank

import (
	"context"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/dml/internal/objective"
	"github.com/evenness/evenness/dml/internal/rowview"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/internal/gradcheck"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

func normalRows[T mat.Float](rows, cols int, seed uint64) *mat.Dense[T] {
	a, rng := mat.New[T](rows, cols), rand.New(rand.NewPCG(seed, 1))
	for i := range a.Data() {
		a.Data()[i] = T(rng.NormFloat64())
	}
	return a
}

func TestTermWeightsAndTheirGradient(t *testing.T) {
	documents := []string{"what wing tip x15", "a wing", "tip of the x-15 wing wing", "what else"}
	queries := []string{"what x15 wing", "what tip"}
	column := func(texts []string) *data.Table {
		return &data.Table{Texts: []data.TextColumn{{Name: "text", Values: texts}}}
	}
	p, d, err := feature.FitTransform(column(documents), feature.Options{Tokens: feature.RichTokens})
	if err != nil {
		t.Fatal(err)
	}
	q, _ := p.Transform(column(slices.Repeat(queries, 4)))
	s, err := NewTermStatistics(p, q, d, slice.UpTo(8), slices.Repeat([][]int{{2, 0, 1, 3}}, 8))
	if err != nil || s.parameters != sharedParameters+1 {
		t.Fatalf("%v; only \"what\" should have a weight of its own", err)
	}
	examples := s.examples(objective.TopicsOf([]data.Judgement{
		{Query: 0, Document: 0, Grade: 1},
		{Query: 1, Document: 2, Grade: 2},
		{Query: 1, Document: 1, Grade: 1},
	}))
	x, grad := normalRows[float64](1, s.parameters, 2).Data(), make([]float64, s.parameters)
	s.gradient(grad, x, examples)
	gradcheck.Check(t, "parameters", x, grad, func() float64 { return s.gradient(grad, x, examples) })
}

func TestSweepRanksAsAnExactSearchOfTheBlend(t *testing.T) {
	const n = sweepBlock + 50
	queries, documents := normalRows[float32](3, 5, 1), normalRows[float32](n, 5, 2)
	columns := func(a *mat.Dense[float32], from, to int) data.Rows {
		rows, _ := a.Dims()
		return data.Dense(a.Slice(0, rows, from, to).Clone())
	}
	parts := []*Part{
		{Queries: columns(queries, 0, 2), Documents: columns(documents, 0, 2)},
		{
			Queries:   rowview.AsSparse{Rows: columns(queries, 2, 5)},
			Documents: rowview.AsSparse{Rows: columns(documents, 2, 5)},
		},
	}
	got, err := Sweep(context.Background(), parts, [][]float32{{0, 1}, {0.5, 0.5}}, 4)
	if err != nil {
		t.Fatal(err)
	}
	for mix, from := range []int{2, 0} {
		depth := retrieval.SearchOptions{K: 4}
		want, _ := retrieval.Scan(t.Context(), columns(queries, from, 5), columns(documents, from, 5), depth)
		for q := range want {
			if !slices.Equal(got[mix][q], RowsOf(want[q])) {
				t.Errorf("mix %d, query %d: %v, want %v", mix, q, got[mix][q], want[q])
			}
		}
	}
}

func TestNearestDocumentsOfALargeGallery(t *testing.T) {
	if testing.Short() {
		t.Skip("it measures 10⁸ pairs")
	}
	rows := data.Dense(normalRows[float32](10_100, 3, 1))
	lists, err := NearestDocuments(t.Context(), rows, rows, slice.UpTo(10_100), 0, 1)
	for i, list := range lists {
		if len(list) != NearDocuments || list[0] != i {
			t.Fatalf("row %d is nearest to %v", i, list)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
}
