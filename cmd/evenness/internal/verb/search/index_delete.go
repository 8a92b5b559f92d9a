package search

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/dml/collection"
)

// IndexDelete is the verb "index delete".
var IndexDelete = &cli.Verb{
	Name:    "index delete",
	Summary: "Remove items from a collection",
	Details: `An id that no item has gets a warning. With --compact, there need be no ids.`,
	Example: `evenness index delete tickets t17 t20`,
	Args:    []string{"DIR", "[ID...]"},
	Setup: func(flags *flag.FlagSet) cli.Action {
		compact := addCompactFlag(flags)
		return func(ctx context.Context, env *cli.Env, args []string) error {
			if len(args) == 1 && !*compact {
				return cli.Usagef("ID... is missing")
			}
			c, err := openCollection(env, args[0], collection.Options{})
			if err != nil {
				return err
			}
			defer c.Close()
			var result struct {
				Deleted int      `json:"deleted"`
				Missing []string `json:"missing"`
				Items   int      `json:"items"`
			}
			for _, id := range args[1:] {
				if _, err := c.Get(id); errors.Is(err, collection.ErrNotFound) {
					env.Warnf("%v", err)
					result.Missing = append(result.Missing, id)
				}
			}
			before := c.Len()
			if err := c.Delete(ctx, args[1:]...); err != nil {
				return err
			}
			result.Deleted, result.Items = before-c.Len(), c.Len()
			if err := finish(ctx, env, c, *compact); err != nil {
				return err
			}
			return env.Result(result, func(w io.Writer) {
				fmt.Fprintf(w, "Deleted %d; %s now has %d\n", result.Deleted, term.Escape(args[0]), result.Items)
			})
		}
	},
}
