package compat

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/cloze"
	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/data/load"
	"github.com/evenness/evenness/data/wordvec"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/baseline"
	"github.com/evenness/evenness/dml/transformer"
	"github.com/evenness/evenness/lstm"
	"github.com/evenness/evenness/lstm/bidaf"
	"github.com/evenness/evenness/lstm/lm"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/lsm/autoencoder"
	"github.com/evenness/evenness/uer/lsm/ensemble"
	"github.com/evenness/evenness/uer/lsm/rbm"
	"github.com/evenness/evenness/uer/lsm/topic"
	"github.com/evenness/evenness/uer/pgd"
	"github.com/evenness/evenness/uer/train"
)

// The saved files depend on these inputs, so they must never change.
const (
	table = `label,length,width,colour,notes,tags
grain,1.5,0.2,gold,Wheat harvests rise,farm|new crop
grain,1.1,0.4,green,corn and wheat exports,farm|trade
grain,1.3,,gold,"barley, corn: harvests",new crop
metal,4.7,1.4,grey,Copper prices fall,ore|trade
metal,4.1,1.9,gold,silver and copper ores,ore
metal,5.2,1.6,grey,Café owners buy silver,trade
`
	rhyme   = "one for sorrow\ntwo for mirth\nthree for a funeral\nand four for birth\n"
	stories = "@entity1 buys @entity2 .\n@placeholder buys @entity2\n@entity1"
)

var (
	ctx     = context.Background()
	numbers = data.ReadOptions{Columns: []string{"length", "width"}}
	notes   = data.ReadOptions{Text: []string{"notes"}, Ignore: []string{"length", "width", "colour", "tags"}}
	tags    = data.ReadOptions{Text: []string{"tags"}, Ignore: []string{"length", "width", "colour", "notes"}}
	mixed   = data.ReadOptions{Text: []string{"notes"}, Categorical: []string{"colour"}, Ignore: []string{"tags"}}
	tagged  = data.ReadOptions{Label: "tags", Text: []string{"notes"}, Ignore: []string{"label"}}
	vectors = &wordvec.Vectors{Words: []string{"wheat", "copper"}, Values: mat.FromSlice(2, 2, []float32{1, 2, -3, 1})}
)

var kinds = slices.Concat(
	[]kind{
		embedding("metric-numbers", numbers, dml.Options{Loss: dml.Pair}),
		embedding("metric-text", notes, dml.Options{
			Features: feature.Options{NGrams: 3, Vocabulary: 40, Vectors: vectors},
		}),
		embedding("metric-mixed-blended", mixed, dml.Options{Blend: 0.25}),
		embedding("metric-baseline", numbers, dml.Options{Learner: baseline.GMML{}, Normalize: true}),
		embedding("deep", mixed, dml.Options{Hidden: 3}),
		embedding("metric-binned", numbers, dml.Options{Bins: 4, Loss: dml.Softmax}),
		checked("metric-checked", mixed, dml.Options{Components: 2}),
		checked("metric-sketched", mixed, dml.Options{}),
		checked("metric-tags", tagged, dml.Options{Components: 2}),
		checked("metric-encoder", mixed, dml.Options{Components: 2, Encoder: tinyEncoder("bert")}),
		searching("metric-encoder-search", notes, dml.Options{Components: 2, Encoder: tinyEncoder("mpnet")}),
		tuningCheckpoint("fine-tuning-checkpoint"),
		hashed("metric-hashed"),
		matcher("matcher", nil),
		matcher("matcher-encoder", tinyEncoder("bert")),
		searching("metric-search", notes, dml.Options{Components: 2}),
		searching("metric-query-only", numbers, dml.Options{QueryOnly: true, Hidden: 2}),
		embedding("autoencoder", tags, dml.Options{
			Family: autoencoder.Family{}, Features: feature.Options{TextSeparator: "|"},
		}),
		embedding("rbm", notes, dml.Options{Family: rbm.Family{}}),
		embedding("topic", notes, dml.Options{Family: topic.Family{}}),
		embedding("ensemble", numbers, dml.Options{Family: ensemble.Family{}}),
	},
	sequence("lm-words", pgd.SGD, trainLanguage(false), lm.Load, useLanguage),
	sequence("lm-characters", pgd.Adam, trainLanguage(true), lm.Load, useLanguage),
	sequence("lm-tied", pgd.SGD, trainTiedLanguage, lm.Load, useLanguage),
	sequence("cloze", pgd.AdaDelta, trainReader, bidaf.Load, useReader),
	sequence("classifier", pgd.Adam, trainClassifier, lstm.LoadClassifier[float32], useClassifier),
)

