// Package predict holds the verb that labels rows.
package predict

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"math"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/input"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/retrieval"
)

// Predict is the verb "predict".
var Predict = &cli.Verb{
	Name:    "predict",
	Summary: "Label each row, with a confidence, or say that it fits no class",
	Details: `The model's own classifier needs nothing but the model. Its confidence is the
probability of the label, calibrated on the rows that fit held out. If training rows
had several labels, a row gets a set of tags, perhaps empty, each with its own probability.

--reject 0.05 refuses the least familiar rows: about 5% of those like the training
data. A row is unfamiliar if it lies far from the training rows, or if much of its text
is new to the model. So off-topic texts are mostly refused, but a new class that
resembles a known one may pass. A text with no known feature is always rejected.

With a labelled gallery, each row's nearest rows vote instead, by the inverse of their
distance, and a tag needs over half of the votes. If FILE is also the gallery, each row
is labelled by the others, which fills in blank labels and shows those that may be wrong.

For a model of images, FILE is an image or several, a folder, or a table of paths.

If FILE has labels too, they are shown beside the predictions, with the accuracy or the
tags' F1. Without a gallery, an autoencoder suggests the words or tags that each row lacks.`,
	Example: `evenness predict new.csv --model metric.safetensors --reject 0.05
evenness predict new.jpg --model products.model
evenness predict new.csv --model metric.safetensors --gallery train.csv --top 3`,
	Args:     []string{"FILE..."},
	Required: []string{"model"},
	Setup: func(flags *flag.FlagSet) cli.Action {
		f := input.AddGalleryFlags(flags)
		f.AddEmbeddedFlag(flags)
		var opts dml.ClassifyOptions
		flags.IntVar(&opts.Top, "top", 0,
			"the `NUMBER` of labels to rank for each row, best first (default 1)")
		flags.Float64Var(&opts.Reject, "reject", 0,
			"the `SHARE` to reject of rows like the training data, such as 0.05")
		return func(ctx context.Context, env *cli.Env, args []string) error {
			switch {
			case opts.Top < 1 && env.Given("top"):
				return cli.Usagef("--top must be at least 1, not %d", opts.Top)
			case !(opts.Reject >= 0 && opts.Reject < 1):
				return cli.Usagef("--reject cannot be %v: it takes a share below 1, such as 0.05", opts.Reject)
			}
			if err := f.AcceptImages(args); err != nil {
				return err
			}
			return predict(ctx, env, f, args[0], opts)
		}
	},
}

func predict(ctx context.Context, env *cli.Env, f *input.GalleryFlags, path string, opts dml.ClassifyOptions) error {
	f.Stream = true
	if err := f.Check(env, path); err != nil {
		return err
	}
	e, err := f.LoadModel(*f.Model)
	if err != nil {
		return err
	}
	byVotes := f.HasGallery() || f.OwnGallery
	if f.HasGallery() { // It may hold the queries too.
		e = e.Remembering()
	}
	if !byVotes && env.Given("k") {
		return cli.Usagef("-k needs a gallery of neighbours; name one, such as the training file, with --gallery FILE")
	}
	suggests := !byVotes && e.Suggests()
	err = env.RefuseIgnored(
		cli.Ignored(true, "to predict, which holds no rows out", "time"),
		cli.Ignored(!byVotes, "without --gallery", "group"),
		cli.Ignored(suggests, "to an autoencoder's suggestions", "reject", "label", "labels", "label-separator"),
	)
	if err != nil {
		return err
	}
	queryEmbedder := f.QueryEmbedder(e)
	queries, err := f.Read(env, path, queryEmbedder.Pipeline.Schema(), data.LabelsOptional)
	if err != nil {
		return err
	}
	defer queries.Close()
	if suggests {
		return suggestTags(ctx, env, e, queries, cmp.Or(opts.Top, defaultSuggestions))
	}
	rows, err := queryEmbedder.Features(ctx, env, queries)
	if err != nil {
		return err
	}
	classified, err := e.Model.ClassifyRows(ctx, rows, opts)
	switch {
	case errors.Is(err, dml.ErrNoClasses) && byVotes && opts.Reject == 0:
		classified = make([]dml.Prediction, queries.Len())
	case errors.Is(err, dml.ErrNoClasses) && !byVotes:
		return cli.Usagef("%v; name some labelled rows with --gallery FILE", err)
	case errors.Is(err, dml.ErrUncalibrated):
		return cli.Usagef("%v; fit it again, with the check and a few rows of each class", err)
	case err != nil:
		return input.NameSource(err, queries)
	}

	answers := guesses(classified, input.HasEncoder[dml.Classifier](e))
	if byVotes {
		if answers, err = votes(ctx, env, f, e, queries, rows, max(opts.Top, 1)); err != nil {
			return err
		}
	}
	result := newPredictResult(queries, answers, classified)
	return env.Result(result, result.print)
}

