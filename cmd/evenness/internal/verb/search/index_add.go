package search

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/input"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/collection"
)

// IndexAdd is the verb "index add".
var IndexAdd = &cli.Verb{
	Name:    "index add",
	Summary: "Add a file's rows, or a folder's documents or images, to a collection",
	Details: `A collection is a folder of items that can be searched, replaced and deleted. It
keeps the model that it was made with, so only the first add needs --model or
--encoder. Without either, it holds the file's numbers as ready vectors. A pretrained
encoder reads a long text as overlapping passages.

FILE may be a folder of text or Markdown files, or of images, whose paths within it
are their ids. Add it again after edits: only the changed files are embedded, and those
that are gone from it are deleted. Other files are passed over.

A row replaces any item that has its id. The ids are in the column that --id names,
or else in one called id or _id. Without one, the rows get numbers that no item has
had. Either every row is added or none is.

The collection remembers the columns of --id, --label and --meta, so later files
need no flags.`,
	Example: `evenness index add tickets tickets.csv --model metric.safetensors --id ticket --meta team
evenness index add archive docs/ --encoder sentence-transformers/all-MiniLM-L6-v2
evenness index add vectors embeddings.npy`,
	Args: []string{"DIR", "FILE"},
	Setup: func(flags *flag.FlagSet) cli.Action {
		f := &indexAddCommand{model: input.AddModelFlag(flags), compact: addCompactFlag(flags)}
		f.Flags, _ = addReadingFlags(flags)
		f.AddEncoderFlags(flags)
		flags.BoolVar(&f.replace, "replace", false,
			"let a row replace an item that the collection numbered, "+
				"an earlier row with the same id, or in a folder an item from elsewhere")
		const metaUsage = "a `COLUMN` to keep as metadata, for --where; separate several with commas"
		flags.Func("meta", metaUsage, func(value string) error {
			for column := range strings.SplitSeq(value, ",") {
				f.meta = append(f.meta, strings.TrimSpace(column))
			}
			if slices.Contains(f.meta, "") {
				return errors.New("a column's name is empty")
			}
			return nil
		})
		return func(ctx context.Context, env *cli.Env, args []string) error { return f.add(ctx, env, args[0], args[1]) }
	},
}

type indexAddCommand struct {
	*input.Flags
	model   *string
	meta    []string
	compact *bool
	replace bool
}

func (f *indexAddCommand) add(ctx context.Context, env *cli.Env, dir, path string) error {
	c, t, err := f.open(ctx, env, dir, path)
	if err != nil {
		return err
	}
	defer c.Close()
	defer t.Close()
	changes, err := f.put(ctx, env, c, t)
	if err != nil {
		return err
	}
	items := c.Len()
	if err := finish(ctx, env, c, *f.compact); err != nil {
		return err
	}
	return env.Result(struct {
		collection.Changes
		Items int `json:"items"`
	}{changes, items}, func(w io.Writer) {
		done := fmt.Sprintf("Added %d and replaced %d", changes.Added, changes.Replaced)
		if t.Folder != "" {
			done = fmt.Sprintf("Added %d, replaced %d, removed %d and kept %d",
				changes.Added, changes.Replaced, changes.Removed, changes.Unchanged)
		}
		fmt.Fprintf(w, "%s; %s now has %d\n", done, term.Escape(dir), items)
	})
}

// put adds a table's rows, or a folder's files.
func (f *indexAddCommand) put(
	ctx context.Context, env *cli.Env, c *collection.Collection, t *data.Table,
) (changes collection.Changes, err error) {
	before, bar := c.Len(), term.NewProgress(env.Stderr, "adding")
	opts := tableOptions(f.Flags, bar)
	opts.IDColumn, opts.TextColumns, opts.Replace = f.Roles.ID, f.Roles.Text, f.replace
	if t.Folder != "" && f.LabelsFile == "" {
		changes, err = c.PutFolder(ctx, t, opts)
		bar.Clear()
		if changes.Renamed > 0 {
			env.Notef("files whose ids are taken by items from elsewhere go by their absolute paths: %d",
				changes.Renamed)
		}
		return changes, err
	}
	ids, err := c.PutTable(ctx, t, opts)
	bar.Clear()
	if errors.Is(err, collection.ErrIDTaken) {
		err = fmt.Errorf("%w; give the row another id, or use --replace if it is meant to replace the other", err)
	}
	if t.IDs == nil && len(ids) > 0 {
		env.Notef("%s has no ids, so its rows are numbered %s to %s; --id names a column of ids",
			t.Source, ids[0], ids[len(ids)-1])
	}
	return collection.Changes{Added: c.Len() - before, Replaced: len(ids) - (c.Len() - before)}, err
}

// open opens or makes the collection, and reads the table for it. If the file cannot be read, no
// collection is made.
func (f *indexAddCommand) open(
	ctx context.Context, env *cli.Env, dir, path string,
) (c *collection.Collection, t *data.Table, err error) {
	e, err := f.LoadEmbedder(ctx, env, *f.model)
	if err != nil {
		return nil, nil, err
	}
	opts := collection.Options{Model: e.Model}
	if collection.Exists(dir) { // Its model and its columns say how to read the table.
		if c, err = openCollection(env, dir, opts); err != nil {
			return nil, nil, err
		}
		if t, err = f.readItems(env, path, c.Model(), c.Columns()); err != nil {
			return nil, nil, errors.Join(err, c.Close())
		}
		return c, t, nil
	}
	if t, err = f.readItems(env, path, opts.Model, collection.Columns{}); err != nil {
		return nil, nil, err
	}
	if opts.Model == nil {
		opts.Width = t.Schema().Numbers
	}
	if opts.Model == nil && opts.Width == 0 {
		return nil, nil, cli.Usagef(
			"%s has no numbers to keep as vectors, so a new collection needs --model or --encoder", t.Source)
	}
	if c, err = openCollection(env, dir, opts); err != nil {
		return nil, nil, errors.Join(err, t.Close())
	}
	return c, t, nil
}

// readItems reads a table for a collection, whose model may be nil.
func (f *indexAddCommand) readItems(
	env *cli.Env, path string, model *dml.Model, columns collection.Columns,
) (t *data.Table, err error) {
	if err := checkFillMissing(f.Flags, model); err != nil {
		return nil, err
	}
	f.Documents, f.OnlyProse = true, model != nil && model.ReadsPassages()
	var stdin []byte
	if path == "-" { // which may be read more than once
		if stdin, err = io.ReadAll(env.Stdin); err != nil {
			return nil, err
		}
	}
	if f.LabelsFile != "" {
		columns.Label = ""
	}
	t, err = columns.ReadItems(func(opts data.ReadOptions) (*data.Table, error) {
		in, again := *f.Flags, *env
		in.Roles, in.Stream, in.Quiet, again.Stdin = opts, true, true, bytes.NewReader(stdin)
		return in.Read(&again, path, opts.Schema, opts.Labels)
	}, model, f.Roles, f.meta...)
	if err != nil && f.meta != nil && f.Roles.Categorical == nil { // The metadata is read as categories.
		return nil, errors.New(strings.Replace(err.Error(), "Options.Categorical = ", "--meta ", 1))
	}
	if err != nil {
		return nil, err
	}
	if f.Roles.ID != "" && t.IDs == nil {
		return nil, errors.Join(fmt.Errorf("%s has no named columns for --id", t.Source), t.Close())
	}
	if err := checkColumnFlags(f.Flags, model, t); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	input.PrintNotes(env, t)
	if model == nil {
		env.Notef("%s: features: %s", t.Source, t.Schema().DescribeFeatures())
	}
	return t, nil
}
