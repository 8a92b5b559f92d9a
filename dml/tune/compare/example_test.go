package compare_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/dml/tune/compare"
	"github.com/evenness/evenness/mat"
)

func ExampleMetrics() {
	// The first feature tells the classes apart, and the others are louder noise.
	table := &data.Table{Numbers: mat.New[float32](120, 3)}
	for i := range 120 {
		table.Labels = append(table.Labels, []string{"even", "odd"}[i%2])
		y, z := 4*math.Sin(float64(i*i)), 4*math.Cos(float64(i*i*i))
		copy(table.Numbers.Row(i), []float32{float32(i % 2), float32(y), float32(z)})
	}
	study, err := tune.Open("", tune.Shard{})
	if err != nil {
		log.Fatal(err)
	}
	options := compare.Options{Methods: []string{compare.Euclidean, "gmml"}, Trials: 4, K: 5}
	result, err := compare.Metrics(context.Background(), study, table, nil, options)
	if err != nil {
		log.Fatal(err)
	}
	for _, row := range result.Rows {
		fmt.Println(row.Method, "is above 90%:", row.Figures["precision_at_k"].Mean > 0.9)
	}
	// Output:
	// euclidean is above 90%: false
	// gmml is above 90%: true
}
