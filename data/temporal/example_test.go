package temporal_test

import (
	"fmt"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/delimited"
	"github.com/evenness/evenness/data/temporal"
)

func ExampleFeatures() {
	// Sodium follows 3 + t², and urea falls by one a day.
	long, err := delimited.Read(strings.NewReader(`id,time,item,value,label
ann,2021-03-03,sodium,7,sick
ann,2021-03-01,sodium,3,sick
bob,2021-03-01,urea,5,well
ann,2021-03-02,Sodium,4,sick
bob,2021-03-03,urea,3,well
`), "long.csv", data.ReadOptions{ID: "id", Categorical: []string{"time", "item"}, Columns: []string{"value"}})
	if err != nil {
		panic(err)
	}
	wide, err := temporal.Features(long, temporal.Options{})
	if err != nil {
		panic(err)
	}
	fmt.Println(wide.Columns[:3], wide.IDs, wide.Labels)
	fmt.Printf("%.2f\n%.2f\n", wide.Numbers.Row(0), wide.Numbers.Row(1))
	// Output:
	// [sodium.mean sodium.slope sodium.curvature] [ann bob] [sick well]
	// [4.67 2.00 2.00 NaN 0.00 0.00]
	// [NaN 0.00 0.00 4.00 -1.00 0.00]
}
