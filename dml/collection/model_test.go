package collection

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/mat"
)

// table returns labelled rows with the columns that kinds names: t for each text, n for numbers, s for
// sparse ones and c for a category.
func table(seed uint64, n int, kinds string) *data.Table {
	r := rand.New(rand.NewPCG(seed, 1))
	t := &data.Table{Source: "rows"}
	column := func(name string, value func(class int) string) data.TextColumn {
		values := make([]string, n)
		for i := range values {
			values[i] = value(i % 3)
		}
		return data.TextColumn{Name: name, Values: values}
	}
	t.Labels = column("", func(class int) string { return fmt.Sprint("class", class) }).Values
	for k, kind := range kinds {
		switch kind {
		case 't':
			t.Texts = append(t.Texts, column(fmt.Sprint("text", k), func(class int) string {
				return fmt.Sprintf("topic%d word%d word%d", class, r.IntN(9), r.IntN(20))
			}))
		case 'c':
			hue := func(class int) string { return fmt.Sprint("hue", class+r.IntN(2)) }
			t.Categories = append(t.Categories, column("colour", hue))
		default:
			b := data.Batch[float32]{Dense: *mat.New[float32](n, 5)}
			for i := range n {
				b.Dense.Set(i, i%3, 1+r.Float32())
				b.Dense.Set(i, 3+r.IntN(2), r.Float32())
			}
			if kind == 's' {
				t.Sparse, t.Base = b.Nonzeros(), data.OneBased
			} else {
				t.Numbers, t.Columns = &b.Dense, strings.Fields("v w x y z")
			}
		}
	}
	return t
}

func fit(t *data.Table, components int) *dml.Model {
	return must(dml.FitTable(context.Background(), t, dml.Options{Components: components, Steps: 3}))
}

func textModel(components int) *dml.Model { return fit(table(1, 30, "t"), components) }

// checkDistances compares a collection of gallery's rows, numbered from 1, with the model's dense embeddings.
func checkDistances(t *testing.T, c *Collection, model *dml.Model, gallery, queries *data.Table) {
	t.Helper()
	g, q := must(model.EmbedTable(t.Context(), gallery)), must(model.EmbedTable(t.Context(), queries))
	for i, hits := range must(c.SearchTable(t.Context(), queries, Query{K: math.MaxInt}, TableOptions{})) {
		if len(hits) != gallery.Len() {
			t.Fatalf("query %d has %d hits", i, len(hits))
		}
		for _, hit := range hits {
			var row int
			must(fmt.Sscan(hit.ID, &row))
			want := distance(q.Row(i), g.Row(row-1))
			if math.Abs(float64(hit.Distance-want)) > 2e-6 || hit.Label != gallery.Labels[row-1] {
				t.Fatalf("query %d finds %+v, want the distance %v", i, hit, want)
			}
		}
	}
}

func TestDistancesAreTheModels(t *testing.T) {
	for _, kinds := range []string{"t", "tt", "n", "s", "tnc", "nc"} {
		learned, gallery := fit(table(1, 30, kinds), 2), table(2, 40, kinds)
		for _, blend := range []float64{0, 0.5} {
			t.Run(fmt.Sprint(kinds, blend), func(t *testing.T) {
				dir, model := t.TempDir(), learned.WithBlend(blend)
				c := openFor(t, dir, Options{Model: model}, eager)
				must(c.PutTable(t.Context(), gallery, TableOptions{}))
				check(c.Close())
				c = openFor(t, dir, Options{}, eager)
				checkDistances(t, c, model, gallery, table(3, 5, kinds))
				for item := range c.All() {
					hits := must(c.Search(t.Context(), Query{Text: item.Text, Vector: item.Vector, Meta: item.Meta}))
					if hits[0].Distance != 0 {
						t.Fatalf("%+v finds %+v", item, hits[0])
					}
				}
				if s := c.snapshot(); (s.sparse > 0) != (blend > 0 && kinds != "n") || c.Info().Width != model.Width() {
					t.Errorf("the parts have widths %d and %d", s.dense, s.sparse)
				}
			})
		}
	}
}

func TestACollectionRefusesAnyModelButItsOwn(t *testing.T) {
	dir, model := t.TempDir(), textModel(2)
	c := openFor(t, dir, Options{Model: model}, defaultThresholds)
	if err := c.Put(t.Context(), Item{ID: "a", Vector: []float32{1, 0}}); !errors.Is(err, ErrInvalid) {
		t.Errorf("an item with no text: %v", err)
	}
	check(c.Close())
	for _, opts := range []Options{{Model: textModel(1)}, {Model: model.WithBlend(0.5)}, {Width: 2}} {
		opts.AllowUnlocked = true
		if _, err := Open(dir, opts); !errors.Is(err, ErrMismatch) {
			t.Error(err)
		}
	}
	openFor(t, dir, Options{Model: textModel(2)}, defaultThresholds)
}

