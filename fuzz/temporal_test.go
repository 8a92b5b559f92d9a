package fuzz

import (
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/temporal"
	"github.com/evenness/evenness/mat"
)

// FuzzDates gives any two cells as the times of the values 0 and 1. They must be
// refused, or leave the mean at a half.
func FuzzDates(f *testing.F) {
	f.Add("2021-03-13T18:00:00+02:00", "March 14th, 2021 6:00 pm")
	f.Add("13/03/21", "1.4.2021 10:15:30.5")
	f.Add("2,5", "1e3")
	f.Fuzz(func(t *testing.T, first, second string) {
		wide, err := temporal.Features(&data.Table{
			IDs: []string{"a", "a"}, Numbers: mat.FromSlice(2, 1, []float32{0, 1}),
			Categories: []data.TextColumn{
				{Name: "time", Values: []string{first, second}},
				{Name: "item", Values: []string{"x", "x"}},
			},
		}, temporal.Options{})
		if err == nil && (wide.Numbers.At(0, 0) != 0.5 || wide.Numbers.At(0, 2) != 0) {
			t.Fatalf("got %v", wide.Numbers.Data())
		}
	})
}
