package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/mat"
)

var searchVerb = &cli.Verb{
	Name:    "search",
	Summary: "Show the gallery's nearest rows to each query",
	Details: `The queries are the rows of QUERIES, or one that is typed after --query: a text,
or numbers between commas or spaces. The search is exact. If QUERIES is also the
gallery, each row is left out of its own list.

--embedded saves embedding the gallery again. Alone, it shows the ids and labels
that its file holds. Give --gallery as well to see the texts.

With --threshold, which eval suggests, a query with no row that near is answered
"no good match". The gallery is read a part at a time, so an npy file may be
larger than memory.

The table counts rows from 1. In JSON, "index" counts from 0, as arrays do.`,
	Example: `evenness search queries.csv --model metric.safetensors --gallery train.csv -k 5
evenness search --query "wheat exports fall" --model metric.safetensors --gallery news.tsv
evenness search --query 5.1,3.5,1.4,0.2 --model metric.safetensors --embedded gallery.jsonl`,
	Args:     []string{"[QUERIES]"},
	Required: []string{"model"},
	Setup: func(flags *flag.FlagSet) cli.Action {
		f := addGalleryFlags(flags)
		f.addEmbeddedFlag(flags)
		typed := flags.String("query", "", "one `QUERY`, in place of a file of them")
		threshold := flags.Float64("threshold", 0, "leave out the rows that are farther than this `DISTANCE`")
		return func(ctx context.Context, env *cli.Env, args []string) error {
			if !env.Given("threshold") {
				*threshold = math.Inf(1)
			}
			switch {
			case !(*threshold >= 0):
				return cli.Usagef("--threshold is a distance, and cannot be %v", *threshold)
			case env.Given("query") == (len(args) == 1):
				return cli.Usagef("give either a file of queries or --query")
			case !f.hasGallery():
				return cli.Usagef("name the rows to search with --gallery FILE or --embedded FILE")
			case len(args) == 1:
				return search(ctx, env, f, args[0], "", *threshold)
			case strings.TrimSpace(*typed) == "":
				return cli.Usagef("--query is empty")
			}
			f.galleryLabels = cmp.Or(f.galleryLabels, f.labelsFile) // there is no other file to label
			return search(ctx, env, f, "", *typed, *threshold)
		}
	},
}

// search answers the typed query, or if that is "", the queries at path.
func search(ctx context.Context, env *cli.Env, f *galleryFlags, path, typed string, threshold float64) error {
	f.stream = true
	if err := f.check(env, path); err != nil {
		return err
	}
	e, err := f.loadModel(*f.model)
	if err != nil {
		return err
	}
	var queries *embeddedTable
	if typed != "" {
		queries, err = e.embedTyped(env, typed)
	} else if queries, err = f.readAndEmbed(ctx, env, e, path, data.LabelsOptional); errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w; a query that is not in a file goes after --query", err)
	}
	if err != nil {
		return err
	}
	gallery, err := f.embedGallery(ctx, env, e, data.LabelsOptional)
	if err != nil {
		return err
	}
	gallery = cmp.Or(gallery, queries.inMemory())
	defer gallery.Close()
	lists, err := neighbours(ctx, env, queries, gallery, f.k)
	if err != nil {
		return err
	}
	result := searchResult{K: f.k, Queries: make([]searchAnswer, len(lists))}
	for i, list := range lists {
		answer := &result.Queries[i]
		answer.shownRow = showRow(queries.Table, i)
		for _, n := range list {
			if float64(n.Distance) <= threshold {
				answer.Neighbours = append(answer.Neighbours, searchHit{showRow(gallery.Table, n.Row), n.Distance})
			}
		}
	}
	return env.Result(result, func(w io.Writer) { result.print(w, gallery.Table) })
}

// embedTyped embeds a query from the command line, as a table of one row.
func (e embedder) embedTyped(env *cli.Env, typed string) (*embeddedTable, error) {
	z, err := e.typedEmbedding(env, typed)
	if err != nil {
		return nil, cli.Usagef("--query: %v", err)
	}
	t := &data.Table{Source: "--query", Texts: []data.TextColumn{{Values: []string{typed}}}}
	return &embeddedTable{t, mat.FromSlice(1, len(z), z)}, nil
}

