package bidaf_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/evenness/evenness/data/cloze"
	"github.com/evenness/evenness/lstm/bidaf"
)

func Example() {
	// Real questions come from cloze.Open.
	read := func(text string) *cloze.Question {
		questions, err := cloze.Read(strings.NewReader(text), "example")
		if err != nil {
			log.Fatal(err)
		}
		return questions[0]
	}
	var training cloze.List
	for range 10 {
		training = append(training,
			read("@entity1 rose and @entity2 fell \n @placeholder rose \n @entity1"),
			read("@entity1 rose and @entity2 fell \n @placeholder fell \n @entity2"))
	}

	ctx := context.Background()
	corpus, err := bidaf.Scan(ctx, training, nil)
	if err != nil {
		log.Fatal(err)
	}
	opts := bidaf.Default()
	opts.Batch = 2
	model, _, err := bidaf.Train(ctx, corpus, nil, opts)
	if err != nil {
		log.Fatal(err)
	}

	q := read("@entity7 rose and @entity3 fell \n @placeholder fell \n @entity7:Acme \n @entity3:Bolt")
	guesses, err := model.Answer(q)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(q.Entities[guesses[0].Entity].Name)
	// Output: Bolt
}
