package tune

import (
	"context"
	"fmt"
	"io"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/identity"
)

// Digest returns a hash of all that a learner can see in a table. The file's
// name and format do not count, so machines may keep the data in different places.
func Digest(t *data.Table) string {
	h := identity.NewDigest()
	fmt.Fprintf(h, "%d %d %q %q %v", t.Len(), t.Schema().Numbers, t.Columns, t.LabelSeparator, t.Pairs)
	if t.Queries != nil {
		fmt.Fprint(h, Digest(t.Queries), t.Judgements)
	}
	writeTexts(h, "labels", t.Labels)
	if t.Groups != nil || t.Times != nil {
		writeTexts(h, fmt.Sprint("groups, at ", t.Times), t.Groups)
	}
	for _, column := range t.Categories {
		writeTexts(h, "category "+column.Name, column.Values)
	}
	contents, err := t.Contents(context.Background())
	if err != nil {
		fmt.Fprint(h, err) // A trial will meet the same error, and report it.
	}
	for _, column := range contents {
		writeTexts(h, "text "+column.Name, column.Values)
	}
	var b data.Batch[float32]
	for i := range t.Len() {
		if t.Sparse != nil {
			columns, values := t.Sparse.Row(i)
			fmt.Fprintf(h, "%d:", len(columns))
			identity.WriteNumbers(h, columns)
			identity.WriteNumbers(h, values)
		} else if t.Numbers != nil {
			identity.WriteNumbers(h, t.Numbers.Row(i))
		} else if t.OnDisk != nil {
			if err := t.OnDisk.Read(&b, []int{i}); err != nil {
				fmt.Fprint(h, err) // A trial will meet the same error, and report it.
				break
			}
			identity.WriteNumbers(h, b.Dense.Row(0))
		}
	}
	return h.String()
}

// writeTexts puts each text's length before it, so that no two lists look alike.
func writeTexts(w io.Writer, title string, texts []string) {
	fmt.Fprintf(w, "%q %d:", title, len(texts))
	for _, text := range texts {
		fmt.Fprintf(w, "%d:%s", len(text), text)
	}
}
