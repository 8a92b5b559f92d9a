package tune_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/mat"
)

func open(t *testing.T, dir string, shard tune.Shard, identity ...any) *tune.Study {
	t.Helper()
	s, err := tune.Open(dir, shard, identity...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

var keys = []float64{-2, -1, 0, 1, 4, 9, 16}

// root fails for one key, and gives NaN for another.
func root(_ context.Context, x float64) (float64, error) {
	if x == -2 {
		return 0, fmt.Errorf("%w: too negative", tune.ErrFailed)
	}
	return math.Sqrt(x), nil
}

// wantRoots runs all the keys, of which so many must not have been known.
func wantRoots(t *testing.T, s *tune.Study, fresh int) {
	t.Helper()
	got, err := tune.Each(t.Context(), s, keys, root)
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(got[0].Failure, "too negative") || !math.IsNaN(got[1].Value) ||
		got[2].Value != 0 || got[6].Value != 4 {
		t.Errorf("outcomes %v", got)
	}
	if s.Ran() != fresh {
		t.Errorf("%d trials were run, want %d", s.Ran(), fresh)
	}
}

func TestShardsDivideTheTrials(t *testing.T) {
	dir := t.TempDir()
	for _, index := range []int{2, 1} {
		s := open(t, dir, tune.Shard{Index: index, Count: 3})
		_, err := tune.Each(t.Context(), s, keys, root)
		if !errors.Is(err, tune.ErrPending) || s.Ran() < 2 || s.Ran() > 3 {
			t.Fatalf("shard %d ran %d of 7 trials, with error %v", index, s.Ran(), err)
		}
	}
	if _, err := tune.Each(t.Context(), open(t, dir, tune.Shard{Index: 3, Count: 3}), keys, root); err != nil {
		t.Fatal(err)
	}
	wantRoots(t, open(t, dir, tune.Shard{}), 0)
}

func TestDamagedFilesAreRedone(t *testing.T) {
	dir := t.TempDir()
	wantRoots(t, open(t, dir, tune.Shard{}), len(keys))
	paths, _ := filepath.Glob(filepath.Join(dir, "*"))
	first, err := os.ReadFile(paths[0])
	if err != nil {
		t.Fatal(err)
	}
	flipped := slices.Clone(first)
	flipped[len(flipped)-2] ^= 1
	for i, contents := range [][]byte{flipped, first /* another trial's */, first[:len(first)/2], nil} {
		if err := os.WriteFile(paths[i], contents, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	wantRoots(t, open(t, dir, tune.Shard{}), 4)
	wantRoots(t, open(t, dir, tune.Shard{}), 0)
}

func TestOtherIdentitiesAreNotMixedIn(t *testing.T) {
	dir := t.TempDir()
	wantRoots(t, open(t, dir, tune.Shard{}, "data", 1), len(keys))
	wantRoots(t, open(t, dir, tune.Shard{}, "data", 2), len(keys))
	wantRoots(t, open(t, dir, tune.Shard{}, "data", 1), 0)
}

func TestOtherErrorsAreNotRecorded(t *testing.T) {
	s, full := open(t, "", tune.Shard{}), errors.New("out of memory")
	_, err := tune.Each(t.Context(), s, keys, func(context.Context, float64) (float64, error) { return 0, full })
	if !errors.Is(err, full) {
		t.Fatalf("error %v", err)
	}
	wantRoots(t, s, len(keys))
}

func TestDigestSeesEveryChangeButTheName(t *testing.T) {
	digests := map[string]int{}
	for i, change := range []func(*data.Table){
		func(d *data.Table) { d.Source = "elsewhere.csv" },
		func(d *data.Table) { d.Labels = []string{"a", "bc"} },
		func(d *data.Table) { d.Numbers.Row(1)[1] = 5 },
		func(d *data.Table) { d.Texts[0].Values[1] = "z" },
		func(d *data.Table) { d.Categories, d.Texts = d.Texts, nil },
		func(d *data.Table) {
			d.Numbers, d.Sparse = nil, mat.NewCSR[float32](2)
			d.Sparse.AppendRow([]int32{0}, []float32{1})
			d.Sparse.AppendRow(nil, nil)
		},
		func(d *data.Table) { d.LabelSeparator = "b" },
		func(d *data.Table) { d.Pairs = []data.Pair{{A: 0, B: 1}} },
		func(d *data.Table) { d.Numbers, d.OnDisk = nil, data.Dense(d.Numbers) }, // the same rows
	} {
		table := &data.Table{Labels: []string{"ab", "c"}, Numbers: mat.FromSlice(2, 2, []float32{1, 2, 3, 4}),
			Texts: []data.TextColumn{{Name: "t", Values: []string{"x", "y"}}}}
		change(table)
		if before, seen := digests[tune.Digest(table)]; seen != (i == 8) || before != 0 {
			t.Errorf("change %d: seen before %v, as change %d", i, seen, before)
		}
		digests[tune.Digest(table)] = i
	}
}
