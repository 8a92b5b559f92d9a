package ensemble_test

import (
	"context"
	"fmt"
	"log"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer/lsm/ensemble"
)

func ExampleFamily() {
	ctx := context.Background()
	// The length and width of some petals, in centimetres.
	petals := mat.FromSlice(6, 2, []float32{1.4, 0.2, 1.3, 0.3, 1.6, 0.2, 4.7, 1.4, 4.5, 1.5, 4.9, 1.3})
	kinds := data.NewClasses([]string{"small", "small", "small", "large", "large", "large"})
	model, err := dml.Fit(ctx, data.Dense(petals), kinds, dml.Options{Family: ensemble.Family{}})
	if err != nil {
		log.Fatal(err)
	}
	prediction, err := model.Classify(dml.Input{Vector: []float32{4.4, 1.2}}, dml.ClassifyOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Settings().Components, "members say", prediction.Label)
	// Output: 5 members say large
}
