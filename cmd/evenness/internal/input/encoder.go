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

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/hub"
	"github.com/evenness/evenness/dml/transformer"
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
	if f.Name == "" {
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
	long := 0
	for i := 0; e != nil && i < t.Len(); i++ {
		if !e.Fits(t.Text(i)) {
			long++
		}
	}
	if long > 0 {
		env.Notef("%s: the encoder reads only the first %d tokens of a text, and %d of the %d have more%s",
			t.Source, e.MaxTokens(), long, t.Len(), consequence)
	}
}
