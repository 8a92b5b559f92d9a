package predict

import (
	"context"
	"io"
	"strings"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/input"
	"github.com/evenness/evenness/cmd/evenness/internal/show"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/uer/lsm/autoencoder"
)

// defaultSuggestions is how many missing tags a row is offered.
const defaultSuggestions = 5

type suggestion struct {
	Index int      `json:"index"`
	ID    string   `json:"id,omitempty"`
	Tags  []string `json:"tags"`
}

// suggestTags prints the words or tags that an autoencoder expects in each of t's rows, but does not find.
func suggestTags(ctx context.Context, env *cli.Env, e input.Embedder, t *data.Table, top int) error {
	rows, err := e.Features(ctx, env, t)
	if err != nil {
		return err
	}
	var all []suggestion
	names := e.Pipeline.Names()
	err = data.EachBatch(ctx, rows, func(first int, b *data.Batch[float32]) error {
		n, _ := b.Dims()
		for i := range n {
			s := suggestion{Index: first + i, ID: show.Cell(t.IDs, first+i)}
			columns, values := b.Sparse.Row(i)
			for _, j := range autoencoder.Suggest(e.Model, columns, values, top) {
				if term, _ := e.Pipeline.Term(j); !term.Hashed {
					s.Tags = append(s.Tags, names[j])
				}
			}
			all = append(all, s)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return env.Result(map[string]any{"suggestions": all}, func(w io.Writer) {
		table := term.NewTable("rll", "row", "has", "may lack")
		for _, s := range all {
			table.Add(show.RowName(s.ID, s.Index), show.Label(t.Text(s.Index)), strings.Join(s.Tags, ", "))
		}
		table.Print(w)
	})
}
