package asm_test

import (
	"fmt"

	"github.com/evenness/evenness/asm"
)

func Example() {
	x, y := []float32{1, 2, 3}, []float32{4, 5, 6}
	fmt.Println(asm.Dot(x, y))
	asm.Axpy(-2, x, y)
	fmt.Println(y)
	asm.Softmax(y, y)
	fmt.Printf("%.2f\n", y)
	// Output:
	// 32
	// [2 1 0]
	// [0.67 0.24 0.09]
}
