package mat_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/evenness/evenness/mat"
)

// integerView returns a view, transposed or not, of small integers, with which
// every result is exact.
func integerView(rng *rand.Rand, rows, cols int, transposed bool) *mat.Dense[float32] {
	if transposed {
		return integerView(rng, cols, rows, false).T()
	}
	whole := mat.New[float32](rows+2, cols+3)
	for i := range whole.Data() {
		whole.Data()[i] = float32(rng.IntN(9) - 4)
	}
	return whole.Slice(1, rows+1, 2, cols+2)
}

func wantElements(t *testing.T, name string, got *mat.Dense[float32], want func(i, j int) float32) {
	t.Helper()
	rows, cols := got.Dims()
	for i := range rows {
		for j := range cols {
			if got.At(i, j) != want(i, j) {
				t.Fatalf("%s: element (%d, %d) of %d×%d is %v, want %v",
					name, i, j, rows, cols, got.At(i, j), want(i, j))
			}
		}
	}
}

func naiveProduct(a, b *mat.Dense[float32]) func(i, j int) float32 {
	_, n := a.Dims()
	return func(i, j int) (sum float32) {
		for k := range n {
			sum += a.At(i, k) * b.At(k, j)
		}
		return sum
	}
}

func TestElementwiseOnViews(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for trial := range 200 {
		rows, cols := rng.IntN(40), rng.IntN(40)
		if trial < 4 {
			rows, cols = 901, 77 // several bands
		}
		dst, a := integerView(rng, rows, cols, trial&1 != 0), integerView(rng, rows, cols, trial&2 != 0)
		mat.Copy(dst, a)
		wantElements(t, "Copy", dst, a.At)
		wantElements(t, "Clone", a.Clone(), a.At)

		sums := make([]float32, cols)
		mat.ColumnSums(sums, a)
		mat.Fill(dst, 1)
		asRow := mat.FromSlice(1, cols, sums).Slice(0, min(1, cols), 0, cols)
		wantElements(t, "ColumnSums", asRow, naiveProduct(dst.T(), a))

		mat.Scale(3, dst)
		mat.AddScaled(dst, 2, a)
		mat.AddToRows(dst, -1, sums)
		wantElements(t, "Scale, AddScaled and AddToRows", dst, func(i, j int) float32 {
			return 3 + 2*a.At(i, j) - sums[j]
		})

		squares := 0.0
		for j := range cols {
			squares += float64(naiveProduct(a.T(), a)(j, j))
		}
		if got := mat.SumSquares(a); got != squares {
			t.Fatalf("SumSquares is %v, want %v", got, squares)
		}
	}
}

func TestProducts(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for trial := range 60 {
		m, n, k := rng.IntN(70), rng.IntN(70), rng.IntN(70)
		a, b := integerView(rng, m, k, trial&1 != 0), integerView(rng, k, n, false)
		c, gram, back := integerView(rng, m, n, false), mat.New[float32](k, k), mat.New[float32](k, n)
		mat.Mul(c, a, b)
		wantElements(t, "Mul", c, naiveProduct(a, b))
		mat.MulAdd(c, -1, a, b)
		wantElements(t, "MulAdd", c, func(int, int) float32 { return 0 })
		mat.Gram(gram, a)
		wantElements(t, "Gram", gram, naiveProduct(a.T(), a))

		s := mat.NewCSR[float32](k)
		for i := range m {
			var columns []int32
			var values []float32
			for j := range k {
				if a.At(i, j) != 0 {
					columns, values = append(columns, int32(j)), append(values, a.At(i, j))
				}
			}
			s.AppendRow(columns, values)
		}
		mat.MulSparse(c, s, b)
		wantElements(t, "MulSparse", c, naiveProduct(a, b))
		mat.MulSparseT(back, s, c)
		wantElements(t, "MulSparseT", back, naiveProduct(a.T(), c))
	}
}

func TestTransposingInPlacePanics(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("no panic")
		}
	}()
	a := mat.New[float64](3, 3)
	mat.Copy(a, a.T())
}

