package collection

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/evenness/evenness/data"
)

// eager makes small collections do all that large ones do.
var eager = thresholds{partitionRows: 30, unindexedRows: 4, deadBytes: 100}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func openFor(t *testing.T, dir string, opts Options, limits thresholds) *Collection {
	opts.AllowUnlocked = true
	c := must(open(dir, opts, limits))
	t.Cleanup(func() { check(c.Close()) })
	return c
}

// plain is a collection done the obvious way: its items, in the order of their last Put.
type plain []Item

func (p *plain) delete(ids ...string) {
	*p = slices.DeleteFunc(*p, func(item Item) bool { return slices.Contains(ids, item.ID) })
}

func (p *plain) put(items ...Item) {
	for _, item := range items {
		p.delete(item.ID)
		*p = append(*p, item)
	}
}

func distance(x, y []float32) float32 {
	sum := 0.0
	for j := range x {
		sum += (float64(x[j]) - float64(y[j])) * (float64(x[j]) - float64(y[j]))
	}
	return float32(math.Sqrt(sum))
}

func (p plain) search(q Query) []Hit {
	hits := []Hit{}
	for _, item := range p {
		passes := q.Label == "" || q.Label == item.Label
		for key, want := range q.Where {
			value, ok := item.Meta[key]
			passes = passes && ok && value == want
		}
		if d := distance(q.Vector, item.Vector); passes && (q.MaxDistance == 0 || float64(d) <= q.MaxDistance) {
			hits = append(hits, Hit{ID: item.ID, Distance: d, Text: item.Text, Label: item.Label, Meta: item.Meta})
		}
	}
	slices.SortStableFunc(hits, func(a, b Hit) int { return cmp.Compare(a.Distance, b.Distance) })
	return hits[:min(len(hits), cmp.Or(q.K, 10))]
}

func (p plain) equals(c *Collection) bool {
	same := func(a, b Item) bool { return reflect.DeepEqual(a, b) }
	return c.Len() == len(p) && slices.EqualFunc(slices.Collect(c.All()), p, same)
}

// lattice returns small whole numbers, whose distances are exact and often tie.
func lattice(r *rand.Rand) []float32 {
	return []float32{float32(r.IntN(9)), float32(r.IntN(9)), float32(r.IntN(3) - 1)}
}

func randomItems(r *rand.Rand, n, ids int) []Item {
	items := make([]Item, n)
	for i := range items {
		items[i] = Item{
			ID: fmt.Sprint(r.IntN(ids)), Vector: lattice(r),
			Text: strings.Repeat("é", r.IntN(4)), Label: "ab"[r.IntN(3):],
		}
		if r.IntN(3) > 0 {
			items[i].Meta = map[string]string{"team": "xy"[r.IntN(3):], "n": fmt.Sprint(r.IntN(2))}
		}
	}
	return items
}

func TestRandomOperationsMatchAPlainList(t *testing.T) {
	for seed, dir := range []string{"", t.TempDir()} {
		r, ctx := rand.New(rand.NewPCG(uint64(seed), 1)), t.Context()
		c := openFor(t, dir, Options{Width: 3}, eager)
		var want plain
		steps := 1500
		if dir != "" || testing.Short() {
			steps = 300
		}
		for step := range steps {
			switch op := r.IntN(20); {
			case op < 12:
				items := randomItems(r, r.IntN(9), 150)
				check(c.Put(ctx, items...))
				want.put(items...)
			case op < 18:
				ids := []string{fmt.Sprint(r.IntN(150)), fmt.Sprint(r.IntN(150))}
				check(c.Delete(ctx, ids...))
				want.delete(ids...)
			case op == 18:
				check(c.Compact(ctx))
				if info := c.Info(); info.DeadBytes != 0 || len(want) >= eager.partitionRows && info.Cells == 0 {
					t.Fatalf("step %d: after compacting, %+v", step, info)
				}
			case dir != "":
				check(c.Close())
				c = openFor(t, dir, Options{}, eager)
			}
			id := fmt.Sprint(r.IntN(150))
			got, err := c.Get(id)
			at := slices.IndexFunc(want, func(item Item) bool { return item.ID == id })
			isWrong := at >= 0 && !reflect.DeepEqual(got, want[at])
			if !want.equals(c) || errors.Is(err, ErrNotFound) != (at < 0) || isWrong {
				t.Fatalf("step %d: the items differ; %s is %+v, %v", step, id, got, err)
			}
			like := randomItems(r, 1, 1)[0]
			q := Query{
				Vector: like.Vector, K: r.IntN(12), MaxDistance: float64(r.IntN(4)),
				Label: like.Label, Where: like.Meta, Exact: true,
			}
			if got, want := must(c.Search(ctx, q)), want.search(q); !reflect.DeepEqual(got, want) {
				t.Fatalf("step %d: %+v finds\n%v, want\n%v", step, q, got, want)
			}
		}
	}
}

