package baseline

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/load"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/internal/gradcheck"
	"github.com/evenness/evenness/mat"
)

// problem returns n rows in three classes that differ in the first two of five
// features. The next two are loud noise, and the last is nearly constant.
func problem(n int) (dml.Problem, []string) {
	rng, x, labels := rand.New(rand.NewPCG(1, 2)), mat.New[float32](n, 5), make([]string, n)
	for i := range n {
		labels[i] = strconv.Itoa(i % 3)
		sin, cos := math.Sincos(2 * float64(i%3))
		for j, spread := range []float64{0.04, 0.04, 0.6, 0.6, 0.01} {
			x.Set(i, j, float32([]float64{0.1 * sin, 0.1 * cos, 0, 0, 0}[j]+spread*rng.NormFloat64()))
		}
	}
	return dml.Problem{X: x, Similarity: data.NewClasses(labels), Components: 5, Lambda: 1}, labels
}

func must[V any](value V, err error) V {
	if err != nil {
		panic(err)
	}
	return value
}

func wide(a *mat.Dense[float32]) *mat.Dense[float64] {
	b := mat.New[float64](a.Dims())
	mat.Convert(b, a)
	return b
}

func wantClose(t *testing.T, name string, got, want *mat.Dense[float64], tolerance float64) {
	t.Helper()
	gap := got.Clone()
	mat.AddScaled(gap, -1, want)
	if off := math.Sqrt(mat.SumSquares(gap) / mat.SumSquares(want)); !(off <= tolerance) {
		t.Errorf("%s: relative error %g", name, off)
	}
}

func TestGMMLSolvesTheRiccatiEquation(t *testing.T) {
	p, _ := problem(90)
	s, d := must(drawPairs(p, scatterPairs)).scatters()
	m := must(geodesic(s, d, 0.5))
	wantClose(t, "MSM = D", product(m, product(s, m)), d, 1e-10)
	wantClose(t, "M = S⁻¹ at t = 0", product(must(geodesic(s, d, 0)), s), mat.Identity[float64](5), 1e-10)
	wantClose(t, "M = D at t = 1", must(geodesic(s, d, 1)), d, 1e-10)

	// Learn's metric is that of the ridged scatters, scaled so that tr(MD) = 1.
	a, ridge := wide(must(GMML{}.Learn(t.Context(), p))), 0.01*mat.Trace(d)/5
	m = must(geodesic(withRidge(s, ridge), withRidge(d, ridge), 0.5))
	mat.Scale(1/mat.Trace(product(m, d)), m)
	wantClose(t, "AAᵀ = M", product(a, a.T()), m, 1e-6)
}

// The conditions of Karush, Kuhn and Tucker prove that the result is the LogDet projection.
func TestITMLMeetsTheOptimalityConditions(t *testing.T) {
	p, _ := problem(90)
	drawn := must(drawPairs(p, 20))
	const gamma = 2
	first, b := constrain(drawn, 20), newBregman(5, constrain(drawn, 20), gamma)
	for sweeps := 0; must(b.sweep(t.Context())) > 1e-12; sweeps++ {
		if sweeps > 20000 {
			t.Fatal("no convergence")
		}
	}
	inverse, active := mat.Identity[float64](5), 0
	for i, c := range b.constraints {
		v := mat.FromSlice(5, 1, c.v)
		mat.MulAdd(inverse, c.sign*c.dual, v, v.T())
		excess := c.sign * (congruent(b.metric, v).At(0, 0)/c.bound - 1)
		if c.dual < 0 || excess > 1e-7 || c.dual > 0 && excess < -1e-7 {
			t.Errorf("constraint %d has the dual %g, and passes its bound by %g", i, c.dual, excess)
		}
		if want := 1/first[i].bound - c.sign*c.dual/gamma; math.Abs(c.bound*want-1) > 1e-9 {
			t.Errorf("constraint %d has the bound %g, want %g", i, c.bound, 1/want)
		}
		if c.dual > 0 {
			active++
		}
	}
	if active == 0 {
		t.Error("no constraint is active")
	}
	wantClose(t, "M⁻¹ = I + Σ δ·dual·vvᵀ", product(b.metric, inverse), mat.Identity[float64](5), 1e-8)
}

// naiveLoss returns LDML's mean negative log-likelihood, a pair at a time.
func naiveLoss(x, a *mat.Dense[float64], b float64, labels []string) (loss float64) {
	z, n := product(x, a), len(labels)
	for i := range n {
		for j := range i {
			margin := b - asm.SquaredDistance(z.Row(i), z.Row(j))
			if labels[i] == labels[j] {
				margin = -margin
			}
			loss += math.Log1p(math.Exp(margin))
		}
	}
	return loss / float64(n*(n-1)/2)
}

