package vecs_test

import (
	"bytes"
	"fmt"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/vecs"
)

func ExampleRead() {
	file := []byte{2, 0, 0, 0, 10, 20, 2, 0, 0, 0, 30, 40}
	t, err := vecs.Read(bytes.NewReader(file), int64(len(file)), "base.bvecs",
		data.ReadOptions{Labels: data.LabelsOptional})
	if err != nil {
		panic(err)
	}
	fmt.Println(t.Numbers.Row(0), t.Numbers.Row(1))
	// Output: [10 20] [30 40]
}
