package eig

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/mat"
)

func TestLeading(t *testing.T) {
	t.Run("float32", func(t *testing.T) { testLeading[float32](t, 1e-5, 1e25) })
	t.Run("float64", func(t *testing.T) { testLeading[float64](t, 1e-13, 1e250) })
}

func testLeading[T mat.Float](t *testing.T, tolerance, huge float64) {
	falling := func(i int) float64 { return math.Pow(0.5, float64(i)) }
	lowRank := func(i int) float64 { return float64(max(3-i, 0)) / 3 }
	for _, c := range []struct {
		name        string
		n, k, calls int
		scale       float64
		value       func(i int) float64
		opts        LeadingOptions
	}{
		{"falling", 60, 6, 5, 1, falling, LeadingOptions{}},
		{"huge", 60, 6, 5, huge, falling, LeadingOptions{}},
		{"tiny", 60, 6, 5, 1 / huge, falling, LeadingOptions{}},
		{"falling below rounding", 90, 60, 3, 1, falling, LeadingOptions{Iterations: 2}},
		{"low rank", 60, 8, 2, 1, lowRank, LeadingOptions{Iterations: 1, Seed: 5}},
		{"low rank, one product", 30, 8, 1, 1, lowRank, LeadingOptions{Iterations: -1}},
		{"zero", 30, 4, 5, 1, constant(0), LeadingOptions{}},
		{"identity", 30, 4, 5, 1, constant(1), LeadingOptions{Extra: -1}},
		{"everything", 7, 7, 5, 1, falling, LeadingOptions{Extra: math.MaxInt}},
		{"nothing", 7, 0, 0, 1, falling, LeadingOptions{}},
	} {
		t.Run(c.name, func(t *testing.T) {
			exact, a, calls := rotated(seeded(c.n), tabulate(c.n, c.value)), mat.New[T](c.n, c.n), 0
			mat.Convert(a, exact)
			apply := func(dst, x *mat.Dense[T]) error {
				calls++
				mat.MulAdd(dst, T(c.scale), a, x)
				return nil
			}
			values, vectors, err := Leading(t.Context(), c.n, c.k, apply, c.opts)
			if err != nil || calls != c.calls || len(values) != c.k {
				t.Fatalf("%d values after %d calls, and the error %v", len(values), calls, err)
			}
			v, want := mat.New[float64](c.n, c.k), diagonal(tabulate(c.k, c.value))
			mat.Convert(v, vectors)
			unscaled := tabulate(c.k, func(i int) float64 { return values[i] / c.scale })
			checkClose(t, "values", diagonal(unscaled), want, tolerance)
			checkClose(t, "vᵀ·v", product(v.T(), v), mat.Identity[float64](c.k), tolerance)
			checkClose(t, "a·v", product(exact, v), product(v, want), tolerance)
			_, again, _ := Leading(t.Context(), c.n, c.k, apply, c.opts)
			if !slices.Equal(again.Data(), vectors.Data()) {
				t.Error("the same seed gave other vectors")
			}
		})
	}
}

func TestLeadingErrors(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	broken := errors.New("broken")
	for _, c := range []struct {
		ctx   context.Context
		apply func(dst, x *matrix) error
		want  error
	}{
		{cancelled, func(_, _ *matrix) error { return nil }, context.Canceled},
		{t.Context(), func(_, _ *matrix) error { return broken }, broken},
		{t.Context(), func(dst, _ *matrix) error { dst.Set(3, 1, math.NaN()); return nil }, ErrNotFinite},
	} {
		if _, _, err := Leading(c.ctx, 20, 2, c.apply, LeadingOptions{}); !errors.Is(err, c.want) {
			t.Errorf("got %v, want %v", err, c.want)
		}
	}
}

// BenchmarkLeading has a diagonal operator, so as to show Leading's own cost.
func BenchmarkLeading(b *testing.B) {
	const n = 5000
	apply := func(dst, x *mat.Dense[float32]) error {
		for i := range n {
			asm.Axpy(1/float32(i+1), x.Row(i), dst.Row(i))
		}
		return nil
	}
	for b.Loop() {
		if _, _, err := Leading(b.Context(), n, 200, apply, LeadingOptions{Iterations: 2}); err != nil {
			b.Fatal(err)
		}
	}
}
