package tune_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/evenness/evenness/dml/tune"
)

func ExampleSearch() {
	// A real objective would train on a fold, and score each of its held-out rows.
	objective := func(_ context.Context, p tune.Point, _ int) (tune.Score, error) {
		return tune.Score{Values: []float64{-math.Abs(math.Log(p["lambda"].(float64) / 8))}}, nil
	}
	times := func(factor float64) tune.Move {
		return func(from tune.Point) tune.Point { return tune.Point{"lambda": factor * from["lambda"].(float64)} }
	}
	start, stages := tune.Point{"lambda": 1.0}, [][]tune.Move{{times(10), times(0.1)}, {times(2), times(0.5)}}
	result, err := tune.Search(context.Background(), start, stages, objective, tune.Options{Folds: 3})
	if err != nil {
		log.Fatal(err)
	}
	for _, trial := range result.Trials {
		fmt.Println(trial.Point, trial.Status)
	}
	fmt.Println("best:", result.Trials[result.Best].Point)
	// Output:
	// lambda=1 finished
	// lambda=10 finished
	// lambda=0.1 dropped
	// lambda=100 dropped
	// lambda=20 dropped
	// lambda=5 dropped
	// best: lambda=10
}
