package objective

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/internal/scaled"
	"github.com/evenness/evenness/internal/gradcheck"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

func gaussian(rng *rand.Rand, rows, cols int, scale float64) *mat.Dense[float64] {
	a := mat.New[float64](rows, cols)
	for i := range a.Data() {
		a.Data()[i] = scale * rng.NormFloat64()
	}
	return a
}

// naiveLoss follows the definitions, a pair at a time.
func naiveLoss(loss string, x, a *mat.Dense[float64], labels []string, temperature float64) float64 {
	d, m := a.Dims()
	z := make([][]float64, len(labels))
	for i := range z {
		z[i] = make([]float64, m)
		length := 0.0
		for c := range m {
			for j := range d {
				z[i][c] += x.At(i, j) * a.At(j, c)
			}
			length = math.Hypot(length, z[i][c])
		}
		for c := range m {
			if loss == NCA {
				z[i][c] /= length
			}
		}
	}
	var pull, similar, push, dissimilar, surprise, partnered float64
	for i := range z {
		var own, all float64
		for j := range z {
			distance := 0.0
			for c := range m {
				distance += (z[i][c] - z[j][c]) * (z[i][c] - z[j][c])
			}
			weight := math.Exp((1 - distance/2) / temperature)
			if labels[i] != labels[j] {
				push, dissimilar, all = push+max(0, 1-distance), dissimilar+1, all+weight
			} else if i != j {
				pull, similar, own, all = pull+distance, similar+1, own+weight, all+weight
			}
		}
		if own > 0 {
			surprise, partnered = surprise-math.Log(own/all), partnered+1
		}
	}
	if loss != Pair {
		return surprise / partnered
	}
	return pull/similar + push/dissimilar
}

func TestLossesAndTheirGradients(t *testing.T) {
	labels := strings.Split(strings.Repeat("aabacbbad", 4)+"e", "") // more rows than a band, and one alone
	const d, m = 6, 4
	for _, loss := range []string{NCA, EuclideanNCA, Pair} {
		for _, sparse := range []bool{false, true} {
			for _, rank := range []int{m, 2} {
				name := fmt.Sprintf("%s, sparse %v, rank %d", loss, sparse, rank)
				rng := rand.New(rand.NewPCG(1, 2))
				x, a := gaussian(rng, len(labels), d, 1), mat.New[float64](d, m)
				mat.Mul(a, gaussian(rng, d, rank, 0.3), gaussian(rng, rank, m, 0.3))
				b := scaled.Batch[float64]{Batch: data.Batch[float64]{Dense: *x.Clone(), IsSparse: sparse}}
				mean := gaussian(rng, 1, d, 1).Data()
				b.Sparse.Reset(d)
				for i := range len(labels) + 1 { // the same rows, uncentred, and then their mean
					row := append([]float64(nil), mean...)
					for j := range row {
						if i < len(labels) {
							row[j] += x.At(i, j)
						}
					}
					b.Sparse.AppendRow([]int32{0, 1, 2, 3, 4, 5}, row)
				}

				l := batchLoss[float64]{loss: loss, temperature: 0.3, similarity: data.NewClasses(labels)}
				z, dz, grad := new(mat.Dense[float64]), mat.New[float64](len(labels), m), mat.New[float64](d, m)
				b.Mul(z, a)
				l.Rows = slice.UpTo(len(labels))
				got, _ := l.Loss(dz, z)
				b.MulT(grad, dz)

				naive := func() float64 { return naiveLoss(loss, x, a, labels, 0.3) }
				if math.Abs(got-naive()) > 1e-12 {
					t.Errorf("%s: the loss is %v, want %v", name, got, naive())
				}
				gradcheck.Check(t, name, a.Data(), grad.Data(), naive)
			}
		}
	}
}
