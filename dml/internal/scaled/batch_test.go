package scaled

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/mat"
)

func TestDenseBatchMultipliesWithAndWithoutPadding(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	random := func(rows, cols int) *mat.Dense[float32] {
		a := mat.New[float32](rows, cols)
		for i := range a.Data() {
			a.Data()[i] = float32(rng.NormFloat64())
		}
		return a
	}
	const m = 3
	var b Batch[float32] // reused, so that each width meets what the last one left
	for _, d := range []int{512, 255, 256} {
		x, mean, scale, a := random(9, d), random(1, d).Data(), random(1, d).Data(), random(d, m)
		rows := []int{7, 0, 3, 7}
		if err := New(data.Dense(x), false, mean, scale).Read(&b, rows, nil); err != nil {
			t.Fatal(err)
		}
		var z mat.Dense[float32]
		b.Mul(&z, a)
		for i, row := range rows {
			for c := range m {
				want := 0.0
				for j := range d {
					want += float64((x.At(row, j) - mean[j]) * scale[j] * a.At(j, c))
				}
				if got := float64(z.At(i, c)); math.Abs(got-want) > 1e-3 {
					t.Errorf("%d features: element %d, %d is %v, want %v", d, i, c, got, want)
				}
			}
		}
	}
}
