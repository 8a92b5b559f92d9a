package gallery_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/retrieval/gallery"
	"github.com/evenness/evenness/mat"
)

func Example() {
	ctx, dir := context.Background(), must(os.MkdirTemp("", "gallery"))
	defer os.RemoveAll(dir)
	numbers := mat.FromSlice(4, 2, []float32{0, 1, 1, 2, 5, 1, 6, 3})
	t := &data.Table{Labels: []string{"a", "a", "b", "b"}, Numbers: numbers}
	model := must(dml.FitTable(ctx, t, dml.Options{Steps: 5}))
	z := must(model.Embeddings(must(model.Pipeline().Transform(t))))
	path := filepath.Join(dir, "z.npy")
	if err := gallery.Save(ctx, path, model, t, z); err != nil {
		log.Fatal(err)
	}

	g := must(gallery.Load(ctx, path, model, gallery.Options{Rows: t}))
	defer g.Table.Close()
	fmt.Println(g.Verified, g.Table.Labels)

	t.Numbers.Set(2, 0, 7)
	_, err := gallery.Load(ctx, path, model, gallery.Options{Rows: t})
	fmt.Println(errors.Is(err, gallery.ErrMismatch))
	// Output:
	// true [a a b b]
	// true
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
