package layers

// This file finds the initial weights of a linear metric.
//
// Gradient descent from a random start serves rare classes badly: they are seldom in a batch,
// and end up worse than untrained. Linear discriminant analysis sees every class at once, so
// training starts from its directions, which solve
//
//	(between + 0.3·total) v = λ (within + ridge) v
//
// for the scatter of the class means, of all rows, and of rows about their own
// class's mean. The share of the total fills the components beyond the number of
// classes with directions that vary. Those three matrices would be d×d, so the
// problem is solved inside a subspace of at most 3m dimensions, spanned by the
// leading directions of the class means and of the rows.

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/dml/internal/scaled"
	"github.com/evenness/evenness/eig"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

const (
	totalShare = 0.3
	minRidge   = 1e-4 // as a share of a feature's mean variance
)

// DiscriminantStart returns m directions, as the columns of a d×m matrix, in
// which the mean squared distance between two rows is 1.
func DiscriminantStart(
	ctx context.Context, x *scaled.Rows, groups [][]int, m int, seed uint64,
) (*mat.Dense[float32], error) {
	d := len(x.Mean)
	classes, err := classMeans(ctx, x, groups)
	if err != nil {
		return nil, err
	}
	basis, err := subspace(ctx, x, classes, m, seed)
	if err != nil {
		return nil, err
	}
	_, k := basis.Dims()
	centres, err := classes.Project(ctx, slice.UpTo(len(groups)), basis)
	if err != nil {
		return nil, err
	}

	members := slices.Concat(groups...)
	var classOf []int
	for g, group := range groups {
		classOf = append(classOf, slices.Repeat([]int{g}, len(group))...)
	}
	var b scaled.Batch[float32]
	var z mat.Dense[float32]
	within := mat.New[float64](k, k)
	addScatter := func(first int) {
		b.Mul(&z, basis)
		rows, _ := z.Dims()
		for i := range rows {
			asm.Axpy(-1, centres.Row(classOf[first+i]), z.Row(i))
		}
		mat.AddScaled(within, 1/float64(len(members)), scaled.Gram(&z))
	}
	if err := x.Each(ctx, &b, members, addScatter); err != nil {
		return nil, err
	}
	total := scaled.Scatter(centres, classes.shares)
	mat.AddScaled(total, 1, within)
	between := scaled.Scatter(centres, classes.weights)
	mat.AddScaled(between, totalShare, total)
	mat.AddScaled(within, max(1-classes.betweenShare, minRidge)/float64(d), mat.Identity[float64](k))

	_, vectors, err := eig.Generalized(between, within)
	if err != nil {
		return nil, err
	}
	top, variance := mat.New[float32](k, m), 0.0
	v, product := make([]float64, k), make([]float64, k)
	for c := range m {
		for i := range v {
			v[i] = vectors.At(i, k-1-c)
			top.Set(i, c, float32(v[i]))
		}
		mat.MulVec(product, total, v)
		variance += asm.Dot(v, product)
	}
	a := mat.New[float32](d, m)
	mat.MulAdd(a, float32(1/math.Sqrt(2*variance)), basis, top)
	return a, nil
}

// subspace returns an orthonormal basis for the m leading directions of the
// weighted class means and the 2m leading directions of the rows.
func subspace(ctx context.Context, x *scaled.Rows, classes *means, m int, seed uint64) (*mat.Dense[float32], error) {
	n, d := x.Raw.Dims()
	if d <= 3*m {
		return mat.Identity[float32](d), nil
	}
	c := len(classes.weights)
	_, ofMeans, err := classes.Leading(ctx, slice.UpTo(c), classes.weights, min(m, c), seed)
	if err != nil {
		return nil, err
	}
	size := max(2000, 20*m) // ten rows for each direction; more are cheap only if they are sparse
	if x.Sparse {
		size = max(size, 4096)
	}
	_, ofRows, err := x.Leading(ctx, slice.Sample(n, size, seed), nil, min(2*m, n), seed)
	if err != nil {
		return nil, err
	}
	_, first := ofMeans.Dims()
	_, second := ofRows.Dims()
	both, basis := mat.New[float32](d, first+second), mat.New[float32](d, first+second)
	mat.Copy(both.Slice(0, d, 0, first), ofMeans)
	mat.Copy(both.Slice(0, d, first, first+second), ofRows)
	mat.QR(basis, nil, both)
	return basis, nil
}

