package idx_test

import (
	"bytes"
	"fmt"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/idx"
)

func ExampleRead() {
	file := []byte{0, 0, 8, 3, 0, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0, 2, 10, 20, 30, 255} // one image of 2×2 bytes
	t, err := idx.Read(bytes.NewReader(file), int64(len(file)), "images", data.ReadOptions{Labels: data.LabelsOptional})
	if err != nil {
		panic(err)
	}
	fmt.Println(t.Numbers.Row(0))
	// Output: [10 20 30 255]
}