func (e embedder) typedEmbedding(env *cli.Env, typed string) ([]float32, error) {
	if e.pipeline.HasText() {
		if columns, _, err := e.pipeline.Text(typed, nil); err == nil && len(columns) == 0 {
			env.Warnf("the query has no known word, so its neighbours mean nothing")
		}
		return e.model.EmbedText(typed)
	}
	if e.pipeline.Schema().Categories != nil {
		return nil, errors.New("this model reads categories, so a query needs a file that names its columns")
	}
	x, err := parseNumbers(typed)
	if err != nil {
		return nil, fmt.Errorf("%w; this model reads %d numbers", err, e.pipeline.Schema().Numbers)
	}
	if x, err = e.pipeline.Vector(x); err != nil {
		return nil, err
	}
	return e.model.Embed(x)
}

// parseNumbers reads a list such as "1, 2.5", "[1 2.5]" or "1; 2,5". An empty
// place between two separators is NaN.
func parseNumbers(list string) (x []float32, err error) {
	list = strings.ReplaceAll(strings.Trim(list, "[]() \t\r\n"), "−", "-")
	var fields []string
	switch {
	case strings.Contains(list, ";"):
		fields = strings.Split(strings.ReplaceAll(list, ",", "."), ";")
	case strings.Contains(list, ","):
		fields = strings.Split(list, ",")
	default:
		fields = strings.Fields(list)
	}
	for _, field := range fields {
		v, err := strconv.ParseFloat(cmp.Or(strings.TrimSpace(field), "NaN"), 32)
		if errors.Is(err, strconv.ErrSyntax) {
			return nil, fmt.Errorf("%.40q is not a number", field)
		}
		x = append(x, float32(v))
	}
	return x, nil
}

type searchResult struct {
	K       int            `json:"k"`
	Queries []searchAnswer `json:"results"`
}

type searchAnswer struct {
	shownRow
	Neighbours []searchHit `json:"neighbours"`
}

type searchHit struct {
	shownRow
	Distance float32 `json:"distance"`
}

// shownRow is what a user can recognize a row by.
type shownRow struct {
	Index int    `json:"index"`
	ID    string `json:"id,omitempty"`
	Label string `json:"label,omitempty"`
	Text  string `json:"text,omitempty"`
}

func showRow(t *data.Table, i int) shownRow {
	return shownRow{i, cell(t.IDs, i), cell(t.Labels, i), t.Text(i)}
}

// rowName returns a row's id, or else its number from 1.
func rowName(id string, index int) string {
	return shorten(cmp.Or(id, strconv.Itoa(index+1)), labelColumns)
}

// The most terminal columns that a label or an id, and a text, may take.
const labelColumns, textColumns = 40, 70

// shorten returns text as one safe line of at most the given width.
func shorten(text string, columns int) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return ' '
		}
		return r
	}, text)
	return term.Truncate(term.Escape(text), columns)
}

func (r searchResult) print(w io.Writer, gallery *data.Table) {
	// shown drops the last two cells, label and text, if the gallery lacks them.
	shown := func(cells ...string) []string {
		if gallery.Texts == nil {
			cells = cells[:4]
		}
		if gallery.Labels == nil {
			cells = slices.Delete(cells, 3, 4)
		}
		return cells
	}
	for i, q := range r.Queries {
		if i > 0 {
			fmt.Fprintln(w)
		}
		fmt.Fprint(w, "query ", rowName(q.ID, q.Index))
		if q.Label != "" {
			fmt.Fprintf(w, " (%s)", shorten(q.Label, labelColumns))
		}
		if q.Text != "" {
			fmt.Fprint(w, ": ", shorten(q.Text, textColumns))
		}
		fmt.Fprintln(w)
		if q.Neighbours == nil {
			fmt.Fprintln(w, "no good match")
			continue
		}
		table := term.NewTable("rrrll", shown("rank", "distance", "row", "label", "text")...)
		for rank, n := range q.Neighbours {
			table.Add(shown(strconv.Itoa(rank+1), fmt.Sprintf("%.4f", n.Distance), rowName(n.ID, n.Index),
				shorten(n.Label, labelColumns), shorten(n.Text, textColumns))...)
		}
		table.Print(w)
	}
}
