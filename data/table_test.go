package data_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/tabletest"
	"github.com/evenness/evenness/mat"
)

func ExampleSplit() {
	t := &data.Table{Labels: []string{"a", "a", "a", "a", "b", "b", "b", "b", "c"}}
	train, held, err := data.Split(t.Labels, 0.25, 1)
	if err != nil {
		panic(err)
	}
	fmt.Println(t.Subset(train).Labels, t.Subset(held).Labels)
	// Output: [a a a b b b c] [a b]
}

func TestSplitOfManySmallClasses(t *testing.T) {
	var labels []string
	for i := range 3000 {
		labels = append(labels, fmt.Sprint(i%1000))
	}
	train, held, err := data.Split(labels, 0.1, 1)
	if err != nil || len(held) != 300 || !slices.IsSorted(train) || !slices.IsSorted(held) {
		t.Fatalf("%d rows held out, %v", len(held), err)
	}
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(train, held))))
	if len(all) != 3000 || len(train) != 2700 {
		t.Error("the parts do not divide the rows")
	}
	_, same, _ := data.Split(labels, 0.1, 1)
	_, other, _ := data.Split(labels, 0.1, 2)
	if !slices.Equal(held, same) || slices.Equal(held, other) {
		t.Error("the seed does not decide the split")
	}
	train, _, _ = data.Split(labels, 0.99, 1)
	if len(train) != 1000 {
		t.Errorf("%d rows are left to train 1000 classes", len(train))
	}
}

func TestImpossibleSplits(t *testing.T) {
	for _, fraction := range []float64{0, 1, 20, 0.5} {
		if _, _, err := data.Split([]string{"a", "b", "c"}, fraction, 1); err == nil {
			t.Errorf("%v of three single rows is accepted", fraction)
		}
	}
}

func TestSubsetKeepsEveryPart(t *testing.T) {
	sparse := mat.NewCSR[float32](1)
	for _, v := range []float32{1, 2, 3} {
		sparse.AppendRow([]int32{0}, []float32{v})
	}
	abc := []string{"a", "b", "c"}
	for _, table := range []*data.Table{{Sparse: sparse}, {Numbers: mat.FromSlice(3, 1, []float32{1, 2, 3})}} {
		table.Source, table.IDs, table.Labels = "x.npz", abc, abc
		table.Categories = []data.TextColumn{{Name: "c", Values: abc}}
		table.Texts = []data.TextColumn{{Name: "t", Values: abc}}
		s := table.Subset([]int{2, 0})
		tabletest.Check(t, "subset", s, nil, `id["c" "a"] y["c" "a"] [[3] [1]] c=["c" "a"] t:["c" "a"]`)
		if got := s.Subset([]int{0}).Where(0); got != "x.npz: row 3" {
			t.Errorf("a subset's subset is at %s", got)
		}
	}
}

func TestMatchColumnsPrefersTheExactCase(t *testing.T) {
	got := data.MatchColumns([]string{"x", "X", "Age"}, []string{"X", "age", "x", "y"})
	if !slices.Equal(got, []int{1, 2, 0, -1}) {
		t.Error(got)
	}
}

func TestRowsWithSeveralLabelsAreSplitByTheCommonest(t *testing.T) {
	table := &data.Table{Labels: []string{"a|b", "c|b", "d", "", "b|e"}, LabelSeparator: "|"}
	if got := table.Strata(); !slices.Equal(got, []string{"b", "b", "d", "", "b"}) {
		t.Errorf("got %q", got)
	}
}