// Each writer's batches replace a whole group of items with one version, so a
// search that shows two versions, or an older one than it saw before, is wrong.
func TestReadersSeeWholeBatchesInOrder(t *testing.T) {
	const writers, size, versions = 3, 20, 60
	dir, ctx := t.TempDir(), t.Context()
	c := openFor(t, dir, Options{Width: 3}, eager)
	var group sync.WaitGroup
	for w := range writers {
		group.Add(2)
		label := fmt.Sprint("writer", w)
		go func() {
			defer group.Done()
			r := rand.New(rand.NewPCG(uint64(w), 2))
			for version := range versions {
				items := make([]Item, size)
				for i := range items {
					text := fmt.Sprintf("%03d", version)
					items[i] = Item{ID: fmt.Sprint(label, i), Label: label, Text: text, Vector: lattice(r)}
				}
				check(c.Delete(ctx, "spare"+label))
				check(c.Put(ctx, append(items, Item{ID: "spare" + label, Vector: lattice(r)})...))
				if got := must(c.Get(items[0].ID)); got.Text != items[0].Text {
					t.Errorf("%s put version %d and then got %s", label, version, got.Text)
				}
				if version%25 == w {
					check(c.Compact(ctx))
				}
			}
		}()
		go func() {
			defer group.Done()
			for seen := ""; seen != fmt.Sprintf("%03d", versions-1) && !t.Failed(); {
				if runtime.GOARCH == "wasm" { // where files are written only while every goroutine waits
					time.Sleep(5 * time.Millisecond)
				}
				must(c.Search(ctx, Query{Vector: []float32{1, 2, 0}, K: 1}))
				hits := must(c.Search(ctx, Query{Vector: []float32{1, 2, 0}, K: 2 * size, Label: label}))
				if seen == "" && len(hits) == 0 {
					continue
				}
				isInconsistent := func(h Hit) bool { return h.Text != hits[0].Text || h.Text < seen }
				if len(hits) != size || slices.ContainsFunc(hits, isInconsistent) {
					t.Errorf("after version %s: %v", seen, hits)
					return
				}
				seen = hits[0].Text
			}
		}()
	}
	group.Wait()
	want := plain(slices.Collect(c.All()))
	check(c.Close())
	if len(want) != writers*(size+1) || !want.equals(openFor(t, dir, Options{}, eager)) {
		t.Errorf("the %d items are not those on the disk", len(want))
	}
}

func TestBadInputIsRefusedAndChangesNothing(t *testing.T) {
	ctx, x := t.Context(), []float32{1, 2}
	c := openFor(t, "", Options{Width: 2}, defaultThresholds)
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	long := func(n int) string { return strings.Repeat("x", n) }
	for want, item := range map[string]Item{
		"id is empty":           {Vector: x},
		"has 3 numbers":         {ID: "b", Vector: []float32{1, 2, 3}},
		"has 0 numbers":         {ID: "b", Text: "only words"},
		"number 2 of its":       {ID: "b", Vector: []float32{1, nan}},
		"is +Inf":               {ID: "b", Vector: []float32{inf, 1}},
		"too large to measure":  {ID: "b", Vector: []float32{1e30, 1}},
		"key of its metadata":   {ID: "b", Vector: x, Meta: map[string]string{"": "v"}},
		"id is too large":       {ID: long(maxID + 1), Vector: x},
		"label is too large":    {ID: "b", Vector: x, Label: long(maxLabel + 1)},
		"text is too large":     {ID: "b", Vector: x, Text: long(maxText + 1)},
		"metadata is too large": {ID: "b", Vector: x, Meta: map[string]string{"k": long(maxMeta)}},
	} {
		err := c.Put(ctx, Item{ID: "a", Vector: x}, item)
		if !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), want) ||
			!strings.Contains(err.Error(), "item 1") ||
			errors.Is(err, data.ErrLimit) != strings.HasSuffix(want, "is too large") || c.Len() != 0 {
			t.Errorf("%s: %v, with %d items", want, err, c.Len())
		}
	}
	largest := Item{long(maxID), long(maxText), x, nil, long(maxLabel), map[string]string{"k": long(maxMeta - 1)}}
	check(c.Put(ctx, largest))
	if !reflect.DeepEqual(must(c.Get(largest.ID)), largest) {
		t.Error("an item at every limit has changed")
	}
	for _, q := range []Query{
		{}, {Text: "words"}, {Vector: []float32{1}}, {Vector: []float32{nan, 1}}, {Vector: x, K: -1},
		{Vector: x, MaxDistance: -1}, {Vector: x, MaxDistance: math.NaN()},
		{Vector: x, Effort: -1}, {Vector: x, Effort: math.NaN()},
	} {
		if _, err := c.Search(ctx, q); !errors.Is(err, ErrInvalid) {
			t.Errorf("%+v: %v", q, err)
		}
	}
	if err := c.Delete(ctx, largest.ID, ""); !errors.Is(err, ErrInvalid) || c.Len() != 1 {
		t.Errorf("deleting an empty id: %v", err)
	}
}

