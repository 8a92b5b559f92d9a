package search

import (
	"context"
	"errors"
	"flag"
	"fmt"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/input"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/collection"
)

func addCompactFlag(flags *flag.FlagSet) *bool {
	return flags.Bool("compact", false,
		"then compact the collection, so that no trace is left of replaced and deleted items")
}

// openCollection opens a collection, and adds remedies to the errors.
func openCollection(env *cli.Env, dir string, opts collection.Options) (*collection.Collection, error) {
	if dir == "" {
		return nil, cli.Usagef("DIR is empty")
	}
	c, err := collection.Open(dir, opts)
	if errors.Is(err, collection.ErrNoLock) {
		env.Warnf("%v; let no other program change it meanwhile", err)
		opts.AllowUnlocked = true
		c, err = collection.Open(dir, opts)
	}
	switch {
	case errors.Is(err, collection.ErrDamaged):
		err = fmt.Errorf("%w; restore it from a copy, or save what is whole with: evenness index recover %s NEW",
			err, input.QuoteArgument(dir))
	case errors.Is(err, collection.ErrMismatch):
		err = fmt.Errorf("%w; leave out --model or --encoder, add to a new folder, or use index move", err)
	case errors.Is(err, collection.ErrLocked):
		err = fmt.Errorf("%w; wait for that program, or make the change through it", err)
	}
	return c, err
}

// addReadingFlags declares the flags that say how to read a table, apart from those that are left
// out and those of groups and times, for which a collection has no use. It also returns their names.
func addReadingFlags(flags *flag.FlagSet, leftOut ...string) (in *input.Flags, names []string) {
	cli.BorrowFlags(flags, func(all *flag.FlagSet) {
		in = input.AddFlags(all)
		all.VisitAll(func(f *flag.Flag) { names = append(names, f.Name) })
	}, append(leftOut, "group", "time")...)
	return in, names
}

// checkFillMissing refuses --fill-missing for a collection that has no training means to fill gaps with.
func checkFillMissing(in *input.Flags, model *dml.Model) error {
	if in.FillMissing && model == nil {
		return cli.Usagef("--fill-missing needs a model's training means, and the collection has no model")
	}
	return nil
}

// checkColumnFlags refuses the flags that choose features, if a model has chosen t's by their names.
func checkColumnFlags(in *input.Flags, model *dml.Model, t *data.Table) error {
	byName := model != nil && model.Pipeline().Schema().Columns != nil && t.Columns != nil
	if byName && (in.Roles.Columns != nil || in.Roles.Categorical != nil) {
		return cli.Usagef("the model finds its columns by name, so --columns and --categorical do nothing; " +
			"index add --meta keeps other columns")
	}
	return nil
}

func tableOptions(f *input.Flags, bar *term.Progress) collection.TableOptions {
	return collection.TableOptions{FillMissing: f.FillMissing, Progress: bar.Count}
}

// finish closes a collection that has been changed. The change is already saved,
// so a failure of compaction is only a warning unless it was asked for.
func finish(ctx context.Context, env *cli.Env, c *collection.Collection, compact bool) error {
	if compact {
		if err := c.Compact(ctx); err != nil {
			return fmt.Errorf("the change is saved, but the collection could not be compacted: %w", err)
		}
	}
	if err := c.Close(); err != nil {
		env.Warnf("%v", err)
	}
	return nil
}
