package search

import (
	"context"
	"flag"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/input"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/retrieval/gallery"
)

// Embed is the verb "embed".
var Embed = &cli.Verb{
	Name:    "embed",
	Summary: "Write each row's embedding to a file",
	Details: `Euclidean distance between embeddings is the model's metric, so any vector store
can take them as they are. Rows keep their order, and are written as they are
made, so an npy file may be larger than memory.

A model that was learned from queries may embed them differently from documents, and
fit says so. Embed each with its --as, and the distance between the two is the metric.

The output's extension chooses its format. A .npy file is one float32 array.
In .csv and .jsonl files, rows also keep their ids and labels. CSV is meant for
spreadsheets, so an apostrophe goes before any text that they would run as a formula.

Beside the output goes OUTPUT.source.json, which records the model and the rows.
With it, search --embedded refuses the file for any others.`,
	Example: `evenness embed test.csv --model metric.safetensors -o test.npy
evenness embed tickets.tsv --model metric.safetensors -o tickets.jsonl`,
	Args:     []string{"FILE"},
	Required: []string{"model", "o"},
	Setup: func(flags *flag.FlagSet) cli.Action {
		in, model := input.AddFlags(flags), input.AddModelFlag(flags)
		output := flags.String("o", "", "the `FILE` to write: .npy, .csv or .jsonl")
		side := cli.Choice(flags, "as", "documents",
			"the `ROLE` of the rows, for a model that embeds the two differently; with --query-only it is queries",
			"documents", "queries")
		return func(ctx context.Context, env *cli.Env, args []string) error {
			return embedFile(ctx, env, in, args[0], *model, *output, *side)
		}
	},
}

func embedFile(ctx context.Context, env *cli.Env, in *input.Flags, path, model, output, side string) error {
	err := env.RefuseIgnored(
		cli.Ignored(true, "to embed; leave a column out with --ignore", "group", "time"),
		cli.Ignored(true, "to embed, which writes labels as they are", "label-separator"))
	if err != nil {
		return err
	}
	for _, written := range []string{output, gallery.RecordPath(output)} {
		if err := cli.CheckOutput(written, path, model, in.LabelsFile); err != nil {
			return err
		}
	}
	if err := gallery.CheckPath(output); err != nil {
		return cli.Usagef("%v", err)
	}
	e, err := in.LoadModel(model)
	if err != nil {
		return err
	}
	if !env.Given("as") && !e.Model.Symmetric() {
		if e.Model.Settings().QueryOnly {
			side = "queries"
		}
		env.Warnf("the model embeds queries differently from documents, and these rows are taken for %s; "+
			"say which they are with --as", side)
	}
	if side == "queries" {
		e = e.ForQueries()
	}
	in.Stream = true
	table, err := in.Read(env, path, e.Pipeline.Schema(), data.LabelsOptional)
	if err != nil {
		return err
	}
	defer table.Close()
	t, err := e.Stream(ctx, env, table)
	if err != nil {
		return err
	}
	bar := term.NewProgress(env.Stderr, "embedding")
	err = gallery.Save(ctx, output, e.Model, table, progressRows{t.Embeddings, bar})
	bar.Clear()
	if err != nil {
		return err
	}
	if t.IDs != nil && strings.EqualFold(filepath.Ext(output), ".npy") {
		env.Notef("an npy file has no place for the rows' ids; .csv and .jsonl keep them")
	}
	rows, components := t.Embeddings.Dims()
	return env.Result(struct {
		Output string `json:"output"`
		Rows   int    `json:"rows"`
		Width  int    `json:"width"`
	}{output, rows, components}, func(w io.Writer) {
		fmt.Fprintf(w, "Wrote %d×%d embeddings to %s\n", rows, components, term.Escape(output))
	})
}

// progressRows moves a progress bar as its rows are read. It suits one reader that takes them in order.
type progressRows struct {
	data.Rows
	bar *term.Progress
}

func (r progressRows) Read(b *data.Batch[float32], rows []int) error {
	n, _ := r.Dims()
	r.bar.Update(rows[0], n, "")
	return r.Rows.Read(b, rows)
}
