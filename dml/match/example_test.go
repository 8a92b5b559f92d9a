package match_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/load"
	"github.com/evenness/evenness/dml/match"
)

func Example() {
	const shops = `name,street,phone
Corner Bakery,12 Mill Road,555-0101
Harbour Books,3 Quay Street,555-0177
CORNER BAKERY LTD,12 Mill Rd,5550101
Green Grocer,48 Park Lane,555-0342
`
	records, err := load.ReadRecords(strings.NewReader(shops), "shops", data.ReadOptions{})
	if err != nil {
		log.Fatal(err)
	}
	result, err := match.Find(context.Background(), records.Table, nil, match.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Clusters)
	// Output: [1 2 1 3]
}
