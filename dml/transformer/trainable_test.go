package transformer

import (
	"context"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/data/safetensors"
	"github.com/evenness/evenness/internal/gradcheck"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

// Every block's backward pass is checked, since each weight's gradient comes through all the blocks after it.
func TestGradientsByFiniteDifferences(t *testing.T) {
	for _, kind := range kinds {
		e, inputs, expected := tiny(kind)
		batch := []sequence{must(e.read("", inputs[0])), must(e.read("", inputs[1]))}
		w := newLoader[float64](e.tensors)
		net := must(trainableNetwork(e, w, batch, 0))
		z, dz := mat.New[float64](2, e.Width()), mat.New[float64](2, e.Width())
		safetensors.Floats(dz.Data(), expected["upstream"], 0)
		p := &pass[float64]{remember: true}
		loss := func() float64 {
			for _, l := range w.linears {
				l.repack()
			}
			must(0, net.forward(t.Context(), p, z, batch))
			return asm.Dot(z.Data(), dz.Data())
		}
		loss()
		net.backward(p, dz, batch)
		for _, piece := range w.pieces {
			from := piece.at + min(piece.len-8, 35) // which is in a row that is used, even among the positions
			gradcheck.Check(t, kind+": "+piece.name, w.weights[from:from+8], w.grad[from:from+8], loss)
		}
	}
}

// differentiate returns a trainable encoder, with the gradient of its inputs' vectors' product with upstream.
func differentiate(e *Encoder, inputs []string, upstream []float32, dropout float64) (*Trainable, float32) {
	ctx, z := context.Background(), mat.New[float32](len(inputs), e.Width())
	t := must(e.Trainable(ctx, inputs, nil, 0))
	must(0, t.Forward(ctx, z, slice.UpTo(len(inputs)), dropout, 1))
	must(0, t.Backward(ctx, mat.FromSlice(len(inputs), e.Width(), upstream)))
	return t, asm.Dot(z.Data(), upstream)
}

func TestGradientsArePyTorchs(t *testing.T) {
	defer func(usual int) { partBytes = usual }(partBytes)
	for _, partBytes = range []int{partBytes, 1} { // The second makes each input a part.
		for _, kind := range kinds {
			e, inputs, expected := tiny(kind)
			trained, _ := differentiate(e, inputs, values(expected["upstream"]), 0)
			if len(trained.loader.pieces) < 32 || trained.loader.size != len(trained.Grad) {
				t.Fatalf("%s: %d pieces are trained", kind, len(trained.loader.pieces))
			}
			for _, piece := range trained.loader.pieces {
				want := values(expected["grad."+piece.name])[piece.first:][:piece.len]
				scale := max(1, farthest(want, make([]float32, len(want))))
				if miss := farthest(trained.Grad[piece.at:][:piece.len], want); !(miss < 1e-5*scale) {
					t.Errorf("%s: the gradient of %s is off by %g", kind, piece.name, miss)
				}
			}
		}
	}
}

func TestDropoutIsTheSameOnTheWayBack(t *testing.T) {
	defer func(usual, threads int) { partBytes = usual; runtime.GOMAXPROCS(threads) }(partBytes, runtime.GOMAXPROCS(1))
	e, inputs, expected := tiny("bert")
	upstream := values(expected["upstream"])
	whole, loss := differentiate(e, inputs, upstream, 0.3)
	if _, plain := differentiate(e, inputs, upstream, 0); plain == loss {
		t.Error("dropout changed nothing")
	}
	runtime.GOMAXPROCS(3)
	if again, _ := differentiate(e, inputs, upstream, 0.3); !slices.Equal(again.Grad, whole.Grad) {
		t.Error("the gradient depends on the number of threads")
	}
	partBytes = 1
	if parts, _ := differentiate(e, inputs, upstream, 0.3); farthest(parts.Grad, whole.Grad) > 1e-4 {
		t.Error("the gradient depends on the parts")
	}

	// A small step along the gradient gains what its length promises.
	const step = 1e-5
	z := mat.New[float32](len(inputs), e.Width())
	asm.Axpy(step, whole.Grad, whole.Weights)
	must(0, whole.Forward(t.Context(), z, slice.UpTo(len(inputs)), 0.3, 1))
	gain, want := asm.Dot(z.Data(), upstream)-loss, step*asm.Dot(whole.Grad, whole.Grad)
	if math.Abs(float64(gain/want-1)) > 0.02 {
		t.Errorf("the step gained %g, want %g", gain, want)
	}
}

func TestATunedEncoderHasTheTrainedWeights(t *testing.T) {
	for _, kind := range kinds {
		e, inputs, expected := tiny(kind)
		before := embed(e, inputs...)
		trained, _ := differentiate(e, inputs, values(expected["upstream"]), 0)
		asm.Axpy(0.01, trained.Grad, trained.Weights)
		z := mat.New[float32](len(inputs), e.Width())
		must(0, trained.Forward(t.Context(), z, slice.UpTo(len(inputs)), 0, 0))
		must(0, normalize(z))
		if got := embed(must(trained.Encoder()), inputs...); !slices.Equal(got, z.Data()) || slices.Equal(got, before) {
			t.Errorf("%s: the tuned encoder is not the trained network", kind)
		}
		if !slices.Equal(embed(e, inputs...), before) {
			t.Errorf("%s: training changed the original", kind)
		}
	}
}

func TestTrainingLeavesNoTraceOfATokenThatOneTextHas(t *testing.T) {
	e, _, expected := tiny("bert")
	texts := []string{"my card", "MY  card", "my sofa sofa"}
	trained, _ := differentiate(e, texts, values(expected["upstream"])[:48], 0)
	asm.Axpy(0.01, trained.Grad, trained.Weights)
	before, after := values(e.tensors[wordTable]), values(must(trained.Encoder()).tensors[wordTable])
	for word, shared := range map[string]bool{"my": true, "card": false, "sofa": false} {
		at := int(must(e.read("", word)).ids[1]) * e.Width()
		if changed := before[at] != after[at]; changed != shared {
			t.Errorf("whether the row of %q changed is %v", word, changed)
		}
	}
}

func TestATunedEncoderBesideItsOriginalGivesBothVectors(t *testing.T) {
	for _, kind := range kinds {
		e, inputs, expected := tiny(kind)
		trained, _ := differentiate(e, inputs, values(expected["upstream"]), 0)
		asm.Axpy(0.01, trained.Grad, trained.Weights)
		tuned, f := must(trained.Encoder()), modelfile.New("test")
		tuned.Beside(e).Store(f)
		want := slices.Concat(embed(tuned, inputs[0]), embed(e, inputs[0]))
		asm.Scale(1/math.Sqrt2, want)
		if got := embed(must(Restore(f)), inputs[0]); len(got) != len(want) || farthest(got, want) > 1e-7 {
			t.Errorf("%s: got %v, want %v", kind, got, want)
		}
	}
}
