package lstm

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/internal/gradcheck"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
)

func random[T mat.Float](rng *rand.Rand, rows, cols int) *mat.Dense[T] {
	m := mat.New[T](rows, cols)
	Randomize(m.Data(), 1, rng)
	return m
}

// pass is a random layer with a random batch.
type pass[T mat.Float] struct {
	*Layer[T]
	w, g      []T
	tape      Tape[T]
	lengths   []int
	x, dy, dx *mat.Dense[T]
	rng       *rand.Rand
}

func newPass[T mat.Float](c Config, lengths ...int) *pass[T] {
	p := &pass[T]{w: make([]T, c.Size()), g: make([]T, c.Size()), lengths: lengths, rng: rand.New(rand.NewPCG(1, 2))}
	p.Layer = NewLayer(c, p.w, p.g)
	p.Init(p.rng)
	rows := 0
	for _, n := range lengths {
		rows += n
	}
	p.x = random[T](p.rng, rows, c.Inputs)
	p.dy = random[T](p.rng, rows, c.Outputs())
	p.dx = random[T](p.rng, rows, c.Inputs)
	return p
}

func (p *pass[T]) run() *mat.Dense[T] {
	y := p.Forward(&p.tape, p.x, p.lengths, nil)
	p.Backward(&p.tape, p.dy, p.dx, nil)
	return y
}

func (p *pass[T]) randomState() *State[T] {
	s := p.NewState(len(p.lengths))
	Randomize(s.H.Data(), 1, p.rng)
	Randomize(s.C.Data(), 1, p.rng)
	return s
}

func (s *State[T]) clone() *State[T] { return &State[T]{s.H.Clone(), s.C.Clone()} }

func near[T mat.Float](t *testing.T, name string, got, want []T, tolerance float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s has %d elements, want %d", name, len(got), len(want))
	}
	for i := range got {
		if !(math.Abs(float64(got[i]-want[i])) <= tolerance) {
			t.Fatalf("%s[%d] = %v, want %v", name, i, got[i], want[i])
		}
	}
}

// ragged returns enough unequal lengths, some of them 0, for several lanes.
func ragged(sequences int) []int {
	lengths := make([]int, sequences)
	for i := range lengths {
		lengths[i] = (i*7 + 3) % 5
	}
	return lengths
}

// naive is the definition of the layer, for one sequence from the zero state.
func naive(l *Layer[float64], x [][]float64) [][]float64 {
	h, parameters := l.config.Hidden, l.Parameters()
	sigmoid := func(v float64) float64 { return 1 / (1 + math.Exp(-v)) }
	for range l.config.Layers {
		y := make([][]float64, len(x))
		for d := range l.config.directions() {
			w, u, b := parameters[0].Weights, parameters[1].Weights, parameters[2].Weights
			parameters = parameters[3:]
			output, memory := make([]float64, h), make([]float64, h)
			for step := range x {
				at := []int{step, len(x) - 1 - step}[d]
				a := slices.Clone(b.Row(0))
				for j := range a {
					a[j] += asm.Dot(w.Row(j), x[at]) + asm.Dot(u.Row(j), output)
				}
				for j := range h {
					memory[j] = sigmoid(a[h+j])*memory[j] + sigmoid(a[j])*math.Tanh(a[2*h+j])
					output[j] = sigmoid(a[3*h+j]) * math.Tanh(memory[j])
				}
				y[at] = append(y[at], output...)
			}
		}
		x = y
	}
	return x
}

func TestForwardMatchesTheDefinition(t *testing.T) {
	for _, c := range []Config{{3, 5, 0, false}, {4, 9, 3, false}, {2, 1, 1, true}, {7, 17, 2, true}} {
		var tape Tape[float64] // one tape serves batches that grow and shrink
		for _, lengths := range [][]int{{4}, ragged(53), {}, {0, 0}, ragged(7)} {
			p := newPass[float64](c, lengths...)
			y, row := p.Forward(&tape, p.x, lengths, nil), 0
			for _, n := range lengths {
				var x [][]float64
				for i := range n {
					x = append(x, p.x.Row(row+i))
				}
				for _, want := range naive(p.Layer, x) {
					near(t, fmt.Sprint(c, " row ", row), y.Row(row), want, 1e-14)
					row++
				}
			}
			p.Backward(&tape, p.dy, p.dx, nil)
		}
	}
}

