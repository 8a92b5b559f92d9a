package ablation_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/lstm/ablation"
	"github.com/evenness/evenness/lstm/lm"
)

func ExampleLanguageModel() {
	text := func(lines int) *lm.Text {
		t, err := lm.NewText(strings.Repeat("the rain in spain\n", lines))
		if err != nil {
			log.Fatal(err)
		}
		return t
	}
	model := lm.Default()
	model.Hidden, model.Layers, model.Batch, model.Unroll = 8, 1, 2, 10

	study, err := tune.Open("", tune.Shard{}) // given a folder, it could be stopped and resumed
	if err != nil {
		log.Fatal(err)
	}
	opts := ablation.Options{Penalties: []string{"none", "uer"}, Trials: 2, Seeds: 2}
	rows, err := ablation.LanguageModel(context.Background(), study, text(60), text(5), text(10), model, opts)
	if err != nil {
		log.Fatal(err)
	}
	for _, row := range rows {
		perplexity := row.Figures["perplexity"]
		fmt.Printf("%s: a perplexity of %.0f over %d runs\n", row.Method, perplexity.Mean, perplexity.Runs)
	}
	// Output:
	// none: a perplexity of 1 over 2 runs
	// uer: a perplexity of 1 over 2 runs
}
