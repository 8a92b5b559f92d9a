package retrieval_test

import (
	"context"
	"fmt"
	"log"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/mat"
)

func Example() {
	gallery := mat.FromSlice(4, 2, []float32{0, 0, 3, 4, 0, 2, 9, 9})
	index, err := retrieval.NewIndex(gallery)
	if err != nil {
		log.Fatal(err)
	}
	neighbours, err := index.Nearest([]float32{0, 1}, 3)
	if err != nil {
		log.Fatal(err)
	}
	for _, n := range neighbours {
		fmt.Printf("row %d at %.2f\n", n.Row, n.Distance)
	}
	// Output:
	// row 0 at 1.00
	// row 2 at 1.00
	// row 1 at 4.24
}

func ExampleEvaluate() {
	test := retrieval.Set{
		Rows:   data.Dense(mat.FromSlice(5, 1, []float32{0, 1, 3, 7, 20})),
		Labels: retrieval.OneEach([]string{"cat", "cat", "dog", "dog", "eel"}),
	}
	report, err := retrieval.Evaluate(context.Background(), test, nil, retrieval.Options{K: 1})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("precision@1 %.2f over %d queries, %d skipped\n",
		report.All.Precision, report.All.Queries, report.Skipped)
	// Output: precision@1 0.75 over 4 queries, 1 skipped
}
