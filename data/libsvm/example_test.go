package libsvm_test

import (
	"fmt"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/libsvm"
)

func ExampleRead() {
	t, err := libsvm.Read(strings.NewReader("+1 1:0.5 900:2\n-1 7:1\n"), "a.svm", data.ReadOptions{})
	if err != nil {
		panic(err)
	}
	columns, values := t.Sparse.Row(0)
	fmt.Println(t.Labels, t.Schema().Numbers, columns, values)
	// Output: [1 -1] 900 [0 899] [0.5 2]
}
