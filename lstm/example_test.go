package lstm_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"github.com/evenness/evenness/lstm"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/pgd"
	"github.com/evenness/evenness/uer/train"
)

// waves returns noisy sine waves of unequal lengths. Class 0 is slow and class 1
// is fast, so no single step tells them apart.
func waves(n int, rng *rand.Rand) []lstm.Series[float32] {
	all := make([]lstm.Series[float32], n)
	for i := range all {
		length, class, phase := 12+rng.IntN(10), i%2, 2*math.Pi*rng.Float64()
		steps := mat.New[float32](length, 1)
		for t := range length {
			steps.Set(t, 0, float32(math.Sin(phase+float64(t)*(0.4+float64(class)))+0.1*rng.NormFloat64()))
		}
		all[i] = lstm.Series[float32]{Steps: steps, Class: class}
	}
	return all
}

func Example() {
	rng := rand.New(rand.NewPCG(1, 2))
	train, valid, test := waves(120, rng), waves(24, rng), waves(50, rng)

	classifier, _, err := lstm.TrainClassifier(context.Background(), train, valid, lstm.ClassifierOptions[float32]{
		Hidden: 8,
		Training: lstm.Options[float32]{
			Optimizer: pgd.Options[float32]{Method: pgd.Adam, Clip: 5, Penalty: uer.Uniform[float32]{}, Lambda: 0.01},
			Rate:      0.03,
			Epochs:    12,
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	right := 0
	for _, series := range test {
		if class, _ := classifier.Predict(series.Steps); class == series.Class {
			right++
		}
	}
	fmt.Println(right, "of", len(test), "right")
	// Output: 50 of 50 right
}

// A model of your own needs only a function that adds a batch's gradient. This
// one is a bare layer, whose first output learns to repeat the previous input.
func ExampleLayer_training() {
	shape := lstm.Config{Inputs: 1, Hidden: 6}
	weights, grad := make([]float64, shape.Size()), make([]float64, shape.Size())
	layer := lstm.NewLayer(shape, weights, grad)
	layer.Init(rand.New(rand.NewPCG(1, 2)))

	const length = 30
	var tape lstm.Tape[float64]
	x, dy := mat.New[float64](length, 1), mat.New[float64](length, shape.Outputs())
	gradient := func(step train.Step[float64]) (loss float64, items int, err error) {
		lstm.Randomize(x.Data(), 0.5, rand.New(rand.NewPCG(step.Seed, 0)))
		y := layer.Forward(&tape, x, []int{length}, nil)
		for t := 1; t < length; t++ {
			miss := y.At(t, 0) - x.At(t-1, 0)
			loss += miss * miss / (length - 1)
			dy.Set(t, 0, 2*miss/(length-1))
		}
		layer.Backward(&tape, dy, nil, nil)
		return loss, length - 1, nil
	}
	task := train.Task[float64]{Weights: weights, Grad: grad, Batches: 50, Gradient: gradient}
	opts := lstm.Options[float64]{Optimizer: pgd.Options[float64]{Method: pgd.Adam}, Rate: 0.02}
	if _, err := train.Run(context.Background(), task, opts); err != nil {
		log.Fatal(err)
	}

	stream := layer.NewStream()
	stream.Step([]float64{0.3})
	for _, input := range []float64{-0.2, 0.1, 0} {
		fmt.Printf("%.1f\n", stream.Step([]float64{input})[0])
	}
	// Output:
	// 0.3
	// -0.2
	// 0.1
}
