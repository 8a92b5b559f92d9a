package eig

import (
	"math"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/evenness/evenness/internal/bidiagonal"
	"github.com/evenness/evenness/internal/eigcheck"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/tridiagonal"
)

type solver struct {
	name  string
	solve func(*matrix) ([]float64, *matrix, error)
}

var solvers = []solver{{"Sym", Sym}, {"QR", QR}, {"Jacobi", Jacobi}}

// set changes a threshold for the length of a test.
func set(t *testing.T, threshold *int, value int) {
	old := *threshold
	*threshold = value
	t.Cleanup(func() { *threshold = old })
}

// lowerThresholds sends small matrices down the paths meant for large ones.
func lowerThresholds(t *testing.T) {
	for threshold, value := range map[*int]int{&threadedSize: 4, &leafSize: 1, &blockSize: 2,
		&stripSize: 3, &wideSize: 20, &rootsPerTask: 2, &savedSteps: 1, &stripElements: 1,
		&tridiagonal.BandedSize: 3, &tridiagonal.BlockedSize: 9, &bidiagonal.BandRows: 3,
		&tridiagonal.TwoStageSize: 1, &tridiagonal.BandWidth: 3, &tridiagonal.TaskRows: 5, &tridiagonal.LegSteps: 1} {
		set(t, threshold, value)
	}
	waking := parallel.WakingWork
	parallel.WakingWork = 0
	t.Cleanup(func() { parallel.WakingWork = waking })
}

// judge checks s on every sample, and logs the worst ratios.
func (s solver) judge(t *testing.T, all []sample) {
	var ratios [2]float64
	var names [2]string
	for _, c := range all {
		before := c.a.Clone()
		values, vectors, err := s.solve(c.a)
		if err != nil {
			t.Fatalf("%s, size %d: %v", c.name, order(c.a), err)
		}
		if !slices.Equal(c.a.Data(), before.Data()) {
			t.Fatalf("%s: the input changed", c.name)
		}
		residual, orthogonality := eigcheck.Check(t, c.name, c.a, values, vectors)
		eigcheck.Agree(t, c.name, c.a, values, c.values)
		if s.name == "Sym" {
			alone, err := Values(c.a)
			if err != nil || len(alone) != len(values) {
				t.Fatalf("%s: Values gives %v, %v", c.name, alone, err)
			}
			eigcheck.Agree(t, c.name+", values alone", c.a, alone, values)
		}
		for i, ratio := range []float64{residual, orthogonality} {
			if ratio > ratios[i] {
				ratios[i], names[i] = ratio, c.name+", size "+strconv.Itoa(len(values))
			}
		}
	}
	t.Logf("worst of %d: residual %.2f (%s), orthogonality %.2f (%s)",
		len(all), ratios[0], names[0], ratios[1], names[1])
}

// atEveryScale returns the samples of the given sizes, also scaled to where
// squares, and the elements themselves, nearly leave the range of a float64.
func atEveryScale(sizes ...int) (all []sample) {
	for _, n := range sizes {
		for _, c := range samples(n) {
			all = append(all, c, c.times(1e138), c.times(1e-138), c.times(1e300), c.times(1e-300))
		}
	}
	return all
}

func TestRatios(t *testing.T) {
	all := atEveryScale(0, 1, 2, 3, 5, 17)
	if !testing.Short() {
		all = slices.Concat(all, atEveryScale(4, 10, 16, 33, 50), samples(105))
	}
	for _, s := range solvers {
		t.Run(s.name, func(t *testing.T) { s.judge(t, all) })
	}
}

func TestRatiosOnEveryPath(t *testing.T) {
	lowerThresholds(t)
	all := slices.Concat(atEveryScale(2, 3, 4, 7), samples(13), samples(26))
	if !testing.Short() {
		all = slices.Concat(all, samples(43), samples(70))
	}
	for _, s := range solvers[:2] {
		t.Run(s.name, func(t *testing.T) { s.judge(t, all) })
	}
}

