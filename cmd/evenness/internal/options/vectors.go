package options

import (
	"context"
	"flag"
	"strings"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/data/wordvec"
)

// VectorFlags are fit's flags for adding the mean of a text's word vectors to its features.
type VectorFlags struct {
	File  string
	width int
}

// Add declares --vectors and --train-vectors.
func (f *VectorFlags) Add(flags *flag.FlagSet) {
	flags.StringVar(&f.File, "vectors", "",
		"also give each text the mean of its words' vectors, from a GloVe or word2vec `FILE`")
	flags.IntVar(&f.width, "train-vectors", 0,
		"also give each text the mean of its words' vectors, of `N` values each, learned from the training texts")
}

// Vectors returns the vectors that the flags ask for, if any, for a training table.
func (f *VectorFlags) Vectors(ctx context.Context, env *cli.Env, t *data.Table, seed uint64) (*wordvec.Vectors, error) {
	switch {
	case f.File == "" && f.width == 0:
		return nil, nil
	case f.File != "" && f.width != 0 || f.width < 0 || env.Given("init"):
		return nil, cli.Usagef("give only one of --vectors FILE, --train-vectors with a positive number, and --init")
	case t.Texts == nil:
		return nil, cli.Usagef("%s has no column of text for word vectors; name one with --text", t.Source)
	case f.File == "":
		return TrainVectors(ctx, env, t.Len(), t.Text, wordvec.Options{Width: f.width, Seed: seed})
	}
	used := map[string]bool{}
	for i := range t.Len() {
		for _, word := range feature.Words(t.Text(i)) {
			used[word] = true
		}
	}
	return wordvec.Load(ctx, f.File, func(word string) bool { return used[strings.ToLower(word)] })
}

// TrainVectors learns word vectors from n texts, with a progress bar.
func TrainVectors(
	ctx context.Context, env *cli.Env, n int, text func(int) string, opts wordvec.Options,
) (*wordvec.Vectors, error) {
	texts := make([][]string, n)
	for i := range texts {
		texts[i] = feature.Words(text(i))
	}
	bar := term.NewProgress(env.Stderr, "word vectors")
	defer bar.Clear()
	opts.Progress = bar.Count
	return wordvec.Train(ctx, texts, opts)
}
