package input

// This file loads the pretrained encoder that the flags name, and downloads it if need be.

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync/atomic"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/hub"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/transformer"
	"github.com/evenness/evenness/internal/parallel"
)

// EncoderFlags are the flags that name a pretrained encoder.
type EncoderFlags struct {
	Name            string
	query, document string
}

// Add declares --encoder, whose help starts with what it is for, and the flags of its prefixes.
func (f *EncoderFlags) Add(flags *flag.FlagSet, purpose string) {
	flags.StringVar(&f.Name, "encoder", "", purpose+": a model's folder, or its `NAME` on Hugging Face, "+
		"such as sentence-transformers/all-MiniLM-L6-v2")
	flags.StringVar(&f.query, "query-prefix", "",
		"the `TEXT` that the encoder puts before a query, or a labelled text (default: what its model wants)")
	flags.StringVar(&f.document, "document-prefix", "",
		"the `TEXT` that the encoder puts before a document (default: what its model wants)")
}

// Load returns the encoder that the flags name, or nil.
func (f *EncoderFlags) Load(ctx context.Context, env *cli.Env) (*transformer.Encoder, error) {
	if f.Name == "" && env.Given("encoder") {
		return nil, cli.Usagef("--encoder is empty")
	} else if f.Name == "" {
		return nil, env.RefuseIgnored(cli.Ignored(true, "without --encoder", "query-prefix", "document-prefix"))
	}
	e, err := openEncoder(ctx, env, f.Name)
	if err != nil {
		return nil, err
	}
	query, document := e.Prefixes()
	if env.Given("query-prefix") {
		query = f.query
	}
	if env.Given("document-prefix") {
		document = f.document
	}
	return e.WithPrefixes(query, document)
}

func openEncoder(ctx context.Context, env *cli.Env, name string) (*transformer.Encoder, error) {
	info, err := os.Stat(name)
	switch {
	case err == nil && info.IsDir():
		return transformer.Open(name)
	case err == nil:
		return nil, cli.Usagef("--encoder takes a model's folder, and %s is a file; "+
			"a model that fit saved goes with --model", name)
	case !errors.Is(err, fs.ErrNotExist):
		return nil, err
	case !hub.IsName(name):
		return nil, cli.Usagef("there is no folder %s, and that is not a name on Hugging Face, "+
			"such as sentence-transformers/all-MiniLM-L6-v2", name)
	}
	bar, opts := term.NewProgress(env.Stderr, "download"), hub.FromEnvironment(os.Getenv)
	defer bar.Clear()
	opts.Progress = func(file string, done, total int64) {
		bar.Update(int(done>>10), int(total>>10), term.Escape(file)+", "+term.Size(total))
	}
	files, err := hub.Open(ctx, name, opts)
	if err != nil {
		return nil, err
	}
	e, err := transformer.Load(files, name)
	if err != nil && !strings.Contains(err.Error(), name) {
		err = fmt.Errorf("%s: %w", name, err)
	}
	return e, err
}

// NoteLongTexts says so if an encoder, which may be nil, reads only the start of some of a table's texts.
// consequence ends the note.
func NoteLongTexts(env *cli.Env, e *transformer.Encoder, t *data.Table, consequence string) {
	_, _ = NoteCut(context.Background(), env, e, t, consequence) // Only its context can make it fail.
}

// NoteCut is [NoteLongTexts] that stops when ctx is done, and returns the number of those texts.
func NoteCut(
	ctx context.Context, env *cli.Env, e *transformer.Encoder, t *data.Table, consequence string,
) (int, error) {
	if e == nil || e.ReadsImages() {
		return 0, nil
	}
	var long atomic.Int64
	parallel.For(t.Len(), parallel.Func(func(i int) {
		if ctx.Err() == nil && !e.Fits(t.Text(i)) {
			long.Add(1)
		}
	}))
	if long.Load() > 0 && ctx.Err() == nil {
		env.Notef("%s: the encoder reads only the first %d tokens of a text, and %d of the %d have more%s",
			t.Source, e.MaxTokens(), long.Load(), t.Len(), consequence)
	}
	return int(long.Load()), ctx.Err()
}

// AddEncoderFlags declares --encoder, as another choice than --model.
func (f *Flags) AddEncoderFlags(flags *flag.FlagSet) {
	f.Encoder.Add(flags, "a pretrained encoder to use as it is, in place of --model")
}

// LoadEmbedder loads the model that --model or --encoder names. Without either, its Model is nil.
func (f *Flags) LoadEmbedder(ctx context.Context, env *cli.Env, model string) (Embedder, error) {
	if env.Given("model") && env.Given("encoder") {
		return Embedder{}, cli.Usagef("give --model or --encoder, not both; a model from fit --encoder holds its own")
	}
	encoder, err := f.Encoder.Load(ctx, env)
	switch {
	case err != nil:
		return Embedder{}, err
	case encoder != nil:
		m := dml.Pretrained(encoder)
		return Embedder{Model: m, Pipeline: m.Pipeline()}, env.RefuseIgnored(
			cli.Ignored(true, "to an encoder, which reads no numbers", "fill-missing"))
	case env.Given("model"):
		return f.LoadModel(model)
	}
	return Embedder{}, nil
}

// Encoder returns the pretrained encoder of e's pipeline, with the prefix that it uses, or nil.
func (e Embedder) Encoder() *transformer.Encoder {
	encoder, _ := e.Pipeline.Encoder().(*transformer.Encoder)
	if e.Pipeline.ReadsQueries() {
		query, _ := encoder.Prefixes()
		encoder, _ = encoder.WithPrefixes(query, query) // It takes that prefix already.
	}
	return encoder
}

// Remembering returns an embedder like e whose pretrained encoder, if it has one, embeds each input only once.
func (e Embedder) Remembering() Embedder {
	if e.Model != nil && e.Model.Pretrained() != nil {
		e.Model = e.Model.Remembering()
		e.Pipeline = e.Pipeline.WithEncoder(e.Model.Pretrained())
	}
	return e
}

// Filling returns the model that embeds as the flags say: with --fill-missing, it fills every gap.
func (f *Flags) Filling(m *dml.Model) *dml.Model {
	if f.FillMissing {
		return m.WithFillMissing()
	}
	return m
}
