package pgd_test

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/internal/fixture"
	"github.com/evenness/evenness/uer/pgd"
	"github.com/evenness/evenness/uer/rival"
)

// Two components are pulled towards targets that are nearly parallel, and the
// penalty holds them apart.
func Example() {
	target := []float32{1, 1, -1, -0.8, 0, -0.2}
	weights, grad := slices.Clone(target), make([]float32, len(target))
	c := uer.Components[float32]{Weights: mat.FromSlice(3, 2, weights), Grad: mat.FromSlice(3, 2, grad)}
	optimizer := pgd.New(weights, grad, []uer.Components[float32]{c},
		pgd.Options[float32]{Method: pgd.Adam, Penalty: uer.Uniform[float32]{}, Lambda: 5, Project: true})

	const steps = 200
	for step := range steps {
		for i := range grad {
			grad[i] = weights[i] - target[i]
		}
		if err := optimizer.Step(0.05 * pgd.CosineDecay(step, steps)); err != nil {
			log.Fatal(err)
		}
		if step == 0 || step == steps-1 {
			fmt.Printf("penalty %.1f\n", optimizer.Penalty())
		}
	}
	// Output:
	// penalty 3.2
	// penalty 0.1
}

// methods returns options for each update rule, without and with clipping.
func methods[T mat.Float]() (all []pgd.Options[T]) {
	for _, opts := range []pgd.Options[T]{{}, {Momentum: 0.9}, {Method: pgd.Adam}, {Method: pgd.AdaDelta}} {
		all = append(all, opts)
		opts.Clip = 5
		all = append(all, opts)
	}
	return all
}

func mustStep[T mat.Float](t testing.TB, o *pgd.Optimizer[T], rate float64) {
	t.Helper()
	if err := o.Step(rate); err != nil {
		t.Fatal(err)
	}
}

// textbook takes step t, counted from 1, by the published formulas. u and v are
// the running means.
func textbook(opts pgd.Options[float64], t, rate float64, w, grad, u, v []float64) {
	norm := 0.0
	for _, g := range grad {
		norm = math.Hypot(norm, g)
	}
	for i, g := range grad {
		if opts.Clip > 0 && norm > opts.Clip {
			g *= opts.Clip / norm
		}
		switch opts.Method {
		case pgd.SGD:
			u[i] = opts.Momentum*u[i] + g
			w[i] -= rate * u[i]
		case pgd.Adam:
			u[i], v[i] = 0.9*u[i]+0.1*g, 0.999*v[i]+0.001*g*g
			w[i] -= rate * u[i] / (1 - math.Pow(0.9, t)) / (math.Sqrt(v[i]/(1-math.Pow(0.999, t))) + 1e-8)
		case pgd.AdaDelta:
			v[i] = 0.9*v[i] + 0.1*g*g
			delta := math.Sqrt(u[i]+1e-6) / math.Sqrt(v[i]+1e-6) * g
			u[i] = 0.9*u[i] + 0.1*delta*delta
			w[i] -= rate * delta
		}
	}
}

func TestUpdatesFollowTheTextbook(t *testing.T) {
	const n = 17001 // more than two chunks
	for _, opts := range methods[float64]() {
		weights, grad := fixture.Random(1, n, 1), make([]float64, n)
		want, u, v := weights.Clone(), make([]float64, n), make([]float64, n)
		o := pgd.New(weights.Data(), grad, nil, opts)
		for step, size := range []float64{1e-8, 1, 0.01, 3} { // two of these are clipped
			copy(grad, fixture.Affine(fixture.Random(1, n, uint64(2+step)), size, 0).Data())
			textbook(opts, float64(step+1), 0.1, want.Data(), grad, u, v)
			mustStep(t, o, 0.1)
		}
		if miss := fixture.Distance(weights, want); !(miss < 1e-11) {
			t.Errorf("%+v: off by %g", opts, miss)
		}
	}
}

// whole returns an optimizer for which all of a is one set of components.
func whole(a fixture.Matrix, opts pgd.Options[float64]) (o *pgd.Optimizer[float64], grad fixture.Matrix) {
	grad = mat.New[float64](a.Dims())
	return pgd.New(a.Data(), grad.Data(), []uer.Components[float64]{{Weights: a, Grad: grad}}, opts), grad
}

