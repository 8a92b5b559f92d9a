package collection

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

// A cloud draws vectors from a mixture of clusters.
type cloud struct {
	width, clusters int
	spread, centre  float64 // within a cluster, and of them all
	stretch         float64 // each axis is this times as long as the last
}

func (c cloud) draw(r *rand.Rand) (x []float32, cluster int) {
	cluster = r.IntN(c.clusters)
	centre := rand.New(rand.NewPCG(uint64(cluster), math.Float64bits(c.centre)))
	for j := range c.width {
		x = append(x, float32(c.centre+math.Pow(c.stretch, float64(j))*(centre.NormFloat64()+c.spread*r.NormFloat64())))
	}
	return x, cluster
}

func (c cloud) items(r *rand.Rand, n int) plain {
	items := make(plain, n)
	for i := range items {
		x, cluster := c.draw(r)
		meta := map[string]string{"half": fmt.Sprint(i % 2), "third": fmt.Sprint(i % 3), "rare": fmt.Sprint(i % 1000)}
		items[i] = Item{ID: fmt.Sprint(i), Vector: x, Label: fmt.Sprint(cluster % 3), Meta: meta}
	}
	return items
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow under emulation")
	}
}

// settled returns a partitioned collection, which does no further maintenance by itself.
func settled(t *testing.T, items plain) *Collection {
	limits := thresholds{partitionRows: 1000, unindexedRows: 1, deadBytes: math.MaxInt64}
	c := must(open("", Options{Width: len(items[0].Vector)}, limits))
	c.maintenance.retryAt = math.MaxInt64
	check(c.Put(t.Context(), items...))
	check(c.Compact(t.Context()))
	c.maintenance.retryAt = math.MaxInt64
	if c.Info().Cells == 0 {
		t.Fatal("there is no partition")
	}
	return c
}

// recall returns the share of the true neighbours that queries like q find. Every
// search must find as many hits as an exact one, each of which that one has too.
func recall(t *testing.T, c *Collection, from cloud, q Query) float64 {
	t.Helper()
	r := rand.New(rand.NewPCG(7, 8))
	found, wanted := 0, 0
	for range 60 {
		q.Vector, _ = from.draw(r)
		exact := q
		exact.Exact = true
		got, want := must(c.Search(t.Context(), q)), must(c.Search(t.Context(), exact))
		if len(got) != len(want) && q.MaxDistance == 0 {
			t.Fatalf("%d hits, want %d", len(got), len(want))
		}
		for i, hit := range got {
			item := must(c.Get(hit.ID))
			again := plain{item}.search(q)
			if len(again) != 1 || math.Abs(float64(again[0].Distance-hit.Distance)) > 1e-5*float64(hit.Distance) ||
				hit.Distance < got[max(i-1, 0)].Distance {
				t.Fatalf("hit %d is %+v, but its item gives %+v", i, hit, again)
			}
			if hit.Distance <= want[len(want)-1].Distance {
				found++
			}
		}
		wanted += len(want)
	}
	return float64(found) / float64(wanted)
}

func TestAPartitionFindsMostNeighboursInAnyKindOfData(t *testing.T) {
	for name, from := range map[string]cloud{
		"loose clusters":      {24, 50, 0.7, 0, 1},
		"no clusters":         {24, 1, 1, 0, 1},
		"two tight clusters":  {24, 2, 0.001, 0, 1},
		"far from the origin": {24, 50, 0.7, 1e4, 1},
		"a few long axes":     {40, 50, 1, 0, 0.6},
		"one axis":            {1, 5, 1, 0, 1},
		"duplicates":          {5, 40, 0, 0, 1},
	} {
		if testing.Short() && name != "loose clusters" {
			continue
		}
		c := settled(t, from.items(rand.New(rand.NewPCG(1, 2)), 3000))
		usual, more := recall(t, c, from, Query{}), recall(t, c, from, Query{Effort: 6})
		if measured := must(c.Recall(t.Context(), 0)); usual < 0.95 || more < 0.995 || math.Abs(measured-usual) > 0.04 {
			t.Errorf("%s: recall is %.3f, or %.3f with more effort, and measures as %.3f", name, usual, more, measured)
		}
	}
}

func TestLessEffortFindsLess(t *testing.T) {
	from := cloud{24, 1, 1, 0, 1}
	c := settled(t, from.items(rand.New(rand.NewPCG(1, 2)), 3000))
	got, measured := recall(t, c, from, Query{Effort: 0.05}), must(c.Recall(t.Context(), 0.05))
	if got > 0.7 || math.Abs(measured-got) > 0.15 {
		t.Errorf("recall is %.3f, and measures as %.3f", got, measured)
	}
}

func TestFiltersAndLimitsActInsideTheSearch(t *testing.T) {
	skipIfShort(t)
	from := cloud{12, 60, 0.5, 0, 1}
	items := from.items(rand.New(rand.NewPCG(3, 4)), 10_000)
	c := settled(t, items)
	for name, q := range map[string]Query{
		"half":                 {Where: map[string]string{"half": "1"}},
		"a sixth":              {Where: map[string]string{"half": "1", "third": "2"}},
		"only some clusters":   {Label: "1"},
		"a distance":           {MaxDistance: 1.7, K: 100},
		"a distance, no count": {MaxDistance: 1.7, K: math.MaxInt},
		"many":                 {K: 100},
	} {
		if got := recall(t, c, from, q); !(got >= 0.95) {
			t.Errorf("%s: recall is %.3f", name, got)
		}
	}
	filters := []map[string]string{{"rare": "7"}, {"rare": "7", "half": "0"}, {"half": "2"}, {"absent": ""}}
	for _, where := range filters {
		q := Query{Vector: items[0].Vector, Where: where}
		if got, want := must(c.Search(t.Context(), q)), items.search(q); !slices.EqualFunc(got, want, sameID) {
			t.Errorf("%v finds %v, want %v", where, got, want)
		}
	}
}

