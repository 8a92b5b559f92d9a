package wordvec_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/evenness/evenness/data/wordvec"
)

func ExampleRead() {
	text := "3 2\nthe 0.1 0.2\nnew york 0.3 0.4\nof 0.5 0.6\n"
	v, err := wordvec.Read(context.Background(), strings.NewReader(text), func(word string) bool {
		return word != "the"
	})
	if err != nil {
		panic(err)
	}
	for i, word := range v.Words {
		fmt.Println(word, v.Values.Row(i))
	}
	// Output:
	// new york [0.3 0.4]
	// of [0.5 0.6]
}
