package bidaf

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/data/cloze"
	"github.com/evenness/evenness/internal/gradcheck"
	"github.com/evenness/evenness/internal/nn"
	"github.com/evenness/evenness/lstm"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer/rival"
	"github.com/evenness/evenness/uer/train"
)

func parse(t testing.TB, texts ...string) (list cloze.List) {
	t.Helper()
	for _, text := range texts {
		questions, err := cloze.Read(strings.NewReader(text), "test")
		if err != nil {
			t.Fatal(err)
		}
		list = append(list, questions...)
	}
	return list
}

// mixed has unequal lengths, repeated mentions, words of every size, stretches
// outside any window, and both masked and named entities.
func mixed(t testing.TB) cloze.List {
	return parse(t,
		"@entity4 buys @entity2 , a maker of extraordinarily-long words , said @entity4\n"+
			"@placeholder buys @entity2\n@entity4",
		"today a @entity1 met @entity3\n@entity1 and @entity9 met @placeholder today\n@entity3",
		"1 Tom met Ann , a naïve maker\n2 XXXXX\tAnn\t\tTom|Ann|Sue")
}

// tiny returns a small network with no weight near zero or equal to another, so
// that no maximum is tied.
func tiny(t testing.TB, c Config) *network[float64] {
	t.Helper()
	m, err := newModel(c, []string{"buys", "met", "a", cloze.Blank}, 4, 1<<20)
	if err != nil {
		t.Fatal(err)
	}
	weights := make([]float64, len(m.weights))
	lstm.Randomize(weights, 0.7, rand.New(rand.NewPCG(1, 2)))
	n := newNetwork(&m.layout, weights, make([]float64, len(m.weights)))
	n.batch.questions = mixed(t)
	return n
}

func TestGradient(t *testing.T) {
	for name, c := range map[string]Config{
		"uer":   {Hidden: 3, Embedding: 2, Filters: 3, Window: 3, Hints: true},
		"decov": {Hidden: 1, Embedding: 3, Filters: 2},
	} {
		if testing.Short() && name != "uer" {
			continue
		}
		penalty, err := rival.ByName[float64](name)
		if err != nil {
			t.Fatal(err)
		}
		n, step := tiny(t, c), train.Step[float64]{Seed: 7, Penalty: penalty, Lambda: 0.01}
		components := n.components()
		loss := func() float64 {
			clear(n.Grad)
			loss, onOutputs, err := n.gradient(step, 0.2)
			if err != nil {
				t.Fatal(err)
			}
			return loss + onOutputs
		}
		penalised := func() float64 {
			total := loss()
			for _, c := range components {
				value, err := penalty.OnWeights(c, step.Lambda)
				if err != nil {
					t.Fatal(err)
				}
				total += value
			}
			return total
		}
		if plain, _, _ := n.gradient(train.Step[float64]{Seed: step.Seed}, 0.2); penalised() <= plain {
			t.Errorf("%s adds nothing to the loss", name)
		}
		// Each matrix is held to the scale of its own gradient.
		checked := 0
		check := func(part string, value, grad *mat.Dense[float64], f func() float64) {
			penalised()
			if mat.SumSquares(grad) == 0 {
				t.Errorf("%s: %s has no gradient", name, part)
			}
			gradcheck.Check(t, name+": "+part, value.Data(), grad.Data(), f)
			checked += len(value.Data())
		}
		for _, p := range n.Named {
			check(p.Name, p.Value, p.Grad, loss) // the penalty on the gates is a constant here
		}
		for _, r := range n.lstms {
			for _, p := range r.layer.Parameters() {
				check(r.name+p.Name, p.Weights, p.Grad, penalised)
			}
		}
		if checked != len(n.Weights) || len(components) != 3*2*8 {
			t.Errorf("%s: checked %d of %d weights, with %d penalty terms",
				name, checked, len(n.Weights), len(components))
		}
	}
}

func naiveSoftmax(s []float64) []float64 {
	p, sum := make([]float64, len(s)), 0.0
	for _, x := range s {
		sum += math.Exp(x)
	}
	for i, x := range s {
		p[i] = math.Exp(x) / sum
	}
	return p
}

func mustBeClose(t *testing.T, name string, got, want []float64) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-12 }) {
		t.Fatalf("%s: got %v, want %v", name, got, want)
	}
}

func TestAttentionFollowsItsDefinition(t *testing.T) {
	n := tiny(t, Config{Hidden: 2, Embedding: 2, Filters: 2})
	n.predict()
	const d = 4
	x, w := n.attention.x, n.attention.w.Value
	for question := range n.batch.len() {
		t0, t1 := n.batch.passage(question)
		j0, j1 := n.batch.query(question)
		var attended [][d]float64
		var greatest []float64
		for i := t0; i < t1; i++ {
			s := make([]float64, j1-j0)
			for j := range s {
				for k := range d {
					h, u := x.At(i, k), x.At(j0+j, k)
					s[j] += w.At(0, k)*h + w.At(1, k)*u + w.At(2, k)*h*u
				}
			}
			var sum [d]float64
			for j, a := range naiveSoftmax(s) {
				for k := range d {
					sum[k] += a * x.At(j0+j, k)
				}
			}
			attended, greatest = append(attended, sum), append(greatest, slices.Max(s))
		}
		var summary [d]float64
		for i, b := range naiveSoftmax(greatest) {
			for k := range d {
				summary[k] += b * x.At(t0+i, k)
			}
		}
		for i, u := range attended {
			want := make([]float64, 4*d)
			for k, h := range x.Row(t0 + i) {
				want[k], want[d+k], want[2*d+k], want[3*d+k] = h, u[k], h*u[k], h*summary[k]
			}
			mustBeClose(t, "G", n.attention.g.Row(t0+i), want)
		}
	}
}