func TestRecallHoldsAsRowsAreAdded(t *testing.T) {
	skipIfShort(t)
	r := rand.New(rand.NewPCG(5, 6))
	usual, other := cloud{24, 50, 0.7, 0, 1}, cloud{24, 50, 0.7, 0.1, 1}
	c := settled(t, usual.items(r, 4000))
	for _, from := range []cloud{usual, other} {
		items := from.items(r, 1000)
		for i := range items {
			items[i].ID += fmt.Sprint("/", from.centre)
		}
		check(c.Put(t.Context(), items...))
		unindexed := recall(t, c, from, Query{})
		check(c.catchUp(t.Context()))
		if indexed := recall(t, c, from, Query{}); min(unindexed, indexed) < 0.95 {
			t.Errorf("%v: recall is %.3f before maintenance, and %.3f after", from, unindexed, indexed)
		}
		if hasNewCells := c.state.trained > 4000; hasNewCells != (from == other) || c.state.index.Len() != c.Len() {
			t.Errorf("%v: %d rows are indexed, in cells that were made for %d",
				from, c.state.index.Len(), c.state.trained)
		}
	}
}

func TestRowsOfANewKindAreFoundAsWellAsTheOld(t *testing.T) {
	skipIfShort(t)
	old := cloud{48, 60, 0.3, 0, 1}
	for name, from := range map[string]cloud{
		"scattered among the clusters": {48, 1 << 30, 0, 0, 1},
		"one wide cluster":             {48, 1, 1, 3, 1},
		"a few long axes":              {48, 1, 1, 0, 0.9},
	} {
		r := rand.New(rand.NewPCG(5, 6))
		items := append(old.items(r, 4000), from.items(r, 600)...)
		for i := range items {
			items[i].ID = fmt.Sprint(i)
		}
		c := settled(t, items[:4000])
		check(c.Put(t.Context(), items[4000:]...))
		for step, index := range []func(context.Context) error{c.extendIndex, c.Compact} { // old cells, then new
			check(index(t.Context()))
			got := min(recall(t, c, old, Query{}), recall(t, c, from, Query{}))
			if got < 0.95 {
				t.Errorf("%s, at step %d: recall is %.3f", name, step, got)
			}
		}
		got, measured := recall(t, c, from, Query{Effort: 0.02}), must(c.Recall(t.Context(), 0.02))
		if math.Abs(got-measured) > 0.12 {
			t.Errorf("%s: with little effort, the new rows' recall is %.3f, and measures as %.3f", name, got, measured)
		}
	}
}

func TestEveryRowFindsItself(t *testing.T) {
	for _, factor := range []float32{100, 1e12} {
		items := cloud{16, 20, 0.3, 0, 1}.items(rand.New(rand.NewPCG(1, 2)), 1200)
		for i := range items {
			for j := range items[i].Vector {
				if i%300 == 7 {
					items[i].Vector[j] *= factor
				} else if i >= 1000 { // so far out that rounding decides their cells
					items[i].Vector[j] += 1e4
				}
			}
		}
		c := settled(t, items[:1100])
		check(c.Put(t.Context(), items[1100:]...))
		check(c.extendIndex(t.Context()))
		for _, item := range items {
			if got := found(t, c, Query{Vector: item.Vector, K: 1, Effort: 0.01}); got != item.ID {
				t.Fatalf("beside outliers of %v, item %s finds %s", factor, item.ID, got)
			}
		}
	}
}

// Maintenance would make new cells long before this.
func TestOldCellsServeWhenHalfTheRowsAreReplaced(t *testing.T) {
	skipIfShort(t)
	r, from := rand.New(rand.NewPCG(5, 6)), cloud{24, 50, 0.7, 0, 1}
	c := settled(t, from.items(r, 4000))
	check(c.Put(t.Context(), from.items(r, 2000)...))
	check(c.extendIndex(t.Context()))
	if got := recall(t, c, from, Query{}); got < 0.95 {
		t.Errorf("recall is %.3f", got)
	}
}

func TestAClosedCollectionReopensWithItsPartition(t *testing.T) {
	dir, r := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	c := openFor(t, dir, Options{Width: 8}, eager)
	items := cloud{8, 5, 1, 0, 1}.items(r, 1500)
	check(c.Put(t.Context(), items[:1000]...))
	check(c.Compact(t.Context()))
	check(c.Put(t.Context(), items[1000:]...))
	check(c.acquireToken(t.Context()))
	check(c.catchUp(t.Context()))
	c.releaseToken()
	want := c.snapshot().index
	check(c.Close())
	got := openFor(t, dir, Options{ReadOnly: true}, eager).snapshot().index
	if got.Len() != len(items) || !reflect.DeepEqual(got, want) {
		t.Error("the index has changed")
	}
}

// The index meets every near row first, and none of them passes.
func TestAFilterThatPassesOnlyFarRowsIsExact(t *testing.T) {
	items := cloud{8, 1, 1, 0, 1}.items(rand.New(rand.NewPCG(1, 2)), 4000)
	for i := range items[:1000] {
		items[i].Label = "far"
		items[i].Vector[0] += 100
	}
	c, q := settled(t, items), Query{Vector: make([]float32, 8), Label: "far", Effort: 0.01}
	if got, want := must(c.Search(t.Context(), q)), items.search(q); !slices.EqualFunc(got, want, sameID) {
		t.Errorf("it finds %v, want %v", got, want)
	}
}

func sameID(a, b Hit) bool { return a.ID == b.ID }
