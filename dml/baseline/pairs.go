package baseline

// This file samples similar and dissimilar pairs of rows, and finds their scatter matrices.

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/mat"
)

// scatterPairs is how many pairs of each kind estimate a scatter matrix.
const scatterPairs = 16384

// pairs holds the differences xᵢ − xⱼ of some pairs of rows, one a row.
type pairs struct{ similar, dissimilar *mat.Dense[float64] }

// drawPairs returns up to n pairs of each kind, in random order. A row's probability
// is proportional to its group's size to the power −p.Balance.
func drawPairs(p dml.Problem, n int) (pairs, error) {
	rng, groups := rand.New(rand.NewPCG(p.Seed, 0xba)), p.Similarity.Groups()
	shared := slices.DeleteFunc(slices.Clone(groups), func(group []int) bool { return len(group) < 2 })
	if len(shared) == 0 {
		return pairs{}, fmt.Errorf("%w: there are no similar pairs", dml.ErrData)
	}
	anyGroup, sharedGroup := chooser(rng, groups, p.Balance), chooser(rng, shared, p.Balance)
	member := func(group []int) int { return group[rng.IntN(len(group))] }

	similar := differences(p, n, data.Similar, func() (i, j int) {
		group := sharedGroup()
		return member(group), member(group)
	})
	var listed [][]int
	if given, ok := p.Similarity.(*data.Pairs); ok {
		listed = given.Dissimilar()
	}
	dissimilar := differences(p, n, data.Dissimilar, func() (i, j int) {
		if len(listed) > 0 { // Random rows would seldom be a listed pair.
			pair := listed[rng.IntN(len(listed))]
			return pair[0], pair[1]
		}
		return member(anyGroup()), member(anyGroup())
	})
	if mat.SumSquares(dissimilar) == 0 {
		return pairs{}, fmt.Errorf("%w: no dissimilar rows were found whose features differ", dml.ErrData)
	}
	return pairs{similar, dissimilar}, nil
}

// chooser returns a function that draws a group, with a probability proportional to
// its size to the power 1 − balance.
func chooser(rng *rand.Rand, groups [][]int, balance float64) func() []int {
	ends, total := make([]float64, len(groups)), 0.0
	for g, group := range groups {
		total += math.Pow(float64(len(group)), 1-balance)
		ends[g] = total
	}
	return func() []int {
		g, _ := slices.BinarySearch(ends, total*rng.Float64())
		return groups[g]
	}
}

// differences returns the differences of the first n proposed pairs that have the wanted
// relation, or of fewer if such pairs are very rare.
func differences(p dml.Problem, n int, want data.Relation, propose func() (i, j int)) *mat.Dense[float64] {
	_, k := p.X.Dims()
	v, found := mat.New[float64](n, k), 0
	relation, other := make([]data.Relation, 1), make([]int, 1)
	for tries := 0; found < n && tries < 100*n; tries++ {
		i, j := propose()
		other[0] = j
		p.Similarity.Relate(relation, i, other)
		if relation[0] != want {
			continue
		}
		row, a, b := v.Row(found), p.X.Row(i), p.X.Row(j)
		for c := range row {
			row[c] = float64(a[c]) - float64(b[c])
		}
		found++
	}
	return v.Slice(0, found, 0, k)
}

// scatters returns S and D, the means of vvᵀ over the similar and the dissimilar
// differences. Under a metric M, the mean squared distances are tr(MS) and tr(MD).
func (p pairs) scatters() (s, d *mat.Dense[float64]) {
	scatter := func(v *mat.Dense[float64]) *mat.Dense[float64] {
		n, k := v.Dims()
		g := mat.New[float64](k, k)
		mat.Gram(g, v)
		mat.Scale(1/float64(max(n, 1)), g)
		return g
	}
	return scatter(p.similar), scatter(p.dissimilar)
}

// squaredLengths returns the squared length of each of v's rows.
func squaredLengths(v *mat.Dense[float64]) []float64 {
	n, _ := v.Dims()
	squares := make([]float64, n)
	for i := range squares {
		squares[i] = asm.Dot(v.Row(i), v.Row(i))
	}
	return squares
}