func ExampleMul() {
	a := mat.FromSlice(2, 3, []float32{1, 2, 3, 4, 5, 6})
	c := mat.New[float32](3, 3)
	mat.Mul(c, a.T(), a)
	fmt.Println(c.Row(0))
	// Output: [17 22 27]
}

func TestArithmeticAndNormsOnViews(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for trial := range 200 {
		m, n := rng.IntN(20), rng.IntN(20)
		a, b := integerView(rng, m, n, trial&1 != 0), integerView(rng, m, n, trial&2 != 0)
		dst := integerView(rng, m, n, trial&4 != 0)
		mat.Add(dst, a, b)
		wantElements(t, "Add", dst, func(i, j int) float32 { return a.At(i, j) + b.At(i, j) })
		mat.Sub(dst, b, dst)
		wantElements(t, "Sub", dst, func(i, j int) float32 { return -a.At(i, j) })
		mat.MulElem(dst, dst, b)
		wantElements(t, "MulElem", dst, func(i, j int) float32 { return -a.At(i, j) * b.At(i, j) })
		mat.Apply(dst, b, func(i, j int, v float32) float32 { return v + float32(i-2*j) + 0.5 })
		mat.DivElem(dst, a, dst)
		wantElements(t, "DivElem", dst, func(i, j int) float32 {
			return a.At(i, j) / (b.At(i, j) + float32(i-2*j) + 0.5)
		})
		either := func(i, j int) float32 { return []*mat.Dense[float32]{a, b}[i/m].At(i%m, j) }
		wantElements(t, "VStack", mat.VStack(a, b), either)
		wantElements(t, "HStack", mat.HStack(a.T(), b.T()).T(), either)
		for j := range n {
			dst.SetCol(j, a.Col(j))
		}
		wantElements(t, "Col", dst, a.At)

		var sum, squares, largest float64
		rows, columns := make([]float64, m+1), make([]float64, n+1)
		for at := range m * n {
			v := float64(a.At(at/n, at%n))
			sum, squares, largest = sum+v, squares+v*v, max(largest, v, -v)
			rows[at/n] += math.Abs(v)
			columns[at%n] += math.Abs(v)
		}
		got := []float64{mat.Sum(a), mat.Norm(a), mat.MaxAbs(a), mat.NormInf(a), mat.Norm1(a)}
		want := []float64{sum, math.Sqrt(squares), largest, slices.Max(rows), slices.Max(columns)}
		if !slices.Equal(got, want) {
			t.Fatalf("the sum and norms are %v, want %v", got, want)
		}
	}
}

func TestNormsAndEqualityAtTheExtremes(t *testing.T) {
	row := func(values ...float64) *mat.Dense[float64] { return mat.FromSlice(1, len(values), values) }
	for _, scale := range []float64{0x1p1000, 0x1p-1060} {
		if got := mat.Norm(row(3*scale, -4*scale)); got != 5*scale {
			t.Errorf("the norm is %g at a scale of %g", got, scale)
		}
	}
	bad, infinite := row(1, math.NaN(), 2), row(math.Inf(1))
	for i, norm := range []float64{mat.Norm(bad), mat.Norm1(bad), mat.NormInf(bad), mat.MaxAbs(bad)} {
		if !math.IsNaN(norm) {
			t.Errorf("norm %d passes over a NaN", i)
		}
	}
	if mat.EqualApprox(bad, bad, 1) || mat.EqualApprox(infinite, row(1), 1) || mat.EqualApprox(row(1, 1), row(1), 1) ||
		mat.EqualApprox(row(1), row(1.1), 0.01) || !mat.EqualApprox(infinite, infinite, 0) ||
		!mat.EqualApprox(row(1e9, 0), row(1e9+1, 1e-9), 1e-8) {
		t.Error("EqualApprox misjudges")
	}
}

func ExampleDense_Format() {
	a := mat.FromSlice(2, 2, []float32{1, -20.5, 300, 0.1})
	fmt.Printf("%v\n%.2f\n", a, a.T())
	// Output:
	// [  1  -20.5]
	// [300    0.1]
	// [  1.00  300.00]
	// [-20.50    0.10]
}