func embedding(name string, columns data.ReadOptions, opts dml.Options) kind {
	read := func(opts data.ReadOptions) *data.Table {
		return must(load.Read(strings.NewReader(table), "table.csv", load.Options{ReadOptions: opts}))
	}
	opts.Components, opts.Steps, opts.Features.FillMissing = 2, 40, true
	return kind{
		name: name,
		save: func(path string) { check(must(dml.FitTable(ctx, read(columns), opts)).Save(path)) },
		use: func(path string) ([]float64, func(io.Writer) error) {
			model := must(dml.Load(path))
			rows := read(data.ReadOptions{Schema: model.Pipeline().Schema()}).Subset([]int{0, 2, 5})
			_, means := model.ClassMeans()
			return widen(slices.Concat(must(model.EmbedTable(ctx, rows)).Data(), means.Data())), model.Write
		},
	}
}

// checked is a metric of rich tokens with its classifier. Its table has the rows many
// times over, with numbers in their texts, so that some can be held out.
func checked(name string, columns data.ReadOptions, opts dml.Options) kind {
	return kind{
		name: name,
		save: func(path string) {
			header, rows, _ := strings.Cut(table, "\n")
			repeated := strings.NewReader(header + "\n" + strings.Repeat(rows, 12))
			many := must(load.Read(repeated, "table.csv", load.Options{ReadOptions: columns}))
			for i := range many.Len() {
				many.Texts[0].Values[i] += fmt.Sprintf(" p%d q%d", i/6%3, i/6%4)
			}
			opts.Steps, opts.Features = 40, feature.Options{Vocabulary: 60, FillMissing: true}
			check(must(dml.FitTable(ctx, many, opts)).Save(path))
		},
		use: func(path string) (outputs []float64, write func(io.Writer) error) {
			model := must(dml.Load(path))
			for _, text := range []string{"WHEAT and ores", "silver harvest!", "ΔΡΌΜΟΣ"} {
				in := dml.Input{Text: text, Categories: map[string]string{"colour": "gold"}}
				p := must(model.Classify(in, dml.ClassifyOptions{Reject: 0.5}))
				outputs = append(outputs, float64(p.Label[0]), p.Confidence, float64(p.Distance), p.Familiarity)
				for _, tag := range p.Tags {
					outputs = append(outputs, tag.Confidence)
				}
			}
			if model.Settings().Sketch > 0 {
				rows := must(load.Read(strings.NewReader(table), "table.csv", load.Options{ReadOptions: columns}))
				outputs = append(outputs, widen(must(model.EmbedTable(ctx, rows)).Row(2))...)
			}
			return outputs, model.Write
		},
	}
}

// tinyEncoder returns an encoder of random weights, under a name that gives it prefixes.
func tinyEncoder(kind string) *transformer.Encoder {
	return must(transformer.Load(os.DirFS("../../dml/transformer/testdata/"+kind), "e5-"+kind))
}

// tuningCheckpoint is the checkpoint of an encoder whose fine-tuning was stopped halfway.
func tuningCheckpoint(name string) kind {
	fit := func(ctx context.Context, opts dml.Options) (*dml.Model, error) {
		opts.Encoder, opts.FineTune, opts.Steps, opts.Components = tinyEncoder("bert"), true, 4, 2
		rows := must(load.Read(strings.NewReader(table), "table.csv", load.Options{ReadOptions: notes}))
		return dml.FitTable(ctx, rows, opts)
	}
	return kind{
		name: name,
		save: func(path string) {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			_, err := fit(ctx, dml.Options{Checkpoint: path, Progress: func(p dml.Progress) {
				if p.Stage == dml.Tuning && p.Step == 2 {
					cancel()
				}
			}})
			if !errors.Is(err, context.Canceled) {
				panic(err)
			}
		},
		use: func(path string) ([]float64, func(io.Writer) error) {
			tuned := must(fit(ctx, dml.Options{Checkpoint: path, Resume: true})).Pretrained()
			return widen(must(tuned.Embed(ctx, []string{"copper"}, nil)).Data()), nil
		},
	}
}

// hashed is a metric that keeps five of a million sparse columns.
func hashed(name string) kind {
	const rows = "a 1:1 70000:2\na 1:2 9:1\nb 500000:1 1000000:3\nb 9:1 1000000:2\n"
	read := func() *data.Table { return must(load.Read(strings.NewReader(rows), "rows.svm", load.Options{})) }
	return kind{
		name: name,
		save: func(path string) {
			check(must(dml.FitTable(ctx, read(), dml.Options{Components: 2, Steps: 10})).Save(path))
		},
		use: func(path string) (outputs []float64, write func(io.Writer) error) {
			model := must(dml.Load(path))
			for _, v := range must(model.EmbedTable(ctx, read())).Data() {
				outputs = append(outputs, float64(v))
			}
			return outputs, model.Write
		},
	}
}

