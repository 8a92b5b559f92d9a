package fuzz

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/mat"
)

// FuzzSearchIsExact checks that the index finds what measuring every row finds.
// The rows lie in three clusters of any size and tightness, so that the
// product's scores may be anything from exact to pure rounding error.
func FuzzSearchIsExact(f *testing.F) {
	f.Add(uint64(1), uint16(700), uint8(20), uint16(10), int8(0), uint8(0))
	f.Add(uint64(2), uint16(1300), uint8(3), uint16(400), int8(50), uint8(12))
	f.Add(uint64(3), uint16(90), uint8(130), uint16(200), int8(-70), uint8(23))
	f.Add(uint64(4), uint16(5000), uint8(9), uint16(1), int8(0), uint8(3)) // large enough to be quantized
	f.Fuzz(func(t *testing.T, seed uint64, rows uint16, cols uint8, depth uint16, size int8, tightness uint8) {
		n, d, k := 1+int(rows)%6000, 1+int(cols), 1+int(depth)%2000
		r := rand.New(rand.NewPCG(seed, 0))
		gallery := mat.New[float32](n, d)
		for j := range d {
			centres := [...]float64{r.NormFloat64(), r.NormFloat64(), r.NormFloat64()}
			for i := range n {
				v := centres[i%3] + math.Ldexp(r.NormFloat64(), -int(tightness%32))
				gallery.Set(i, j, float32(math.Ldexp(v, min(int(size), 50))))
			}
		}
		index, err := retrieval.NewIndex(gallery)
		if err != nil {
			t.Fatal(err)
		}
		queries := gallery.Slice(0, 1+r.IntN(min(n, 30)), 0, d)
		lists, err := index.Search(t.Context(), data.Dense(queries), retrieval.SearchOptions{K: k})
		if err != nil {
			t.Fatal(err)
		}
		for q, got := range lists {
			want := make([]retrieval.Neighbour, n)
			for i := range want {
				want[i] = retrieval.Neighbour{Row: i, Distance: asm.SquaredDistance(queries.Row(q), gallery.Row(i))}
			}
			byDistance := func(a, b retrieval.Neighbour) int { return cmp.Compare(a.Distance, b.Distance) }
			slices.SortStableFunc(want, byDistance)
			want = want[:min(k, n)]
			for i := range want {
				want[i].Distance = float32(math.Sqrt(float64(want[i].Distance)))
			}
			if !slices.Equal(got, want) {
				t.Fatalf("query %d has\n%v, want\n%v", q, got, want)
			}
		}
	})
}
