package eig

// Multiplying by A stretches each eigenvector by its eigenvalue, so a block of
// random vectors turns towards the leading ones (Halko, Martinsson and Tropp).
// With m columns, the error in vector k shrinks by λ[m+1]/λ[k] each time, which is
// why a few spare columns help. The block is made orthonormal after each product,
// or all its columns would collapse onto the first eigenvector.
//
// With Q that block, the last product Y = AQ is used twice. It gives the small
// matrix B = QᵀAQ, and it is itself a better basis than Q. Nyström's approximation
// of a positive semidefinite A draws on both:
//
//	A ≈ Y·B⁻¹·Yᵀ = P·(R·B⁻¹·Rᵀ)·Pᵀ,   where Y = PR.
//
// The m×m matrix in the middle is decomposed, and P carries its vectors back. If
// A's rank is below m, some eigenvalues of B are mere rounding errors. Raising
// them to a floor keeps the inverse from magnifying the like errors in Y.

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/mat"
)

// LeadingOptions are the settings of [Leading]. The zero value works.
type LeadingOptions struct {
	// Iterations is the number of products that refine the random start. Zero
	// means 4, and a negative number means none.
	Iterations int
	// Extra is the number of spare vectors. Zero means 10, and a negative number
	// means none.
	Extra int
	// Seed chooses the random start.
	Seed uint64
}

// Leading approximates the k largest eigenvalues of a symmetric positive
// semidefinite n×n matrix A, in descending order, and their eigenvectors, which
// are the orthonormal columns of an n×k matrix. The result is exact if A's rank
// is at most k + Extra, and is good if the spectrum has fallen well by then.
//
// A is known only through apply, which must set dst = A·x. Both have n rows and
// min(k+Extra, n) columns, and are stored by rows; dst arrives as zeros. apply is
// called Iterations+1 times, so it is also the place to report progress. An error
// from it, or from ctx, ends the work and is returned.
func Leading[T mat.Float](
	ctx context.Context, n, k int, apply func(dst, x *mat.Dense[T]) error, opts LeadingOptions,
) (values []float64, vectors *mat.Dense[T], err error) {
	if k < 0 || k > n {
		panic(fmt.Sprintf("eig: %d leading vectors of a %d×%[2]d matrix", k, n))
	}
	if k == 0 {
		return nil, mat.New[T](n, 0), nil
	}
	m, iterations := k+min(setting(opts.Extra, 10), n-k), setting(opts.Iterations, 4)
	q, y := mat.New[T](n, m), mat.New[T](n, m)
	rng := rand.New(rand.NewPCG(opts.Seed, 0))
	for i, start, size := 0, y.Data(), 1/math.Sqrt(float64(n)); i < len(start); i++ {
		start[i] = T(size * rng.NormFloat64())
	}
	for step := range iterations + 1 {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		if step == 0 && iterations > 0 && 4*m <= n { // A few long random vectors are near enough to orthonormal.
			q, y = y, q
		} else if err := mat.QR(q, nil, y); err != nil {
			return nil, nil, err
		}
		mat.Fill(y, 0)
		if err := apply(y, q); err != nil {
			return nil, nil, err
		}
		if largest := mat.MaxAbs(y); !finite(largest) {
			return nil, nil, fmt.Errorf("eig: %w: the operator gave %g", ErrNotFinite, largest)
		}
	}
	return nystrom(q, y, k)
}

// setting returns an option's value, given what zero stands for.
func setting(value, ifZero int) int {
	if value == 0 {
		return ifZero
	}
	return max(value, 0)
}

// nystrom returns k eigenpairs from an orthonormal q and y = A·q. It overwrites y.
func nystrom[T mat.Float](q, y *mat.Dense[T], k int) ([]float64, *mat.Dense[T], error) {
	n, m := q.Dims()
	small := mat.New[T](m, m)
	b, r, root := mat.New[float64](m, m), mat.New[float64](m, m), mat.New[float64](m, m)
	mat.Mul(small, q.T(), y)
	mat.Convert(b, small)
	symmetrize(b)
	theta, w, err := Sym(b)
	if err != nil {
		return nil, nil, err
	}
	if err := mat.QR(y, small, y); err != nil {
		return nil, nil, err
	}
	mat.Convert(r, small)

	// R·B⁻¹·Rᵀ = root·rootᵀ, with root = R·W·Θ^−½.
	precision := ulp
	if _, single := any(T(0)).(float32); single {
		precision = 0x1p-23
	}
	floor := max(4*precision*theta[m-1], -2*theta[0], math.SmallestNonzeroFloat64)
	for j := range theta {
		theta[j] = 1 / math.Sqrt(max(theta[j], floor))
	}
	mat.Mul(root, r, w)
	for i := range m {
		asm.Mul(root.Row(i), root.Row(i), theta)
	}
	mat.Gram(b, root.T())
	ascending, u, err := Sym(b)
	if err != nil {
		return nil, nil, err
	}

	values, top, vectors := make([]float64, k), mat.New[T](m, k), mat.New[T](n, k)
	for j := range k {
		values[j] = max(ascending[m-1-j], 0)
		for i := range m {
			top.Set(i, j, T(u.At(i, m-1-j)))
		}
	}
	mat.Mul(vectors, y, top)
	return values, vectors, nil
}
