// Package gradcheck tests a gradient against finite differences.
//
// The central difference (f(x+h) − f(x−h)) / 2h is off by about h²·f‴/6 from
// truncation and by u·|f|/h from rounding, where u is the unit roundoff. In
// float64 with h = 1e-6 both are near 1e-10, so a gradient can be held to six
// digits, and a missing term has nowhere to hide.
package gradcheck

import (
	"math"
	"testing"
)

const (
	step      = 1e-6  // h, relative to an element larger than 1
	tolerance = 1e-6  // relative to the gradient's largest element
	noise     = 1e-14 // the rounding error allowed in f, relative to an f larger than 1
)

// Check fails the test unless grad is the gradient of f with respect to x.
//
// f must read x, which Check changes an element at a time and then restores.
// It may overwrite grad, since Check works from a copy.
func Check(t testing.TB, name string, x, grad []float64, f func() float64) {
	t.Helper()
	if len(x) != len(grad) || len(x) == 0 {
		t.Errorf("%s: a gradient of %d elements for %d variables", name, len(grad), len(x))
		return
	}
	grad = append([]float64(nil), grad...)
	largest := 0.0
	for _, g := range grad {
		largest = max(largest, math.Abs(g))
	}
	for i, original := range x {
		h := step * max(1, math.Abs(original))
		x[i] = original + h
		above := f()
		x[i] = original - h
		below := f()
		x[i] = original

		want := (above - below) / (2 * h)
		allowed := tolerance*largest + noise*max(1, math.Abs(above))/h
		if miss := math.Abs(grad[i] - want); !(miss <= allowed) || math.IsInf(allowed, 0) {
			t.Errorf("%s: element %d of the gradient is %.10g, but finite differences give %.10g",
				name, i, grad[i], want)
			return
		}
	}
}