// The callback runs in the middle of the rebuild, so it would hang if readers or writers had to wait.
func TestReadsAndWritesGoOnWhileTheModelChanges(t *testing.T) {
	dir, ctx := t.TempDir(), t.Context()
	old, model, rows := textModel(1), textModel(2).WithBlend(0.3), table(2, 40, "t")
	c := openFor(t, dir, Options{Model: old}, eager)
	must(c.PutTable(ctx, rows.Subset(rand.New(rand.NewPCG(1, 1)).Perm(39)), TableOptions{}))
	check(c.Put(ctx, Item{ID: "gone", Text: "word1"}))
	check(c.SetModel(ctx, model, func(done, total int) {
		if done != 40 || total != 40 || c.Model() != old || len(must(c.Search(ctx, Query{Text: "topic1"}))) != 10 {
			t.Errorf("at %d of %d, the old model does not serve", done, total)
		}
		check(c.Delete(ctx, "gone"))
		for i := range rows.Len() {
			check(c.Put(ctx, Item{ID: fmt.Sprint(i + 1), Text: rows.Text(i), Label: rows.Labels[i]}))
		}
	}))
	checkDistances(t, c, model, rows, rows)
	check(c.Close())
	checkDistances(t, openFor(t, dir, Options{Model: model}, eager), model, rows, rows)
}

func TestAFailedChangeOfModelChangesNothing(t *testing.T) {
	dir, old, rows := t.TempDir(), textModel(1), table(2, 20, "t")
	c := openFor(t, dir, Options{Model: old}, defaultThresholds)
	must(c.PutTable(t.Context(), rows, TableOptions{}))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if err := c.SetModel(ctx, textModel(2), func(int, int) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Errorf("when cancelled: %v", err)
	}
	err := c.SetModel(t.Context(), fit(table(1, 30, "n"), 2), nil)
	if !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), `item "1"`) {
		t.Errorf("to a model of numbers: %v", err)
	}
	checkDistances(t, c, old, rows, rows)
	check(c.Close())
	checkDistances(t, openFor(t, dir, Options{Model: old}, defaultThresholds), old, rows, rows)
}

func TestVectorsMoveToAModelAndFollowTheirColumns(t *testing.T) {
	rows, reversed := table(2, 20, "n"), table(1, 30, "n")
	c := openFor(t, "", Options{Width: 5}, defaultThresholds)
	must(c.PutTable(t.Context(), rows, TableOptions{}))
	want := slices.Collect(c.All())
	model := fit(table(1, 30, "n"), 2)
	check(c.SetModel(t.Context(), model, nil))
	checkDistances(t, c, model, rows, rows)
	if got := slices.Collect(c.All()); !reflect.DeepEqual(got, want) {
		t.Errorf("the items are %v, want %v", got, want)
	}
	slices.Reverse(reversed.Columns)
	model = fit(reversed, 3)
	check(c.SetModel(t.Context(), model, nil))
	checkDistances(t, c, model, rows, rows)
}

func TestTablesAreNumberedAndCheckedWhole(t *testing.T) {
	ctx, model := t.Context(), fit(table(1, 30, "n"), 2)
	c := openFor(t, "", Options{Model: model}, defaultThresholds)
	check(c.Put(ctx, Item{ID: "41", Vector: make([]float32, 5)}))
	rows := table(2, 2, "n")
	rows.Numbers.Set(1, 2, float32(math.Inf(1)))
	_, err := c.PutTable(ctx, rows, TableOptions{})
	if !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), "rows: row 2") || c.Len() != 1 {
		t.Errorf("with an infinity: %v", err)
	}
	rows.Numbers.Set(1, 2, float32(math.NaN()))
	if ids := must(c.PutTable(ctx, rows, TableOptions{})); !slices.Equal(ids, []string{"42", "43"}) {
		t.Errorf("the ids are %v", ids)
	}
	rows.Numbers.Set(1, 0, math.MaxFloat32)
	_, err = c.PutTable(ctx, rows, TableOptions{FillMissing: true})
	if !strings.Contains(fmt.Sprint(err), "row 2: its numbers are too large") {
		t.Errorf("with a huge number: %v", err)
	}
	rows.Columns[0] = "other"
	if _, err := c.PutTable(ctx, rows, TableOptions{}); !errors.Is(err, data.ErrColumns) {
		t.Errorf("without a column: %v", err)
	}
}
