package layers

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/mat"
)

// denseAndSparse returns the same rows in both forms.
func denseAndSparse(x *mat.Dense[float32]) []*data.Batch[float32] {
	dense := &data.Batch[float32]{Dense: *x}
	return []*data.Batch[float32]{dense, {Sparse: *dense.Nonzeros(), IsSparse: true}}
}

func TestBinsSplitWhereTheClassChanges(t *testing.T) {
	// The columns are a count, a constant, zeros, a category, and noise. The class changes at 30 and at 90.
	const n = 100
	rng, x, groups := rand.New(rand.NewPCG(1, 2)), mat.New[float32](n, 5), make([][]int, 2)
	for i, count := range rng.Perm(n) {
		copy(x.Row(i), []float32{float32(count), 7, 0, float32(-2 * (i % 2)), float32(i)})
		class := 0
		if 30 <= count && count < 90 {
			class = 1
		}
		groups[class] = append(groups[class], i)
	}
	for most, edges := range map[int][]float32{
		1: {0, 99}, 2: {0, 29.5, 99}, 3: {0, 29.5, 89.5, 99},
		32: {0, 15, 29.5, 60, 89.5, 95, 99}, // with the middles of the leaves
	} {
		want := Bins{edges, {7}, {0}, {-2, 0}, {0, 99}}
		for _, rows := range []data.Rows{data.Dense(x), data.Sparse(&denseAndSparse(x)[1].Sparse)} {
			if got, err := FindBins(rows, groups, most, 1); err != nil || !slices.EqualFunc(got, want, slices.Equal) {
				t.Errorf("up to %d bins are %v, %v; want %v", most, got, err, want)
			}
		}
	}
}

func TestRamps(t *testing.T) {
	bins := Bins{{-2, 2, 3, 7}, {5}, {0, 1}}
	x := mat.FromSlice(5, 3, []float32{
		-9, 5, 0,
		0, 0, 1,
		2, 6, 0.25,
		4, 5, -1,
		1e30, 5, 2,
	})
	want := []float32{
		0, 0, 0, 0,
		0.5, 0, 0, 1,
		1, 0, 0, 0.25,
		1, 1, 0.25, 0,
		1, 1, 1, 1,
	}
	var ramps mat.Dense[float32]
	for _, b := range denseAndSparse(x) {
		bins.encode(&ramps, b)
		if !slices.Equal(ramps.Data(), want) {
			t.Errorf("sparse %v: got %v, want %v", b.IsSparse, ramps.Data(), want)
		}
	}
	x.Set(0, 0, float32(math.Inf(1)))
	bins.encode(&ramps, denseAndSparse(x)[0])
	if !math.IsNaN(float64(ramps.At(0, 0))) {
		t.Errorf("an infinity passes for %v", ramps.At(0, 0))
	}
}

func TestRowsWithoutATagDifferFromThoseOfTheFirst(t *testing.T) {
	x, tagged := mat.New[float32](40, 1), []int{}
	for i := range 40 {
		x.Set(i, 0, float32(i))
		if i < 20 {
			tagged = append(tagged, i)
		}
	}
	got, err := FindBins(data.Dense(x), [][]int{tagged}, 8, 1)
	if err != nil || !slices.Equal(got[0], []float32{0, 10, 19.5, 30, 39}) {
		t.Errorf("got %v, %v", got, err)
	}
}
