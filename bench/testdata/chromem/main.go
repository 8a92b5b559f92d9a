// This program times chromem-go on gallery.npy and queries.npy in the folder that is its argument.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"time"

	"github.com/philippgille/chromem-go"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/load"
	"github.com/evenness/evenness/mat"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func read(name string) *mat.Dense[float32] {
	opts := load.Options{ReadOptions: data.ReadOptions{Labels: data.LabelsOptional}}
	table, err := load.File(filepath.Join(os.Args[1], name), opts)
	check(err)
	return table.Numbers
}

func main() {
	const timedQueries = 20
	ctx, gallery, queries := context.Background(), read("gallery.npy"), read("queries.npy")
	began := time.Now()
	c, err := chromem.NewDB().CreateCollection("rows", nil, nil)
	check(err)
	rows, _ := gallery.Dims()
	for i := range rows {
		check(c.AddDocument(ctx, chromem.Document{ID: strconv.Itoa(i), Embedding: gallery.Row(i)}))
	}
	fmt.Printf("chromem-go adds the rows to memory in %.1f s\n", time.Since(began).Seconds())

	runtime.GOMAXPROCS(1)
	began = time.Now()
	for i := range timedQueries {
		_, err := c.QueryEmbedding(ctx, queries.Row(i), 10, nil, nil)
		check(err)
	}
	fmt.Printf("and takes %.0f ms for a query on one thread\n", time.Since(began).Seconds()*1000/timedQueries)
}
