package jsonl_test

import (
	"fmt"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/jsonl"
)

func ExampleRead() {
	const file = `{"key": "d1", "topic": "tea", "vector": [0.25, 2.75]}`
	t, err := jsonl.Read(strings.NewReader(file), "docs.jsonl", data.ReadOptions{ID: "key", Label: "topic"})
	if err != nil {
		panic(err)
	}
	fmt.Println(t.IDs, t.Labels, t.Numbers.Row(0))
	// Output: [d1] [tea] [0.25 2.75]
}
