package dml_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data/load"
	"github.com/evenness/evenness/dml"
)

func ExampleFitTable() {
	table, err := load.Read(strings.NewReader(`billing	please refund the payment
billing	the invoice has the wrong amount
billing	my invoice shows no refund
login	reset my password
login	my account is locked
login	the password code never arrives
`), "tickets.tsv", load.Options{})
	if err != nil {
		log.Fatal(err)
	}
	model, err := dml.FitTable(context.Background(), table, dml.Options{Components: 2})
	if err != nil {
		log.Fatal(err)
	}

	// No two of these share a word, but two share a subject.
	refund, _ := model.EmbedText("a refund")
	invoice, _ := model.EmbedText("that invoice")
	password, _ := model.EmbedText("the password")
	fmt.Println(asm.SquaredDistance(refund, invoice) < asm.SquaredDistance(refund, password))
	// Output: true
}
