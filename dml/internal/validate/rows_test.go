package validate

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/slice"
)

func TestSubsampleKeepsPartners(t *testing.T) {
	for _, classes := range []int{5, 1000} {
		labels, rows := make([]string, 4000), make([]int, 4000)
		for i := range rows {
			labels[i], rows[i] = fmt.Sprint(i%classes), i
		}
		kept, sizes := subsample(labels, rows, 200, 1), map[string]int{}
		for _, row := range kept {
			sizes[labels[row]]++
		}
		if len(kept) < 190 || len(kept) > 201 || len(kept) < 4*len(sizes) {
			t.Errorf("of %d classes, %d rows in %d classes are kept", classes, len(kept), len(sizes))
		}
	}
}

func TestNoHeldOutRowOrClassIsTrainedOn(t *testing.T) {
	var labels []string
	for i := range 120 {
		labels = append(labels, fmt.Sprint("class ", i%12))
	}
	v, err := ByRows(Labelled{Classes: data.NewClasses(labels)}, Plan{Folds: 3, K: 10, Unseen: true, Aim: Overall})
	if err != nil || len(v.Folds) != 3 {
		t.Fatal(v, err)
	}
	timesUnseen := map[string]int{}
	for _, fold := range v.Folds {
		unseen := fold.scorer.(*rowScorer).unseen
		all := slices.Sorted(slices.Values(slices.Concat(fold.Rows, fold.Held, unseen)))
		if !slices.Equal(all, slice.UpTo(120)) {
			t.Errorf("a fold's parts have the rows %v", all)
		}
		for _, label := range slices.Compact(slices.Sorted(slices.Values(slice.Pick(labels, unseen)))) {
			timesUnseen[label]++
			if slices.Contains(fold.Classes.Names(), label) {
				t.Errorf("%s is both unseen and trained on", label)
			}
		}
	}
	if len(timesUnseen) != 12 || slices.Max(slices.Collect(maps.Values(timesUnseen))) != 1 {
		t.Errorf("the classes are held out so often: %v", timesUnseen)
	}
}
