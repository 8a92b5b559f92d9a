// Package lsm describes what the components of a latent space model have learned.
//
// The models are in the packages below it. Each of autoencoder, rbm, topic and
// ensemble has a [network.Family]. Give one as dml.Options.Family, and the resulting
// model embeds, saves and is tuned like a learned metric, under any penalty. Their
// sources give few details, so they are reconstructions.
package lsm

import (
	"cmp"
	"math"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/uer/lsm/internal/latent"
)

// A Model is a trained model, such as a *dml.Model.
type Model = latent.Model

// Description says what a model's components have learned.
type Description struct {
	Top       [][]string // each component's ten features of greatest weight, greatest first
	Redundant []Overlap  // the five pairs of components that are most alike

	// Rare is the number of rare words or tags, and Covered the number of those
	// that are among some component's Top. A word is rare unless it is among the
	// commonest, which together make up half of all occurrences.
	Rare, Covered int
}

// Overlap is the cosine between two components, which count from 0.
type Overlap struct {
	A, B   int
	Cosine float64
}

// Describe describes any model's components, a linear metric's too. Where a
// feature has several weights in a component, the greatest counts. Runs of
// characters are left out, since they say little to a reader.
func Describe(model Model) Description {
	var d Description
	names, rare := model.Pipeline().Names(), latent.Rare(model.Pipeline().Frequencies())
	weights, covered := model.Components().T().Clone(), map[int]bool{}
	m, rows := weights.Dims()
	each, strengths := rows/len(names), make([]float32, len(names))
	for c := range m {
		for j := range strengths {
			strengths[j] = asm.Max(weights.Row(c)[j*each:][:each])
			if model.Pipeline().IsRun(j) {
				strengths[j] = float32(math.Inf(-1))
			}
		}
		var top []string
		for _, j := range latent.Greatest(strengths, latent.TopFeatures) {
			top, covered[j] = append(top, names[j]), true
		}
		d.Top = append(d.Top, top)
	}
	for j := range rare {
		if rare[j] && !model.Pipeline().IsRun(j) {
			d.Rare++
			if covered[j] {
				d.Covered++
			}
		}
	}

	cosines := model.Cosines()
	for i := range m {
		for j := range i {
			d.Redundant = append(d.Redundant, Overlap{j, i, cosines.At(i, j)})
		}
		closerFirst := func(a, b Overlap) int { return cmp.Compare(math.Abs(b.Cosine), math.Abs(a.Cosine)) }
		slices.SortStableFunc(d.Redundant, closerFirst)
		d.Redundant = d.Redundant[:min(5, len(d.Redundant))]
	}
	return d
}
