package objective

// This file holds the losses on a batch of labelled rows, and their gradients.
//
// A metric is learned from pairs, and a batch of b rows holds b² of them. To
// form each difference xᵢ − xⱼ would cost b²d. Instead, embed the batch once,
// Z = XA, and take all the inner products at once, ZZᵀ. Every distance follows:
//
//	Dᵢⱼ = ‖zᵢ‖² + ‖zⱼ‖² − 2 zᵢ·zⱼ
//
// Let Wᵢⱼ = ∂loss/∂Dᵢⱼ and S = W + Wᵀ. Row j adds 2Sᵢⱼ(zᵢ − zⱼ) to row i's
// gradient, so descent pulls the two together where Sᵢⱼ > 0. The sum over j is a
// matrix product again:
//
//	∂loss/∂Z = 2 (diag(S1) − S) Z        ∂loss/∂A = Xᵀ ∂loss/∂Z
//
// So a step costs two products of bdm, whatever the number of pairs, and two or
// three small ones of b²m. The formula for D cancels when rows are far from the
// origin, which is one reason why the features are centred first.
//
// The default loss needs no distances. With U the rows of Z at unit length, row i
// picks row j with probability P = softmax(UUᵀ/τ), and its loss is −log of the
// probability that falls on similar rows. The gradient for the logits is G = P − Q,
// where Q is the softmax over the similar rows alone, and it reaches U as
// (G + Gᵀ)U/τ. No cosine exceeds 1, so once 1/τ is subtracted every exponential
// lies between e^(−2/τ) and 1, which float32 can hold for τ ≥ 0.025.

import (
	"math"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/blas"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer/network"
)

// The names of the losses on classes.
const (
	NCA          = "nca"
	EuclideanNCA = "nca-euclidean"
	Pair         = "pair"
)

func init() {
	for _, loss := range []Loss{
		{Name: NCA, UnitLength: true, Neighbours: true}, {Name: EuclideanNCA, Neighbours: true}, {Name: Pair},
	} {
		loss.New = func(c Classes) network.Objective[float32] {
			return &batchLoss[float32]{
				Batches: c.Batches(), loss: loss.Name, temperature: c.Temperature, similarity: c.Similarity,
			}
		}
		register(loss)
	}
}

// batchLoss differentiates a loss on batches, and keeps its memory between them.
type batchLoss[T mat.Float] struct {
	network.Batches
	loss        string
	temperature float64
	similarity  data.Similarity

	relations []data.Relation // b×b
	pairs     mat.Dense[T]    // b×b: inner products, and then gradients
	unit      mat.Dense[T]    // b×m: z's rows at unit length
	perRow    []T
	losses    []float64 // of each row; NaN if it has no similar row
}

// Loss implements [network.Objective].
func (l *batchLoss[T]) Loss(dz, z *mat.Dense[T]) (float64, error) {
	b := len(l.Rows)
	l.relations = slice.Resize(l.relations, b*b)
	l.perRow = slice.Resize(l.perRow, b)
	l.losses = slice.Resize(l.losses, b)
	l.pairs.Resize(b, b)
	switch l.loss {
	case Pair:
		return l.pair(dz, z), nil
	case EuclideanNCA:
		return l.euclideanNCA(dz, z), nil
	}
	return l.nca(dz, z), nil
}

// relate finds and returns the relations of the batch's row i to the others.
func (l *batchLoss[T]) relate(i int) []data.Relation {
	relations := l.relations[i*len(l.Rows):][:len(l.Rows)]
	l.similarity.Relate(relations, l.Rows[i], l.Rows)
	return relations
}

func (l *batchLoss[T]) pair(dz, z *mat.Dense[T]) (loss float64) {
	mat.Mul(&l.pairs, z, z.T())
	var counts [3]float64
	squares := l.perRow
	for i := range l.Rows {
		squares[i] = l.pairs.At(i, i)
		for _, relation := range l.relate(i) {
			counts[relation]++
		}
	}
	pull, push := 1/max(counts[data.Similar], 1), 1/max(counts[data.Dissimilar], 1)

	// Relations are symmetric, so S = 2W. Each row becomes one of 2(diag(S1) − S).
	for i := range l.Rows {
		row, sum := l.pairs.Row(i), 0.0
		for j, relation := range l.relations[i*len(row):][:len(row)] {
			distance, w := float64(squares[i]+squares[j]-2*row[j]), 0.0
			if relation == data.Similar {
				loss, w = loss+pull*distance, pull
			} else if relation == data.Dissimilar && distance < 1 {
				loss, w = loss+push*(1-distance), -push
			}
			row[j], sum = T(-4*w), sum+w
		}
		row[i] = T(4 * sum)
	}
	mat.Mul(dz, &l.pairs, z)
	return loss
}

