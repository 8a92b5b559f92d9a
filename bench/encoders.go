package main

// This file times pretrained encoders: embedding, a cold start, and a step of fine-tuning.

import (
	"context"
	_ "embed"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/hub"
	"github.com/evenness/evenness/data/load"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/transformer"
	"github.com/evenness/evenness/internal/slice"
)

//go:embed encoders.py
var encodersScript string

const miniLM, dinoV2 = "sentence-transformers/all-MiniLM-L6-v2", "facebook/dinov2-small"

func fetchEncoder(name string) *transformer.Encoder {
	return must(transformer.Load(must(hub.Open(context.Background(), name, hub.FromEnvironment(os.Getenv))), name))
}

func firstTexts(path string, n int) []string {
	return must(load.File(path, load.Options{})).Texts[0].Values[:n]
}

// embedding returns the side that gives the mean time to embed a batch, after a short one to warm up.
func embedding(e *transformer.Encoder, batches [][]string) side {
	return func() float64 {
		must(e.Embed(context.Background(), batches[0][:min(8, len(batches[0]))], nil))
		began := time.Now()
		for _, batch := range batches {
			must(e.Embed(context.Background(), batch, nil))
		}
		return time.Since(began).Seconds() / float64(len(batches))
	}
}

func benchEncoder(*peer) {
	folder := dataPath("")
	if folder == "" {
		return
	}
	p := startScript(interpreterOf("pretrained"), encodersScript)
	defer p.stop()
	e, short := fetchEncoder(miniLM), firstTexts(folder+"banking77/test.tsv", 3000)
	row := func(name string, unit time.Duration, batches ...[]string) {
		versus(name, unit, embedding(e, batches), p.side("onnx", miniLM, batches), p.side("torch", miniLM, batches))
	}
	heading("all-MiniLM-L6-v2", "ONNX RT", "PyTorch")
	row("3,000 banking questions, s", time.Second, short)
	row("one at a time, ms", time.Millisecond, slices.Collect(slices.Chunk(short[:300], 1))...)
	row("300 abstracts, s", time.Second, firstTexts(folder+"ohsumed/test.tsv", 300))

	heading("", "PyTorch")
	train := must(load.File(folder+"banking77-10shot/train.tsv", load.Options{}))
	batch := train.Subset(slice.Sample(train.Len(), 64, 0))
	versus("a step of 64 texts, s", time.Second, tuningStep(e, batch),
		p.side("step", miniLM, slices.Repeat([][]string{batch.Texts[0].Values}, 3)))
	photos := [][]string{must(filepath.Glob(folder + "grocery/test/*/*.jpg"))[:48]}
	versus("48 photos by dinov2-small, s", time.Second,
		embedding(fetchEncoder(dinoV2), photos), p.side("images", dinoV2, photos))
	benchColdStart()
}

// tuningStep returns the side that gives the time of a step of fine-tuning, whose batch is the whole table.
func tuningStep(e *transformer.Encoder, t *data.Table) side {
	const steps = 6
	return func() float64 {
		var times [steps + 1]time.Time
		note := func(p dml.Progress) {
			if p.Stage == dml.Tuning {
				times[p.Step] = time.Now()
			}
		}
		opts := dml.Options{Encoder: e, FineTune: true, NoCheck: true, Steps: steps, Batch: t.Len(), Progress: note}
		must(dml.FitTable(context.Background(), t, opts))
		return times[steps].Sub(times[2]).Seconds() / (steps - 2)
	}
}

// benchColdStart times a new process that answers one query from a few texts, with the model in the cache.
func benchColdStart() {
	w := newWorkshop()
	defer w.remove()
	check(os.WriteFile(w.path("texts.txt"), []byte(strings.Repeat("my card is late\nI want a refund\n", 2)), 0o666))
	w.run("index", "add", w.path("index"), w.path("texts.txt"), "--encoder", miniLM)
	args := []string{"index", "search", w.path("index"), "--query", "how do I get my money back"}
	python := func() float64 {
		script := fmt.Sprintf("import sentence_transformers as s; s.SentenceTransformer(%q).encode('money')", miniLM)
		command := exec.Command(interpreterOf("pretrained"), "-c", script)
		command.Env = append(os.Environ(), "HF_HUB_OFFLINE=1", "OMP_NUM_THREADS=2")
		began := time.Now()
		if command.Run() != nil {
			return math.NaN()
		}
		return time.Since(began).Seconds()
	}
	versus("one query from a cold start, s", time.Second, w.side(args...), python)
}
