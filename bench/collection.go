package main

import (
	"context"
	_ "embed"
	"flag"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"time"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/load"
	"github.com/evenness/evenness/dml/collection"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/mat"
)

//go:embed collection.py
var collectionScript string

var (
	cache = flag.String("cache", filepath.Join(os.TempDir(), "evenness-nearest"),
		"the `FOLDER` for the collection suite's data")
	stage = flag.String("stage", "",
		"only `fill` or open the collection in the folder that is the argument, as its suite does")
)

const (
	wantedRecall = 0.95
	effortStep   = 1.1 // both sides get the least effort, in these steps, that reaches wantedRecall
	putRows      = 10_000
)

var factories = []string{"IVF2048,Flat", "IVF2048,PQ50x4fs,RFlat"}

func benchCollection(*peer) {
	faiss := startScript(interpreterOf("faiss-avx2"), collectionScript)
	defer faiss.stop()
	if _, err := os.Stat(filepath.Join(*cache, "queries.npy")); err != nil {
		ptb := dataPath("ptb")
		check(os.MkdirAll(*cache, 0o777))
		if ptb == "" || math.IsNaN(faiss.side("make", *cache, ptb)()) {
			fmt.Println("(the collection suite is left out: making its data needs ptb, SciPy and scikit-learn)")
			return
		}
	}
	dir := must(os.MkdirTemp("", "evenness-bench"))
	defer os.RemoveAll(dir)
	gallery, queries := cachedTable("gallery.npy", 0).Numbers, cachedTable("queries.npy", 0).Numbers
	rows, width := gallery.Dims()
	raw := float64(4*rows*width) / 1e6
	fmt.Printf("a collection of %d rows of %d, or %.0f MB\n", rows, width, raw)

	heading("adding and indexing, s", "FAISS")
	filling, fillingPeak := runStage("fill", dir)
	for _, factory := range factories {
		theirs := faiss.side("build", *cache, factory)()
		fmt.Printf("%-36s%s%s%s\n", factory, figure(filling, 1), figure(theirs, 1), figure(theirs/filling, 2))
	}
	var openings []float64
	var openPeak float64
	for range *turns {
		seconds, megabytes := runStage("open", dir)
		openings, openPeak = append(openings, seconds), max(openPeak, megabytes)
	}

	c := must(collection.Open(dir, collection.Options{}))
	test := newRecallTest(gallery, queries)
	runtime.GOMAXPROCS(1)
	heading("a query at recall 0.95, ms", "FAISS")
	effort, reached := leastEffort(0.5, func(effort float64) float64 { return test.recall(c, effort) })
	for _, factory := range factories {
		cells, theirs := leastEffort(64, func(cells float64) float64 {
			return faiss.side("recall", *cache, factory, int(cells))()
		})
		ours := test.side(c, collection.Query{Effort: effort}, 1)
		versus(factory, time.Millisecond, ours, faiss.side("query", *cache, factory, int(cells)))
		fmt.Printf("%-36s%s%s   (effort %.2f; %d lists)\n",
			"  recall", figure(reached, 3), figure(theirs, 3), effort, int(cells))
	}
	row := func(name string, v float64, decimals int) { fmt.Printf("%-36s%s\n", name, figure(v, decimals)) }
	milliseconds := func(q collection.Query, step int) float64 {
		seconds, _ := alternate(test.side(c, q, step))
		return 1000 * seconds[0]
	}
	row("a query by default, ms", milliseconds(collection.Query{}, 1), 3)
	row("  recall", test.recall(c, 0), 3)
	row("  as the collection measures it", must(c.Recall(context.Background(), 0)), 3)
	row("an exact query, ms", milliseconds(collection.Query{Exact: true}, 100), 1)

	runtime.GOMAXPROCS(2)
	began := time.Now()
	replaceHalf(c, gallery)
	check(c.Close()) // which waits for indexing, so that no row is found by an exact search
	row("replacing half and indexing, s", time.Since(began).Seconds(), 1)
	c = must(collection.Open(dir, collection.Options{}))
	defer c.Close()
	row("  recall by default", newRecallTest(gallery, queries).recall(c, 0), 3)
	runtime.GOMAXPROCS(1)
	row("a query, if 1 in 2 passes, ms", milliseconds(collection.Query{Label: "new"}, 5), 3)
	rare := collection.Query{Where: map[string]string{"group": "7"}}
	row("a query, if 1 in 1,000 passes, ms", milliseconds(rare, 5), 3)
	row("reopening, s", median(openings), 2)
	row("peak memory over the raw vectors", openPeak/raw, 2)
	row("  while adding and indexing", fillingPeak/raw, 2)
}

// cachedTable reads an array, or leaves it on the disk if it has more than onDiskAbove bytes and that is not 0.
func cachedTable(name string, onDiskAbove int64) *data.Table {
	opts := load.Options{ReadOptions: data.ReadOptions{Labels: data.LabelsOptional}, OnDiskAbove: onDiskAbove}
	return must(load.File(filepath.Join(*cache, name), opts))
}

