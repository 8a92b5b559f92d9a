package search

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/evenness/evenness/cmd/evenness/internal/show"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/data/picture"
	"github.com/evenness/evenness/dml/retrieval"
)

type searchResult struct {
	K       int            `json:"k"`
	Queries []searchAnswer `json:"results"`
}

type searchAnswer struct {
	show.Row
	Neighbours []searchHit `json:"neighbours"`
}

type searchHit struct {
	show.Row
	Distance float32 `json:"distance"`

	// Score is that of a hybrid search, or else that of BM25, where Distance is its negative.
	Score float32 `json:"score,omitempty"`

	Passage retrieval.Span `json:"passage,omitzero"` // where Text is in the row's, if it is only a part
}

// print shows a query and its neighbours, whose names go under the given heading.
func (q searchAnswer) print(w io.Writer, heading string, hasLabels, hasTexts bool) {
	fmt.Fprint(w, "query ", show.RowName(q.ID, q.Index))
	if q.Label != "" {
		fmt.Fprintf(w, " (%s)", show.Label(q.Label))
	}
	if q.Text != "" && !picture.HasExtension(q.ID) { // An image's path would only repeat its id.
		fmt.Fprint(w, ": ", show.Text(q.Text))
	}
	fmt.Fprintln(w)
	if len(q.Neighbours) == 0 {
		fmt.Fprintln(w, "no good match")
		return
	}
	first := q.Neighbours[0]
	hasPassages := slices.ContainsFunc(q.Neighbours, func(n searchHit) bool { return n.Passage.End > 0 })
	shown := func(cells ...string) (kept []string) {
		for k, isShown := range []bool{
			true, first.Score > 0, first.Distance >= 0, true, hasLabels, hasTexts && !hasPassages,
		} {
			if isShown {
				kept = append(kept, cells[k])
			}
		}
		return kept
	}
	alignment := strings.Join(shown("r", "r", "r", "r", "l", "l"), "")
	table := term.NewTable(alignment, shown("rank", "score", "distance", heading, "label", "text")...)
	for rank, n := range q.Neighbours {
		table.Add(shown(strconv.Itoa(rank+1), fmt.Sprintf("%.4f", n.Score), fmt.Sprintf("%.4f", n.Distance),
			show.Shorten(cmp.Or(n.ID, strconv.Itoa(n.Index+1)), idColumns), show.Label(n.Label), show.Text(n.Text))...)
	}
	if !hasPassages {
		table.Print(w)
		return
	}
	// What matched may be anywhere in a passage, so each goes in full below its row.
	var rows strings.Builder
	table.Print(&rows)
	for i, row := range slices.Collect(strings.Lines(rows.String())) {
		fmt.Fprint(w, row)
		if i > 0 {
			printWrapped(w, q.Neighbours[i-1].Text)
		}
	}
}

// These are widths in terminal columns. An id may be a long path.
const idColumns, passageColumns = 200, 74

// printWrapped prints a text as an indented paragraph.
func printWrapped(w io.Writer, text string) {
	line := ""
	for word := range strings.FieldsSeq(text) {
		if line != "" && utf8.RuneCountInString(line+word) > passageColumns {
			fmt.Fprintln(w, "    ", line)
			line = ""
		}
		line += " " + term.Escape(word)
	}
	fmt.Fprintln(w, "    ", line)
}