// RandomStart returns a d×m matrix of Gaussian entries, in which the expected
// squared distance between two rows of unit total variance is 1.
func RandomStart(d, m int, seed uint64) *mat.Dense[float32] {
	rng, a := rand.New(rand.NewPCG(seed, 0xa0)), mat.New[float32](d, m)
	for i := range a.Data() {
		a.Data()[i] = float32(rng.NormFloat64() / math.Sqrt(float64(2*m)))
	}
	return a
}

// noiseShare is the size of the random part of a wide start, relative to the rest.
const noiseShare = 0.3

// WideStart is the start for tens of thousands of sparse features. There a basis
// for the discriminant directions would cost more than all of training, and the
// scatter within the classes is nearly isotropic anyway. So it takes the classes' mean
// rows themselves, at unit length, and gives each a random direction among the m.
// A little noise, which is a random projection of the raw features, fills the rank.
func WideStart(ctx context.Context, x *scaled.Rows, groups [][]int, m int, seed uint64) (*mat.Dense[float32], error) {
	classes, err := classMeans(ctx, x, groups)
	if err != nil {
		return nil, err
	}
	c := len(groups)
	directions := RandomStart(max(c, m), min(c, m), seed)
	mat.QR(directions, nil, directions)
	if c < m {
		directions = directions.T().Clone()
	}
	var means scaled.Batch[float32]
	if err := classes.Read(&means, slice.UpTo(c), nil); err != nil {
		return nil, err
	}
	seen := make([]bool, len(x.Mean))
	for class := range c {
		columns, values := means.Sparse.Row(class)
		for _, j := range columns {
			seen[j] = true
		}
		if square := float64(asm.Dot(values, values)); square > 0 {
			asm.Scale(float32(1/math.Sqrt(square)), directions.Row(class))
		}
	}
	a := mat.New[float32](len(x.Mean), m)
	means.MulT(a, directions)

	size := float32(noiseShare * cmp.Or(rootMeanSquare(a), 1))
	signs, rng := [2]float32{-size, size}, rand.NewPCG(seed, 0xa1)
	for j := range seen {
		if !seen[j] { // Only held-out rows have this feature, so it must count as unknown.
			clear(a.Row(j))
			continue
		}
		for part := range slices.Chunk(a.Row(j), 64) {
			bits := rng.Uint64()
			for i := range part {
				part[i] += signs[bits>>i&1]
			}
		}
	}
	n, _ := x.Raw.Dims()
	z, err := x.Project(ctx, slice.Sample(n, 512, seed), a)
	if err != nil {
		return nil, err
	}
	mat.Scale(float32(1/(rootMeanSquare(z)*math.Sqrt(float64(2*m)))), a)
	return a, nil
}

// Subspace returns an orthonormal basis of at most 3m directions, which hold most of what tells the
// groups of rows apart, and most of the rows' variance.
func Subspace(ctx context.Context, x *scaled.Rows, groups [][]int, m int, seed uint64) (*mat.Dense[float32], error) {
	classes, err := classMeans(ctx, x, groups)
	if err != nil {
		return nil, err
	}
	return subspace(ctx, x, classes, m, seed)
}

// PrincipalStart returns the m principal components of a sample of the rows, or the identity if
// there are no more than m features.
func PrincipalStart(ctx context.Context, x *scaled.Rows, m, sample int, seed uint64) (*mat.Dense[float32], error) {
	n, d := x.Raw.Dims()
	if m >= d {
		return mat.Identity[float32](d), nil
	}
	_, directions, err := x.Leading(ctx, slice.Sample(n, sample, seed), nil, m, seed)
	return directions, err
}

func rootMeanSquare[T mat.Float](a *mat.Dense[T]) float64 {
	rows, cols := a.Dims()
	return math.Sqrt(mat.SumSquares(a) / float64(rows) / float64(cols))
}
