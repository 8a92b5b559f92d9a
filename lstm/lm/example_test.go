package lm_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/evenness/evenness/lstm/lm"
)

func Example() {
	text, err := lm.NewText(strings.Repeat("the rain in spain\n", 60))
	if err != nil {
		log.Fatal(err)
	}
	opts := lm.Default()
	opts.Characters, opts.Hidden, opts.Layers, opts.Batch, opts.Unroll = true, 16, 1, 4, 18
	model, _, err := lm.Train(context.Background(), text, nil, opts)
	if err != nil {
		log.Fatal(err)
	}
	rest, _, err := model.Sample(context.Background(), lm.SampleOptions{Prompt: "the r", Length: 12, Greedy: true})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("the r" + rest)
	// Output: the rain in spain
}
