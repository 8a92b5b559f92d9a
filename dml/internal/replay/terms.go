package replay

// This file deals the terms of a vocabulary out among the synthetic rows.
//
// The model knows how often each term occurred, but not in which rows. Training turned a term's effect
// on the embedding towards the rows that had it. So each occurrence goes to a prototype with a probability
//
//	∝ (the prototype's rows) · exp(sharpness · idf · cos(effect, prototype))
//
// and then to any of that prototype's rows. Every term keeps its mean, and a common word that says little
// is spread over many classes.

import (
	"context"
	"math"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/mat"
)

const (
	// sharpness is multiplied by a term's inverse document frequency, since a term
	// that a share p of the rows have can be at most 1/p times as likely in some of them.
	sharpness, leastFrequency = 2, 1e-4

	// burst is how many occurrences are dealt at once. A word brings all its n-grams with it, so real
	// rows vary more than those of independent terms would.
	burst = 3

	// termsAtOnce is how many terms are compared with the prototypes in one product.
	termsAtOnce = 256
)

// dealTerms returns the terms of each synthetic row, in order.
func (g *generator) dealTerms(ctx context.Context) ([][]entry, error) {
	dealt := make([][]entry, len(g.targets))
	directions := g.directions()
	count, _ := directions.Dims()
	firsts, sizes := make([]int, count), make([]float32, count)
	for row, prototype := range slices.Backward(g.targets) {
		firsts[prototype] = row
		sizes[prototype]++
	}
	var odds mat.Dense[float32]
	for terms := range slices.Chunk(g.terms, termsAtOnce) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		effects := g.effects(terms)
		odds.Resize(len(terms), count)
		mat.Mul(&odds, effects, directions.T())
		for k, term := range terms {
			if asm.Dot(effects.Row(k), effects.Row(k)) == 0 { // The old rows did not have it.
				continue
			}
			sums := odds.Row(k)
			scale := float32(-sharpness * math.Log(max(g.Frequencies[term], leastFrequency)))
			asm.Affine(sums, scale, sums, -scale)
			asm.Exp(sums, sums)
			asm.Mul(sums, sums, sizes)
			accumulate(sums)
			value := g.value(term) * burst
			for range int(g.Frequencies[term]*float64(len(dealt))/burst + g.rng.Float64()) {
				prototype := pick(sums, 1-g.rng.Float32())
				row := &dealt[firsts[prototype]+g.rng.IntN(max(1, int(sizes[prototype])))]
				if last := len(*row) - 1; last >= 0 && (*row)[last].feature == term {
					(*row)[last].value += value
				} else {
					*row = append(*row, entry{term, value})
				}
			}
		}
	}
	return dealt, nil
}

// value returns the mean value of a term, in the rows that had it.
func (g *generator) value(term int32) float32 {
	if g.Frequencies[term] == 0 {
		return 0
	}
	return g.mean[term] / float32(g.Frequencies[term])
}

// directions returns the direction of each prototype from the mean of all the rows.
func (g *generator) directions() *mat.Dense[float32] {
	directions := g.prototypes.Clone()
	centre := make([]float32, g.Map.Components())
	for _, prototype := range g.targets {
		asm.Axpy(1/float32(len(g.targets)), g.prototypes.Row(prototype), centre)
	}
	mat.AddToRows(directions, -1, centre)
	return unitRows(directions)
}

// effects returns the direction in which each term moves the code of an empty row.
func (g *generator) effects(terms []int32) *mat.Dense[float32] {
	x := &data.Batch[float32]{IsSparse: true, Sparse: *mat.NewCSR[float32](g.Map.Features)}
	for _, term := range terms {
		x.Sparse.AppendRow([]int32{term}, []float32{g.value(term)})
	}
	x.Sparse.AppendRow(nil, nil)
	codes := mat.New[float32](len(terms)+1, g.Map.Components())
	g.Map.Encoder.Encode(codes, x)
	effects := codes.Slice(0, len(terms), 0, g.Map.Components())
	mat.AddToRows(effects, -1, codes.Row(len(terms)))
	return unitRows(effects)
}

// unitRows scales a's rows to unit length, and returns it.
func unitRows(a *mat.Dense[float32]) *mat.Dense[float32] {
	n, _ := a.Dims()
	for i := range n {
		asm.Normalize(a.Row(i), a.Row(i))
	}
	return a
}
