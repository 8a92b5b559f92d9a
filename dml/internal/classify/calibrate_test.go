package classify

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/evenness/evenness/dml/internal/objective"
	"github.com/evenness/evenness/mat"
)

// probabilitiesUnder follows the rule's formula, in float64.
func probabilitiesUnder(w weighting, e evidence, tags bool) (p []float64) {
	sum := 0.0
	for k := range e.votes {
		vote, head, logSize := float64(e.votes[k]), float64(e.head[k]), float64(e.logSizes[k])
		odds := math.Exp(voteUnit*w[0]*vote + w[1]*head + w[2]*logSize + w[3])
		p, sum = append(p, odds), sum+odds
	}
	for k, odds := range p {
		p[k] = odds / sum
		if tags {
			p[k] = odds / (1 + odds)
		}
	}
	return p
}

// drawRows returns rows of random evidence, whose labels are drawn with the probabilities that some weights give.
func drawRows(n int, w weighting, tags bool) []heldRow {
	rng, rows := rand.New(rand.NewPCG(1, 2)), make([]heldRow, n)
	for i := range rows {
		r := &rows[i]
		r.labels, r.logSizes = []string{"a", "b", "c"}, []float32{1, -0.5, -2}
		for range r.labels {
			r.votes, r.head = append(r.votes, -0.3*rng.Float32()), append(r.head, float32(rng.NormFloat64()))
		}
		left := rng.Float64()
		for label, p := range probabilitiesUnder(w, r.evidence, tags) {
			if tags {
				left = rng.Float64()
			}
			if 0 <= left && left < p {
				r.own = append(r.own, label)
			}
			left -= p
		}
	}
	return rows
}

func negativeLogLikelihood(w weighting, rows []heldRow, tags bool) (loss float64) {
	for _, r := range rows {
		for label, p := range probabilitiesUnder(w, r.evidence, tags) {
			if slices.Contains(r.own, label) {
				loss -= math.Log(p)
			} else if tags {
				loss -= math.Log1p(-p)
			}
		}
	}
	return loss
}

// The rule works in float32, so its derivatives are held to four digits of those of the float64 formula.
func TestLikelihoodGradientAndHessian(t *testing.T) {
	w := weighting{0.7, 1.2, 0.4, -0.3}
	for _, tags := range []bool{false, true} {
		rows, rule := drawRows(40, weighting{1, 1, 1, 0}, tags), Rule{Tags: tags}
		w.apply(&rule)
		loss, gradient, hessian := differentiate(&rule, rows)
		const h = 1e-4
		moved := func(k int, first float64, l int, second float64) float64 {
			at := w
			at[k] += first
			at[l] += second
			return negativeLogLikelihood(at, rows, tags)
		}
		check := func(what string, got, want float64) {
			if !(math.Abs(got-want) < 1e-4*max(1, math.Abs(want))) {
				t.Errorf("tags %v: %s is %v, want %v", tags, what, got, want)
			}
		}
		check("the loss", loss, moved(0, 0, 0, 0))
		for k := range w {
			check(fmt.Sprint("derivative ", k), gradient[k], (moved(k, h, k, 0)-moved(k, -h, k, 0))/(2*h))
			for l := range w {
				second := moved(k, h, l, h) - moved(k, h, l, -h) - moved(k, -h, l, h) + moved(k, -h, l, -h)
				check(fmt.Sprint("second derivative ", k, l), hessian.At(k, l), second/(4*h*h))
			}
		}
	}
}

func TestWeightsAreThoseThatDrewTheLabels(t *testing.T) {
	for _, c := range []struct {
		want weighting
		tags bool
	}{{weighting{0.6, 1.5, 0.8, 0}, false}, {weighting{0.6, 1.5, -0.4, -1}, true}} {
		rule := Rule{Tags: c.tags}
		fitWeights(&rule, drawRows(5000, c.want, c.tags), new(objective.Head))
		for k, got := range (weighting{rule.Sharpness / voteUnit, rule.Head, rule.Prior, rule.Offset}) {
			if !(math.Abs(got-c.want[k]) < 0.1) {
				t.Errorf("the rule is %+v, want the weights %v", rule, c.want)
			}
		}
	}
}

func TestNoEvidenceCountsAgainstItsLabel(t *testing.T) {
	for _, head := range []*objective.Head{nil, {}, {Probe: true}} {
		var rule Rule
		fitWeights(&rule, drawRows(300, weighting{-1, -1, -1, 0}, false), head)
		if min(rule.Sharpness, rule.Head, rule.Prior) < 0 || rule.Sharpness+rule.Head == 0 {
			t.Errorf("the rule is %+v", rule)
		}
	}
}

func TestFavourChangesTheDecisionButNoProbability(t *testing.T) {
	// The head gives the odds of "common" as the code's exponential. There are nine times as many of its rows.
	c := &Classifier{
		Labels: []string{"common", "rare"}, Means: mat.FromSlice(2, 1, []float32{1, -1}),
		head:     &objective.Head{Weights: mat.FromSlice(1, 2, []float32{1, 0}), Bias: make([]float32, 2)},
		logSizes: []float32{float32(math.Log(90)), float32(math.Log(10))},
	}
	c.voteByMeans(1)
	for _, favour := range []float64{0, 0.5, 1} {
		c.rule = Rule{Head: 1, Favour: favour}
		for _, odds := range []float64{0.5, 2, 4, 10} {
			p := c.Predict(Row{Code: []float32{float32(math.Log(odds))}, Coverage: NoCoverage}, 2)
			common, rare := p.Guess, p.Others[0]
			if odds < math.Pow(9, favour) {
				common, rare = rare, common
			}
			if common.Label != "common" || math.Abs(common.Confidence-odds/(1+odds)) > 1e-6 ||
				math.Abs(rare.Confidence-1/(1+odds)) > 1e-6 {
				t.Errorf("favour %v and odds %v give %+v", favour, odds, p)
			}
		}
	}
}

func TestFamiliarityIsTheShareOfMoreNovelRows(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var distances, coverages []float32
	for range 3000 {
		distances, coverages = append(distances, rng.Float32()), append(coverages, 0.6+0.4*rng.Float32())
	}
	f := newFamiliarity(distances, coverages)
	// Both are uniform, so their sum is symmetric about the middle of each.
	for _, c := range [][3]float32{{0.9, NoCoverage, 0.1}, {0.5, 0.8, 0.5}, {0.5, 0, 0}, {0, 1, 1}} {
		larger := f.scaled(3)
		for _, got := range []float64{f.of(c[0], c[1]), larger.of(3*c[0], c[1])} {
			if math.Abs(got-float64(c[2])) > 0.03 {
				t.Errorf("distance %v and coverage %v give %v, want %v", c[0], c[1], got, c[2])
			}
		}
	}
}
