package retrieval

import (
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/mat"
)

// gridPoints returns points with few distinct coordinates, and so many ties.
func gridPoints(n, d int) *mat.Dense[float32] {
	rng, x := rand.New(rand.NewPCG(7, 7)), mat.New[float32](n, d)
	for k := range x.Data() {
		x.Data()[k] = float32(rng.IntN(3))
	}
	return x
}

func TestVerifyAgreesWithCountingPairs(t *testing.T) {
	x := gridPoints(30, 5)
	var pairs []data.Pair
	distances := map[bool][]float64{}
	for a := range 30 {
		for b := range a {
			sum, similar := 0.0, x.At(a, 0) == x.At(b, 0)
			for j := range 5 {
				sum += math.Pow(float64(x.At(a, j)-x.At(b, j)), 2)
			}
			pairs = append(pairs, data.Pair{A: a, B: b, Similar: similar})
			distances[similar] = append(distances[similar], math.Sqrt(sum))
		}
	}
	within := func(similar bool, limit float64) (share float64) {
		for _, d := range distances[similar] {
			if d <= limit {
				share += 1 / float64(len(distances[similar]))
			}
		}
		return share
	}
	var auc, accuracy, strict float64
	for _, d := range distances[true] {
		auc += (1 - (within(false, d)+within(false, d-1e-9))/2) / float64(len(distances[true]))
		accuracy = max(accuracy, (within(true, d)+1-within(false, d))/2)
		if within(false, d) <= 0.1 {
			strict = max(strict, within(true, d))
		}
	}
	sparse := data.Batch[float32]{Dense: *x}
	switchStorage(&sparse)
	forms := []data.Rows{data.Dense(x), data.Sparse(&sparse.Sparse)}
	for _, a := range forms {
		for _, b := range forms {
			v, err := Verify(t.Context(), a, b, pairs)
			if err != nil {
				t.Fatal(err)
			}
			best, bound := v.Best(), v.AtFalseMatchRate(0.1)
			for k, c := range [][2]float64{
				{v.AUC, auc}, {best.Accuracy(), accuracy}, {bound.TrueMatchRate, strict},
				{best.TrueMatchRate, within(true, best.Distance)},
				{bound.FalseMatchRate, within(false, bound.Distance)},
			} {
				if !(math.Abs(c[0]-c[1]) < 1e-12) {
					t.Errorf("%T and %T, figure %d: %v, want %v", a, b, k, c[0], c[1])
				}
			}
		}
	}
	v, _ := Verify(t.Context(), forms[0], forms[0], pairs[:1])
	if !math.IsNaN(v.AUC) || !math.IsNaN(v.Best().Distance) {
		t.Errorf("with one pair: %+v", v)
	}
}

func TestSamplePairsIsUniform(t *testing.T) {
	labels := make([][]string, 200)
	for i := range labels {
		labels[i] = []string{string(rune('一' + i))}
	}
	labels[0] = []string{"a", "b"}
	labels[1] = []string{"a", "b"}
	labels[2] = []string{"a"}
	labels[3] = []string{"c"}
	labels[4] = []string{"c"}
	labels[5] = nil
	counts, dissimilar := map[[2]int]int{}, 0
	for _, pair := range SamplePairs(labels, nil, 4000, 1) {
		if pair.A == pair.B || pair.A == 5 || pair.B == 5 {
			t.Fatal(pair)
		}
		if pair.Similar {
			counts[[2]int{min(pair.A, pair.B), max(pair.A, pair.B)}]++
		} else {
			dissimilar++
		}
	}
	for _, pair := range [][2]int{{0, 1}, {0, 2}, {1, 2}, {3, 4}} {
		if counts[pair] < 900 || counts[pair] > 1100 || len(counts) != 4 || dissimilar != 4000 {
			t.Fatalf("similar %v, and %d dissimilar", counts, dissimilar)
		}
	}
	if all := SamplePairs(labels[:3], labels[:6], 9, 1); len(all) != 15 {
		t.Errorf("all the pairs are %v", all)
	}
}

func TestScanAgreesWithAnIndex(t *testing.T) {
	x := gridPoints(50, 4)
	rows := data.Dense(x)
	index, err := NewIndex(x)
	if err != nil {
		t.Fatal(err)
	}
	for _, opts := range []SearchOptions{{K: 3}, {K: 9, Self: true}, {K: math.MaxInt / 2, Self: true}} {
		want, _ := index.Search(t.Context(), rows, opts)
		for _, part := range []int{1, 7, 50} {
			if got, err := scan(t.Context(), rows, rows, opts, part); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%+v in parts of %d: %v, want %v", opts, part, got[0], want[0])
			}
		}
	}
	x.Set(23, 0, float32(math.NaN()))
	_, err = scan(t.Context(), data.Dense(gridPoints(1, 4)), rows, SearchOptions{}, 7)
	if bad := new(RowError); !errors.As(err, &bad) || bad.Row != 23 {
		t.Errorf("a NaN in row 23 gave %v", err)
	}
}
