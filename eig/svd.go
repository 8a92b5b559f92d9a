package eig

// The singular values of A are the roots of the eigenvalues of AᵀA. But forming that product squares the condition
// number, and loses every singular value below 10⁻⁸ of the largest. So A itself is taken apart, in the stages of
// solver.go:
//
//	mat.QR          A = Q·R, if A is tall, so that the rest works on a square. A wide A is transposed.
//	bidiagonal      R = P₁·B·P₂ᵀ, with B bidiagonal (a package under internal)
//	divide_svd.go   B = U·Σ·Vᵀ
//	transform.go    the singular vectors of A are Q·P₁·U and P₂·V
//
// Every stage is exact for a matrix within rounding of its input, so each singular value is off by a small multiple of
// 2⁻⁵² times the largest.

import (
	"fmt"
	"math"
	"slices"

	"github.com/evenness/evenness/internal/bidiagonal"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/mat"
)

// SVD returns the thin singular value decomposition a = u·diag(sigma)·vᵀ. With a of m×n and k the lesser of the two,
// u is m×k and v is n×k. Both have orthonormal columns, whatever a's rank, and the k values descend.
func SVD(a *mat.Dense[float64]) (u *mat.Dense[float64], sigma []float64, v *mat.Dense[float64], err error) {
	m, n := a.Dims()
	if m < n {
		v, sigma, u, err = SVD(a.T())
		return u, sigma, v, err
	}
	u, sigma, v = mat.New[float64](n, n), make([]float64, n), mat.New[float64](n, n)
	if n == 0 {
		return mat.New[float64](m, 0), sigma, v, nil
	}
	w := parallel.Get[svdSolver]()
	defer parallel.Put(w)
	if err := w.reduce(a, true); err != nil {
		return nil, nil, nil, err
	}
	if err := w.diagonalize(sigma); err != nil {
		return nil, nil, nil, err
	}
	transform(v, &w.bases[0].q, w.rank, &w.form.Q)
	transform(u, &w.bases[1].q, w.rank, &w.form.P)
	if m > n {
		square := u
		u = mat.New[float64](m, n)
		mat.Mul(u, &w.tall, square)
	}
	return u, sigma, v, nil
}

// SingularValues returns the sigma of [SVD], in about half the time.
func SingularValues(a *mat.Dense[float64]) ([]float64, error) {
	m, n := a.Dims()
	if m < n {
		return SingularValues(a.T())
	}
	if n == 0 {
		return []float64{}, nil
	}
	w := parallel.Get[svdSolver]()
	defer parallel.Put(w)
	if err := w.reduce(a, false); err != nil {
		return nil, err
	}
	sigma := make([]float64, n)
	if err := w.diagonalize(sigma); err != nil {
		return nil, err
	}
	return sigma, nil
}

// svdSolver is the workspace of an SVD.
type svdSolver struct {
	scale float64            // by which the input was divided
	tall  mat.Dense[float64] // the Q of a tall matrix
	form  bidiagonal.Form
	division
}

// reduce finds B, for a matrix that is neither wide nor empty.
func (w *svdSolver) reduce(a *mat.Dense[float64], needsQ bool) error {
	largest := mat.MaxAbs(a)
	if !finite(largest) {
		return fmt.Errorf("eig: %w: the matrix holds %g", ErrNotFinite, largest)
	}
	m, n := a.Dims()
	w.scale = scaleOf(largest)
	square := w.form.Input(n)
	scaled := square
	if m > n {
		scaled = &w.tall
		scaled.Resize(m, n)
	}
	mat.Copy(scaled, a)
	mat.Scale(1/w.scale, scaled)
	if q := scaled; m > n {
		if !needsQ {
			q = nil
		}
		if err := mat.QR(q, square, scaled); err != nil {
			return err
		}
	}
	w.form.Reduce()
	w.d, w.e, w.negligible = w.form.D, w.form.E, negligibleBeside(w.form.D, w.form.E)
	return nil
}

// diagonalize finds B's singular vectors, and sets sigma and rank in descending order.
func (w *svdSolver) diagonalize(sigma []float64) error {
	n := len(sigma)
	resize(n, &w.rank)
	resize(2, &w.bases)
	w.bases[0].start(n, 1)
	w.bases[1].start(n, 0)
	w.negligible = max(w.negligible, ulp*ulp*ulp) // of a matrix of zeros
	w.prepare()
	w.divideBidiagonal(0, n)
	if err := w.err(); err != nil {
		return err
	}
	slices.Reverse(w.rank)
	for k, i := range w.rank {
		sigma[k] = math.Sqrt(w.d[i])
		if sigma[k] < 16*ulp*w.negligible { // what join's least weight makes of a zero
			sigma[k] = 0
		}
	}
	return unscale(sigma, w.scale)
}

// Rank returns how many of a's singular values exceed tolerance times the largest. A tolerance of 0, or any other that
// is not positive, stands for max(m, n)·2⁻⁵², which counts those that rounding cannot explain.
func Rank(a *mat.Dense[float64], tolerance float64) (int, error) {
	sigma, err := SingularValues(a)
	return rankOf(a, sigma, tolerance), err
}

func rankOf(a *mat.Dense[float64], sigma []float64, tolerance float64) (rank int) {
	if !(tolerance > 0) {
		tolerance = float64(max(a.Dims())) * ulp
	}
	for rank < len(sigma) && sigma[rank]/sigma[0] > tolerance {
		rank++
	}
	return rank
}

// PseudoInverse returns the Moore–Penrose inverse v·diag(1/sigma)·uᵀ, over the singular values that [Rank] counts.
// Its product with b is the shortest of the least-squares solutions of a·x = b, whatever a's shape and rank.
func PseudoInverse(a *mat.Dense[float64], tolerance float64) (*mat.Dense[float64], error) {
	u, sigma, v, err := SVD(a)
	if err != nil {
		return nil, err
	}
	m, n := a.Dims()
	rank := rankOf(a, sigma, tolerance)
	for i := range n {
		for k, value := range sigma[:rank] {
			v.Row(i)[k] /= value
		}
	}
	inverse := mat.New[float64](n, m)
	mat.Mul(inverse, v.Slice(0, n, 0, rank), u.Slice(0, m, 0, rank).T())
	if !finite(mat.MaxAbs(inverse)) {
		return nil, fmt.Errorf("eig: %w: the pseudo-inverse overflows", ErrNotFinite)
	}
	return inverse, nil
}
