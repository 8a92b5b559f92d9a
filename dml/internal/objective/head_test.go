package objective

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/gradcheck"
	"github.com/evenness/evenness/mat"
)

// headClasses returns ten rows in three uneven classes. As tags, some rows have two, and one has none.
func headClasses(tags bool) Classes {
	c := Classes{Tags: tags, Batch: 8, Balance: 0.5, Temperature: 0.3, Seed: 1}
	c.Similarity = data.NewClasses(strings.Split("aaaaabbbcc", ""))
	if tags {
		var sets [][]string
		for _, set := range strings.Split("a,ab,a,ac,a,b,b,bc,c,", ",") {
			sets = append(sets, strings.Split(set, ""))
		}
		c.Similarity = data.NewTags(sets)
	}
	return c
}

// startHead returns a head's loss on its first batch, with random weights, their gradient, and random embeddings.
func startHead(c Classes, name string) (l *headLoss[float64], weights, grad []float64, z *mat.Dense[float64]) {
	const components = 4
	rng := rand.New(rand.NewPCG(1, 2))
	l, weights = newHeadLoss[float64](c, name), gaussian(rng, 1, HeadSize(components, 3), 1).Data()
	grad = make([]float64, len(weights))
	l.Start(weights, grad, 0.5)
	return l, weights, grad, gaussian(rng, len(l.Draw(0, 1)), components, 1)
}

func TestHeadGradients(t *testing.T) {
	for _, tags := range []bool{false, true} {
		for _, name := range []string{Softmax, NCASoftmax, NCAHinge} {
			l, weights, grad, z := startHead(headClasses(tags), name)
			dz := mat.New[float64](z.Dims())
			loss := func() float64 {
				value, err := l.Loss(dz, z)
				if err != nil {
					t.Fatal(err)
				}
				return value
			}
			if tags {
				name += " on tags"
			}
			loss()
			gradcheck.Check(t, name+", for the embeddings", z.Data(), dz.Data(), loss)
			loss()
			gradcheck.Check(t, name+", for the head", weights, grad, loss)
		}
	}
}

// The head that a model keeps must give the logits that training saw.
func TestSoftmaxIsTheCrossEntropyOfTheHead(t *testing.T) {
	l, _, _, z := startHead(headClasses(false), Softmax)
	got, err := l.Loss(mat.New[float64](z.Dims()), z)
	head, want := l.Head(), 0.0
	for i, row := range l.Rows {
		var own, all float64
		for label, bias := range head.Bias {
			logit := float64(bias)
			for c, v := range z.Row(i) {
				logit += v * float64(head.Weights.At(c, label))
			}
			all += math.Exp(logit)
			if "aaaaabbbcc"[row] == "abc"[label] {
				own = math.Exp(logit)
			}
		}
		want -= math.Log(own/all) / float64(len(l.Rows))
	}
	if err != nil || math.Abs(got-want) > 1e-6 {
		t.Errorf("the loss is %v, %v; want %v", got, err, want)
	}
}

func TestHeadsStayFiniteOnHugeLogits(t *testing.T) {
	for _, name := range []string{Softmax, NCASoftmax, NCAHinge} {
		for _, tags := range []bool{false, true} {
			goal, rng := Named(name).New(headClasses(tags)), rand.New(rand.NewPCG(1, 2))
			weights, z := mat.New[float32](1, HeadSize(4, 3)), mat.New[float32](len(goal.Draw(0, 1)), 4)
			grad, dz := weights.Clone(), z.Clone()
			mat.Convert(weights, gaussian(rng, 1, HeadSize(4, 3), 1e4))
			mat.Convert(z, gaussian(rng, len(z.Data())/4, 4, 1))
			goal.(HeadTrainer).Start(weights.Data(), grad.Data(), 0.5)
			loss, err := goal.Loss(dz, z)
			if sum := loss + mat.SumSquares(dz) + mat.SumSquares(grad); err != nil || sum-sum != 0 || loss < 0 {
				t.Errorf("%s, tags %v: the loss is %v, %v, and the gradient %v", name, tags, loss, err, dz.Data())
			}
		}
	}
}
