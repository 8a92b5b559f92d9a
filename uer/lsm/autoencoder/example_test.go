package autoencoder_test

import (
	"context"
	"fmt"
	"log"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/uer/lsm/autoencoder"
)

func ExampleSuggest() {
	table := &data.Table{Texts: []data.TextColumn{{Name: "text", Values: []string{
		"wheat corn harvest", "corn barley harvest", "wheat barley harvest", "wheat corn barley harvest",
		"gold silver ore", "silver copper ore", "gold copper ore", "gold silver copper ore",
	}}}}
	model, err := dml.FitTable(context.Background(), table, dml.Options{Family: autoencoder.Family{}, Components: 2})
	if err != nil {
		log.Fatal(err)
	}
	columns, values, err := model.Pipeline().Text("wheat corn barley", nil)
	if err != nil {
		log.Fatal(err)
	}
	missing := autoencoder.Suggest(model, columns, values, 1)
	fmt.Println(model.Pipeline().Names()[missing[0]])
	// Output: harvest
}
