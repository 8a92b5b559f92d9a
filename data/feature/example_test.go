package feature_test

import (
	"fmt"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
)

func Example() {
	texts := []string{"Green tea", "The black tea", "Black or green tea"}
	train := &data.Table{Texts: []data.TextColumn{{Name: "text", Values: texts}}}
	p, err := feature.Fit(train, feature.Options{})
	if err != nil {
		panic(err)
	}
	columns, values, _ := p.Text("green tea, please", nil)
	fmt.Printf("%v %v %.2f\n", p.Names(), columns, values)
	// Output: [black green tea] [1 2] [0.79 0.61]
}
