package safetensors_test

import (
	"fmt"

	"github.com/evenness/evenness/data/safetensors"
)

func Example() {
	b, err := safetensors.Encode(&safetensors.File{
		Tensors: map[string]safetensors.Tensor{"weight": safetensors.NewTensor([]float32{1, 2, 3, 4}, 2, 2)},
	})
	if err != nil {
		panic(err)
	}
	f, err := safetensors.Decode(b)
	if err != nil {
		panic(err)
	}
	values, _ := safetensors.Values[float32](f.Tensors["weight"])
	fmt.Println(f.Tensors["weight"].Shape, values)
	// Output: [2 2] [1 2 3 4]
}
