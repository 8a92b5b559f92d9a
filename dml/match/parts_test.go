package match

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/evenness/evenness/mat"
)

func TestEditDistanceIsThatOfItsDefinition(t *testing.T) {
	var naive func(a, b []byte) int
	naive = func(a, b []byte) int {
		if len(a) == 0 || len(b) == 0 {
			return len(a) + len(b)
		}
		least := min(naive(a[1:], b)+1, naive(a, b[1:])+1, naive(a[1:], b[1:])+int(indicator(a[0] != b[0])))
		if len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] {
			least = min(least, naive(a[2:], b[2:])+1)
		}
		return least
	}
	rng := rand.New(rand.NewPCG(1, 2))
	word := func() (w []byte) {
		for range rng.IntN(7) {
			w = append(w, byte(rng.IntN(3)))
		}
		return w
	}
	for range 300 {
		if a, b := word(), word(); editDistance(a, b) != naive(a, b) {
			t.Fatalf("from %v to %v is %d, want %d", a, b, editDistance(a, b), naive(a, b))
		}
	}
}

func TestWords(t *testing.T) {
	want := []string{"oneil", "cafe", "strasse", "v7.0", "kx", "12", "東", "京", "москва"}
	if got := wordsOf("O'Neil CAFÉ, Straße v7.0. ＫＸ-12 東京 Москва"); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestSearchFindsTheGreatestCosines(t *testing.T) {
	rows, _ := withDuplicates(100, 100)
	x := find(t, table(header, rows...), nil, Options{}).job.invertedIndex
	q := new(query)
	for i := range int32(20) {
		q.set(x, &x.records[i])
		best := neighbour{}
		for k := range x.records {
			var dot, own, theirs float64
			for _, term := range x.records[i].terms {
				weight := square(float64(x.weight(term)))
				own, dot = own+weight, dot+weight*float64(indicator(slices.Contains(x.records[k].terms, term)))
			}
			for _, term := range x.records[k].terms {
				theirs += square(float64(x.weight(term)))
			}
			if cosine := float32(dot / math.Sqrt(own*theirs)); k != int(i) && cosine > best.cosine {
				best = neighbour{int32(k), cosine}
			}
		}
		if got := q.search(i)[0]; got.row != best.row || math.Abs(float64(got.cosine-best.cosine)) > 1e-5 {
			t.Errorf("record %d: got %v, want %v", i, got, best)
		}
	}
}

func TestTheGradientByFiniteDifferences(t *testing.T) {
	x, targets, starts := [][2]float64{{1, 0.5}, {1, -2}, {1, 3}}, []float64{1, 0.25, 0}, []float64{-1, 2, 0.5}
	l := &trainingSet{x: mat.New[float32](3, 2), mean: make([]float32, 2)}
	for i := range x {
		l.x.Set(i, 0, 1)
		l.x.Set(i, 1, float32(x[i][1]))
		l.examples = append(l.examples,
			example{target: float32(targets[i]), weight: 0.5, untrained: float32(starts[i]), words: []int{2}[:i%2]})
	}
	loss := func(w [3]float64) float64 {
		sum := (0.25*w[0]*w[0] + 3*w[1]*w[1] + 3*w[2]*w[2]) / 2
		for i := range x {
			p := 1 / (1 + math.Exp(-starts[i]-w[0]-w[1]*x[i][1]-w[2]*float64(i%2)))
			sum -= 0.5 * (targets[i]*math.Log(p) + (1-targets[i])*math.Log(1-p))
		}
		return sum
	}
	w, grad := [3]float64{0.5, -0.25, 1}, make([]float32, 3)
	if got := l.loss(grad, []float32{0.5, -0.25, 1}, 3, nil); math.Abs(got-loss(w)) > 1e-6 {
		t.Errorf("the loss is %v, want %v", got, loss(w))
	}
	for k := range w {
		up, down := w, w
		up[k], down[k] = w[k]+1e-6, w[k]-1e-6
		if want := (loss(up) - loss(down)) / 2e-6; math.Abs(float64(grad[k])-want) > 1e-6 {
			t.Errorf("derivative %d is %v, want %v", k, grad[k], want)
		}
	}
}
