package objective

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/gradcheck"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

func TestContrastLossAndItsGradient(t *testing.T) {
	judged := [][]Graded{{{0, 2}, {3, 1}}, {{1, 1}, {2, data.Excluded}}, {{4, 1}}}
	for _, normalize := range []bool{false, true} {
		z, dz := gaussian(rand.New(rand.NewPCG(1, 1)), 9, 4, 1), mat.New[float64](9, 4)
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
				if k := slices.IndexFunc(list, func(j Graded) bool { return j.Place == d }); k < 0 {
					others += e(d)
				} else {
					grades += max(list[k].Grade, 0)
				}
			}
			for _, j := range list {
				want -= float64(max(j.Grade, 0)) / float64(grades) * math.Log(e(j.Place)/(e(j.Place)+others)) / 3
			}
		}
		if math.Abs(got-want) > 1e-9 {
			t.Errorf("the loss is %v, want %v", got, want)
		}
		gradcheck.Check(t, "z", z.Data(), dz.Data(), func() float64 { return l.gradient(dz, z, judged) })
	}
}

func TestBatchesNeverUseAMatchAsANegative(t *testing.T) {
	var judgements []data.Judgement
	for q := range 20 { // a chain through all the documents
		judgements = append(judgements,
			data.Judgement{Query: q, Document: q, Grade: 1}, data.Judgement{Query: q, Document: q + 1, Grade: 1})
	}
	judgements = append(judgements, data.Judgement{Query: 3, Document: 99})
	c := Queries{Near: slices.Repeat([][]int{slice.UpTo(22)}, 20), Topics: TopicsOf(judgements)}
	hard := c.hardNegatives()
	var b contrastBatch
	b.draw(c.Topics, hard, 20, 40, 100, 1)
	for i, q := range b.queries {
		var matches []int
		for _, j := range b.judged[i] {
			matches = append(matches, b.documents[j.Place])
		}
		if !slices.Equal(matches, []int{q, q + 1}) || len(hard[q]) != 20 || slices.Contains(hard[q], q) {
			t.Errorf("query %d has the matches %v and the hard negatives %v", q, matches, hard[q])
		}
	}
	if !slices.Contains(b.documents, 99) {
		t.Error("the listed dissimilar document is not in the batch")
	}
}
