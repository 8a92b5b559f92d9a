package main

// Two cores cannot time sixteen, but they can bound them. Here every parallel loop runs on one thread, and each task is
// timed. The tasks are then dealt, in their order, to whichever of 16 imagined cores is free first, and the time
// between loops stays as it is. A task that has loops of its own is given all the cores for them, though no loop may
// beat a sixteenth of its work. Memory bandwidth, moving data between caches, and waking threads all count as free, so
// a real machine will do worse.

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/evenness/evenness/data/load"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/eig"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/lstm/lm"
	"github.com/evenness/evenness/mat"
)

const imaginedCores = 16

// A trace is a stretch of a program: its time on one core, and on the imagined ones.
type trace struct {
	work, span time.Duration
	parts      map[string]time.Duration // of span, by loop; only in the outermost
	last       string                   // the latest loop's name
	idleSince  time.Time                // the end of the last loop
}

func (t *trace) add(part string, work, span time.Duration) {
	t.work, t.span = t.work+work, t.span+span
	if t.parts != nil {
		t.parts[part] += span
	}
}

// record runs f, and adds its loops and the time between them.
func (t *trace) record(f func()) {
	outer := parallel.Tracer
	defer func() { parallel.Tracer = outer }()
	parallel.Tracer, t.idleSince = t.loop, time.Now()
	f()
	serial := time.Since(t.idleSince)
	t.add("serial, at the end", serial, serial)
}

func (t *trace) loop(n int, job parallel.Job) {
	serial, name := time.Since(t.idleSince), ""
	if t.parts != nil {
		name = loopName()
	}
	t.add("serial, between "+t.last+" and "+name, serial, serial)
	t.last = name
	var work time.Duration
	var busy [imaginedCores]time.Duration
	for i := range n {
		var task trace
		task.record(func() { job.Do(i) })
		work += task.work
		busy[slices.Index(busy[:], slices.Min(busy[:]))] += task.span
	}
	t.add(name, work, max(slices.Max(busy[:]), work/imaginedCores))
	t.idleSince = time.Now()
}

// loopName returns the place of the call that began the current loop, above the matrix routines.
func loopName() string {
	callers := make([]uintptr, 16)
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers)])
	for {
		frame, more := frames.Next()
		folder := path.Base(path.Dir(frame.File))
		if !more || !slices.Contains([]string{"parallel", "blas"}, folder) && path.Base(frame.File) != "product.go" {
			return fmt.Sprintf("%s/%s:%d", folder, path.Base(frame.File), frame.Line)
		}
	}
}

// bound prints the median of the turns' bounds, and that turn's longest parts.
func bound(name string, f func()) {
	if !strings.Contains(name, *only) {
		return
	}
	traces := make([]trace, *turns)
	for i := range traces {
		traces[i].parts, traces[i].last = map[string]time.Duration{}, "the start"
		traces[i].record(f)
	}
	speedUp := func(t trace) float64 { return float64(t.work) / float64(t.span) }
	slices.SortFunc(traces, func(a, b trace) int { return cmp.Compare(speedUp(a), speedUp(b)) })
	t := traces[len(traces)/2]
	fmt.Printf("%-54s%s%s\n", name, figure(t.work.Seconds(), 2), figure(speedUp(t), 1))
	parts := slices.SortedFunc(maps.Keys(t.parts), func(a, b string) int { return cmp.Compare(t.parts[b], t.parts[a]) })
	for _, part := range parts {
		if share := float64(t.parts[part]) / float64(t.span); share >= 0.015 {
			fmt.Printf("    %3.0f%%  %s\n", 100*share, part)
		}
	}
}

func benchCores(*peer) {
	fmt.Printf("%-54s%9s%9s\n", "the best speed-up on 16 cores, and where the time goes", "1 core, s", "bound")
	ctx, w := context.Background(), workshop(must(os.MkdirTemp("", "evenness-bench")))
	defer w.remove()
	a, product := gaussian[float32](2048, 2048), mat.New[float32](2048, 2048)
	bound("GEMM at 2048³", func() { mat.Mul(product, a, a) })
	s := symmetricGaussian(2000)
	bound("eig.Sym at 2,000", func() { _, _, err := eig.Sym(s); check(err) })
	writeDense(w.path("train.npz"), 8144, 4096, 196)
	table := must(load.File(w.path("train.npz"), load.Options{}))
	bound("a dense fit of 8,144 × 4,096", func() { must(dml.FitTable(ctx, table, dml.Options{NoCheck: true})) })
	if folder := dataPath(""); folder != "" {
		text := must(lm.NewText(string(must(os.ReadFile(folder + "ptb/train.txt")))))
		bound("100 steps of the language model", func() {
			opts := lm.PTBSmall()
			opts.Training.Steps = 100
			_, _, err := lm.Train(ctx, text, nil, opts)
			check(err)
		})
		e, texts := fetchEncoder(miniLM), firstTexts(folder+"banking77/test.tsv", 1000)
		bound("encoding 1,000 texts", func() { must(e.Embed(ctx, texts, nil)) })
	}
}