func TestLDMLGradient(t *testing.T) {
	p, labels := problem(9)
	rng, x, a, gradA := rand.New(rand.NewPCG(3, 4)), wide(p.X), mat.New[float64](5, 3), mat.New[float64](5, 3)
	for i := range a.Data() {
		a.Data()[i] = rng.NormFloat64()
	}
	b := []float64{1.5}
	gradB := new(likelihood[float64]).gradient(gradA, x, a, b[0], p.Similarity, []int{0, 1, 2, 3, 4, 5, 6, 7, 8})
	loss := func() float64 { return naiveLoss(x, a, b[0], labels) }
	gradcheck.Check(t, "A", a.Data(), gradA.Data(), loss)
	gradcheck.Check(t, "b", b, []float64{gradB}, loss)
}

func TestLDMLRaisesTheLikelihood(t *testing.T) {
	p, labels := problem(60)
	start := must(GMML{}.Learn(t.Context(), p))
	mat.Scale(float32(math.Sqrt(ldmlSpread)), start)
	p.Lambda = 1e-4
	last := naiveLoss(wide(p.X), wide(start), ldmlSpread/4, labels)
	for _, steps := range []int{10, 50, 300} {
		a, b, err := LDML{steps}.fit(t.Context(), p, start)
		if err != nil {
			t.Fatal(err)
		}
		loss := naiveLoss(wide(p.X), wide(a), float64(b), labels)
		if !(loss < last) {
			t.Errorf("after %d steps the loss is %v, and was %v", steps, loss, last)
		}
		last = loss
	}
}

func TestCutIgnoresADirectionWithoutData(t *testing.T) {
	diagonal := func(a, b, c float64) *mat.Dense[float64] {
		return mat.FromSlice(3, 3, []float64{a, 0, 0, 0, b, 0, 0, 0, c})
	}
	a := must(reduceRank(diagonal(1000, 1, 1), diagonal(0, 1, 9), diagonal(0, 4, 9), 1))
	if a.At(0, 0) != 0 || math.Abs(float64(a.At(1, 0))) != 0.5 || a.At(2, 0) != 0 {
		t.Errorf("kept %v, want the second feature", a.Data())
	}
}

func precision(t *testing.T, rows data.Rows, labels []string) float64 {
	set := retrieval.Set{Rows: rows, Labels: retrieval.OneEach(labels)}
	return must(retrieval.Evaluate(t.Context(), set, nil, retrieval.Options{})).All.Precision
}

func TestEachLearnerFindsTheSignal(t *testing.T) {
	p, labels := problem(90)
	rows := data.Dense(p.X)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, learner := range []dml.Learner{GMML{}, ITML{Pairs: 300}, LDML{}} {
		model := must(dml.Fit(t.Context(), rows, p.Similarity, dml.Options{Learner: learner, Components: 2}))
		if got := precision(t, data.Dense(must(model.EmbedRows(t.Context(), rows))), labels); got < 0.85 {
			t.Errorf("%s: precision %v, from %v", learner.Name(), got, precision(t, rows, labels))
		}
		if _, err := learner.Learn(cancelled, p); !errors.Is(err, context.Canceled) {
			t.Errorf("%s, cancelled: %v", learner.Name(), err)
		}
		// The rows of each class are equal, and one feature is constant.
		twins := mat.FromSlice(4, 2, []float32{1, 7, 1, 7, 2, 7, 2, 7})
		classes := data.NewClasses([]string{"a", "a", "b", "b"})
		if _, err := dml.Fit(t.Context(), data.Dense(twins), classes, dml.Options{Learner: learner}); err != nil {
			t.Errorf("%s on equal rows: %v", learner.Name(), err)
		}
	}
	if _, err := ByName("lmnn"); !errors.Is(err, dml.ErrOptions) {
		t.Errorf("an unknown name: %v", err)
	}
}

func TestEachLearnerGainsAPointOnLetter(t *testing.T) {
	dir := os.Getenv("EVENNESS_DATA")
	if dir == "" || testing.Short() {
		t.Skip("needs $EVENNESS_DATA")
	}
	train := must(load.File(filepath.Join(dir, "letter", "train.csv"), load.Options{}))
	test := must(load.File(filepath.Join(dir, "letter", "test.csv"), load.Options{}))
	untrained := precision(t, data.Dense(test.Numbers), test.Labels)
	for _, name := range Names() {
		model := must(dml.FitTable(t.Context(), train, dml.Options{Learner: must(ByName(name))}))
		got := precision(t, data.Dense(must(model.EmbedTable(t.Context(), test))), test.Labels)
		t.Logf("%s: %.3f, from %.3f", name, got, untrained)
		if got < untrained+0.01 {
			t.Errorf("%s gains less than a point", name)
		}
	}
}
