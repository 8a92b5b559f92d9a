package rbm

import (
	"math"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/gradcheck"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer/lsm/internal/fixture"
	"github.com/evenness/evenness/uer/lsm/internal/latent"
	"github.com/evenness/evenness/uer/rival"
)

// A tiny machine has three words and two hidden units, and its documents two words.
const words, units = 3, 2

func document(first, second int) *mat.CSR[float64] {
	b := data.Batch[float64]{Dense: *mat.New[float64](1, words)}
	b.Dense.Data()[first]++
	b.Dense.Data()[second]++
	return b.Nonzeros()
}

// exact returns the probability of each ordered pair of words, by summing exp(−energy) over every state.
func exact(p *latent.Parameters[float64]) (probabilities [words * words]float64) {
	total := 0.0
	for v := range probabilities {
		for h := range 1 << units {
			energy := -p.Visible[v/words] - p.Visible[v%words]
			for j := range units {
				energy -= float64(h>>j&1) * (p.W.At(v/words, j) + p.W.At(v%words, j) + 2*p.Hidden[j])
			}
			probabilities[v], total = probabilities[v]+math.Exp(-energy), total+math.Exp(-energy)
		}
	}
	for v := range probabilities {
		probabilities[v] /= total
	}
	return probabilities
}

func tiny() *machine[float64] {
	r := newMachine[float64](words, units)
	fixture.Scatter(r.Weights.All)
	mat.Scale(3, r.Weights.W)
	return r
}

func probabilities(r *machine[float64], v *mat.CSR[float64]) *mat.Dense[float64] {
	n, _ := v.Dims()
	h := mat.New[float64](n, units)
	hidden(h, v, r.Weights)
	return h
}

// With every reconstruction weighted by its true probability, the gradient is that of the exact likelihood.
func TestGradientOfExactLikelihood(t *testing.T) {
	r := tiny()
	add := func(v *mat.CSR[float64], weight float64) {
		r.addFreeEnergy(v, weight, probabilities(r, v), mat.New[float64](1, units))
	}
	add(document(0, 2), 1)
	for v, probability := range exact(r.Weights) {
		add(document(v/words, v%words), -probability)
	}
	gradcheck.Check(t, "likelihood", r.Weights.All, r.Grad.All, func() float64 {
		return -math.Log(exact(r.Weights)[2])
	})
}

func TestGibbsSamplingReachesTheModelsDistribution(t *testing.T) {
	const chains = 5000
	r, v := tiny(), mat.NewCSR[float64](words)
	for range chains {
		v.AppendRow(document(0, 0).Row(0))
	}
	for seed := range uint64(15) {
		r.v, r.seed = v, seed
		r.gibbsStep(probabilities(r, v))
		*v, r.reconstruction = r.reconstruction, *v
	}
	var seen [words][words]float64
	for _, draws := range r.draws {
		seen[draws[0]][draws[1]] += 0.5 / chains
		seen[draws[1]][draws[0]] += 0.5 / chains
	}
	for v, want := range exact(r.Weights) {
		if got := seen[v/words][v%words]; math.Abs(got-want) > 4*math.Sqrt(want/chains) {
			t.Errorf("document %d has a share of %v, want %v", v, got, want)
		}
	}
}

func TestGradientOfPenaltyOnHiddenUnits(t *testing.T) {
	r := tiny()
	v := (&data.Batch[float64]{Dense: *fixture.Counts(&r.Base, 7, words)}).Nonzeros()
	decov, _ := rival.ByName[float64]("decov")
	penalty := func() float64 {
		h, dh := probabilities(r, v), mat.New[float64](7, units)
		value, _ := decov.OnOutputs(h, dh, 0.7)
		r.addFreeEnergy(v, 0, h, dh)
		return value
	}
	penalty()
	gradcheck.Check(t, "decov", r.Weights.All, r.Grad.All, penalty)
}
