package delimited_test

import (
	"fmt"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/delimited"
)

func ExampleRead() {
	t, err := delimited.Read(strings.NewReader("label;height;weight\ncat;0,25;4,5\ndog;0,5;20\n"), "pets.csv",
		data.ReadOptions{})
	if err != nil {
		panic(err)
	}
	fmt.Println(t.Labels, t.Columns, t.Numbers.Row(1))
	// Output: [cat dog] [height weight] [0.5 20]
}
