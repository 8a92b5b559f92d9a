package search

import (
	"context"
	"flag"
	"fmt"
	"io"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/dml/collection"
)

// IndexRecover is the verb "index recover".
var IndexRecover = &cli.Verb{
	Name:    "index recover",
	Summary: "Copy what is whole in a damaged collection to a new one",
	Details: `DIR is left as it is. The writes in its damaged or missing parts are undone: their
items are missing from NEW, and the items that they deleted or replaced are back.`,
	Example: `evenness index recover tickets tickets-recovered`,
	Args:    []string{"DIR", "NEW"},
	Setup: func(*flag.FlagSet) cli.Action {
		return func(ctx context.Context, env *cli.Env, args []string) error {
			if args[0] == "" || args[1] == "" {
				return cli.Usagef("a folder's name is empty")
			}
			r, err := collection.Recover(ctx, args[0], args[1])
			if err != nil {
				return err
			}
			if r.LostBytes > 0 {
				env.Warnf("%d bytes were damaged or missing, so items may be missing, and deleted ones may be back",
					r.LostBytes)
			}
			return env.Result(struct {
				Items     int   `json:"items"`
				LostBytes int64 `json:"lost_bytes"`
			}{r.Items, r.LostBytes}, func(w io.Writer) {
				fmt.Fprintf(w, "Recovered %d items into %s\n", r.Items, term.Escape(args[1]))
			})
		}
	},
}