func TestGradients(t *testing.T) {
	for i, c := range []Config{{3, 2, 1, true}, {4, 3, 3, false}, {2, 3, 2, true}} {
		// The first has enough sequences for two lanes even when it is bidirectional.
		p := newPass[float64](c, ragged([]int{25, 5, 5}[i])...)
		p.tape = Tape[float64]{InputDropout: 0.2, Dropout: 0.3, Seed: 5, VariationalDropout: i == 1}
		initial, dFinal := p.randomState(), p.randomState()
		loss := func() float64 {
			state := initial.clone()
			y := p.Forward(&p.tape, p.x, p.lengths, state)
			return asm.Dot(y.Data(), p.dy.Data()) +
				asm.Dot(state.H.Data(), dFinal.H.Data()) + asm.Dot(state.C.Data(), dFinal.C.Data())
		}
		penalized := func() float64 {
			sum := loss()
			for _, components := range p.Components() {
				penalty, err := uer.Uniform[float64]{}.OnWeights(components, 0.7)
				if err != nil {
					t.Fatal(err)
				}
				sum += penalty
			}
			return sum
		}
		penalized()
		dState := dFinal.clone()
		p.Backward(&p.tape, p.dy, p.dx, dState)
		gradcheck.Check(t, fmt.Sprint(c, " weights"), p.w, p.g, penalized)
		gradcheck.Check(t, fmt.Sprint(c, " input"), p.x.Data(), p.dx.Data(), loss)
		gradcheck.Check(t, fmt.Sprint(c, " initial h"), initial.H.Data(), dState.H.Data(), loss)
		gradcheck.Check(t, fmt.Sprint(c, " initial c"), initial.C.Data(), dState.C.Data(), loss)
	}
}

func TestOneLayerOnTwoTapes(t *testing.T) {
	p := newPass[float64](Config{2, 3, 2, true}, 3, 2)
	other, dOther := random[float64](p.rng, 4, 2), random[float64](p.rng, 4, 6)
	var second Tape[float64]
	loss := func() float64 {
		y, z := p.Forward(&p.tape, p.x, p.lengths, nil), p.Forward(&second, other, []int{4}, nil)
		return asm.Dot(y.Data(), p.dy.Data()) + asm.Dot(z.Data(), dOther.Data())
	}
	loss()
	p.Backward(&p.tape, p.dy, nil, nil)
	p.Backward(&second, dOther, nil, nil)
	gradcheck.Check(t, "weights", p.w, p.g, loss)
}

func TestPiecesAndStreamsMatchTheWhole(t *testing.T) {
	p := newPass[float64](Config{3, 5, 2, false}, 9)
	want := p.run().Clone()
	state, stream := p.NewState(1), p.NewStream()
	for at := 0; at < 9; at += 3 {
		y := p.Forward(&p.tape, p.x.Slice(at, at+3, 0, 3), []int{3}, state)
		near(t, "piece", y.Data(), want.Slice(at, at+3, 0, 5).Data(), 1e-15)
	}
	for range 2 {
		stream.State.Reset()
		for i := range 9 {
			near(t, "step", stream.Step(p.x.Row(i)), want.Row(i), 1e-15)
		}
	}
	near(t, "memory", stream.State.C.Data(), state.C.Data(), 1e-15)
}

func TestComponentsAreTheGatesRows(t *testing.T) {
	p := newPass[float64](Config{5, 3, 2, true})
	all := p.Components()
	if len(all) != 8*2*2 {
		t.Fatalf("%d components, want 32", len(all))
	}
	named := map[string]Parameter[float64]{}
	for _, parameter := range p.Parameters() {
		named[parameter.Name] = parameter
	}
	// Level 1, reverse: W of gate g, then U of gate f.
	w, u := all[24+2], all[24+4+1]
	mustBe("W", w.Weights, 6, 3)
	w.Weights.Set(5, 1, 42)
	u.Grad.Set(0, 2, 43)
	if named["weight_ih_l1_reverse"].Weights.At(2*3+1, 5) != 42 || named["weight_hh_l1_reverse"].Grad.At(3+2, 0) != 43 {
		t.Error("the components are not views of the gates' rows")
	}
	if w.CentreSquare || !u.CentreSquare {
		t.Error("only U is to be centred when it is square")
	}
}

