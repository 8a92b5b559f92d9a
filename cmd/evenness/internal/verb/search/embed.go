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
	"github.com/evenness/evenness/internal/slice"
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

With --encoder, the vectors are the pretrained encoder's own. It reads only the start
of a long text, and embed says how many are cut. The texts are held in memory, and their
vectors are not.

The output's extension chooses its format. A .npy file is one float32 array.
In .csv and .jsonl files, rows also keep their ids and labels. CSV is meant for
spreadsheets, so an apostrophe goes before any text that they would run as a formula.
A .copy file is for PostgreSQL's COPY, into a table of pgvector's with the columns
(id text, label text, body text, embedding vector).

--shard I/N embeds one of N equal runs of rows. Alone, it writes them to the output,
so give each shard its own. With --dir, it leaves them there, and the same command
without --shard then writes the whole output, and embeds whatever is missing.

Beside the output goes OUTPUT.source.json, which records the model and the rows.
With it, search --embedded refuses the file for any others.`,
	Example: `evenness embed test.csv --model metric.safetensors -o test.npy
evenness embed tickets.tsv --model metric.safetensors -o tickets.jsonl
evenness embed corpus.tsv --encoder sentence-transformers/all-MiniLM-L6-v2 -o corpus.copy
evenness embed corpus.tsv --encoder minilm -o corpus.npy --dir parts --shard 2/8`,
	Args:     []string{"FILE"},
	Required: []string{"o"},
	Setup: func(flags *flag.FlagSet) cli.Action {
		c := &embedCommand{Flags: input.AddFlags(flags), model: input.AddModelFlag(flags)}
		c.AddEncoderFlags(flags)
		flags.StringVar(&c.output, "o", "", "the `FILE` to write: .npy, .csv, .jsonl or .copy")
		c.side = cli.Choice(flags, "as", "documents",
			"the `ROLE` of the rows, for a model that embeds the two differently; with --query-only it is queries",
			"documents", "queries")
		flags.StringVar(&c.dir, "dir", "", "keep each shard's rows in `DIR`, so that a run without --shard joins them")
		flags.Func("shard", "embed only part `I/N` of the rows, from 1/N to N/N", func(text string) (err error) {
			c.shard.Index, c.shard.Count, err = cli.ParseShard(text)
			return err
		})
		return func(ctx context.Context, env *cli.Env, args []string) error { return c.run(ctx, env, args[0]) }
	},
}

type embedCommand struct {
	*input.Flags
	model, side *string
	output, dir string
	shard       gallery.Shard
}

// load checks the flags, and returns the embedder of the rows at path.
func (c *embedCommand) load(ctx context.Context, env *cli.Env, path string) (e input.Embedder, err error) {
	if !env.Given("encoder") && *c.model == "" {
		return e, cli.Usagef("--model MODEL is missing, or --encoder NAME in its place")
	}
	err = env.RefuseIgnored(
		cli.Ignored(true, "to embed; leave a column out with --ignore", "group", "time"),
		cli.Ignored(true, "to embed, which writes labels as they are", "label-separator"))
	if err != nil {
		return e, err
	}
	for _, written := range []string{c.output, gallery.RecordPath(c.output)} {
		if err := cli.CheckOutput(written, path, *c.model, c.LabelsFile); err != nil {
			return e, err
		}
	}
	if err := gallery.CheckPath(c.output); err != nil {
		return e, cli.Usagef("%v", err)
	}
	if e, err = c.LoadEmbedder(ctx, env, *c.model); err != nil {
		return e, err
	}
	if !env.Given("as") && !e.Model.Symmetric() {
		if e.Model.Settings().QueryOnly {
			*c.side = "queries"
		}
		env.Warnf("the model embeds queries differently from documents, and these rows are taken for %s; "+
			"say which they are with --as", *c.side)
	}
	if *c.side == "queries" {
		e = e.ForQueries()
	}
	return e, nil
}

func (c *embedCommand) run(ctx context.Context, env *cli.Env, path string) error {
	e, err := c.load(ctx, env, path)
	if err != nil {
		return err
	}
	c.Stream = true
	t, err := c.Read(env, path, e.Pipeline.Schema(), data.LabelsOptional)
	if err != nil {
		return err
	}
	defer t.Close()
	from, to := c.shard.Rows(t.Len())
	result := embedResult{Output: c.output, Rows: to - from, Width: e.Model.Width()}
	bar := term.NewProgress(env.Stderr, "embedding")
	defer bar.Clear()
	z, err := c.stream(ctx, env, e, t, &result, func(row int) { bar.Count(row-from, to-from) })
	if err != nil {
		return err
	}
	shard := c.shard
	if c.dir != "" {
		parts, err := gallery.OpenParts(ctx, c.dir, e.Model, t, z)
		if err != nil {
			return err
		}
		defer parts.Close()
		if shard.Count > 0 {
			ran, err := parts.Save(ctx, shard)
			bar.Clear()
			if err != nil {
				return err
			}
			return env.ShardDone(shard.Index, shard.Count, ran, "row", c.dir)
		}
		if missing := parts.Missing(); missing > 0 {
			env.Notef("%s lacks %d of the %d rows, so they are embedded now", c.dir, missing, t.Len())
		}
		z = parts
	}
	err = gallery.SaveShard(ctx, c.output, e.Model, t, z, shard)
	bar.Clear()
	if err != nil {
		return err
	}
	if t.IDs != nil && strings.EqualFold(filepath.Ext(c.output), ".npy") {
		env.Notef("an npy file has no place for the rows' ids; .csv and .jsonl keep them")
	}
	return env.Result(result, func(w io.Writer) {
		fmt.Fprintf(w, "Wrote %d×%d embeddings to %s\n", result.Rows, result.Width, term.Escape(c.output))
	})
}

type embedResult struct {
	Output string `json:"output"`
	Rows   int    `json:"rows"`
	Width  int    `json:"width"`
	Cut    int    `json:"cut"` // the texts of which an encoder read only the start
}

// stream returns the embeddings of t's rows, which are made as they are read, and sets result.Cut.
func (c *embedCommand) stream(
	ctx context.Context, env *cli.Env, e input.Embedder, t *data.Table, result *embedResult, progress func(row int),
) (z data.Rows, err error) {
	if e.Encoder() == nil && c.shard.Count == 0 && c.dir == "" { // Its features are small, and tell of unknown words.
		all, err := e.Stream(ctx, env, t)
		if err != nil {
			return nil, err
		}
		return progressRows{all.Embeddings, progress}, nil
	}
	own := t
	if from, to := c.shard.Rows(t.Len()); to-from < t.Len() {
		own = t.Subset(slice.UpTo(to)[from:])
	}
	e.Check(env, t)
	result.Cut, err = input.NoteCut(ctx, env, e.Encoder(), own, "; search and index add split them into passages")
	return input.NewStreamedTable(t, c.Filling(e.Model).StreamTable(ctx, t, progress)).Embeddings, err
}

// progressRows reports progress as its rows are read. It suits one reader that takes them in order.
type progressRows struct {
	data.Rows
	progress func(row int)
}

func (r progressRows) Read(b *data.Batch[float32], rows []int) error {
	r.progress(rows[0])
	return r.Rows.Read(b, rows)
}
