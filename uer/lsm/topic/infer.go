package topic

// In latent Dirichlet allocation a document has shares θ of the topics, drawn
// from a Dirichlet prior with parameter α, and each of its words picks a topic
// from θ and then a word from that topic's distribution β. The posterior of θ is
// approximated by a Dirichlet with parameters γ. With eₖ = exp E[log θₖ], which
// is exp(ψ(γₖ) − ψ(Σγ)), the best γ is a fixed point of
//
//	γₖ = α + eₖ Σ_w count(w) · β_wk / (e·β_w)
//
// which shares each word out among the topics. Every round raises a lower bound
// on the document's log likelihood:
//
//	Σ_w count(w) log(e·β_w) − KL(Dirichlet(γ) ‖ Dirichlet(α))

import (
	"math"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

// Inference ends at a limit on the rounds, or once γ's root-mean-square change, in
// words, is within a tolerance. Tests make both stricter.
var (
	rounds  = 30
	settled = 1e-2
)

const tiny = 1e-30

// A posterior is scratch for one document, and then what was inferred about it.
type posterior[T mat.Float] struct {
	gamma, next, e []T
	ratios         []T // count(w)/(e·β_w) for each word
}

// prior returns α for m topics. It is worth at most ten words in all.
func prior(m int) float64 { return min(0.2, 10/float64(m)) }

// infer finds the posterior of a document, given the d×m matrix β.
func (p *posterior[T]) infer(beta *mat.Dense[T], words []int32, counts []T) {
	_, m := beta.Dims()
	for _, s := range []*[]T{&p.gamma, &p.next, &p.e} {
		*s = slice.Resize(*s, m)
	}
	p.ratios = slice.Resize(p.ratios, len(words))
	for k := range p.gamma {
		p.gamma[k] = T(prior(m)) + asm.Sum(counts)/T(m)
	}
	for round, change := 0, math.Inf(1); ; round++ {
		whole := digamma(float64(asm.Sum(p.gamma)))
		for k, gamma := range p.gamma {
			p.e[k] = T(max(digamma(float64(gamma))-whole, -40)) // any less would reach the subnormal numbers
		}
		asm.Exp(p.e, p.e)
		for i, w := range words {
			p.ratios[i] = counts[i] / (asm.Dot(p.e, beta.Row(int(w))) + tiny)
		}
		if round == rounds || change < settled*settled*float64(m) {
			return
		}
		asm.Combine(p.next, p.ratios, words, beta.Data(), m)
		asm.Mul(p.next, p.next, p.e)
		asm.Affine(p.next, 1, p.next, T(prior(m)))
		change = float64(asm.SquaredDistance(p.next, p.gamma))
		p.gamma, p.next = p.next, p.gamma
	}
}

// bound returns the lower bound for the document that was just inferred.
func (p *posterior[T]) bound(counts []T) (bound float64) {
	for i, count := range counts {
		if count > 0 {
			bound += float64(count) * math.Log(float64(count/p.ratios[i]))
		}
	}
	alpha, total := prior(len(p.gamma)), float64(asm.Sum(p.gamma))
	whole := digamma(total)
	for _, g := range p.gamma {
		bound += (alpha-float64(g))*(digamma(float64(g))-whole) + logGamma(float64(g))
	}
	m := float64(len(p.gamma))
	return bound - logGamma(total) + logGamma(m*alpha) - m*logGamma(alpha)
}

func logGamma(x float64) float64 {
	y, _ := math.Lgamma(x)
	return y
}

// digamma returns ψ(x) for x > 0, to about 1e-9. It climbs by ψ(x) = ψ(x+1) − 1/x,
// gathering the fractions over one denominator, to where the asymptotic series holds.
func digamma(x float64) float64 {
	above, below := 0.0, 1.0
	for ; x < 7; x++ {
		above, below = above*x+below, below*x
	}
	r := 1 / (x * x)
	return math.Log(x) - r*x/2 - r*(1.0/12-r*(1.0/120-r/252)) - above/below
}