func TestWordVectorsFollowTheirDefinition(t *testing.T) {
	n := tiny(t, Config{Hidden: 2, Embedding: 2, Filters: 3})
	n.predict()
	apply := func(l nn.Linear[float64], x []float64) []float64 {
		y := slices.Clone(l.Bias.Value.Row(0))
		for i := range y {
			for j := range x {
				y[i] += l.Weight.Value.At(i, j) * x[j]
			}
		}
		return y
	}
	e := n.embedding
	for i, token := range n.batch.tokens {
		w := n.batch.words[token.word]
		row := 1 + slices.Index(n.words, w.spelling)
		if w.id != cloze.None {
			row = 5 + w.id
		}
		x := append(slices.Clone(e.table.Value.Row(row)), 0, 0, 0)
		padded := (w.spelling + "\x00\x00\x00\x00")[:min(16, max(5, len(w.spelling)))]
		for ; len(padded) >= 5; padded = padded[1:] {
			var patch []float64
			for _, b := range []byte(padded[:5]) {
				patch = append(patch, e.chars.table.Value.Row(int(b))...)
			}
			for f, response := range apply(e.chars.filters, patch) {
				x[2+f] = max(x[2+f], response)
			}
		}
		for _, h := range e.highways {
			inner := apply(h.both, x)
			for j := range x {
				gate := 1 / (1 + math.Exp(-inner[j]))
				x[j] = gate*max(0, inner[5+j]) + (1-gate)*x[j]
			}
		}
		mustBeClose(t, w.spelling, n.x.Row(i), x)
	}
}

func TestQuestionsOfABatchAreIndependent(t *testing.T) {
	n := tiny(t, Config{Hidden: 3, Embedding: 2, Filters: 2, Window: 5, Hints: true})
	n.predict()
	for i, q := range n.batch.questions {
		alone := newNetwork(n.layout, n.Weights, nil).answer(q)
		if len(alone) != 2 {
			t.Fatalf("got %v, want the two entities of the passage", alone)
		}
		together := n.guesses(i)
		answer := together[slices.IndexFunc(together, func(g Guess) bool { return g.Entity == q.Answer })]
		mustBeClose(t, "the best guess, the sum and the loss",
			[]float64{
				together[0].Probability, together[0].Probability + together[1].Probability, n.output.loss(&n.batch, i),
			},
			[]float64{alone[0].Probability, 1, -math.Log(answer.Probability)})
	}
}

func TestLossOfAVeryUnlikelyAnswerIsFinite(t *testing.T) {
	n := tiny(t, Config{Hidden: 2, Embedding: 2, Filters: 2})
	for _, scale := range []float64{1e7, -1} { // one sign or the other puts the answer last
		mat.Scale(scale, n.output.w.Value)
		loss, _, err := n.gradient(train.Step[float64]{}, 0)
		if sum := loss + mat.SumSquares(n.attention.w.Grad); err != nil || math.IsNaN(sum) || math.IsInf(sum, 0) {
			t.Errorf("got %v, %v", loss, err)
		}
	}
}

func TestEntitiesAreAnonymous(t *testing.T) {
	n := tiny(t, Config{Hidden: 2, Embedding: 2, Filters: 2, Hints: true})
	pair := parse(t, "@entity1 met @entity2\n@placeholder met @entity2\n@entity1\n@entity1:A",
		"@entity70 met @entity3\n@placeholder met @entity3")
	a := n.answer(pair[0])
	if b := n.answer(pair[1]); len(a) != 2 || !slices.Equal(a, b) {
		t.Errorf("numbers, names or the answer changed the result from %v to %v", a, b)
	}

	b, drawn := &batch{questions: pair[:1]}, map[[2]int]bool{}
	for rng, i := rand.New(rand.NewPCG(1, 1)), 0; i < 200; i++ {
		b.encode(Config{}, 4, rng)
		id := func(token int) int { return b.words[b.tokens[token].word].id }
		drawn[[2]int{id(0), id(2)}] = true
		if id(0) == id(2) || id(2) != id(5) {
			t.Fatalf("ids %d and %d in the passage, and %d for the second in the query", id(0), id(2), id(5))
		}
	}
	if len(drawn) != 4*3 {
		t.Errorf("drew %d of the 12 pairs of ids", len(drawn))
	}
}

func TestWindowsAndHints(t *testing.T) {
	text := "a b @entity1 c d e buying @entity2 @entity1 x y\nbuying @placeholder c buyi @entity2"
	b := &batch{questions: parse(t, text)}
	b.encode(Config{Window: 3, Hints: true}, 2, nil)
	var got []string
	for _, token := range b.tokens[:b.passageTokens()] {
		got = append(got, fmt.Sprint(b.words[token.word].spelling, token.hints))
	}
	want := []string{
		"b[0 0 0 0 0 0 0]", "@entity[0 0 0 1 1 1 1]", "c[1 1 0 0 0 0 0]", "buying[1 1 0 0 0 0 0]",
		"@entity[1 0 1 0 1 0.5 0.5]", "@entity[0 0 0 0 1 1 1]", "x[0 0 0 0 0 0 0]",
	}
	if !slices.Equal(got, want) || !slices.Equal(b.mentions, []mention{{1, 0}, {4, 1}, {5, 0}}) {
		t.Errorf("got %q and mentions %v", got, b.mentions)
	}
	if got := b.tokens[b.passageTokens()+3].hints; got != [numHints]float32{hintStem: 1} {
		t.Errorf("buyi has hints %v", got)
	}
}