// searching is a model that embeds queries differently. Each row is a query for the next.
func searching(name string, columns data.ReadOptions, opts dml.Options) kind {
	read := func() *data.Table {
		return must(load.Read(strings.NewReader(table), "table.csv", load.Options{ReadOptions: columns}))
	}
	opts.Steps, opts.Features.FillMissing = 10, true
	return kind{
		name: name,
		save: func(path string) {
			documents := read()
			documents.Queries = read()
			for i := range documents.Len() - 1 {
				documents.Judgements = append(documents.Judgements, data.Judgement{Query: i, Document: i + 1, Grade: 1})
			}
			opts.Features.Vocabulary = 40
			check(must(dml.FitTable(ctx, documents, opts)).Save(path))
		},
		use: func(path string) ([]float64, func(io.Writer) error) {
			model, rows := must(dml.Load(path)), read().Subset([]int{3})
			documents := must(model.EmbedTable(ctx, rows))
			queries := must(model.ForQueries().EmbedTable(ctx, rows))
			return widen(slices.Concat(documents.Data(), queries.Data())), model.Write
		},
	}
}

type saver interface {
	Save(path string) error
	Write(w io.Writer) error
}

// sequence returns the kinds of a model and of its checkpoint, which is from the
// middle of the second epoch.
func sequence[M saver](
	name string, method pgd.Method, fit trainer[M], open func(string) (M, error), use func(M) []float64,
) []kind {
	optimizer := pgd.Options[float32]{Method: method, Penalty: uer.Uniform[float32]{}}
	opts := lstm.Options[float32]{Optimizer: optimizer, Epochs: 3, Seed: 1<<63 + 1}
	return []kind{{
		name: name,
		save: func(path string) { check(must(fit(ctx, opts)).Save(path)) },
		use: func(path string) ([]float64, func(io.Writer) error) {
			model := must(open(path))
			return use(model), model.Write
		},
	}, {
		name: name + "-checkpoint",
		save: func(path string) {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			opts := opts
			opts.Checkpoint, opts.Progress = path, func(p train.Progress) {
				if p.Epoch == 2 {
					cancel()
				}
			}
			if _, err := fit(ctx, opts); !errors.Is(err, context.Canceled) {
				panic(err)
			}
		},
		use: func(path string) ([]float64, func(io.Writer) error) {
			opts := opts
			opts.Checkpoint, opts.Resume = path, true
			return use(must(fit(ctx, opts))), nil
		},
	}}
}

type trainer[M any] func(context.Context, lstm.Options[float32]) (M, error)

func trainLanguage(characters bool) trainer[*lm.Model] {
	return func(ctx context.Context, opts lstm.Options[float32]) (*lm.Model, error) {
		text := must(lm.NewText(rhyme))
		model, _, err := lm.Train(ctx, text, text, lm.Options{
			Characters: characters, Embedding: 4, Hidden: 3, Layers: 2, Batch: 2, Unroll: 5,
			Dropout: 0.1, InitRange: 1, Training: opts,
		})
		return model, err
	}
}

func trainTiedLanguage(ctx context.Context, opts lstm.Options[float32]) (*lm.Model, error) {
	text := must(lm.NewText(rhyme))
	opts.AverageSteps = 3
	model, _, err := lm.Train(ctx, text, text, lm.Options{
		Hidden: 3, Layers: 2, Batch: 2, Unroll: 5, TieEmbedding: true, PenaltyOn: lm.PartOutput,
		Dropout: 0.1, VariationalDropout: true, InitRange: 1, Training: opts,
	})
	return model, err
}

func useLanguage(model *lm.Model) []float64 {
	score := must(model.Evaluate(ctx, must(lm.NewText("two for sorrow\nfive for silver")), nil))
	return []float64{score.Bits, float64(score.Tokens), float64(score.Unknown)}
}

func questions() cloze.List {
	return slices.Repeat(must(cloze.Read(strings.NewReader(stories), "stories")), 2)
}

func trainReader(ctx context.Context, opts lstm.Options[float32]) (*bidaf.Model, error) {
	model, _, err := bidaf.Train(ctx, must(bidaf.Scan(ctx, questions(), nil)), nil, bidaf.Options{
		Config: bidaf.Config{Hidden: 2, Embedding: 2, Filters: 2, Window: 3, Hints: true},
		Batch:  1, MinCount: 1, Training: opts,
	})
	return model, err
}

func useReader(model *bidaf.Model) (outputs []float64) {
	for _, guess := range must(model.Answer(questions()[0])) {
		outputs = append(outputs, float64(guess.Entity), guess.Probability)
	}
	return outputs
}

var series = []lstm.Series[float32]{
	{Steps: mat.FromSlice(3, 1, []float32{-1, 0, 1}), Class: 0},
	{Steps: mat.FromSlice(2, 1, []float32{1, -0.5}), Class: 1},
}

func trainClassifier(ctx context.Context, opts lstm.Options[float32]) (*lstm.Classifier[float32], error) {
	small := lstm.ClassifierOptions[float32]{Hidden: 2, Bidirectional: true, Batch: 1, Training: opts}
	model, _, err := lstm.TrainClassifier(ctx, series, series, small)
	return model, err
}

func useClassifier(model *lstm.Classifier[float32]) []float64 {
	_, probabilities := model.Predict(series[0].Steps)
	return widen(probabilities)
}

func widen(values []float32) (wide []float64) {
	for _, v := range values {
		wide = append(wide, float64(v))
	}
	return wide
}
