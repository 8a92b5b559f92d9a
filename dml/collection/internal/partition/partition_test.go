package partition

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/dml/internal/nearest"
)

func gaussian(r *rand.Rand, d int) []float32 {
	x := make([]float32, d)
	for j := range x {
		x[j] = float32(r.NormFloat64())
	}
	return x
}

func TestRotationIsOrthogonalAndSpreadsEveryAxis(t *testing.T) {
	for _, d := range []int{16, 48, 112, 128, 400} {
		r, images := newRotation(d), make([][]float32, d)
		for i := range images {
			images[i] = make([]float32, d)
			images[i][i] = 1
			r.apply(images[i], make([]float32, d))
			for j, other := range images[:i+1] {
				want := float32(0)
				if i == j {
					want = 1
				}
				if got := asm.Dot(images[i], other); math.Abs(float64(got-want)) > 2e-6 {
					t.Fatalf("width %d: axes %d and %d have the product %v", d, i, j, got)
				}
			}
			if greatest := max(slices.Max(images[i]), -slices.Min(images[i])); greatest*sqrt(float32(d)) > 6 {
				t.Fatalf("width %d: axis %d keeps %v on one coordinate", d, i, greatest)
			}
		}
	}
}

// The errors of the estimates, in their stated deviations, must look standard normal.
func TestEstimatesAreUnbiasedAndKnowTheirError(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, d := range []int{16, 112, 1536} {
		const n = 800
		var sum, squares float64
		for i := range n {
			size := float32(math.Exp(3 * r.NormFloat64()))
			row, p := gaussian(r, d), gaussian(r, d)
			asm.Axpy(float32(i%2)/2, row, p)
			asm.Scale(size, row)
			asm.Scale(size, p)
			code, block := make([]uint32, 1+d/asm.CodeDigits), make([]uint32, asm.CodeRows+d)
			encode(code, row, asm.Dot(row, row))
			for w, word := range code {
				block[w*asm.CodeRows] = word
			}
			var scores [2][asm.CodeRows]float32
			for margin := range scores {
				s := &scratch{residual: p, spare: make([]float32, d)}
				gain, offset := roundQuery(s, asm.Dot(p, p), float32(margin))
				asm.ScoreCodes(scores[margin][:], block, s.digits, gain, offset)
			}
			z := float64((asm.Dot(p, p) - scores[0][0] - asm.SquaredDistance(p, row)) / (scores[1][0] - scores[0][0]))
			sum, squares = sum+z, squares+z*z
		}
		// Rounding ‖r‖² down makes rows seem nearer, by up to a third of a deviation at this width.
		if mean, rms := sum/n, math.Sqrt(squares/n); mean > 0.1 || mean < -0.3 || rms < 0.75 || rms > 1.1 {
			t.Errorf("width %d: the errors have mean %.2f and root mean square %.2f", d, mean, rms)
		}
	}
}

func TestAnIndexDoesNotDependOnThreadsOrOnHowItGrew(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	const n, d = 700, 5
	values := gaussian(rand.New(rand.NewPCG(3, 4)), n*d)
	vectors := func(row int) []float32 { return values[row*d:][:d] }
	var indexes []*Index
	for i, step := range []int{n, 7} {
		runtime.GOMAXPROCS(1 + 2*i)
		x, err := Train(t.Context(), n, d, vectors)
		for from := 0; from < n && err == nil; from += step {
			var entries []uint32
			entries, err = x.Encode(t.Context(), from, from+step, vectors)
			if err == nil {
				x, err = x.Extend(entries)
			}
		}
		if err != nil {
			t.Fatal(err)
		}
		indexes = append(indexes, x)
	}
	same := func(a, b list) bool {
		return slices.Equal(a.rows, b.rows) && slices.Equal(a.blocks, b.blocks) && slices.Equal(a.last, b.last)
	}
	a, b := indexes[0], indexes[1]
	if !slices.Equal(a.Parameters(), b.Parameters()) || !slices.EqualFunc(a.lists, b.lists, same) {
		t.Error("the indexes differ")
	}
}

func TestARunOfFarRowsMakesStraysOfTheQueriesThatFindThem(t *testing.T) {
	const n, d = 2 * runRows, 64
	values := gaussian(rand.New(rand.NewPCG(3, 4)), (n+runRows)*d)
	asm.Scale(1.3, values[n*d:])
	vectors := func(row int) []float32 { return values[row*d:][:d] }
	x, err := Train(t.Context(), n, d, vectors)
	for _, rows := range []int{n, n + runRows} {
		var entries []uint32
		if err == nil {
			entries, err = x.Encode(t.Context(), x.Len(), rows, vectors)
		}
		if err == nil {
			x, err = x.Extend(entries)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	for cell := range x.spreads {
		x.spreads[cell] = 2 * d // so loose that no query stands out
	}
	s := new(scratch)
	x.scoreCells(s, vectors(n))
	for _, row := range []int{0, n - 1, n} {
		if got := x.isStray(s, []nearest.Key{nearest.MakeKey(1, row)}); got != (row == n) {
			t.Errorf("for a query that finds row %d: %v", row, got)
		}
	}
}
