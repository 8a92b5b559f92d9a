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
	Summary: "Add a file's rows to a collection, which is made if need be",
	Details: `A collection is a folder of items that can be searched, replaced and deleted. It
keeps the model that it was made with, so only the first add needs --model. Without
one, it holds the file's numbers as ready vectors.

A row replaces any item that has its id. The ids are in the column that --id names,
or else in one called id or _id. Without one, the rows get numbers that no item has
had. Either every row is added or none is.

The collection remembers the columns of --id, --label and --meta, so later files
need no flags.`,
	Example: `evenness index add tickets tickets.csv --model metric.safetensors --id ticket --meta team
evenness index add vectors embeddings.npy`,
	Args: []string{"DIR", "FILE"},
	Setup: func(flags *flag.FlagSet) cli.Action {
		f := &indexAddCommand{model: input.AddModelFlag(flags), compact: addCompactFlag(flags)}
		f.Flags, _ = addReadingFlags(flags)
		flags.BoolVar(&f.replace, "replace", false,
			"let a row replace an item that the collection numbered, or an earlier row with the same id")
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
	c, t, err := f.open(env, dir, path)
	if err != nil {
		return err
	}
	defer c.Close()
	defer t.Close()
	before, bar := c.Len(), term.NewProgress(env.Stderr, "adding")
	opts := tableOptions(f.Flags, bar)
	opts.IDColumn, opts.Replace = f.Roles.ID, f.replace
	ids, err := c.PutTable(ctx, t, opts)
	bar.Clear()
	if errors.Is(err, collection.ErrIDTaken) {
		return fmt.Errorf("%w; give the row another id, or use --replace if it is meant to replace the other", err)
	}
	if err != nil {
		return err
	}
	if t.IDs == nil && len(ids) > 0 {
		env.Notef("%s has no ids, so its rows are numbered %s to %s; --id names a column of ids",
			t.Source, ids[0], ids[len(ids)-1])
	}
	items := c.Len()
	if err := finish(ctx, env, c, *f.compact); err != nil {
		return err
	}
	added, replaced := items-before, len(ids)-(items-before)
	return env.Result(struct {
		Added    int `json:"added"`
		Replaced int `json:"replaced"`
		Items    int `json:"items"`
	}{added, replaced, items}, func(w io.Writer) {
		fmt.Fprintf(w, "Added %d and replaced %d; %s now has %d\n", added, replaced, term.Escape(dir), items)
	})
}

// open opens or makes the collection, and reads the table for it. If the file cannot be read, no
// collection is made.
func (f *indexAddCommand) open(env *cli.Env, dir, path string) (c *collection.Collection, t *data.Table, err error) {
	var opts collection.Options
	if *f.model != "" {
		if opts.Model, err = dml.Load(*f.model); err != nil {
			return nil, nil, err
		}
	}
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
		return nil, nil, cli.Usagef("%s has no numbers to keep as vectors, so a new collection needs --model", t.Source)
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
