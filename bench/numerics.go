package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/lstm"
	"github.com/evenness/evenness/mat"
)

func benchSearch(*peer) {
	const rows, width, k = 100_000, 100, 10
	peers, stop := startBuilds(faissBuilds)
	defer stop()
	heading("top 10 of 100,000 rows of 100, ms", "faiss", "faiss-avx2")
	index := must(retrieval.NewIndex(gaussian[float32](rows, width)))
	for _, n := range []int{2000, 1} {
		queries := data.Dense(gaussian[float32](n, width))
		versus(fmt.Sprint("queries: ", n), time.Millisecond, timed(func() {
			must(index.Search(context.Background(), queries, retrieval.SearchOptions{K: k}))
		}), sidesOf(peers, "search", n, rows, width, k)...)
	}
}

func benchLSTM(p *peer) {
	heading("LSTM forward and backward, ms", "PyTorch")
	for _, s := range []struct {
		name         string
		steps, batch int
		lstm.Config
	}{
		{"35 steps × 20, 2 layers of 200", 35, 20, lstm.Config{Inputs: 200, Hidden: 200, Layers: 2}},
		{"100 × 48, both ways, 100 to 100", 100, 48,
			lstm.Config{Inputs: 100, Hidden: 100, Layers: 1, Bidirectional: true}},
		{"100 × 48, both ways, 800 to 100", 100, 48,
			lstm.Config{Inputs: 800, Hidden: 100, Layers: 1, Bidirectional: true}},
	} {
		grad, lengths, n := make([]float32, s.Size()), slices.Repeat([]int{s.steps}, s.batch), s.steps*s.batch
		layer := lstm.NewLayer(s.Config, make([]float32, s.Size()), grad)
		layer.Init(rng)
		x, dx, dy := gaussian[float32](n, s.Inputs), mat.New[float32](n, s.Inputs), gaussian[float32](n, s.Outputs())
		var tape lstm.Tape[float32]
		p.restart()
		versus(s.name, time.Millisecond, timed(func() {
			clear(grad)
			layer.Forward(&tape, x, lengths, nil)
			layer.Backward(&tape, dy, dx, nil)
		}), p.side("lstm", s.steps, s.batch, s.Inputs, s.Hidden, s.Layers, s.Bidirectional))
	}
}
