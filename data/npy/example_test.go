package npy_test

import (
	"bytes"
	"fmt"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/npy"
)

func Example() {
	var file bytes.Buffer
	if err := npy.Write(&file, []float32{1, 2, 3, 4, 5, 6}, 2, 3); err != nil {
		panic(err)
	}
	t, err := npy.Read(&file, int64(file.Len()), "x.npy", data.ReadOptions{Labels: data.LabelsOptional})
	if err != nil {
		panic(err)
	}
	fmt.Println(t.Len(), t.Numbers.Row(1))
	// Output: 2 [4 5 6]
}
