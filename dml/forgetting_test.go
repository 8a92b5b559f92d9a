package dml_test

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/mat"
)

// A classMaker returns 30 rows of each of some classes, which are numbered from 0 to 5.
type classMaker func(seed uint64, classes ...int) *data.Table

// clusters gives class k large values in feature k, among d.
func clusters(d int) classMaker {
	return func(seed uint64, classes ...int) *data.Table {
		rng := rand.New(rand.NewPCG(seed, 1))
		t := &data.Table{Numbers: mat.New[float32](30*len(classes), d)}
		for i := range 30 * len(classes) {
			class := classes[i%len(classes)]
			for j := range d {
				t.Numbers.Set(i, j, float32(rng.NormFloat64()))
			}
			t.Numbers.Row(i)[class] += 8
			t.Labels = append(t.Labels, fmt.Sprint("class", class))
		}
		return t
	}
}

// topics gives each class words of its own, among some that all share. If tagged is set, some rows have two classes.
func topics(tagged bool) classMaker {
	return func(seed uint64, classes ...int) *data.Table {
		rng := rand.New(rand.NewPCG(seed, 2))
		t := &data.Table{Texts: []data.TextColumn{{Name: "text"}}, LabelSeparator: "|"}
		for i := range 30 * len(classes) {
			own := []int{classes[i%len(classes)]}
			if tagged && i%5 == 0 {
				own = append(own, classes[(i+1)%len(classes)])
			}
			var words, labels []string
			for _, class := range own {
				for range 4 {
					words = append(words, fmt.Sprintf("own%dx%d common%d", class, rng.IntN(6), rng.IntN(10)))
				}
				labels = append(labels, fmt.Sprint("class", class))
			}
			t.Texts[0].Values = append(t.Texts[0].Values, strings.Join(words, " "))
			t.Labels = append(t.Labels, strings.Join(labels, "|"))
		}
		return t
	}
}

func TestWarmStartKeepsOldClasses(t *testing.T) {
	for name, c := range map[string]struct {
		rows  classMaker
		first dml.Options
		added []int
	}{
		"few numbers":   {clusters(6), dml.Options{}, []int{3, 4, 5}},
		"many numbers":  {clusters(40), dml.Options{Components: 12}, []int{3, 4, 5}},
		"one new class": {clusters(6), dml.Options{}, []int{3}},
		"a shared one":  {clusters(6), dml.Options{}, []int{2, 3}},
		"bins and head": {clusters(6), dml.Options{Loss: "softmax", Bins: 4, Hidden: 8, Components: 8}, []int{3, 4}},
		"texts":         {topics(false), dml.Options{Components: 12}, []int{3, 4, 5}},
		"tags":          {topics(true), dml.Options{Components: 12}, []int{3, 4, 5}},
	} {
		t.Run(name, func(t *testing.T) {
			c.first.Steps, c.first.Batch, c.first.Features.Tokens = 60, 32, "words"
			first := mustFit(t, c.rows(1, 0, 1, 2), c.first)
			added := c.rows(2, c.added...)
			var file bytes.Buffer
			if err := mustFit(t, added, dml.Options{Init: first, Batch: 32}).Write(&file); err != nil {
				t.Fatal(err)
			}
			second, err := dml.Read(&file)
			if err != nil {
				t.Fatal(err)
			}
			old := c.rows(3, 0, 1, 2)
			if before, after := shareRight(t, first, old), shareRight(t, second, old); after < before-0.02 {
				t.Errorf("accuracy on the old classes fell from %.3f to %.3f", before, after)
			}
			if got := shareRight(t, second, c.rows(4, c.added...)); got < 0.9 {
				t.Errorf("accuracy on the new classes is %.3f", got)
			}
			want := data.NewTags(added.LabelSets()).Counts()
			maps.Copy(want, first.ClassCounts())
			if got := second.ClassCounts(); !maps.Equal(got, want) {
				t.Errorf("the classes' counts are %v, and those of the real rows are %v", got, want)
			}
		})
	}
}

// shareRight returns the share of a table's rows whose predicted label is one of their own.
func shareRight(t *testing.T, m *dml.Model, table *data.Table) (share float64) {
	t.Helper()
	rows, err := m.Pipeline().Transform(table)
	if err != nil {
		t.Fatal(err)
	}
	predictions, err := m.ClassifyRows(t.Context(), rows, dml.ClassifyOptions{})
	if err != nil {
		t.Fatal(err)
	}
	for i, labels := range table.LabelSets() {
		if slices.Contains(labels, predictions[i].Label) {
			share += 1 / float64(table.Len())
		}
	}
	return share
}