func TestItemsShareNoMemoryWithTheCaller(t *testing.T) {
	c := openFor(t, "", Options{Width: 1}, defaultThresholds)
	item := Item{ID: "a", Vector: []float32{1}, Meta: map[string]string{"k": "v"}}
	check(c.Put(t.Context(), item))
	for _, shared := range []Item{item, must(c.Get("a"))} {
		shared.Vector[0], shared.Meta["k"] = 2, "w"
	}
	if got := must(c.Get("a")); got.Vector[0] != 1 || !maps.Equal(got.Meta, map[string]string{"k": "v"}) {
		t.Errorf("the item is now %+v", got)
	}
}

func TestOpeningAndClosing(t *testing.T) {
	dir, ctx := filepath.Join(t.TempDir(), "new", "folder"), t.Context()
	refused := func(want error, dir string, opts Options) {
		t.Helper()
		opts.AllowUnlocked = true
		if _, err := Open(dir, opts); !errors.Is(err, want) {
			t.Errorf("%+v: %v, want %v", opts, err, want)
		}
	}
	refused(fs.ErrNotExist, dir, Options{})
	refused(fs.ErrNotExist, dir, Options{Width: 1, ReadOnly: true})
	refused(ErrInvalid, dir, Options{Width: maxWidth + 1})
	refused(ErrInvalid, dir, Options{Width: 1, Model: textModel(1)})
	refused(ErrInvalid, "", Options{})
	if _, err := os.Stat(filepath.Dir(dir)); err == nil {
		t.Error("a refusal made a folder")
	}
	c, item := openFor(t, dir, Options{Width: 1}, defaultThresholds), Item{ID: "a", Vector: []float32{1}}
	check(c.Put(ctx, item))
	refused(ErrLocked, dir, Options{})
	reader := openFor(t, dir, Options{ReadOnly: true}, defaultThresholds)
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	for want, try := range map[error]struct {
		c   *Collection
		ctx context.Context
	}{ErrReadOnly: {reader, ctx}, context.Canceled: {c, cancelled}} {
		for _, err := range []error{try.c.Put(try.ctx, item), try.c.Delete(try.ctx, "a"), try.c.Compact(try.ctx)} {
			if !errors.Is(err, want) || try.c.Len() != 1 {
				t.Errorf("%v with %d items, want %v", err, try.c.Len(), want)
			}
		}
	}
	check(c.Close())
	_, getErr := c.Get("a")
	_, searchErr := c.Search(ctx, Query{Vector: item.Vector})
	for _, err := range []error{getErr, searchErr, c.Put(ctx, item), c.Delete(ctx, "a"), c.Compact(ctx)} {
		if !errors.Is(err, ErrClosed) {
			t.Errorf("after closing: %v", err)
		}
	}
	refused(ErrMismatch, dir, Options{Width: 2})
	refused(ErrMismatch, dir, Options{Model: textModel(1)})
	if openFor(t, dir, Options{Width: 1}, defaultThresholds).Len() != 1 {
		t.Error("the item is gone")
	}
}
