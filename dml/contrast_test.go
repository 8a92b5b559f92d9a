package dml

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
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

func TestContrastLossAndItsGradient(t *testing.T) {
	judged := [][]gradedDocument{{{0, 2}, {3, 1}}, {{1, 1}, {2, data.Excluded}}, {{4, 1}}}
	for _, normalize := range []bool{false, true} {
		z, dz := normalRows[float64](9, 4, 1), mat.New[float64](9, 4)
		l := contrastLoss[float64]{temperature: 0.7, normalize: normalize}
		got := l.gradient(dz, z, judged)

		u, want := z.Clone(), 0.0
		for i := range 9 {
			if normalize {
				asm.Normalize(u.Row(i), z.Row(i))
			}
		}
		for q, list := range judged {
			e := func(d int) float64 { return math.Exp(-asm.SquaredDistance(u.Row(q), u.Row(3+d)) / 2 / 0.7) }
			others, grades := 0.0, 0
			for d := range 6 {
				if k := slices.IndexFunc(list, func(j gradedDocument) bool { return j.place == d }); k < 0 {
					others += e(d)
				} else {
					grades += max(list[k].grade, 0)
				}
			}
			for _, j := range list {
				want -= float64(max(j.grade, 0)) / float64(grades) * math.Log(e(j.place)/(e(j.place)+others)) / 3
			}
		}
		if math.Abs(got-want) > 1e-9 {
			t.Errorf("the loss is %v, want %v", got, want)
		}
		gradcheck.Check(t, "z", z.Data(), dz.Data(), func() float64 { return l.gradient(dz, z, judged) })
	}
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
	s, err := newTermStatistics(p, q, d, slice.UpTo(8), slices.Repeat([][]int{{2, 0, 1, 3}}, 8))
	if err != nil || s.parameters != sharedParameters+1 {
		t.Fatalf("%v; only \"what\" should have a weight of its own", err)
	}
	examples := s.examples(topicsOf([]data.Judgement{
		{Query: 0, Document: 0, Grade: 1},
		{Query: 1, Document: 2, Grade: 2},
		{Query: 1, Document: 1, Grade: 1},
	}))
	x, grad := normalRows[float64](1, s.parameters, 2).Data(), make([]float64, s.parameters)
	s.gradient(grad, x, examples)
	gradcheck.Check(t, "parameters", x, grad, func() float64 { return s.gradient(grad, x, examples) })
}

func TestBatchesNeverUseAMatchAsANegative(t *testing.T) {
	var judgements []data.Judgement
	for q := range 20 { // a chain through all the documents
		judgements = append(judgements,
			data.Judgement{Query: q, Document: q, Grade: 1}, data.Judgement{Query: q, Document: q + 1, Grade: 1})
	}
	judgements = append(judgements, data.Judgement{Query: 3, Document: 99})
	c := contrastive{ranker: &ranker{near: slices.Repeat([][]int{slice.UpTo(22)}, 20)}, topics: topicsOf(judgements)}
	hard := c.hardNegatives()
	var b contrastBatch
	b.draw(c.topics, hard, 20, 40, 100, 1)
	for i, q := range b.queries {
		var matches []int
		for _, j := range b.judged[i] {
			matches = append(matches, b.documents[j.place])
		}
		if !slices.Equal(matches, []int{q, q + 1}) || len(hard[q]) != 20 || slices.Contains(hard[q], q) {
			t.Errorf("query %d has the matches %v and the hard negatives %v", q, matches, hard[q])
		}
	}
	if !slices.Contains(b.documents, 99) {
		t.Error("the listed dissimilar document is not in the batch")
	}
}

func TestSweepRanksAsAnExactSearchOfTheBlend(t *testing.T) {
	const n = sweepBlock + 50
	queries, documents := normalRows[float32](3, 5, 1), normalRows[float32](n, 5, 2)
	columns := func(a *mat.Dense[float32], from, to int) data.Rows {
		rows, _ := a.Dims()
		return data.Dense(a.Slice(0, rows, from, to).Clone())
	}
	parts := []*part{
		{queries: columns(queries, 0, 2), documents: columns(documents, 0, 2)},
		{queries: sparseRows{columns(queries, 2, 5)}, documents: sparseRows{columns(documents, 2, 5)}},
	}
	got, err := sweep(context.Background(), parts, [][]float32{{0, 1}, {0.5, 0.5}}, 4)
	if err != nil {
		t.Fatal(err)
	}
	for mix, from := range []int{2, 0} {
		depth := retrieval.SearchOptions{K: 4}
		want, _ := retrieval.Scan(t.Context(), columns(queries, from, 5), columns(documents, from, 5), depth)
		for q := range want {
			if !slices.Equal(got[mix][q], rowsOf(want[q])) {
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
	lists, err := nearestDocuments(t.Context(), rows, rows, slice.UpTo(10_100), 0, 1)
	for i, list := range lists {
		if len(list) != nearDocuments || list[0] != i {
			t.Fatalf("row %d is nearest to %v", i, list)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
}
