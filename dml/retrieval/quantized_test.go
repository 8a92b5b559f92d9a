package retrieval

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/mat"
)

// useBytes makes every search begin with the bytes, and give up after measuring one in so many rows.
func useBytes(t *testing.T, rows int) {
	was, wasRows, wasMeasurements := quantizing, rowsPerMeasurement, measurementsPerNeighbour
	t.Cleanup(func() { quantizing, rowsPerMeasurement, measurementsPerNeighbour = was, wasRows, wasMeasurements })
	quantizing, rowsPerMeasurement, measurementsPerNeighbour = true, rows, 1
}

func TestBytesFindWhatMeasuringEveryRowFinds(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for name, value := range map[string]func(i int) float64{
		"Gaussian":            func(int) float64 { return r.NormFloat64() },
		"ties":                func(int) float64 { return float64(r.IntN(3)) },
		"all the same":        func(int) float64 { return 3 },
		"heavy tails":         func(int) float64 { return r.NormFloat64() / r.Float64() },
		"far from the origin": func(int) float64 { return 1e6 + r.NormFloat64() },
		"two tight clusters":  func(i int) float64 { return float64(i%2)*1e4 + 0.01*r.NormFloat64() },
		"clusters of a unit":  func(i int) float64 { return float64(i%3) + 0.01*r.NormFloat64() },
		"graded lengths":      func(i int) float64 { return math.Pow(10, float64(i%36-20)) * r.NormFloat64() },
		"underflowing":        func(int) float64 { return 1e-22 * r.NormFloat64() },
		"nearly overflowing":  func(int) float64 { return 2e17 * r.NormFloat64() },
	} {
		for _, c := range []struct{ cols, givingUp int }{{1, 1}, {2, 1}, {13, 1}, {13, 50}} {
			useBytes(t, c.givingUp)
			gallery, queries := generate(1100, c.cols, value), generate(13, c.cols, value)
			for i, got := range search(t, data.Dense(gallery), data.Dense(queries), SearchOptions{K: 5}) {
				if want := naive(gallery, queries.Row(i), 5, -1, asm.SquaredDistance); !slices.Equal(got, want) {
					t.Fatalf("%s %v: query %d has\n%v, want\n%v", name, c, i, got, want)
				}
			}
		}
	}
}

// With a shortlist that never fills, every row's bound stays on its pile.
func TestTheBoundFromBytesIsBelowTheDistanceAndCloseToIt(t *testing.T) {
	for _, cols := range []int{1, 2, 3, 50} {
		gallery, queries := gaussian(1, 300, cols), gaussian(2, 40, cols)
		g := newDenseGallery(gallery)
		for i := range 40 {
			lists := []shortlist{{k: 300, skip: -1, worst: key(math.Float32bits(1e30)) << 32, query: queries.Row(i)}}
			g.scanBytes(lists, 0, g.blocks)
			if len(lists[0].pile) != 300 {
				t.Fatalf("%d rows were offered", len(lists[0].pile))
			}
			for _, bound := range lists[0].pile {
				squared := squared64(queries.Row(i), gallery.Row(bound.Row()))
				if bound.Squared() > squared || cols == 50 && bound.Squared() < 0.9*squared {
					t.Fatalf("%d columns: a squared distance of %v has the bound %v", cols, squared, bound.Squared())
				}
			}
		}
	}
}

func TestBytesAreGivenUpOnlyWhereTheyCannotTellRowsApart(t *testing.T) {
	useBytes(t, 16)
	r := rand.New(rand.NewPCG(5, 6))
	tight := generate(4000, 20, func(i int) float64 { return float64(i%2) + 1e-3*r.NormFloat64() })
	for gallery, givesUp := range map[*mat.Dense[float32]]bool{gaussian(1, 4000, 20): false, tight: true} {
		g, lists := newDenseGallery(gallery), make([]shortlist, 1)
		lists[0].reset(3, -1, key(math.Float32bits(1e30))<<32)
		lists[0].gallery, lists[0].query = gallery, gallery.Row(7)
		if reached := g.scanBytes(lists, 0, g.blocks); reached < g.blocks != givesUp {
			t.Errorf("the scan reached block %d of %d after %d measurements", reached, g.blocks, lists[0].measured)
		}
	}
}