// An answer is what the classifier, or the neighbours, say of one row.
type answer struct {
	ranked []candidate // the best labels, as many as --top asks for
	tags   []candidate // all that the row is given; nil unless rows may have several labels
}

// guesses returns the answers of the model's own classifier. The confidence of an ensemble is also
// reported as a share of the votes.
func guesses(predictions []dml.Prediction, isEnsemble bool) []answer {
	candidates := func(guesses []dml.Guess) []candidate {
		list := make([]candidate, len(guesses))
		for i, g := range guesses {
			list[i] = candidate{Label: g.Label, Confidence: g.Confidence, Share: math.NaN(), Distance: g.Distance}
			if isEnsemble {
				list[i].Share = g.Confidence
			}
		}
		return list
	}
	answers := make([]answer, len(predictions))
	for i, p := range predictions {
		answers[i].ranked = candidates(append([]dml.Guess{p.Guess}, p.Others...))
		if p.Tags != nil {
			answers[i].tags = candidates(p.Tags)
		}
	}
	return answers
}

// votes returns the labels that get the most votes from each query's neighbours.
func votes(
	ctx context.Context, env *cli.Env, f *input.GalleryFlags, e input.Embedder, t *data.Table, rows data.Rows, top int,
) ([]answer, error) {
	z, err := f.QueryEmbedder(e).Model.SparseEmbeddings(rows)
	if err != nil {
		return nil, err
	}
	queries := input.NewStreamedTable(t, z)
	gallery, err := f.EmbedGallery(ctx, env, e, data.LabelsRequired)
	if err != nil {
		return nil, err
	}
	if gallery != nil {
		defer gallery.Close()
	} else {
		gallery = queries
	}
	if gallery.Labels == nil {
		return nil, fmt.Errorf("%s has no labels to vote with; give them with --gallery-labels FILE", gallery.Source)
	}
	bar := term.NewProgress(env.Stderr, "searching")
	defer bar.Clear()
	lists, err := retrieval.Votes(ctx, retrieval.Set{Rows: queries.Embeddings, Groups: t.Groups},
		retrieval.Set{Rows: gallery.Embeddings, Labels: gallery.LabelSets(), Groups: gallery.Groups},
		retrieval.SearchOptions{K: f.K, Self: gallery == queries, Progress: bar.Count})
	answers, hasTags := make([]answer, len(lists)), gallery.HasTags()
	for i, voted := range lists {
		a := &answers[i]
		if hasTags {
			a.tags = []candidate{}
		}
		for rank, v := range voted {
			c := candidate{v.Label, v.Share, v.Share, float32(math.NaN())}
			if rank < top {
				a.ranked = append(a.ranked, c)
			}
			if hasTags && v.Share > 0.5 {
				a.tags = append(a.tags, c)
			}
		}
	}
	return answers, input.Locate(err, t, gallery.Table)
}
