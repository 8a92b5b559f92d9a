package retrieval

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/mat"
)

// zipf returns rows like those of a blended model of text: the first full columns
// are used by every row, and the others ever more rarely.
func zipf(seed uint64, n, d, full int) *mat.CSR[float32] {
	r := rand.New(rand.NewPCG(seed, 3))
	rows := mat.NewCSR[float32](d)
	for range n {
		var columns []int32
		var values []float32
		for j := range d {
			if r.IntN(j+1) < full {
				columns, values = append(columns, int32(j)), append(values, float32(r.NormFloat64()))
			}
		}
		rows.AppendRow(columns, values)
	}
	return rows
}

func TestCommonAndRareColumnsAddUp(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	// The first has several blocks, and the second more common columns than a product sums at once.
	for _, c := range []struct{ n, d, full int }{{2*sparseBlockRows + 7, 60, 4}, {150, 900, 70}} {
		gallery := zipf(1, c.n, c.d, c.full)
		queries := mat.NewCSR[float32](c.d)
		step := c.n / (2*stripRows + 1)
		for i := 0; i < c.n; i += step {
			queries.AppendRow(gallery.Row(i))
		}
		dense := data.Batch[float32]{IsSparse: true, Sparse: *gallery}
		switchStorage(&dense)
		runtime.GOMAXPROCS(1)
		lists := search(t, data.Sparse(gallery), data.Sparse(queries), SearchOptions{})
		for i, got := range lists {
			for r, want := range naive(&dense.Dense, dense.Dense.Row(i*step), DefaultK, -1, squared64) {
				// The nearest is the query itself, for which this allows no error.
				gap := math.Abs(float64(got[r].Distance - want.Distance))
				if got[r].Row != want.Row || gap > 0x1p-23*float64(want.Distance) {
					t.Fatalf("%v: query %d, rank %d is %v, want %v", c, i, r, got[r], want)
				}
			}
		}
		runtime.GOMAXPROCS(3)
		fromSparse := search(t, data.Sparse(gallery), data.Sparse(queries), SearchOptions{})
		if !slices.EqualFunc(fromSparse, lists, slices.Equal) {
			t.Errorf("%v: three threads rank differently from one", c)
		}
	}
}

func BenchmarkSparseSearch(b *testing.B) {
	for _, full := range []int{20, 100, 400} {
		b.Run(fmt.Sprintf("full=%d", full), func(b *testing.B) {
			index, err := newIndexFromRows(data.Sparse(zipf(1, 6000, 10_000, full)))
			if err != nil {
				b.Fatal(err)
			}
			queries := data.Sparse(zipf(2, 480, 10_000, full))
			for b.Loop() {
				if _, err := index.Search(b.Context(), queries, SearchOptions{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
