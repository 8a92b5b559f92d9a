package topic

import (
	"slices"
	"testing"

	"github.com/evenness/evenness/mat"
)

func TestNegativeCountIsTakenAsZero(t *testing.T) {
	e := &encoder{mat.FromSlice(2, 2, []float32{0.9, 0.2, 0.1, 0.8})}
	got, want := make([]float32, 2), make([]float32, 2)
	e.Shares(want, []int32{0, 1}, []float32{0, 3})
	for _, count := range []float32{-5, -1e20} {
		e.Shares(got, []int32{0, 1}, []float32{count, 3})
		if !slices.Equal(got, want) {
			t.Fatalf("a count of %v gives %v, want %v", count, got, want)
		}
	}
}
