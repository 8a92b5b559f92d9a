package topic_test

import (
	"context"
	"fmt"
	"log"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/uer/lsm/topic"
)

func ExampleEvaluate() {
	ctx := context.Background()
	table := &data.Table{Texts: []data.TextColumn{{Name: "text", Values: []string{
		"wheat corn harvest", "corn barley harvest", "wheat barley harvest", "wheat corn barley harvest",
		"gold silver ore", "silver copper ore", "gold copper ore", "gold silver copper ore",
	}}}}
	model, err := dml.FitTable(ctx, table, dml.Options{Family: topic.Family{}, Components: 2})
	if err != nil {
		log.Fatal(err)
	}
	test, err := model.Pipeline().Transform(&data.Table{Texts: []data.TextColumn{{Name: "text", Values: []string{
		"harvest barley corn wheat", "ore copper silver gold",
	}}}})
	if err != nil {
		log.Fatal(err)
	}
	score, err := topic.Evaluate(ctx, model, test)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("each word is one of about %.0f, out of %d\n", score.Perplexity, model.Pipeline().Width())
	// Output: each word is one of about 5, out of 8
}
