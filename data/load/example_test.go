package load_test

import (
	"fmt"
	"strings"

	"github.com/evenness/evenness/data/load"
)

func ExampleRead() {
	t, err := load.Read(strings.NewReader("tea\tgreen leaves\ncoffee\troasted beans\n"), "standard input",
		load.Options{})
	if err != nil {
		panic(err)
	}
	fmt.Println(t.Labels, t.Text(1))
	// Output: [tea coffee] roasted beans
}
