package rbm

import (
	"math"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/gradcheck"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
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
	fixture.Scatter(r.p.All)
	mat.Scale(3, r.p.W)
	return r
}

// With every reconstruction weighted by its true probability, the gradient is that of the exact likelihood.
func TestGradientOfExactLikelihood(t *testing.T) {
	r := tiny()
	r.addFreeEnergy(document(0, 2), 1, nil)
	for v, probability := range exact(r.p) {
		r.addFreeEnergy(document(v/words, v%words), -probability, nil)
	}
	gradcheck.Check(t, "likelihood", r.p.All, r.grad.All, func() float64 { return -math.Log(exact(r.p)[2]) })
}

func TestGibbsSamplingReachesTheModelsDistribution(t *testing.T) {
	const chains = 5000
	r, v := tiny(), mat.NewCSR[float64](words)
	for range chains {
		v.AppendRow(document(0, 0).Row(0))
	}
	for seed := range uint64(15) {
		r.addFreeEnergy(v, 0, nil)
		r.gibbsStep(v, seed)
		*v, r.reconstruction = r.reconstruction, *v
	}
	var seen [words][words]float64
	for _, draws := range r.draws {
		seen[draws[0]][draws[1]] += 0.5 / chains
		seen[draws[1]][draws[0]] += 0.5 / chains
	}
	for v, want := range exact(r.p) {
		if got := seen[v/words][v%words]; math.Abs(got-want) > 4*math.Sqrt(want/chains) {
			t.Errorf("document %d has a share of %v, want %v", v, got, want)
		}
	}
}

func TestGradientOfPenaltyOnHiddenUnits(t *testing.T) {
	r, step := tiny(), fixture.Step(7, words, uer.None[float64]{})
	step.Penalty, _ = rival.ByName[float64]("decov")
	penalty := func() float64 { value, _ := r.addFreeEnergy(step.X.Nonzeros(), 0, step.OnOutputs); return value }
	penalty()
	gradcheck.Check(t, "decov", r.p.All, r.grad.All, penalty)
}