func TestLazyPenalty(t *testing.T) {
	// With no loss, λw² shrinks w by 2·rate·λ·Every, on steps 0 and 3.
	for _, lambda := range []float64{0.5, 0} {
		w := mat.FromSlice(1, 1, []float64{2})
		o, grad := whole(w, pgd.Options[float64]{Penalty: rival.L2[float64]{}, Lambda: lambda, Every: 3})
		if lambda == 0 {
			lambda = rival.L2[float64]{}.DefaultLambda()
		}
		for range 6 {
			mat.Fill(grad, 0)
			mustStep(t, o, 0.1)
		}
		factor := 1 - 2*0.1*lambda*3
		if math.Abs(w.At(0, 0)-2*factor*factor) > 1e-14 || math.Abs(o.Penalty()-lambda*4*factor*factor) > 1e-14 {
			t.Errorf("λ = %g: weight %g, penalty %g", lambda, w.At(0, 0), o.Penalty())
		}
	}
}

// The minimum of (w − 3)²/2 + |w| is at 2, whichever method looks for it.
func TestProximalStepMeansTheSameUnderEveryMethod(t *testing.T) {
	for _, opts := range methods[float64]() {
		opts.Penalty, opts.Lambda, opts.Clip = rival.L1[float64]{}, 1, opts.Clip/10
		w := mat.New[float64](1, 1)
		o, grad := whole(w, opts)
		for range 3000 {
			grad.Set(0, 0, w.At(0, 0)-3)
			mustStep(t, o, map[pgd.Method]float64{pgd.SGD: 0.02, pgd.Adam: 0.02, pgd.AdaDelta: 5}[opts.Method])
		}
		if math.Abs(w.At(0, 0)-2) > 1e-3 {
			t.Errorf("%+v: settled at %g", opts, w.At(0, 0))
		}
	}
}

func TestProjectSparesSquareComponents(t *testing.T) {
	weights := []float64{1, 3, 1, 2, 3, 6, 1, 2, 3, 6, 7}
	components := []uer.Components[float64]{
		{Weights: mat.FromSlice(2, 1, weights[:2])},
		{Weights: mat.FromSlice(2, 2, weights[2:6])},
		{Weights: mat.FromSlice(2, 2, weights[6:10]), CentreSquare: true},
	}
	mustStep(t, pgd.New(weights, make([]float64, len(weights)), components, pgd.Options[float64]{Project: true}), 1)
	if want := []float64{-1, 1, 1, 2, 3, 6, -1, -2, 1, 2, 7}; !slices.Equal(weights, want) {
		t.Errorf("got %v, want %v", weights, want)
	}
}

// model has three sets of components, stored as rows, and spans three chunks.
type model struct {
	*pgd.Optimizer[float32]
	weights, grad []float32
}

func newModel(opts pgd.Options[float32]) model {
	const sets, m, d = 3, 8, 700
	weights, grad := mat.New[float32](sets*m, d), mat.New[float32](sets*m, d)
	mat.Convert(weights, fixture.Random(sets*m, d, 1))
	var components []uer.Components[float32]
	for i := 0; i < sets*m; i += m {
		components = append(components, uer.Components[float32]{
			Weights: weights.Slice(i, i+m, 0, d).T(), Grad: grad.Slice(i, i+m, 0, d).T(),
		})
	}
	opts.Penalty, opts.Every, opts.Project = uer.Uniform[float32]{}, 3, true
	return model{pgd.New(weights.Data(), grad.Data(), components, opts), weights.Data(), grad.Data()}
}

func (m model) train(t testing.TB, steps int) {
	for range steps {
		for i, w := range m.weights {
			m.grad[i] = w - float32(i%7)
		}
		mustStep(t, m.Optimizer, 0.01)
	}
}

// checkpoint returns m's optimizer as it comes back from a file.
func (m model) checkpoint(t *testing.T) *modelfile.File {
	var file bytes.Buffer
	f := modelfile.New("test")
	m.Store(f)
	if err := f.Write(&file); err != nil {
		t.Fatal(err)
	}
	f, err := modelfile.Read(&file, "test")
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestSameBitsAfterResumingOnOtherThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	for _, opts := range methods[float32]() {
		runtime.GOMAXPROCS(1)
		straight, stopped, resumed := newModel(opts), newModel(opts), newModel(opts)
		straight.train(t, 8)

		runtime.GOMAXPROCS(4)
		stopped.train(t, 4)
		copy(resumed.weights, stopped.weights)
		if err := resumed.Restore(stopped.checkpoint(t)); err != nil || resumed.Penalty() != stopped.Penalty() {
			t.Fatalf("%+v: penalty %g restored as %g: %v", opts, stopped.Penalty(), resumed.Penalty(), err)
		}
		resumed.train(t, 4)
		if !slices.Equal(resumed.weights, straight.weights) || resumed.Penalty() != straight.Penalty() {
			t.Errorf("%+v: the runs differ", opts)
		}
	}
}

