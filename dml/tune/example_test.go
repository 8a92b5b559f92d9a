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
	up := tune.Ladder{{"lambda": 3.0}, {"lambda": 10.0}, {"lambda": 30.0}}
	down := tune.Ladder{{"lambda": 0.3}, {"lambda": 0.1}}

	study, err := tune.Open("", tune.Shard{}) // in memory
	if err != nil {
		log.Fatal(err)
	}
	start, ladders := tune.Point{"lambda": 1.0}, []tune.Ladder{up, down}
	result, err := tune.Search(context.Background(), study, start, ladders, objective, tune.Options{Folds: 3})
	if err != nil {
		log.Fatal(err)
	}
	for _, trial := range result.Trials {
		fmt.Println(trial.Point, trial.Status)
	}
	fmt.Println("best:", result.Trials[result.Best].Point)
	// Output:
	// lambda=1 finished
	// lambda=3 finished
	// lambda=0.3 dropped
	// lambda=10 finished
	// lambda=30 dropped
	// best: lambda=10
}
