package retrieval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/mat"
)

func generate(n, d int, value func(i int) float64) *mat.Dense[float32] {
	a := mat.New[float32](n, d)
	for i := range n {
		for j := range d {
			a.Set(i, j, float32(value(i)))
		}
	}
	return a
}

func gaussian(seed uint64, n, d int) *mat.Dense[float32] {
	r := rand.New(rand.NewPCG(seed, 1))
	return generate(n, d, func(int) float64 { return r.NormFloat64() })
}

// lattice returns small whole numbers, half of them zero. Their distances are
// exact in any precision, and very often tie.
func lattice(seed uint64, n, d int) *mat.Dense[float32] {
	r := rand.New(rand.NewPCG(seed, 2))
	return generate(n, d, func(int) float64 { return float64(r.IntN(2) * (r.IntN(7) - 3)) })
}

func sparse(a *mat.Dense[float32]) data.Rows {
	b := data.Batch[float32]{Dense: *a}
	switchStorage(&b)
	return data.Sparse(&b.Sparse)
}

var storages = map[string]func(*mat.Dense[float32]) data.Rows{"dense": data.Dense, "sparse": sparse}

func squared64(x, y []float32) float32 {
	sum := 0.0
	for j := range x {
		d := float64(x[j]) - float64(y[j])
		sum += d * d
	}
	return float32(sum)
}

// naive measures every row but skip, and sorts them all.
func naive(
	gallery *mat.Dense[float32], query []float32, k, skip int, squared func(x, y []float32) float32,
) []Neighbour {
	n, _ := gallery.Dims()
	var all []Neighbour
	for i := range n {
		if i != skip {
			all = append(all, Neighbour{i, squared(query, gallery.Row(i))})
		}
	}
	slices.SortFunc(all, func(a, b Neighbour) int { return cmp.Or(cmp.Compare(a.Distance, b.Distance), a.Row-b.Row) })
	all = all[:min(k, len(all))]
	for i := range all {
		all[i].Distance = float32(math.Sqrt(float64(all[i].Distance)))
	}
	return all
}

func search(t testing.TB, gallery, queries data.Rows, opts SearchOptions) [][]Neighbour {
	t.Helper()
	index, err := newIndexFromRows(gallery)
	if err != nil {
		t.Fatal(err)
	}
	lists, err := index.Search(t.Context(), queries, opts)
	if err != nil {
		t.Fatal(err)
	}
	return lists
}

func TestSearchMatchesNaiveLoopWithTies(t *testing.T) {
	for _, c := range []struct{ n, d, queries, k int }{
		{0, 3, 2, 4}, {5, 3, 0, 1}, {6, 0, 2, 3}, {1, 1, 1, 1}, {7, 2, 30, math.MaxInt}, {513, 5, 49, 1},
		{1100, 17, 31, 10}, {1100, 3, 5, 700}, {200, 800, 7, 10}, {40, 4, 1000, 3},
	} {
		gallery, queries := lattice(1, c.n, c.d), lattice(2, c.queries, c.d)
		for name, rows := range storages {
			lists := search(t, rows(gallery), rows(queries), SearchOptions{K: c.k})
			if len(lists) != c.queries {
				t.Fatalf("%s %v: %d lists", name, c, len(lists))
			}
			for i, got := range lists {
				if want := naive(gallery, queries.Row(i), c.k, -1, squared64); !slices.Equal(got, want) {
					t.Fatalf("%s %v: query %d has\n%v, want\n%v", name, c, i, got, want)
				}
			}
		}
	}
}

func TestQueriesNeedNotBeStoredAsTheGalleryIs(t *testing.T) {
	gallery, queries := lattice(1, 50, 9), lattice(2, 30, 9)
	want := search(t, data.Dense(gallery), data.Dense(queries), SearchOptions{})
	if !slices.EqualFunc(search(t, data.Dense(gallery), sparse(queries), SearchOptions{}), want, slices.Equal) {
		t.Error("sparse queries rank a dense gallery differently")
	}
	if !slices.EqualFunc(search(t, sparse(gallery), data.Dense(queries), SearchOptions{}), want, slices.Equal) {
		t.Error("dense queries rank a sparse gallery differently")
	}
}

func TestDistancesMatchFloat64(t *testing.T) {
	gallery, queries := gaussian(1, 900, 37), gaussian(2, 30, 37)
	for name, rows := range storages {
		for i, got := range search(t, rows(gallery), rows(queries), SearchOptions{}) {
			for r, want := range naive(gallery, queries.Row(i), DefaultK, -1, squared64) {
				if got[r].Row != want.Row || math.Abs(float64(got[r].Distance/want.Distance-1)) > 37*0x1p-24 {
					t.Fatalf("%s: query %d, rank %d is %v, want %v", name, i, r, got[r], want)
				}
			}
		}
	}
}

// On these galleries, ranking by ‖q‖² + ‖g‖² − 2q·g in float32 would be noise.
func TestCancellationChangesNothing(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for name, value := range map[string]func(i int) float64{
		"far from the origin": func(int) float64 { return 1e6 + r.NormFloat64() },
		"two tight clusters":  func(i int) float64 { return float64(i%2)*1e4 + 0.01*r.NormFloat64() },
		"graded lengths":      func(i int) float64 { return math.Pow(10, float64(i%30-15)) * r.NormFloat64() },
		"underflowing":        func(int) float64 { return 1e-22 * r.NormFloat64() },
		"nearly overflowing":  func(int) float64 { return 2e17 * r.NormFloat64() },
		"ever nearer":         func(i int) float64 { return 1 / float64(i+1) },
		"all the same":        func(int) float64 { return 0.1 },
	} {
		gallery := generate(600, 20, value)
		lists := search(t, data.Dense(gallery), data.Dense(gallery), SearchOptions{K: 5, Self: true})
		for i := 0; i < len(lists); i += 7 {
			if want := naive(gallery, gallery.Row(i), 5, i, asm.SquaredDistance); !slices.Equal(lists[i], want) {
				t.Fatalf("%s: query %d has\n%v, want\n%v", name, i, lists[i], want)
			}
		}
	}
}

