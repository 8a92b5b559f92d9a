// Package search holds the verbs that find neighbours: embed, search, and those of index.
package search

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/input"
	"github.com/evenness/evenness/cmd/evenness/internal/show"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/retrieval"
)

// Search is the verb "search".
var Search = &cli.Verb{
	Name:    "search",
	Summary: "Show the gallery's nearest rows to each query",
	Details: `The queries are the rows of QUERIES, or one that is typed after --query: a text,
or numbers between commas or spaces. The search is exact. If QUERIES is also the
gallery, each row is left out of its own list. So are the rows of a query's --group.
Blank rows match nothing.

--embedded saves embedding the gallery again. Alone, it shows the ids and labels
that its file holds. Give --gallery as well to see the texts. The file is refused
if the record that embed wrote beside it is of another model or other rows.

With --threshold, which eval suggests, a query with no row that near is answered
"no good match". The gallery is read a part at a time, so an npy file may be
larger than memory.

With --encoder, a pretrained encoder's meaning is joined with exact words, in a score
from 0 to 1. With any model that holds an encoder, a long text is found by its best
passage, which is shown. The gallery may be a folder of text or Markdown files.

With an encoder of images, the queries are one image or several, a folder of them, or a
table of their paths, and so is the gallery.

Without either, texts are ranked by BM25, whose scores fall with the rank, and
anything else by the distance between the raw features. --run also writes the
results in the format that trec_eval reads. As in eval, a query that is also in the
gallery, with the same id and content, is then left out of its own list.

The table counts rows from 1. In JSON, "index" counts from 0, as arrays do.`,
	Example: `evenness search queries.csv --model metric.safetensors --gallery train.csv -k 5
evenness search --query "wheat exports fall" --model metric.safetensors --gallery news.tsv
evenness search --query 5.1,3.5,1.4,0.2 --model metric.safetensors --embedded gallery.jsonl
evenness search --query "money back" --encoder sentence-transformers/all-MiniLM-L6-v2 --gallery docs/
evenness search query.jpg --model products.model --gallery photos/
evenness search queries.tsv --gallery documents.tsv -k 100 --run bm25.run`,
	Args: []string{"[QUERIES...]"},
	Setup: func(flags *flag.FlagSet) cli.Action {
		f := input.AddGalleryFlags(flags)
		f.AddEmbeddedFlag(flags)
		f.AddEncoderFlags(flags)
		q := addQueryFlags(flags)
		run := flags.String("run", "", "also write the results to `FILE`, as a TREC run")
		return func(ctx context.Context, env *cli.Env, args []string) error {
			if err := q.check(env, f.Flags, args); err != nil {
				return err
			}
			if !f.HasGallery() {
				return cli.Usagef("name the rows to search with --gallery FILE or --embedded FILE")
			}
			err := env.RefuseIgnored(
				cli.Ignored(true, "to search, which shows labels as they are written", "label-separator"),
				cli.Ignored(env.Given("model") || env.Given("encoder"),
					"to a search by a model, which holds no rows out", "time"),
				cli.Ignored(q.path == "", "to --query, which has no group", "group"),
				cli.Ignored(q.path == "" && f.GalleryLabels != "", "to --query, which has no label", "labels"))
			if err != nil {
				return err
			}
			if q.path == "" {
				f.GalleryLabels = cmp.Or(f.GalleryLabels, f.LabelsFile) // there is no other file to label
			}
			return search(ctx, env, f, q, *run)
		}
	},
}