func TestRestoreRefusesAnotherOptimizer(t *testing.T) {
	adam := pgd.Options[float32]{Method: pgd.Adam}
	f := newModel(adam).checkpoint(t)
	if err := newModel(pgd.Options[float32]{Method: pgd.AdaDelta}).Restore(f); !errors.Is(err, modelfile.ErrKind) {
		t.Errorf("another method: %v", err)
	}
	smaller := pgd.New(make([]float32, 3), make([]float32, 3), nil, adam)
	if err := smaller.Restore(f); !errors.Is(err, modelfile.ErrDamaged) {
		t.Errorf("another size: %v", err)
	}
	if err := newModel(adam).Restore(modelfile.New("test")); !errors.Is(err, modelfile.ErrDamaged) {
		t.Errorf("no optimizer: %v", err)
	}
}

func TestDivergence(t *testing.T) {
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	for _, opts := range methods[float32]() {
		for name, spoil := range map[string]func(m model) (rate float64){
			"a NaN gradient":       func(m model) float64 { m.grad[9000] = nan; return 0.1 },
			"an infinite gradient": func(m model) float64 { m.grad[len(m.grad)-1] = inf; return 0.1 },
			"a NaN weight":         func(m model) float64 { m.weights[5] = nan; return 0.1 },
			"a huge rate":          func(m model) float64 { m.grad[0] = 1; return 1e30 },
		} {
			m := newModel(opts)
			if err := m.Step(spoil(m)); !errors.Is(err, pgd.ErrDiverged) {
				t.Errorf("%+v, %s: %v", opts, name, err)
			}
		}
	}
}

func TestStepDoesNotAllocate(t *testing.T) {
	for _, opts := range methods[float32]() {
		if m := newModel(opts); fixture.Allocates(t, func() { m.train(t, 3) }) {
			t.Errorf("%+v allocates", opts)
		}
	}
}

func TestCosine(t *testing.T) {
	for step, want := range map[int]float64{0: 1, 2: 0.75, 3: 0.5, 6: 0, 9: 0} {
		if got := pgd.CosineDecay(step, 6); math.Abs(got-want) > 1e-15 {
			t.Errorf("step %d of 6: %g, want %g", step, got, want)
		}
	}
}

func BenchmarkStep(b *testing.B) {
	for name, test := range map[string]struct {
		n    int
		opts pgd.Options[float32]
	}{
		"metric":   {500_000, pgd.Options[float32]{Method: pgd.Adam}},
		"language": {4_600_000, pgd.Options[float32]{Clip: 5}},
	} {
		b.Run(name, func(b *testing.B) {
			o := pgd.New(make([]float32, test.n), slices.Repeat([]float32{0.01}, test.n), nil, test.opts)
			for b.Loop() {
				mustStep(b, o, 1e-3)
			}
		})
	}
}

func TestStepAndClearIsStepThenClear(t *testing.T) {
	const size = 30000 // several chunks, of which the later ones have a gradient whose square underflows
	for _, opts := range methods[float32]() {
		want, wantGrad := make([]float32, size), make([]float32, size)
		got, gotGrad := make([]float32, size), make([]float32, size)
		plain, clearing := pgd.New(want, wantGrad, nil, opts), pgd.New(got, gotGrad, nil, opts)
		for step := range 3 {
			for i := range 10000 {
				wantGrad[i] = float32(math.Sin(float64(i + step)))
			}
			wantGrad[size-1] = 1e-30
			copy(gotGrad, wantGrad)
			mustStep(t, plain, 0.1)
			if err := clearing.StepAndClear(0.1); err != nil {
				t.Fatal(err)
			}
			if !slices.Equal(got, want) || !slices.Equal(gotGrad, make([]float32, size)) {
				t.Fatalf("%+v, step %d: the weights differ, or the gradient is not zero", opts, step)
			}
		}
	}
}
