package cell_test

import (
	"fmt"

	"github.com/evenness/evenness/data/cell"
)

func ExampleNumbers() {
	fmt.Println(cell.Numbers([]string{"9,5", "1.234,5", "", "free"}))
	// Output: [9.5 1234.5 NaN NaN]
}

func ExampleDays() {
	fmt.Println(cell.Days([]string{"2/1/1970", "31/1/1970", "1970-01-03 12:00", "soon"}))
	_, err := cell.Days([]string{"2/1/1970"})
	fmt.Println(err != nil)
	// Output:
	// [1 30 2.5 NaN] <nil>
	// true
}
