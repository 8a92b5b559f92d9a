package lsm_test

import (
	"context"
	"fmt"
	"log"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/uer/lsm"
	"github.com/evenness/evenness/uer/lsm/topic"
)

func ExampleDescribe() {
	table := &data.Table{Texts: []data.TextColumn{{Name: "text", Values: []string{
		"wheat corn harvest", "corn barley harvest", "wheat barley harvest", "wheat corn barley harvest",
		"gold silver ore", "silver copper ore", "gold copper ore", "gold silver copper ore",
	}}}}
	model, err := dml.FitTable(context.Background(), table, dml.Options{Family: topic.Family{}, Components: 2})
	if err != nil {
		log.Fatal(err)
	}
	var firsts []string
	for _, words := range lsm.Describe(model).Top {
		firsts = append(firsts, words[0])
	}
	slices.Sort(firsts)
	fmt.Println(firsts)
	// Output: [harvest ore]
}
