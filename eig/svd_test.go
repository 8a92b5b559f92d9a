package eig

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/evenness/evenness/internal/eigcheck"
	"github.com/evenness/evenness/mat"
)

func judgeSVD(t *testing.T, all []eigcheck.Sample) {
	var worstResidual, worstOrthogonality float64
	for _, c := range all {
		before := c.A.Clone()
		u, sigma, v, err := SVD(c.A)
		alone, errAlone := SingularValues(c.A)
		if err != nil || errAlone != nil || !slices.Equal(c.A.Data(), before.Data()) {
			t.Fatalf("%s: %v, %v, or the input changed", c.Name, err, errAlone)
		}
		residual, orthogonality := eigcheck.CheckSVD(t, c.Name, c.A, u, sigma, v)
		worstResidual, worstOrthogonality = max(worstResidual, residual), max(worstOrthogonality, orthogonality)
		for _, want := range [][]float64{c.Sigma, alone} {
			if len(want) > 0 {
				eigcheck.Near(t, c.Name+", values", mat.Diagonal(sigma), mat.Diagonal(want), want[0], max(c.A.Dims()))
			}
		}
	}
	t.Logf("worst of %d: residual %.2f, orthogonality %.2f", len(all), worstResidual, worstOrthogonality)
}

func TestSVDRatios(t *testing.T) {
	var all []eigcheck.Sample
	for _, s := range [][2]int{{0, 0}, {0, 3}, {3, 0}, {1, 1}, {1, 7}, {7, 1}, {2, 2}, {3, 2}, {5, 5}, {9, 17}} {
		all = append(all, eigcheck.Hard(s[0], s[1], 1e300, 1e-300, 1e138, 1e-138)...)
	}
	if !testing.Short() {
		all = slices.Concat(all, eigcheck.Hard(40, 40, 1e300, 1e-300), eigcheck.Hard(200, 31), eigcheck.Hard(165, 165))
	}
	judgeSVD(t, all)
}

func TestSVDOnEveryPath(t *testing.T) {
	lowerThresholds(t)
	judgeSVD(t, slices.Concat(eigcheck.Hard(4, 4), eigcheck.Hard(13, 13), eigcheck.Hard(30, 26)))
}

// In these, every reflection is nearly constant, so that rounding errors add up where they would otherwise cancel.
func TestSVDOfEqualElements(t *testing.T) {
	if testing.Short() {
		t.Skip("large matrices")
	}
	steps := func(i, j int) float64 { return float64(min(max(i-j+1, 0), 1)) }
	judgeSVD(t, []eigcheck.Sample{
		{Name: "tenths", A: eigcheck.Tabulate(226, 225, func(int, int) float64 { return 0.1 })},
		{Name: "steps", A: eigcheck.Tabulate(256, 255, steps)},
	})
}

// Läuchli's matrix has the singular values √(n + ε²) and ε. AᵀA rounds to a matrix of ones.
func TestSVDDoesNotSquareTheCondition(t *testing.T) {
	const n, epsilon = 6, 1e-11
	a := mat.VStack(mat.New[float64](1, n), mat.Diagonal(slices.Repeat([]float64{epsilon}, n)))
	mat.Fill(a.Slice(0, 1, 0, n), 1)
	_, sigma, _, err := SVD(a)
	if err != nil || math.Abs(sigma[1]/epsilon-1) > 1e-4 || math.Abs(sigma[n-1]/epsilon-1) > 1e-4 {
		t.Errorf("%v, %v", sigma, err)
	}
}

func TestZeroSingularValuesOfADiagonalAreExact(t *testing.T) {
	for _, want := range [][]float64{{0, 0, 0}, {2, 1, 0, 0, 0}} {
		if _, sigma, _, err := SVD(mat.Diagonal(want)); err != nil || !slices.Equal(sigma, want) {
			t.Errorf("%v gives %v, %v", want, sigma, err)
		}
	}
}

func TestRankAndPseudoInverse(t *testing.T) {
	rng := seeded(1)
	random := func(int, int) float64 { return rng.NormFloat64() }
	for _, s := range [][3]int{{0, 4, 0}, {5, 3, 0}, {1, 6, 1}, {8, 8, 8}, {8, 8, 5}, {30, 9, 4}, {9, 30, 9}} {
		m, n, rank := s[0], s[1], s[2]
		a := eigcheck.Product(eigcheck.Tabulate(m, rank, random), eigcheck.Tabulate(rank, n, random))
		x, err := PseudoInverse(a, 0)
		if got, errRank := Rank(a, 0); err != nil || errRank != nil || got != rank {
			t.Fatalf("%v: rank %d, %v, %v", s, got, err, errRank)
		}
		ax, xa := eigcheck.Product(a, x), eigcheck.Product(x, a)
		for i, pair := range [][2]*matrix{
			{eigcheck.Product(ax, a), a}, {eigcheck.Product(xa, x), x}, {ax, ax.T()}, {xa, xa.T()},
		} {
			if !mat.EqualApprox(pair[0], pair[1], 1e-11) {
				t.Errorf("%v: Penrose's condition %d fails", s, i+1)
			}
		}
	}
	if rank, _ := Rank(mat.Diagonal([]float64{100, 1e-3, 1}), 1e-3); rank != 2 {
		t.Errorf("rank %d at a tolerance", rank)
	}
}

func TestSVDRefusesWhatIsNotFinite(t *testing.T) {
	for _, bad := range []float64{math.NaN(), math.Inf(-1), math.MaxFloat64} {
		a := mat.FromSlice(3, 2, []float64{1, 2, bad, bad, 5, 6})
		_, _, _, err := SVD(a)
		_, errValues := SingularValues(a.T())
		_, errRank := Rank(a, 0)
		_, errInverse := PseudoInverse(a, 0)
		for _, err := range []error{err, errValues, errRank, errInverse} {
			if !errors.Is(err, ErrNotFinite) {
				t.Errorf("%g gives %v", bad, err)
			}
		}
	}
}

func TestAToleranceThatIsNotPositiveIsTheDefault(t *testing.T) {
	for _, tolerance := range []float64{0, -1, math.NaN()} {
		if rank, err := Rank(mat.Diagonal([]float64{2, 0}), tolerance); rank != 1 || err != nil {
			t.Errorf("tolerance %v: rank %d and %v, want 1", tolerance, rank, err)
		}
	}
}
