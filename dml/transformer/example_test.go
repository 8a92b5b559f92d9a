package transformer_test

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"log"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/dml/transformer"
)

// A real program would embed a real model's folder. This one is tiny, and its weights are random.
//
//go:embed testdata/bert
var files embed.FS

func Example() {
	folder, err := fs.Sub(files, "testdata/bert")
	if err != nil {
		log.Fatal(err)
	}
	encoder, err := transformer.Load(folder, "tiny")
	if err != nil {
		log.Fatal(err)
	}
	z, err := encoder.Embed(context.Background(), []string{"My card is late", "my  CARD is late"}, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d numbers, with a cosine of %.2f\n", encoder.Width(), asm.Dot(z.Row(0), z.Row(1)))
	// Output: 16 numbers, with a cosine of 1.00
}
