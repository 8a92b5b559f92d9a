package search

import (
	"context"
	"errors"
	"flag"
	"fmt"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/input"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/dml/collection"
)

func addCompactFlag(flags *flag.FlagSet) *bool {
	return flags.Bool("compact", false,
		"then tidy the collection, so that no trace is left of replaced and deleted items")
}

// openCollection opens a collection, and adds remedies to the errors.
func openCollection(dir string, opts collection.Options) (*collection.Collection, error) {
	if dir == "" {
		return nil, cli.Usagef("DIR is empty")
	}
	c, err := collection.Open(dir, opts)
	switch {
	case errors.Is(err, collection.ErrMismatch):
		err = fmt.Errorf("%w; leave out --model, or add to a new folder", err)
	case errors.Is(err, collection.ErrLocked):
		err = fmt.Errorf("%w; wait for that program, or make the change through it", err)
	}
	return c, err
}

func tableOptions(f *input.Flags, bar *term.Progress) collection.TableOptions {
	return collection.TableOptions{FillMissing: f.FillMissing, Progress: bar.Count}
}

// finish closes a collection that has been changed. The change is already saved,
// so a failure to tidy is only a warning unless tidying was asked for.
func finish(ctx context.Context, env *cli.Env, c *collection.Collection, compact bool) error {
	if compact {
		if err := c.Compact(ctx); err != nil {
			return fmt.Errorf("the change is saved, but the collection could not be tidied: %w", err)
		}
	}
	if err := c.Close(); err != nil {
		env.Warnf("%v", err)
	}
	return nil
}
