package main

// This file compares penalties where a pretrained encoder is fine-tuned, or a metric is learned on one.
//
// Every other class, in the order of their names, is kept out of training. Each penalty chooses its strength by
// the fit's own check, with the first seed, and then runs with the other seeds. That check also stops it early.

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/load"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/internal/chart"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/uer/rival"
)

const (
	studySeeds = 3
	studyRows  = 1000 // the most test rows of the seen classes, and of the others
)

// studyArms are the penalties, each with the strengths that it tries.
var studyArms = []struct {
	name    string
	lambdas []float64
}{
	{"none", []float64{0}}, {"uer", []float64{0.5, 5}}, {"uer-outputs", []float64{0.1, 1}},
	{"decov", []float64{0.1, 3}}, {"dc", []float64{0.01, 1}},
}

// An encoderStudy is one data set, divided by its classes.
type encoderStudy struct{ train, seen, unseen *data.Table }

func newEncoderStudy(train, test string) encoderStudy {
	all, tested := must(load.File(train, load.Options{})), must(load.File(test, load.Options{}))
	names := data.NewClasses(all.Labels).Names()
	half := func(t *data.Table, parity, most int) *data.Table {
		rows := slices.DeleteFunc(slice.UpTo(t.Len()), func(i int) bool {
			return slices.Index(names, t.Labels[i])%2 != parity
		})
		return t.Subset(slice.Pick(rows, slice.Sample(len(rows), most, 0)))
	}
	return encoderStudy{half(all, 0, all.Len()), half(tested, 0, studyRows), half(tested, 1, studyRows)}
}

// A studyRun is one fit, and its scores on the test rows once they have been asked for.
type studyRun struct {
	*dml.Model
	validation float64
}

func (s encoderStudy) fit(opts dml.Options) studyRun {
	model := must(dml.FitTable(context.Background(), s.train, opts))
	if tuning, ok := model.FineTuning(); ok {
		return studyRun{model, tuning.Tuned}
	} else if check, ok := model.Check(); ok {
		return studyRun{model, check.Learned}
	}
	// The paper's algorithm has no check of its own, so it gets a split here.
	parts := must(s.train.HoldOut(context.Background(), 0.25, opts.Seed))
	trial := must(dml.FitTable(context.Background(), parts.Train, opts))
	return studyRun{model, precision(trial, parts.Test).All.Precision}
}

func precision(m *dml.Model, t *data.Table) *retrieval.Report {
	test := dml.Test{Queries: retrieval.Set{Rows: must(m.Pipeline().Transform(t)), Labels: t.LabelSets()}}
	test.Untrained = new(dml.Scores)
	return must(dml.Evaluate(context.Background(), m, test)).Learned.Report
}

// scores returns the accuracy on the seen classes, and the precision on the head, the tail and the unseen ones.
func (s encoderStudy) scores(m *dml.Model) [4]float64 {
	m = m.Remembering()
	rows := must(m.Pipeline().Transform(s.seen))
	predictions := must(m.ClassifyRows(context.Background(), rows, dml.ClassifyOptions{}))
	seen := precision(m, s.seen)
	return [4]float64{
		dml.ScorePredictions(predictions, s.seen.LabelSets(), nil).Accuracy,
		seen.Head.Precision, seen.Tail.Precision, precision(m, s.unseen).All.Precision,
	}
}

// printRow prints the mean and the standard error of some runs' scores.
func (s encoderStudy) printRow(name string, runs []studyRun) {
	var columns [4][]float64
	for _, run := range runs {
		for k, score := range s.scores(run.Model) {
			columns[k] = append(columns[k], 100*score)
		}
	}
	fmt.Printf("| %s | %v |", name, runs[0].Settings().Lambda)
	for _, scores := range columns {
		mean, squares := slice.Mean(scores), 0.0
		for _, score := range scores {
			squares += (score - mean) * (score - mean)
		}
		fmt.Printf(" %.1f ± %.1f |", mean, math.Sqrt(squares/(studySeeds*(studySeeds-1))))
	}
	fmt.Println()
}

// seeds returns the runs of the best of some options, by the first seed.
func (s encoderStudy) seeds(candidates ...dml.Options) (runs []studyRun) {
	var best dml.Options
	for _, opts := range candidates {
		if run := s.fit(opts); runs == nil || run.validation > runs[0].validation {
			best, runs = opts, []studyRun{run}
		}
	}
	for best.Seed = 1; best.Seed < studySeeds; best.Seed++ {
		runs = append(runs, s.fit(best))
	}
	return runs
}

// compare prints a row for each arm. steps are the limits to choose among. If the encoder is fine-tuned, it
// returns the effective rank of its embeddings over each arm's first run.
func (s encoderStudy) compare(title string, base dml.Options, steps ...int) (ranks []chart.Series) {
	fmt.Printf("\n%s\n| penalty | λ | accuracy | head | tail | unseen |\n", title)
	if base.FineTune {
		s.printRow("frozen", s.seeds(dml.Options{Encoder: base.Encoder}))
	}
	for _, arm := range studyArms {
		var candidates []dml.Options
		for _, base.Lambda = range arm.lambdas {
			for _, base.Steps = range steps {
				base.Penalty = must(rival.ByName[float32](arm.name))
				candidates = append(candidates, base)
			}
		}
		runs, series := s.seeds(candidates...), chart.Series{Name: arm.name}
		s.printRow(arm.name, runs)
		tuning, _ := runs[0].FineTuning()
		for _, point := range tuning.Curve {
			series.X, series.Y = append(series.X, float64(point.Step)), append(series.Y, point.EffectiveRank)
		}
		ranks = append(ranks, series)
	}
	return ranks
}

// collapsingEmbeddings runs the study of fine-tuning. Its fits are a third as long as the default, at twice the rate.
func collapsingEmbeddings() chart.Chart {
	c := chart.Chart{
		Title: "Fine-tuning collapses embeddings, unless the penalty is on the outputs",
		Note:  "all-MiniLM-L6-v2 on half the classes of clinc150-10shot",
		X:     chart.Axis{Name: "step", Whole: true}, Y: chart.Axis{Name: "effective rank, of 384"},
	}
	e := fetchEncoder(miniLM).Remembering()
	opts := dml.Options{Encoder: e, FineTune: true, KeepTuned: true, Rate: 1e-4, Batch: 48}
	for _, name := range []string{"clinc150-10shot", "banking77-tail"} {
		s := newEncoderStudy(dataPath(name+"/train.tsv"), dataPath(name+"/test.tsv"))
		if ranks := s.compare(name, opts, 42); c.Series == nil {
			c.Series = ranks
		}
	}
	return c
}

func benchPhotos(*peer) {
	if dataPath("grocery") == "" {
		return
	}
	s, e := newEncoderStudy(dataPath("grocery/train"), dataPath("grocery/test")), fetchEncoder(dinoV2).Remembering()
	s.compare("grocery", dml.Options{Encoder: e}, 0)
	s.compare("grocery, by the paper's algorithm", dml.Options{Encoder: e, Paper: true}, 30, 200, 1000)
}
