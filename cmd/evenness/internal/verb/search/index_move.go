package search

import (
	"context"
	"flag"
	"fmt"
	"io"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/input"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/dml/collection"
)

// IndexMove is the verb "index move".
var IndexMove = &cli.Verb{
	Name:    "index move",
	Summary: "Move a collection to another model",
	Details: `Every item is embedded again, from the text or the numbers that the collection keeps,
and keeps its id, label and metadata. Searches go on meanwhile under the old model. If
the move is interrupted or fails, the collection is as it was. It needs room on the
disk for a second copy. Images are read again from their files.`,
	Example: `evenness index move tickets --model better.safetensors
evenness index move archive --encoder sentence-transformers/all-mpnet-base-v2`,
	Args: []string{"DIR"},
	Setup: func(flags *flag.FlagSet) cli.Action {
		in, model := new(input.Flags), input.AddModelFlag(flags)
		in.AddEncoderFlags(flags)
		return func(ctx context.Context, env *cli.Env, args []string) error {
			if !env.Given("model") && !env.Given("encoder") {
				return cli.Usagef("name the new model with --model MODEL or --encoder NAME")
			}
			c, err := openCollection(env, args[0], collection.Options{})
			if err != nil {
				return err
			}
			defer c.Close()
			e, err := in.LoadEmbedder(ctx, env, *model)
			if err != nil {
				return err
			}
			bar := term.NewProgress(env.Stderr, "moving")
			err = c.SetModel(ctx, e.Model, bar.Count)
			bar.Clear()
			if err != nil {
				return err
			}
			info := c.Info()
			if err := finish(ctx, env, c, false); err != nil {
				return err
			}
			return env.Result(struct {
				Items int `json:"items"`
				Width int `json:"width"`
			}{info.Items, info.Width}, func(w io.Writer) {
				fmt.Fprintf(w, "Moved %s of %s to the new model\n",
					term.Count(info.Items, "item"), term.Escape(args[0]))
			})
		}
	},
}
