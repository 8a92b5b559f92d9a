package rbm_test

import (
	"context"
	"fmt"
	"log"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/uer/lsm/rbm"
)

// Texts that share no word come close, if their words keep the same company.
func Example() {
	table := &data.Table{Texts: []data.TextColumn{{Name: "text", Values: []string{
		"wheat corn harvest", "corn barley harvest", "wheat barley harvest", "wheat corn barley harvest",
		"gold silver ore", "silver copper ore", "gold copper ore", "gold silver copper ore",
	}}}}
	model, err := dml.FitTable(context.Background(), table, dml.Options{Family: rbm.Family{}, Components: 4})
	if err != nil {
		log.Fatal(err)
	}
	embed := func(text string) []float32 {
		z, err := model.EmbedText(text)
		if err != nil {
			log.Fatal(err)
		}
		return z
	}
	query := embed("wheat corn")
	fmt.Println(asm.SquaredDistance(query, embed("barley harvest")) < asm.SquaredDistance(query, embed("copper ore")))
	// Output: true
}
