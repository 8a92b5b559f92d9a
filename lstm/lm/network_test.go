package lm

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/evenness/evenness/internal/gradcheck"
	"github.com/evenness/evenness/lstm"
	"github.com/evenness/evenness/uer/rival"
	"github.com/evenness/evenness/uer/train"
)

func TestGradient(t *testing.T) {
	for _, c := range []struct {
		penalty           string
		part              Part
		tied, variational bool
	}{
		{"uer", PartGates, false, false}, {"decov", PartGates, false, false}, {"dropout", PartGates, false, true},
		{"uer", PartStacked, false, true}, {"uer", PartEmbedding, false, false}, {"uer", PartOutput, false, false},
		{"none", PartGates, true, false}, {"uer", PartEmbedding, true, true},
	} {
		s := shape{6, lstm.Config{Inputs: 4, Hidden: 3, Layers: 2}, c.tied}
		if c.tied {
			s.config.Inputs = s.config.Hidden
		}
		penalty, err := rival.ByName[float64](c.penalty)
		if err != nil {
			t.Fatal(err)
		}
		rng := rand.New(rand.NewPCG(1, 2))
		n := newNetwork(s, make([]float64, s.weightCount()), make([]float64, s.weightCount()))
		n.tape.VariationalDropout = c.variational
		lstm.Randomize(n.weights, 0.8, rng)
		w := new(window)
		streams{[]int32{0, 2, 3, 2, 5, 1, 0, 4, 4, 2, 3, 0}, 3}.read(w, 0, 4) // of lengths 3, 4 and 4
		initial := n.layer.NewState(3)
		lstm.Randomize(initial.H.Data(), 1, rng)
		lstm.Randomize(initial.C.Data(), 1, rng)

		objective := func() float64 {
			clear(n.grad)
			state := &lstm.State[float64]{H: initial.H.Clone(), C: initial.C.Clone()}
			loss, sum, err := n.gradient(w, state, 0.2, train.Step[float64]{Seed: 3, Penalty: penalty, Lambda: 0.4})
			if err != nil {
				t.Fatal(err)
			}
			for _, components := range n.components(c.part) {
				value, err := penalty.OnWeights(components, 0.4)
				if err != nil {
					t.Fatal(err)
				}
				sum += value
			}
			return loss/3 + sum
		}
		objective()
		gradcheck.Check(t, fmt.Sprint(c), n.weights, n.grad, objective)
	}
}

func TestWindowsCoverEveryTokenOnce(t *testing.T) {
	for length := 2; length < 30; length++ {
		ids := make([]int32, length)
		for i := range ids {
			ids[i] = int32(i)
		}
		for count := 1; count < min(length, 6); count++ {
			for width := 1; width < 5; width++ {
				text, w, targets := streams{ids, count}, new(window), []int32{0}
				for i := range text.windows(width) {
					text.read(w, i*width, (i+1)*width)
					isNext := func(a, b int32) bool { return b == a+1 }
					if len(w.inputs) == 0 || !slices.EqualFunc(w.inputs, w.targets, isNext) {
						t.Fatalf("%d tokens, %d streams, width %d: window %d is %v", length, count, width, i, w)
					}
					targets = append(targets, w.targets...)
				}
				slices.Sort(targets)
				if !slices.Equal(targets, ids) {
					t.Fatalf("%d tokens, %d streams, width %d: the targets are %v", length, count, width, targets[1:])
				}
			}
		}
	}
}