func leastEffort(first float64, recall func(effort float64) float64) (effort, reached float64) {
	effort, reached = first, recall(first)
	for reached < wantedRecall {
		effort *= effortStep
		reached = recall(effort)
	}
	return effort, reached
}

// A recallTest has queries, and the distance of each one's tenth neighbour.
type recallTest struct {
	gallery, queries *mat.Dense[float32]
	tenth            []float32 // squared
}

func newRecallTest(gallery, queries *mat.Dense[float32]) recallTest {
	test := recallTest{gallery: gallery, queries: queries}
	lists := must(retrieval.Scan(context.Background(),
		data.Dense(queries), data.Dense(gallery), retrieval.SearchOptions{}))
	for _, list := range lists {
		test.tenth = append(test.tenth, list[9].Distance*list[9].Distance)
	}
	return test
}

// recall returns the share of the rows found that are no farther than the tenth neighbour.
func (r recallTest) recall(c *collection.Collection, effort float64) float64 {
	found := 0
	for i, tenth := range r.tenth {
		query := collection.Query{Vector: r.queries.Row(i), Effort: effort}
		for _, hit := range must(c.Search(context.Background(), query)) {
			if asm.SquaredDistance(r.queries.Row(i), r.gallery.Row(must(strconv.Atoi(hit.ID)))) <= tenth+1e-6 {
				found++
			}
		}
	}
	return float64(found) / float64(10*len(r.tenth))
}

// side asks one query in every step, and gives their mean time.
func (r recallTest) side(c *collection.Collection, q collection.Query, step int) side {
	return func() float64 {
		n, _ := r.queries.Dims()
		began := time.Now()
		for i := 0; i < n; i += step {
			q.Vector = r.queries.Row(i)
			must(c.Search(context.Background(), q))
		}
		return time.Since(began).Seconds() * float64(step) / float64(n)
	}
}

// replaceHalf turns every other row a third of the way toward the next, in the gallery and in the collection.
func replaceHalf(c *collection.Collection, gallery *mat.Dense[float32]) {
	rows, _ := gallery.Dims()
	for first := 0; first < rows-1; first += 2 * putRows {
		var items []collection.Item
		for i := first; i < min(first+2*putRows, rows-1); i += 2 {
			x := gallery.Row(i)
			asm.Axpy(0.6, gallery.Row(i+1), x)
			asm.Normalize(x, x)
			meta := map[string]string{"group": strconv.Itoa(i / 2 % 500)}
			items = append(items, collection.Item{ID: strconv.Itoa(i), Vector: x, Label: "new", Meta: meta})
		}
		check(c.Put(context.Background(), items...))
	}
}

// runStage runs doStage in a process of its own, which holds nothing but the collection.
func runStage(name, dir string) (seconds, megabytes float64) {
	command := exec.Command(must(os.Executable()), "-cache", *cache, "-stage", name, dir)
	command.Stderr = os.Stderr
	must(fmt.Sscan(string(must(command.Output())), &seconds, &megabytes))
	return seconds, megabytes
}

// doStage fills a new collection, or opens one and asks every query. It prints the
// seconds that filling or opening took, and the process's peak memory in megabytes.
func doStage(name, dir string) {
	runtime.GOMAXPROCS(2)
	ctx, began := context.Background(), time.Now()
	if name == "fill" {
		gallery := cachedTable("gallery.npy", 1)
		c := must(collection.Open(dir, collection.Options{Width: gallery.Schema().Numbers}))
		var items []collection.Item
		check(data.EachBatch(ctx, gallery.OnDisk, func(first int, b *data.Batch[float32]) error {
			items = items[:0]
			n, _ := b.Dims()
			for i := range n {
				items = append(items, collection.Item{ID: strconv.Itoa(first + i), Vector: b.Dense.Row(i)})
			}
			return c.Put(ctx, items...)
		}))
		check(c.Compact(ctx))
		check(c.Close())
		fmt.Println(time.Since(began).Seconds(), ownPeakMegabytes())
		return
	}
	c := must(collection.Open(dir, collection.Options{}))
	seconds := time.Since(began).Seconds()
	recallTest{queries: cachedTable("queries.npy", 0).Numbers}.side(c, collection.Query{}, 1)()
	check(c.Close())
	fmt.Println(seconds, ownPeakMegabytes())
}

// ownPeakMegabytes returns NaN except on Linux. The count that a parent gets for its
// child starts from the parent's own.
func ownPeakMegabytes() float64 {
	status, _ := os.ReadFile("/proc/self/status")
	if match := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status); match != nil {
		return must(strconv.ParseFloat(string(match[1]), 64)) * 1024 / 1e6
	}
	return math.NaN()
}
