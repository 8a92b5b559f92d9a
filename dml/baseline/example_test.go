package baseline_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/baseline"
	"github.com/evenness/evenness/mat"
)

func Example() {
	// The first feature tells the classes apart, and the second is noise.
	x := mat.FromSlice(6, 2, []float32{0, -3, 0.1, 0, 0, 3, 1, -3, 1.1, 0, 1, 3})
	classes := data.NewClasses([]string{"a", "a", "a", "b", "b", "b"})
	opts := dml.Options{Learner: baseline.GMML{}, Components: 1}
	model, err := dml.Fit(context.Background(), data.Dense(x), classes, opts)
	if err != nil {
		log.Fatal(err)
	}
	w := model.Components()
	fmt.Println(model.Settings().Method, "ignores the noise:", math.Abs(float64(w.At(1, 0)/w.At(0, 0))) < 0.05)
	// Output: gmml ignores the noise: true
}
