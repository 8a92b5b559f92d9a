package learn

import (
	"context"
	"flag"
	"fmt"
	"io"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/dml"
)

// Export is the verb "export".
var Export = &cli.Verb{
	Name:    "export",
	Summary: "Write a model's fine-tuned encoder as a folder that Python loads",
	Details: `The folder suits sentence-transformers, or transformers for an encoder of images, and
--encoder too. It holds the encoder alone, without the metric that was learned on it.`,
	Example:  "evenness export tickets.model -o tuned-encoder",
	Args:     []string{"MODEL"},
	Required: []string{"o"},
	Setup: func(flags *flag.FlagSet) cli.Action {
		dir := flags.String("o", "", "the `FOLDER` to write, which must be new or empty")
		return func(_ context.Context, env *cli.Env, args []string) error {
			model, err := dml.Load(args[0])
			if err != nil {
				return err
			} else if model.Pretrained() == nil {
				return fmt.Errorf("%s has no encoder; it was not fitted with --encoder", args[0])
			}
			if err := model.Pretrained().Save(*dir); err != nil {
				return err
			}
			if tuning, _ := model.FineTuning(); !tuning.Kept {
				env.Notef("the encoder of %s is as it was before fit, and is not fine-tuned", args[0])
			}
			result := struct {
				Folder string `json:"folder"`
			}{*dir}
			return env.Result(result, func(w io.Writer) { fmt.Fprintf(w, "Saved %s.\n", term.Escape(*dir)) })
		}
	},
}