func TestQueryIsLeftOutByIndex(t *testing.T) {
	same := mat.FromSlice(3, 3, []float32{0.1, 0.7, 1e-3, 0.1, 0.7, 1e-3, 0.1, 0.7, 1e-3})
	want := [][]Neighbour{{{1, 0}, {2, 0}}, {{0, 0}, {2, 0}}, {{0, 0}, {1, 0}}}
	for name, rows := range storages {
		got := search(t, rows(same), rows(same), SearchOptions{Self: true})
		if !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("%s: %v, want %v", name, got, want)
		}
	}
}

func TestAnyThreadCountGivesTheSameResult(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	gallery := lattice(5, 3*partBlocks*512+5, 6)
	for _, n := range []int{1, stripRows, stripRows + 1} {
		queries := lattice(6, n, 6)
		for _, threads := range []int{1, 2, 8} {
			runtime.GOMAXPROCS(threads)
			lists := search(t, data.Dense(gallery), data.Dense(queries), SearchOptions{K: 40})
			for _, i := range []int{0, n / 2, n - 1} {
				if !slices.Equal(lists[i], naive(gallery, queries.Row(i), 40, -1, squared64)) {
					t.Errorf("query %d of %d is wrong on %d threads", i, n, threads)
				}
			}
		}
	}
}

func TestUnrankableRowsAreNamed(t *testing.T) {
	for _, v := range []float64{math.NaN(), math.Inf(-1), 1e30} {
		good, bad := lattice(1, 60, 4), lattice(1, 60, 4)
		bad.Set(17, 2, float32(v))
		bad.Set(50, 0, float32(v))
		for name, rows := range storages {
			_, galleryErr := newIndexFromRows(rows(bad))
			index, _ := newIndexFromRows(rows(good))
			_, queryErr := index.Search(t.Context(), rows(bad), SearchOptions{})
			for i, err := range []error{galleryErr, queryErr} {
				var where *RowError
				if !errors.Is(err, ErrNotFinite) || !errors.As(err, &where) ||
					where.Row != 17 || where.IsQuery != (i == 1) {
					t.Errorf("%s with %v: %v", name, v, err)
				}
			}
		}
	}
}

func TestProgressAndCancellation(t *testing.T) {
	index, _ := NewIndex(lattice(1, 3, 2))
	n := 2*maxGroup*runtime.GOMAXPROCS(0) + 1
	queries := data.Dense(lattice(2, n, 2))
	var seen []int
	progress := func(done, total int) { seen = append(seen, total-done) }
	_, err := index.Search(t.Context(), queries, SearchOptions{Progress: progress})
	if want := []int{n/2 + 1, 1, 0}; err != nil || !slices.Equal(seen, want) {
		t.Errorf("queries left: %v, want %v; error %v", seen, want, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err = index.Search(ctx, queries, SearchOptions{Progress: func(int, int) { cancel() }})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: %v", err)
	}
}

func TestWrongWidthPanicsWithBothShapes(t *testing.T) {
	defer func() {
		if got := fmt.Sprint(recover()); got != "retrieval: 1×3 queries for a 5×2 gallery" {
			t.Error(got)
		}
	}()
	index, _ := NewIndex(lattice(1, 5, 2))
	index.Nearest(make([]float32, 3), 1)
}

func TestDistanceLimitPrunesJustWhatIsFarther(t *testing.T) {
	gallery, queries := lattice(1, 700, 6), lattice(2, 30, 6)
	limits := []float64{math.SmallestNonzeroFloat64, 2, float64(float32(math.Sqrt(5))), math.Sqrt(5), math.Inf(1)}
	for _, limit := range limits {
		opts := SearchOptions{K: math.MaxInt, MaxDistance: limit}
		for name, rows := range storages {
			scanned, err := scan(t.Context(), rows(queries), rows(gallery), opts, 300)
			if err != nil {
				t.Fatal(err)
			}
			for i, got := range search(t, rows(gallery), rows(queries), opts) {
				want := naive(gallery, queries.Row(i), opts.K, -1, squared64)
				want = slices.DeleteFunc(want, func(n Neighbour) bool { return float64(n.Distance) > limit })
				if !slices.Equal(got, want) || !slices.Equal(scanned[i], want) {
					t.Fatalf("%s within %v: query %d has\n%v and\n%v, want\n%v", name, limit, i, got, scanned[i], want)
				}
			}
		}
	}
}

func BenchmarkSearch(b *testing.B) {
	const n, d = 100_000, 100
	index, err := NewIndex(gaussian(1, n, d))
	if err != nil {
		b.Fatal(err)
	}
	for _, c := range []struct{ queries, k int }{{1, 10}, {20, 10}, {2000, 10}, {2000, 1000}} {
		queries := data.Dense(gaussian(2, c.queries, d))
		b.Run(fmt.Sprintf("queries=%d/k=%d", c.queries, c.k), func(b *testing.B) {
			for b.Loop() {
				if _, err := index.Search(b.Context(), queries, SearchOptions{K: c.k}); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(2*n*d*float64(c.queries)*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
		})
	}
}

func BenchmarkNewIndex(b *testing.B) {
	gallery := gaussian(1, 100_000, 100)
	for b.Loop() {
		if _, err := NewIndex(gallery); err != nil {
			b.Fatal(err)
		}
	}
}
