package search

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"strconv"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/dml/collection"
)

// IndexInfo is the verb "index info".
var IndexInfo = &cli.Verb{
	Name:    "index info",
	Summary: "Describe a collection, and measure its recall",
	Details: `Recall is the share of the ten true neighbours that a search finds. It is measured
now, with samples of all the items and of the newest as queries, and the lowest
figure is given. Queries that are less like the items than those are to each other
find fewer.`,
	Example: `evenness index info tickets`,
	Args:    []string{"DIR"},
	Setup: func(flags *flag.FlagSet) cli.Action {
		effort := addEffortFlag(flags)
		return func(ctx context.Context, env *cli.Env, args []string) error {
			c, err := openCollection(env, args[0], collection.Options{ReadOnly: true})
			if err != nil {
				return err
			}
			defer c.Close()
			info := c.Info()
			r := indexInfo{
				Items: info.Items, Passages: info.Passages, Width: info.Width,
				Exact: info.Cells == 0, Cells: info.Cells,
				Bytes: info.Bytes, DeadBytes: info.DeadBytes,
			}
			if r.Recall, err = c.Recall(ctx, *effort); err != nil {
				return err
			}
			if model := c.Model(); model != nil {
				r.Model = model.Kind()
				if e := model.Pretrained(); e != nil {
					r.Encoder = cmp.Or(e.Name(), "unnamed")
				}
			}
			return env.Result(r, r.print)
		}
	},
}

type indexInfo struct {
	Items     int     `json:"items"`
	Passages  int     `json:"passages"`
	Width     int     `json:"width"`
	Model     string  `json:"model"`             // its kind, or "" for ready vectors
	Encoder   string  `json:"encoder,omitempty"` // the name of the model's pretrained one
	Exact     bool    `json:"exact"`
	Cells     int     `json:"cells"`
	Recall    float64 `json:"recall"`
	Bytes     int64   `json:"bytes"`
	DeadBytes int64   `json:"dead_bytes"`
}

func (r indexInfo) print(w io.Writer) {
	model, search := "none; it holds ready vectors", "exact"
	if r.Model != "" {
		model = r.Model
	}
	if r.Encoder != "" {
		model += ", with the encoder " + r.Encoder
	}
	items := strconv.Itoa(r.Items)
	if r.Passages > r.Items {
		items += fmt.Sprintf(", in %d passages", r.Passages)
	}
	if !r.Exact {
		search = fmt.Sprintf("%d cells, with a recall@10 of %.3f, the lowest of samples of all and of the newest items",
			r.Cells, r.Recall)
	}
	fmt.Fprintf(w, "items   %s\nwidth   %d\nmodel   %s\nsearch  %s\n", items, r.Width, term.Escape(model), search)
	fmt.Fprintf(w, "size    %s, with %s in deleted or replaced items\n", term.Size(r.Bytes), term.Size(r.DeadBytes))
}