func search(ctx context.Context, env *cli.Env, f *input.GalleryFlags, q *queryFlags, run string) error {
	f.Stream, f.Documents = true, f.Embedded == "" // A folder is otherwise read as embed read it.
	if run != "" {
		err := cli.CheckOutput(run, q.path, *f.Model, f.Gallery, f.Embedded, f.LabelsFile, f.GalleryLabels)
		if err != nil {
			return err
		}
	}
	if err := f.Check(env, q.path); err != nil {
		return err
	}
	e, err := f.LoadEmbedder(ctx, env, *f.Model)
	if err == nil {
		err = checkModel(env, e.Model)
	}
	if err != nil {
		return err
	}
	var found *findings
	if e.Model == nil {
		found, err = searchUntrained(ctx, env, f, q)
	} else {
		found, err = searchByModel(ctx, env, f, q, e)
	}
	if err != nil {
		return err
	}
	if f.Roles.Group != "" && (found.queries.Groups == nil || found.gallery.Groups == nil) {
		return fmt.Errorf("--group %s needs that column in both %s and %s",
			input.QuoteArgument(f.Roles.Group), found.queries.Source, found.gallery.Source)
	}
	if run != "" {
		if err := found.writeRun(run); err != nil {
			return err
		}
	}
	result := searchResult{K: f.K, Queries: make([]searchAnswer, len(found.hits))}
	for i, hits := range found.hits {
		result.Queries[i] = searchAnswer{namedRow(found.queries, i), hits}
	}
	return env.Result(result, func(w io.Writer) {
		for i, answer := range result.Queries {
			if i > 0 {
				fmt.Fprintln(w)
			}
			answer.print(w, "row", found.gallery.Labels != nil, found.gallery.Texts != nil && !found.gallery.HasImages)
		}
	})
}

// findings are each query's hits in a gallery.
type findings struct {
	queries, gallery *data.Table
	hits             [][]searchHit
	areScored        bool // they are in order of their scores, and not of their distances
}

// searchByModel ranks the gallery by the distance between the model's embeddings.
func searchByModel(
	ctx context.Context, env *cli.Env, f *input.GalleryFlags, q *queryFlags, e input.Embedder,
) (_ *findings, err error) {
	if q.path != "" { // The queries may be among the gallery's texts.
		e = e.Remembering()
	}
	f.OnlyProse = e.Model.ReadsPassages()
	var queries *input.StreamedTable
	if q.path == "" {
		queries, err = embedTyped(env, e.ForQueries(), q.typed)
	} else {
		queries, err = f.ReadQueries(ctx, env, e.ForQueries(), q.path)
	}
	if err != nil {
		return nil, suggestTyping(err)
	}
	gallery, d, err := f.ReadDocuments(ctx, env, e, queries)
	if err != nil {
		return nil, err
	}
	defer gallery.Close()
	d.Hybrid = d.Hybrid && !q.meaningOnly
	return findNearest(ctx, env, queries, gallery, d, retrieval.SearchOptions{K: f.K, MaxDistance: q.maxDistance})
}

// findNearest returns each query's best rows of the gallery, ready to show.
func findNearest(
	ctx context.Context, env *cli.Env, queries, gallery *input.StreamedTable, d retrieval.Documents,
	opts retrieval.SearchOptions,
) (*findings, error) {
	bar := term.NewProgress(env.Stderr, "searching")
	defer bar.Clear()
	opts.Progress = bar.Count
	filter := newFilter(env, queries.Table, gallery.Table)
	filter.LeaveOut(gallery.Blank)
	lists, err := filter.Rank(ctx, queries.Embeddings, d, opts)
	found := &findings{queries.Table, gallery.Table, make([][]searchHit, len(lists)), d.Hybrid}
	for i, list := range lists {
		for _, hit := range list {
			row := namedRow(gallery.Table, hit.Row)
			row.Text = hit.Passage.Of(row.Text)
			found.hits[i] = append(found.hits[i], searchHit{row, hit.Distance, hit.Score, hit.Passage})
		}
	}
	return found, input.Locate(err, queries.Table, gallery.Table)
}

// newFilter returns the filter of a search. A run is for scoring, so there a query does not find itself.
func newFilter(env *cli.Env, queries, gallery *data.Table) *retrieval.Filter {
	filter := retrieval.NewFilter(queries, gallery)
	if !env.Given("run") {
		return filter
	}
	if n := filter.LeaveOutSelves(); n > 0 {
		env.Notef("queries that are also in the gallery are left out of their own lists: %d", n)
	}
	return filter
}

// namedRow returns a row to show, under the name that a run would give it.
func namedRow(t *data.Table, i int) show.Row {
	row := show.NewRow(t, i)
	if names := t.RowNames(); names != nil {
		row.ID = names[i]
	}
	return row
}
