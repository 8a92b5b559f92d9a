package search

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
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

A row replaces any item that has its id. If the file has no ids, its rows are
numbered after those already there. Either every row is added or none is.`,
	Example: `evenness index add tickets tickets.csv --model metric.safetensors --id ticket --meta team
evenness index add vectors embeddings.npy`,
	Args: []string{"DIR", "FILE"},
	Setup: func(flags *flag.FlagSet) cli.Action {
		f := &indexAddCommand{
			Flags: input.AddFlags(flags), model: input.AddModelFlag(flags), compact: addCompactFlag(flags),
		}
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
}

func (f *indexAddCommand) add(ctx context.Context, env *cli.Env, dir, path string) error {
	c, t, err := f.open(env, dir, path)
	if err != nil {
		return err
	}
	defer c.Close()
	defer t.Close()
	before, bar := c.Len(), term.NewProgress(env.Stderr, "adding")
	ids, err := c.PutTable(ctx, t, tableOptions(f.Flags, bar))
	bar.Clear()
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
	} else {
		// A collection that exists has its own model, if any, which says how to read the table.
		c, err = openCollection(dir, opts)
		if err == nil {
			if t, err = f.readItems(env, path, c.Model()); err != nil {
				return nil, nil, errors.Join(err, c.Close())
			}
			return c, t, nil
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return nil, nil, err
		}
	}
	if t, err = f.readItems(env, path, opts.Model); err != nil {
		return nil, nil, err
	}
	if opts.Model == nil {
		opts.Width = t.Schema().Numbers
	}
	if opts.Model == nil && opts.Width == 0 {
		return nil, nil, cli.Usagef("%s has no numbers to keep as vectors, so a new collection needs --model", t.Source)
	}
	if c, err = openCollection(dir, opts); err != nil {
		return nil, nil, errors.Join(err, t.Close())
	}
	return c, t, nil
}

// readItems reads a table for a model, which may be nil, with the columns of metadata among its categories.
func (f *indexAddCommand) readItems(env *cli.Env, path string, model *dml.Model) (*data.Table, error) {
	in := *f.Flags
	in.Stream = true
	if f.meta == nil {
		return in.ReadFor(env, path, model)
	}
	// The metadata is read apart, as text, because a model may read the same columns in its own way.
	metaEnv, rowsEnv := *env, *env
	if path == "-" {
		all, err := io.ReadAll(env.Stdin)
		if err != nil {
			return nil, err
		}
		metaEnv.Stdin, rowsEnv.Stdin = bytes.NewReader(all), bytes.NewReader(all)
	}
	metaInput := input.Flags{Roles: data.ReadOptions{Categorical: f.meta, Header: f.Roles.Header}, Quiet: true}
	meta, err := metaInput.Read(&metaEnv, path, &data.Schema{Categories: f.meta}, data.LabelsIfNamed)
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), "Options.Categorical = ", "--meta "))
	}
	if len(meta.Categories) != len(f.meta) {
		return nil, fmt.Errorf("%s has no named columns for --meta", meta.Source)
	}
	features := []string{f.Roles.ID, f.Roles.Label}
	if model != nil {
		s := model.Pipeline().Schema()
		features = slices.Concat(features, s.Columns, s.Categories, s.Texts, []string{s.Label})
	}
	for k, j := range data.MatchColumns(features, f.meta) {
		if j < 0 {
			in.Roles.Ignore = append(in.Roles.Ignore, f.meta[k])
		}
	}
	t, err := in.ReadFor(&rowsEnv, path, model)
	if err != nil {
		return nil, err
	}
	if meta.Len() != t.Len() {
		return nil, fmt.Errorf("%s has %d rows, but %d of metadata; say whether it has a header with --header",
			t.Source, t.Len(), meta.Len())
	}
	for k, column := range meta.Categories {
		t.Categories = append(t.Categories, data.TextColumn{Name: f.meta[k], Values: column.Values})
	}
	return t, nil
}
