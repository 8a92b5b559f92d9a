package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data/load"
	"github.com/evenness/evenness/dml"
)

// benchDeep times the whole command for a deep metric beside a PyTorch script's fit alone.
func benchDeep(p *peer) {
	w := newWorkshop()
	defer w.remove()
	heading("fit --hidden 512, s", "PyTorch")
	for _, file := range []string{"letter/train.csv", "fashion/train.npz"} {
		if train := dataPath(file); train != "" {
			ours := w.side("fit", train, "-o", w.path("model"), "--hidden", "512")
			versus(filepath.Dir(file), time.Second, ours, p.trainer("deep", train))
		}
	}
}

// benchText times the default fit on text, check included, beside a linear SVM's fit.
func benchText(p *peer) {
	w := newWorkshop()
	defer w.remove()
	model := w.path("model")
	fmt.Printf("%-12s%9s%9s%9s%9s%9s%9s\n", "fit, s", "ours", "SVM", "ratio", "peak MB", "model MB", "µs a row")
	names, logs := []string{"banking77", "clinc150", "r52", "ohsumed", "godoc"}, 0.0
	for _, name := range names {
		folder := dataPath(name)
		if folder == "" {
			return
		}
		peak := 0.0
		seconds, ratios := alternate(func() float64 {
			seconds, megabytes := w.run("fit", folder+"/train.tsv", "-o", model)
			peak = max(peak, megabytes)
			return seconds
		}, p.trainer("svm", folder+"/train.tsv"))
		logs += math.Log(ratios[1])
		fmt.Printf("%-12s%s%s%s%s%s%s\n",
			name, figure(seconds[0], 1), figure(seconds[1], 1), figure(ratios[1], 2), figure(peak, 0),
			figure(float64(must(os.Stat(model)).Size())/1e6, 1), figure(1e6*timeClassify(model, folder+"/test.tsv"), 1))
	}
	fmt.Printf("%-30s%s\n", "geometric mean", figure(math.Exp(logs/float64(len(names))), 2))
}

// benchPenalty times the fit on text with and without UER, and without the check, which
// might choose other settings for each.
func benchPenalty(*peer) {
	w := newWorkshop()
	defer w.remove()
	fmt.Printf("%-36s%9s%11s%9s\n", "fit --check=false, s", "no UER", "UER", "ratio")
	for _, name := range []string{"banking77", "r52"} {
		if train := dataPath(name + "/train.tsv"); train != "" {
			fit := []string{"fit", train, "-o", w.path("model"), "--check=false"}
			versus(name, time.Second, w.side(append(fit, "--reg", "none")...), w.side(fit...))
		}
	}
}

// timeClassify returns the mean seconds in which a model classifies one of a file's texts.
func timeClassify(modelPath, textsPath string) float64 {
	model, texts := must(dml.Load(modelPath)), must(load.File(textsPath, load.Options{}))
	return timed(func() {
		for i := range texts.Len() {
			must(model.Classify(dml.Input{Text: texts.Text(i)}, dml.ClassifyOptions{Reject: 0.05}))
		}
	})() / float64(texts.Len())
}

// benchCost times the jobs whose cost could grow faster than they do.
func benchCost(*peer) {
	w := newWorkshop()
	defer w.remove()
	model := w.path("model")
	fmt.Printf("%-44s%9s%9s\n", "", "s", "MB")
	row := func(name string, args ...string) {
		seconds, megabytes := w.run(args...)
		fmt.Printf("%-44s%s%s\n", name, figure(seconds, 1), figure(megabytes, 0))
	}
	for _, rows := range []int{100_000, 10_000} {
		test := w.path("test.npz")
		writeDense(test, rows, 64, 50)
		// The holdout is there so that these are not just its training rows.
		w.run("fit", test, "-o", model, "--check=false", "--steps", "100", "--holdout", "0.02")
		row(fmt.Sprintf("eval %d rows of 64 in 50 classes", rows), "eval", test, "--model", model)
		row("report on the same", "report", test, "--model", model, "-o", w.path("report.html"))
	}

	tagged := w.path("tags.jsonl")
	writeTagged(tagged, 10_000, 30)
	w.run("fit", tagged, "-o", model, "--check=false", "--steps", "100")
	row("eval 10000 rows of up to 30 tags", "eval", tagged, "--model", model)

	hashed := w.path("hashed.svm")
	writeHashed(hashed, 2000, 1<<20, 40_000)
	row("fit 2000 rows that use 40000 of 2²⁰ columns", "fit", hashed, "-o", model)
	fmt.Printf("%-53s%s\n", "its model", figure(float64(must(os.Stat(model)).Size())/1e6, 0))
}

// writeTagged writes JSON lines of 64 numbers, which are near the mean of up to most of 200 tags' vectors.
func writeTagged(path string, rows, most int) {
	vectors := gaussian[float32](200, 64)
	var text bytes.Buffer
	for range rows {
		tags, x := rng.Perm(200)[:1+rng.IntN(most)], gaussian[float32](1, 64).Data()
		asm.Scale(0.2, x)
		var labels []string
		for _, tag := range tags {
			asm.Axpy(1/float32(len(tags)), vectors.Row(tag), x)
			labels = append(labels, fmt.Sprint("tag", tag))
		}
		check(json.NewEncoder(&text).Encode(map[string]any{"label": labels, "embedding": x}))
	}
	check(os.WriteFile(path, text.Bytes(), 0o666))
}

// writeHashed writes LIBSVM rows in 20 classes, whose 100 nonzeros each lie in few of the columns.
func writeHashed(path string, rows, width, used int) {
	columns := rng.Perm(width - 1)[:used]
	var text bytes.Buffer
	for i := range rows {
		own := []int{width - 1}
		for k := range 100 {
			place := rng.IntN(used)
			if k < 10 { // one of its class's own
				place = i%20*100 + rng.IntN(100)
			}
			own = append(own, columns[place])
		}
		slices.Sort(own)
		fmt.Fprint(&text, i%20)
		for _, j := range slices.Compact(own) {
			fmt.Fprintf(&text, " %d:0.1", j+1)
		}
		text.WriteByte('\n')
	}
	check(os.WriteFile(path, text.Bytes(), 0o666))
}
