package data_test

import (
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/evenness/evenness/data"
)

func classesOfSizes(sizes ...int) (labels []string) {
	for class, size := range sizes {
		labels = append(labels, slices.Repeat([]string{strconv.Itoa(class)}, size)...)
	}
	return labels
}

func TestClassesRelate(t *testing.T) {
	got := make([]data.Relation, 3)
	data.NewClasses([]string{"-1", "+1", "-1"}).Relate(got, 0, []int{2, 1, 0})
	if want := []data.Relation{data.Similar, data.Dissimilar, data.Unknown}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSamplerBalance(t *testing.T) {
	labels := classesOfSizes(9000, 1000)
	for balance, want := range map[float64]float64{0: 0.1, 0.5: 0.25, 1: 0.5} {
		sampler, rare := data.NewSampler(data.NewClasses(labels), 50, balance, 1), 0
		for range 400 {
			for _, row := range sampler.Next() {
				rare += row / 9000
			}
		}
		if got := float64(rare) / 20000; math.Abs(got-want) > 0.015 {
			t.Errorf("balance %v: the rare class has %v of the rows, want %v", balance, got, want)
		}
	}
}

func TestSamplerWithFewerRowsThanABatch(t *testing.T) {
	got := data.NewSampler(data.NewClasses(classesOfSizes(3, 3, 1)), 256, 0.5, 1).Next()
	slices.Sort(got)
	if !slices.Equal(got, []int{0, 1, 2, 3, 4, 5, 6}) {
		t.Errorf("got %v, want every row once", got)
	}
}

func TestSamplerWithThousandsOfClasses(t *testing.T) {
	labels := classesOfSizes(append(slices.Repeat([]int{6, 5, 7, 1, 11}, 700), 1000)...)
	sampler, seen := data.NewSampler(data.NewClasses(labels), 256, 0.5, 1), map[string]bool{}
	for range 400 {
		batch, counts := slices.Clone(sampler.Next()), map[string]int{}
		for _, row := range batch {
			counts[labels[row]]++
			seen[labels[row]] = true
		}
		slices.Sort(batch)
		if len(slices.Compact(batch)) != 256 || len(counts) > 150 {
			t.Fatalf("a batch has %d distinct rows of %d classes", len(slices.Compact(batch)), len(counts))
		}
	}
	if len(seen) != 3501 {
		t.Errorf("%d of 3501 classes were drawn", len(seen))
	}
}
