package search

import (
	"context"
	"errors"
	"flag"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/input"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/collection"
	"github.com/evenness/evenness/dml/retrieval"
)

// IndexSearch is the verb "index search".
var IndexSearch = &cli.Verb{
	Name:    "index search",
	Summary: "Show a collection's nearest items to each query",
	Details: `The queries are the rows of QUERIES, or one that is typed after --query: a text,
or numbers between commas or spaces. Another program may be writing meanwhile.

A small collection is searched exactly. In a large one a search may miss a few
neighbours, and index info measures how many. Distances are always exact.

A collection that was made with --encoder is ranked by a score that joins meaning with
exact words. A long text is found by its best passage, which is shown.`,
	Example: `evenness index search tickets --query "lost card" --where team=eu -k 5
evenness index search archive --query "refund" --filter "date>=2024-03-01" --filter team=eu,us
evenness index search shelf query.jpg
evenness index search vectors queries.npy --effort 2 --json`,
	Args: []string{"DIR", "[QUERIES...]"},
	Setup: func(flags *flag.FlagSet) cli.Action {
		in, readingFlags := addReadingFlags(flags, "label-separator")
		f, effort := addQueryFlags(flags), addEffortFlag(flags)
		q := collection.Query{Where: map[string]string{}}
		flags.IntVar(&q.K, "k", retrieval.DefaultK, "the `NUMBER` of neighbours")
		flags.BoolVar(&q.Exact, "exact", false, "measure every item, however large the collection is")
		flags.StringVar(&q.Label, "where-label", "",
			"find only the items that have this `LABEL`, alone or among their tags")
		const whereUsage = "find only the items whose metadata has this `KEY=VALUE`; it may be repeated"
		flags.Func("where", whereUsage, func(pair string) error {
			key, value, ok := strings.Cut(pair, "=")
			if _, isRepeated := q.Where[key]; !ok || key == "" || isRepeated {
				return errors.New("it must be KEY=VALUE, with each key given once; --filter takes ranges and lists")
			}
			q.Where[key] = value
			return nil
		})
		const filterUsage = "find only the items that meet this `CONDITION`: KEY=A,B for one of some values, " +
			"or KEY<BOUND with <, <=, > or >= and a number or a date; it may be repeated"
		flags.Func("filter", filterUsage, func(text string) error {
			condition, err := collection.ParseCondition(text)
			q.Filter = append(q.Filter, condition)
			return err
		})
		return func(ctx context.Context, env *cli.Env, args []string) error {
			if err := f.check(env, in, args[1:]); err != nil {
				return err
			}
			if q.K < 1 {
				return cli.Usagef("-k must be at least 1, not %d", q.K)
			}
			if q.Exact && env.Given("effort") {
				return cli.Usagef("--effort is for an approximate search, and does nothing with --exact")
			}
			for _, name := range readingFlags {
				if f.path == "" && env.Given(name) && name != "fill-missing" {
					return cli.Usagef("--%s is for a file of queries, and does nothing with --query", name)
				}
			}
			c, err := openCollection(env, args[0], collection.Options{ReadOnly: true})
			if err != nil {
				return err
			}
			defer c.Close()
			if err := checkModel(env, c.Model()); err != nil {
				return err
			}
			q.MaxDistance, q.Effort, q.MeaningOnly = f.maxDistance, *effort, f.meaningOnly
			queries, hits, err := f.searchCollection(ctx, env, in, c, q)
			if err != nil {
				return err
			}
			if !slices.ContainsFunc(hits, func(list []collection.Hit) bool { return len(list) > 0 }) {
				explainFilters(env, c, q)
			}
			result := newIndexResult(queries, hits, q.K)
			return env.Result(result, result.print)
		}
	},
}

// explainFilters warns of the likely slips in the filters of a search that has found nothing.
func explainFilters(env *cli.Env, c *collection.Collection, q collection.Query) {
	keys, known := slices.Sorted(maps.Keys(q.Where)), c.Columns().Meta
	for _, condition := range q.Filter {
		keys = append(keys, condition.Key())
	}
	for _, key := range keys {
		switch {
		case strings.ContainsAny(key, "<>") || strings.Contains(q.Where[key], ","):
			env.Warnf("--where compares whole values; ranges and lists go in --filter")
		case key != "" && !slices.Contains(known, key):
			env.Warnf("%.60q is not among the columns that index add --meta has kept, which are %.60q", key, known)
		}
	}
}

func addEffortFlag(flags *flag.FlagSet) *float64 {
	effort := 1.0
	const usage = "a `MULTIPLE` of a search's usual work; more finds more of the true neighbours (default 1)"
	flags.Func("effort", usage, func(text string) (err error) {
		effort, err = strconv.ParseFloat(text, 64)
		if err != nil || !(effort > 0) || math.IsInf(effort, 0) {
			return errors.New("it must be a positive number")
		}
		return nil
	})
	return &effort
}

// searchCollection returns the queries, and each one's hits.
func (f *queryFlags) searchCollection(
	ctx context.Context, env *cli.Env, in *input.Flags, c *collection.Collection, q collection.Query,
) (*data.Table, [][]collection.Hit, error) {
	if err := checkFillMissing(in, c.Model()); err != nil {
		return nil, nil, err
	}
	if f.path != "" {
		schema := c.QuerySchema()
		if c.Model() == nil && slices.Concat(in.Roles.Columns, in.Roles.Text, in.Roles.Categorical) != nil {
			schema = nil // The flags say which columns are the vector's.
		}
		t, err := in.Read(env, f.path, schema, data.LabelsOptional)
		if err != nil {
			return nil, nil, suggestTyping(err)
		}
		if err := checkColumnFlags(in, c.Model(), t); err != nil {
			return nil, nil, err
		}
		if model := c.Model(); model != nil {
			encoder := input.Embedder{Pipeline: model.ForQueries().Pipeline()}.Encoder()
			if _, err := input.NoteCut(ctx, env, encoder, t, ""); err != nil {
				return nil, nil, err
			}
		}
		bar := term.NewProgress(env.Stderr, "searching")
		defer bar.Clear()
		hits, err := c.SearchTable(ctx, t, q, tableOptions(in, bar))
		return t, hits, err
	}
	var err error
	if model := c.Model(); model == nil {
		q.Vector, err = parseNumbers(f.typed)
	} else if in.FillMissing {
		q.Text, q.Vector, err = parseQuery(env, model.Pipeline().WithFillMissing(), f.typed)
	} else {
		q.Text, q.Vector, err = parseQuery(env, model.Pipeline(), f.typed)
	}
	if err != nil {
		return nil, nil, cli.Usagef("--query: %v", err)
	}
	hits, err := c.Search(ctx, q)
	if errors.Is(err, collection.ErrInvalid) {
		err = cli.Usagef("%v", err)
	}
	return typedTable(f.typed), [][]collection.Hit{hits}, err
}
