package retrieval

// This file scores verification: deciding by distance whether two rows match.
//
// A threshold on the distance calls two rows a match if they are no farther
// apart. Raising it matches more of the similar pairs, and more of the others.
// The curve of the one share against the other is the ROC, and the area under
// it, the AUC, is the probability that a similar pair is closer than a dissimilar one.
// Both shares are taken within their own kind, so neither depends on how many
// pairs of each kind were tried, and a sample can stand in for all n² pairs.

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/slice"
)

// Threshold is a distance up to which two rows count as a match.
type Threshold struct {
	Distance       float64
	TrueMatchRate  float64 // the share of the similar pairs that it matches
	FalseMatchRate float64 // the share of the dissimilar pairs that it matches

	reach float64 // the distance of the farthest of those pairs
}

// Accuracy returns the share of right answers if both kinds of pair are equally common.
func (t Threshold) Accuracy() float64 { return (t.TrueMatchRate + 1 - t.FalseMatchRate) / 2 }

// Verification says how well distance tells similar pairs from dissimilar ones.
// Without pairs of both kinds, its rates and thresholds are NaN.
type Verification struct {
	Similar, Dissimilar int     // the numbers of pairs
	AUC                 float64 // a tie counts as a half

	// ForSearch says that [Verification.Best] was chosen among the pairs that a search meets.
	ForSearch bool

	curve    []Threshold // ascending
	searched float64     // the distance that was so chosen
}

// Verify measures the given pairs, whose A is a row of a and whose B is a row of
// b. It panics unless a and b are equally wide.
func Verify(ctx context.Context, a, b data.Rows, pairs []data.Pair) (*Verification, error) {
	distances, err := pairDistances(ctx, a, b, pairs)
	if err != nil {
		return nil, err
	}
	v := &Verification{AUC: math.NaN()}
	for _, pair := range pairs {
		if pair.Similar {
			v.Similar++
		}
	}
	v.Dissimilar = len(pairs) - v.Similar
	if v.Similar == 0 || v.Dissimilar == 0 {
		return v, nil
	}
	order := slice.UpTo(len(pairs))
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(distances[i], distances[j]) })
	var last Threshold
	v.AUC = 0
	similar := 0
	for rank, i := range order {
		if pairs[i].Similar {
			similar++
		}
		next := distances[order[min(rank+1, len(order)-1)]]
		if rank+1 < len(order) && next == distances[i] {
			continue
		}
		// A threshold lies midway between two distances, so that rounding moves no pair across it.
		t := Threshold{
			Distance:       (distances[i] + next) / 2,
			TrueMatchRate:  float64(similar) / float64(v.Similar),
			FalseMatchRate: float64(rank+1-similar) / float64(v.Dissimilar),
			reach:          distances[i],
		}
		v.AUC += (t.FalseMatchRate - last.FalseMatchRate) * (t.TrueMatchRate + last.TrueMatchRate) / 2
		v.curve, last = append(v.curve, t), t
	}
	return v, nil
}

// Best returns the threshold that [Verification.Meet] chose, or else that of greatest [Threshold.Accuracy].
func (v *Verification) Best() Threshold {
	if !v.ForSearch {
		return best(v.curve, Threshold.Accuracy)
	}
	t := Threshold{Distance: v.searched}
	for _, point := range v.curve {
		if point.reach <= v.searched {
			t.TrueMatchRate, t.FalseMatchRate = point.TrueMatchRate, point.FalseMatchRate
		}
	}
	return t
}

// A Meeting is a query's neighbour in a search.
type Meeting struct {
	Distance float32
	Similar  bool
}

// Meet chooses the threshold that has the best F1 among some queries' neighbours. Nearly all pairs are
// dissimilar, and a search meets the nearest of those, which a sample of all pairs hardly holds. So a threshold
// that suits such a sample would be far too wide.
func (v *Verification) Meet(met []Meeting) {
	met = slices.SortedFunc(slices.Values(met), func(a, b Meeting) int { return cmp.Compare(a.Distance, b.Distance) })
	wanted, right, most := 0, 0, 0.0
	for _, m := range met {
		if m.Similar {
			wanted++
		}
	}
	for k, m := range met {
		if m.Similar {
			right++
		}
		next := met[min(k+1, len(met)-1)].Distance
		if k+1 == len(met) {
			next *= 1.001
		} else if next == m.Distance {
			continue
		}
		if f1 := float64(right) / float64(k+1+wanted); f1 > most && v.curve != nil {
			most, v.searched, v.ForSearch = f1, float64(m.Distance+next)/2, true
		}
	}
}

// AtFalseMatchRate returns the threshold that matches the most similar pairs, and at
// most the given share of the dissimilar ones. It is NaN if there is none.
func (v *Verification) AtFalseMatchRate(share float64) Threshold {
	end := slices.IndexFunc(v.curve, func(t Threshold) bool { return t.FalseMatchRate > share })
	if end < 0 {
		end = len(v.curve)
	}
	return best(v.curve[:end], func(t Threshold) float64 { return t.TrueMatchRate })
}

// best returns the first threshold with the highest score.
func best(curve []Threshold, score func(Threshold) float64) Threshold {
	if len(curve) == 0 {
		return Threshold{Distance: math.NaN(), TrueMatchRate: math.NaN(), FalseMatchRate: math.NaN()}
	}
	return slices.MaxFunc(curve, func(a, b Threshold) int { return cmp.Compare(score(a), score(b)) })
}

func pairDistances(ctx context.Context, a, b data.Rows, pairs []data.Pair) (distances []float64, err error) {
	_, cols := a.Dims()
	if _, other := b.Dims(); other != cols {
		panic(fmt.Sprintf("retrieval: pairs of rows of %d and of %d columns", cols, other))
	}
	var x, y data.Batch[float32]
	var left, right []int
	for chunk := range slices.Chunk(pairs, 64) {
		left, right = left[:0], right[:0]
		for _, pair := range chunk {
			left, right = append(left, pair.A), append(right, pair.B)
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := a.Read(&x, left); err != nil {
			return nil, err
		}
		if err := b.Read(&y, right); err != nil {
			return nil, err
		}
		if i := firstUnrankable(&x); i >= 0 {
			return nil, &RowError{Row: left[i], IsQuery: true, Err: errUnrankable}
		}
		if i := firstUnrankable(&y); i >= 0 {
			return nil, &RowError{Row: right[i], Err: errUnrankable}
		}
		if x.IsSparse != y.IsSparse {
			switchStorage(&x)
		}
		for i := range chunk {
			distances = append(distances, math.Sqrt(squaredDistance(&x, &y, i)))
		}
	}
	return distances, nil
}

// squaredDistance returns the squared distance between the two batches' rows i.
func squaredDistance(x, y *data.Batch[float32], i int) (sum float64) {
	if !x.IsSparse {
		return float64(asm.SquaredDistance(x.Dense.Row(i), y.Dense.Row(i)))
	}
	columns, values := x.Sparse.Row(i)
	others, otherValues := y.Sparse.Row(i)
	k := 0
	for p, column := range columns {
		difference := float64(values[p])
		for ; k < len(others) && others[k] <= column; k++ {
			if v := float64(otherValues[k]); others[k] == column {
				difference -= v
			} else {
				sum += v * v
			}
		}
		sum += difference * difference
	}
	return sum + squaredLength(otherValues[k:])
}

func squaredLength(values []float32) (sum float64) {
	for _, v := range values {
		sum += float64(v) * float64(v)
	}
	return sum
}