func TestRatiosWhenLarge(t *testing.T) {
	if testing.Short() {
		t.Skip("large matrices")
	}
	set(t, &tridiagonal.TwoStageSize, 100)
	all := append(samples(170), sample{"uniform", uniform(seeded(0), 531), nil})
	for _, s := range solvers[:2] {
		t.Run(s.name, func(t *testing.T) { s.judge(t, all) })
	}
}

// TestCollection runs on Marques, Demmel, Vömel and Parlett's hard tridiagonal
// matrices. Jacobi gets the large ones only if EVENNESS_SLOW is set.
func TestCollection(t *testing.T) {
	root := os.Getenv("EVENNESS_DATA")
	if root == "" {
		t.Skip("EVENNESS_DATA is not set")
	}
	files, _ := filepath.Glob(filepath.Join(root, "tridiagonal", "*.dat"))
	if len(files) == 0 {
		t.Fatal("no tridiagonal/*.dat in ", root)
	}
	var all []sample
	for _, file := range files {
		rows, values := readNumbers(t, file), readNumbers(t, strings.TrimSuffix(file, "dat")+"eig")[1:]
		a := tridiagonalMatrix(int(rows[0]),
			func(i int) float64 { return rows[3*i+2] },
			func(i int) float64 { return rows[3*i+3] })
		slices.Sort(values)
		all = append(all, sample{filepath.Base(file), a, values})
	}
	for _, s := range solvers {
		limit := math.MaxInt
		if testing.Short() {
			limit = 70
		} else if s.name == "Jacobi" && os.Getenv("EVENNESS_SLOW") == "" {
			limit = 200
		}
		t.Run(s.name, func(t *testing.T) {
			s.judge(t, slices.DeleteFunc(slices.Clone(all), func(c sample) bool { return order(c.a) > limit }))
		})
	}
}

func readNumbers(t *testing.T, file string) (numbers []float64) {
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	for _, field := range strings.Fields(string(text)) {
		v, err := strconv.ParseFloat(field, 64)
		if err != nil {
			t.Fatal(file, err)
		}
		numbers = append(numbers, v)
	}
	return numbers
}

// countBelow returns how many eigenvalues of a are less than x. By Sylvester's
// law of inertia, that is the number of negative pivots of a − xI.
func countBelow(a *matrix, x float64) (count int) {
	number := func(v float64) *big.Float { return big.NewFloat(v).SetPrec(2000) }
	n := order(a)
	m := make([][]*big.Float, n)
	for i := range m {
		for j := range n {
			m[i] = append(m[i], number(a.At(i, j)))
		}
		m[i][i].Sub(m[i][i], number(x))
	}
	for k := range n {
		if m[k][k].Sign() < 0 {
			count++
		}
		for i := k + 1; i < n; i++ {
			factor := number(0).Quo(m[i][k], m[k][k])
			for j := k + 1; j <= i; j++ {
				m[i][j].Sub(m[i][j], number(0).Mul(factor, m[j][k]))
			}
		}
	}
	return count
}

func TestJacobiRelativeAccuracy(t *testing.T) {
	const n, tolerance = 12, 16 * ulp
	rng := seeded(n)
	core, shuffled := rotated(rng, tabulate(n, func(i int) float64 { return 1 + float64(i)/4 })), rng.Perm(n)
	for name, place := range map[string]func(int) int{
		"down":     func(i int) int { return i },
		"up":       func(i int) int { return n - 1 - i },
		"shuffled": func(i int) int { return shuffled[i] },
	} {
		for _, ratio := range []float64{0.03, 1e-12} { // spectra that span 33 and 264 orders of magnitude
			a := symmetric(n, func(i, j int) float64 {
				return core.At(i, j) * math.Pow(ratio, float64(place(i)+place(j)))
			})
			values, _, err := Jacobi(a)
			if err != nil {
				t.Fatal(err)
			}
			for k, v := range values {
				if countBelow(a, v*(1-tolerance)) != k || countBelow(a, v*(1+tolerance)) != k+1 {
					t.Errorf("graded %s by %g: eigenvalue %d is not within %g of %g", name, ratio, k, tolerance, v)
				}
			}
		}
	}
}