func (l *batchLoss[T]) nca(dz, z *mat.Dense[T]) (loss float64) {
	l.unit.Resize(z.Dims())
	inverseLengths := l.perRow
	for i := range l.Rows {
		inverseLengths[i] = asm.Normalize(l.unit.Row(i), z.Row(i))
	}
	mat.Mul(&l.pairs, &l.unit, l.unit.T())
	loss, _ = l.softmaxLoss(dz, &l.unit)
	normalizeBackward(dz, &l.unit, inverseLengths)
	return loss
}

// normalizeBackward turns the gradient for rows at unit length into that for the rows as
// they were. It removes the part along each row, which would only change its length.
func normalizeBackward[T mat.Float](dz, unit *mat.Dense[T], inverseLengths []T) {
	for i, inverse := range inverseLengths {
		u, d := unit.Row(i), dz.Row(i)
		asm.Axpy(-asm.Dot(u, d), u, d)
		asm.Scale(inverse, d)
	}
}

// euclideanNCA uses −½‖zᵢ − zⱼ‖² = zᵢ·zⱼ − ½‖zⱼ‖² − ½‖zᵢ‖², whose last term is the
// same throughout row i's softmax, and so drops out.
func (l *batchLoss[T]) euclideanNCA(dz, z *mat.Dense[T]) float64 {
	mat.Mul(&l.pairs, z, z.T())
	for j := range l.Rows {
		l.perRow[j] = l.pairs.At(j, j)
	}
	mat.AddToRows(&l.pairs, -0.5, l.perRow)
	loss, factor := l.softmaxLoss(dz, z)
	mat.ColumnSums(l.perRow, &l.pairs)
	for j, sum := range l.perRow {
		asm.Axpy(-factor*sum, z.Row(j), dz.Row(j))
	}
	return loss
}

// softmaxLoss has each row pick a neighbour by a softmax of l.pairs, and returns the loss. It
// overwrites l.pairs with G, where factor·G is the gradient for the values that l.pairs held.
// It sets dz to the gradient that reaches u through its inner products.
func (l *batchLoss[T]) softmaxLoss(dz, u *mat.Dense[T]) (loss float64, factor T) {
	parallel.For((len(l.Rows)+softmaxBand-1)/softmaxBand, softmaxes[T]{l})
	counted := 0.0
	for _, rowLoss := range l.losses {
		if !math.IsNaN(rowLoss) {
			loss, counted = loss+rowLoss, counted+1
		}
	}
	counted = max(counted, 1)

	// Product (i, j) depends on rows i and j alike, so G reaches U as (G + Gᵀ)U.
	factor = T(1 / (l.temperature * counted))
	blas.Gemm(factor, l.pairs.Raw(), u.Raw(), 0, dz.Raw())
	mat.MulAdd(dz, factor, l.pairs.T(), u)
	return loss / counted, factor
}

// softmaxes turns bands of rows of similarities into the gradients for their logits.
type softmaxes[T mat.Float] struct{ *batchLoss[T] }

const softmaxBand = 32

func (l softmaxes[T]) Do(band int) {
	for i := band * softmaxBand; i < min((band+1)*softmaxBand, len(l.Rows)); i++ {
		row, relations := l.pairs.Row(i), l.relate(i)
		relations = relations[:len(row)]

		if l.loss == NCA { // no cosine exceeds 1, so that serves as the softmax's shift
			asm.Affine(row, T(1/l.temperature), row, T(-1/l.temperature))
		} else {
			shiftLogits(row, relations, T(1/l.temperature))
		}
		asm.Exp(row, row)
		var similar T
		for j, relation := range relations {
			if relation == data.Similar {
				similar += row[j]
			} else if relation == data.Unknown {
				row[j] = 0
			}
		}
		if similar == 0 {
			clear(row)
			l.losses[i] = math.NaN()
			continue
		}
		// The gradient is the softmax over all rows less that over the similar ones.
		all := asm.Sum(row)
		l.losses[i] = math.Log(float64(all)) - math.Log(float64(similar))
		factors := [4]T{data.Similar: 1/all - 1/similar, data.Dissimilar: 1 / all}
		for j, relation := range relations {
			row[j] *= factors[relation&3]
		}
	}
}

// shiftLogits scales a row's unbounded logits, and shifts them so that the greatest with a
// known relation is 0. It clamps them at −60, so that a row far from all its similar rows
// keeps a probability of picking them that float32 can divide by.
func shiftLogits[T mat.Float](row []T, relations []data.Relation, scale T) {
	greatest := T(math.Inf(-1))
	for j, logit := range row {
		if logit > greatest && relations[j] != data.Unknown {
			greatest = logit
		}
	}
	for j, logit := range row {
		row[j] = scale * (logit - greatest)
		if row[j] < -60 || row[j] > 0 {
			row[j] = -60
		}
	}
}