func TestDropout(t *testing.T) {
	x := mat.New[float64](200, 101)
	mat.Fill(x, 1)
	a, b := x.Clone(), x.Clone()
	Dropout(a, x, 0.25, 1)
	Dropout(b, b, 0.25, 2)
	var dropped, both, repeated float64
	for i, v := range a.Data() {
		if v != 0 && v != 1/0.75 {
			t.Fatalf("an element became %v", v)
		}
		if v == 0 {
			dropped++
			both += 1 - b.Data()[i]*0.75
			repeated += 1 - a.Data()[(i+64*101)%20200]*0.75
		}
	}
	shares := []float64{dropped / 20200, both / 20200, repeated / 20200}
	near(t, "shares dropped", shares, []float64{0.25, 0.0625, 0.0625}, 0.01)
}

func TestVariationalDropoutHoldsAMaskForEachSequence(t *testing.T) {
	p := newPass[float64](Config{Inputs: 400, Hidden: 2}, 3, 0, 70, 2)
	p.tape = Tape[float64]{InputDropout: 0.25, VariationalDropout: true, Seed: 1}
	mat.Fill(p.x, 1)
	p.Forward(&p.tape, p.x, p.lengths, nil)
	dropped, firstRows := &p.tape.levels[0].x, []int{0, 3, 73}
	for row := range 75 {
		same := row > 0 && slices.Equal(dropped.Row(row), dropped.Row(row-1))
		if same == slices.Contains(firstRows, row) {
			t.Errorf("row %d has the mask of the row before: %v", row, same)
		}
		near(t, "the mean of a row", []float64{asm.Sum(dropped.Row(row)) / 400}, []float64{1}, 0.1)
	}
}

func TestFadingGradientsAreFlushed(t *testing.T) {
	p := newPass[float32](Config{2, 8, 1, false}, 600)
	clear(p.dy.Data()[:599*8])
	p.run()
	for i, v := range p.tape.levels[0].gates.Data() {
		if v != 0 && math.Abs(float64(v)) < 0x1p-126 {
			t.Fatalf("the gradient of gate %d is subnormal: %v", i, v)
		}
	}
	if p.dx.At(0, 0) != 0 || p.dx.At(590, 0) == 0 {
		t.Errorf("the gradient went from %v to %v, and should have faded to zero", p.dx.At(590, 0), p.dx.At(0, 0))
	}
}

func TestSameBitsOnAnyThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var want []float32
	for _, threads := range []int{1, 2, 8} {
		runtime.GOMAXPROCS(threads)
		p := newPass[float32](Config{30, 33, 2, true}, ragged(70)...)
		p.tape.Dropout = 0.1
		got := slices.Concat(p.run().Data(), p.g, p.dx.Data())
		if threads == 1 {
			want = got
		}
		near(t, fmt.Sprint(threads, " threads"), got, want, 0)
	}
}

func TestMisusePanics(t *testing.T) {
	p := newPass[float32](Config{2, 3, 1, true}, 2, 1)
	for name, misuse := range map[string]func(){
		"too few weights":        func() { NewLayer(p.config, p.w[1:], nil) },
		"lengths and rows":       func() { p.Forward(&p.tape, p.x, []int{2, 2}, nil) },
		"a negative length":      func() { p.Forward(&p.tape, p.x, []int{4, -1}, nil) },
		"another batch's state":  func() { p.Forward(&p.tape, p.x, p.lengths, p.NewState(3)) },
		"a tape used twice":      func() { p.run(); p.Backward(&p.tape, p.dy, nil, nil) },
		"a bidirectional stream": func() { p.NewStream() },
		"dropping everything":    func() { Dropout(p.x, p.x, 1, 0) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if message, _ := recover().(string); len(message) < 5 || message[:5] != "lstm:" {
					t.Errorf("panicked with %q", message)
				}
			}()
			misuse()
		})
	}
}

// BenchmarkLayer times a forward and a backward pass, with the input's gradient.
func BenchmarkLayer(b *testing.B) {
	for _, shape := range []struct {
		name         string
		config       Config
		steps, batch int
	}{
		{"35x20,two-layers-of-200", Config{200, 200, 2, false}, 35, 20},
		{"100x48,bidirectional,input-100", Config{100, 100, 1, true}, 100, 48},
		{"100x48,bidirectional,input-800", Config{800, 100, 1, true}, 100, 48},
	} {
		b.Run(shape.name, func(b *testing.B) {
			p := newPass[float32](shape.config, slices.Repeat([]int{shape.steps}, shape.batch)...)
			p.run()
			b.ReportAllocs()
			for b.Loop() {
				p.run()
			}
		})
	}
}
