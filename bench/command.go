package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"github.com/evenness/evenness/data/load"
)

// A workshop is a temporary folder that holds the built command.
type workshop string

func newWorkshop() workshop {
	w := workshop(must(os.MkdirTemp("", "evenness-bench")))
	execute(exec.Command("go", "build", "-o", w.path("evenness.exe"), "github.com/evenness/evenness/cmd/evenness"))
	return w
}

func (w workshop) path(name string) string { return filepath.Join(string(w), name) }

func (w workshop) remove() { check(os.RemoveAll(string(w))) }

// run runs the whole command on two threads, and returns its time and peak memory.
func (w workshop) run(args ...string) (seconds, megabytes float64) {
	command := exec.Command(w.path("evenness.exe"), args...)
	command.Env = append(os.Environ(), "GOMAXPROCS=2")
	began := time.Now()
	execute(command)
	return time.Since(began).Seconds(), peakMegabytes(command.ProcessState)
}

func (w workshop) side(args ...string) side {
	return func() float64 {
		seconds, _ := w.run(args...)
		return seconds
	}
}

func execute(command *exec.Cmd) {
	if output, err := command.CombinedOutput(); err != nil {
		log.Fatalf("%v: %v\n%s", command, err, output)
	}
}

func benchFit(p *peer) {
	w := newWorkshop()
	defer w.remove()
	model, cars := w.path("model"), w.path("train.npz")
	heading("the whole fit command, s", "PyTorch")
	if r52 := dataPath("r52"); r52 != "" {
		versus("r52", time.Second,
			w.side("fit", r52+"/train.tsv", "-o", model, "--tokens", "words", "--check=false"),
			p.trainer("linear", r52+"/train.tsv"))
	}
	writeDense(cars, 8144, 4096, 196)
	with := w.side("fit", cars, "-o", model, "--check=false")
	versus("8,144 dense rows of 4,096", time.Second, with, p.trainer("linear", cars))
	fmt.Printf("%-36s%9s%11s%9s\n", "", "no UER", "UER", "ratio")
	versus("the same", time.Second, w.side("fit", cars, "-o", model, "--check=false", "--reg", "none"), with)
}

func benchGrowth(*peer) {
	const features, classes = 7207, 2833
	w := newWorkshop()
	defer w.remove()
	model, train, test := w.path("model"), w.path("train.svm"), w.path("test.svm")
	fmt.Printf("%-36s%9s%9s\n", "7,207 sparse features, 2,833 classes", "s", "MB")
	row := func(name string, args ...string) {
		seconds, megabytes := w.run(args...)
		fmt.Printf("%-36s%s%s\n", name, figure(seconds, 1), figure(megabytes, 0))
	}
	writeSparse(train, 40_000, features, classes)
	row("fit 40,000 rows, 200 components", "fit", train, "-o", model, "--components", "200", "--check=false")
	writeSparse(test, 18_000, features, classes)
	row("eval 18,000 rows", "eval", test, "--model", model)
	writeSparse(train, 400_000, features, classes)
	row("fit 400,000 rows", "fit", train, "-o", model, "--components", "200", "--check=false")
}

func benchCSV(p *peer) {
	w := newWorkshop()
	defer w.remove()
	small, large := w.path("small.csv"), w.path("large.csv")
	read := func(path string) side {
		return func() float64 {
			runtime.GC()
			began := time.Now()
			must(load.File(path, load.Options{}))
			return time.Since(began).Seconds()
		}
	}
	writeCSV(small, 1)
	writeCSV(large, 10)
	heading("reading a CSV file, s", "loadtxt")
	versus("100 MB", time.Second, read(small), p.side("csv", small))
	fmt.Printf("%-36s%9s%11s%9s\n", "", "100 MB", "1 GB", "ratio")
	versus("ours alone", time.Second, read(small), read(large))
}

func benchTopic(p *peer) {
	train := dataPath("r52/train.tsv")
	if train == "" {
		return
	}
	w := newWorkshop()
	defer w.remove()
	heading("50 topics on r52, s", "sklearn")
	versus("our whole command, their fit", time.Second,
		w.side("fit", train, "-o", w.path("model"), "--method", "topic"),
		p.side("topic", train, 50))
}
