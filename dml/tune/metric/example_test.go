package metric_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/tune/metric"
	"github.com/evenness/evenness/mat"
)

func ExampleTune() {
	// An inner ring and an outer one, which embeddings of unit length would confuse.
	table := &data.Table{Numbers: mat.New[float32](180, 2)}
	for i := range 180 {
		radius := float64(1 + 3*(i%2))
		y, x := math.Sincos(float64(i))
		copy(table.Numbers.Row(i), []float32{float32(radius * x), float32(radius * y)})
		table.Labels = append(table.Labels, fmt.Sprint("ring ", radius))
	}

	// Steps is given, and so is held fixed.
	result, err := metric.Tune(context.Background(), table, metric.Options{Trials: 3, Fit: dml.Options{Steps: 30}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("steps:", result.Model.Settings().Steps)
	fmt.Println("unit length:", result.Model.Normalized())
	// Output:
	// steps: 30
	// unit length: false
}
