package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/evenness/evenness/eig"
	"github.com/evenness/evenness/mat"
)

func symmetricGaussian(n int) *mat.Dense[float64] {
	s := gaussian[float64](n, n)
	mat.AddScaled(s, 1, s.T().Clone())
	return s
}

// benchLinalg sets the solvers and decompositions beside numpy.linalg's, which also names the cases.
func benchLinalg(*peer) {
	peers, stop := startBLAS()
	defer stop()
	heading("beside numpy.linalg, ms", blasBuilds...)
	type matrix = *mat.Dense[float64]
	for _, c := range []struct {
		name   string
		shapes []shape // rows, columns and right-hand sides
		call   func(a, b matrix) error
	}{
		{"solve", []shape{{200, 200, 1}, {200, 200, 200}, {1000, 1000, 1}, {1000, 1000, 1000}},
			func(a, b matrix) error { _, err := mat.Solve(a, b); return err }},
		{"inv", []shape{{200, 200}, {1000, 1000}}, func(a, _ matrix) error { _, err := mat.Inverse(a); return err }},
		{"svd", []shape{{200, 200}, {1000, 1000}, {10000, 200}},
			func(a, _ matrix) error { _, _, _, err := eig.SVD(a); return err }},
		{"svdvals", []shape{{1000, 1000}}, func(a, _ matrix) error { _, err := eig.SingularValues(a); return err }},
		{"eigh", []shape{{50, 50}, {200, 200}, {500, 500}, {1000, 1000}, {2000, 2000}},
			func(a, _ matrix) error { _, _, err := eig.Sym(a); return err }},
		{"eigvalsh", []shape{{1000, 1000}, {2000, 2000}, {4000, 4000}},
			func(a, _ matrix) error { _, err := eig.Values(a); return err }},
	} {
		for _, s := range c.shapes {
			name := strings.TrimSuffix(fmt.Sprint(c.name, " ", s), "x0")
			if !strings.Contains(name, *only) {
				continue
			}
			a, b := gaussian[float64](s[0], s[1]), gaussian[float64](s[0], s[2])
			if strings.HasPrefix(c.name, "eig") {
				a = symmetricGaussian(s[0])
			}
			versus(name, time.Millisecond, timed(func() { check(c.call(a, b)) }),
				sidesOf(peers, "linalg", c.name, s[0], s[1], s[2])...)
		}
	}
}
