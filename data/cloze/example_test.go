package cloze_test

import (
	"fmt"
	"strings"

	"github.com/evenness/evenness/data/cloze"
)

func ExampleRead() {
	questions, err := cloze.Read(strings.NewReader(
		"@entity1 will buy @entity2\n\n@entity1 to buy @placeholder\n\n@entity2\n\n@entity1:Acme\n"+
			"@entity2:Bolt"), "example")
	if err != nil {
		panic(err)
	}
	q := questions[0]
	fmt.Println(len(q.Passage), "words; the answer is", q.Entities[q.Answer].Name)
	// Output: 4 words; the answer is Bolt
}
