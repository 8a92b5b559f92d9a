package search

import (
	"context"
	"errors"
	"flag"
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
neighbours, and index info measures how many. Distances are always exact.`,
	Example: `evenness index search tickets --query "lost card" --where team=eu -k 5
evenness index search vectors queries.npy --effort 2 --json`,
	Args: []string{"DIR", "[QUERIES]"},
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
				return errors.New("it must be KEY=VALUE, with each key given once")
			}
			q.Where[key] = value
			return nil
		})
		return func(ctx context.Context, env *cli.Env, args []string) error {
			if err := f.check(env, args[1:]); err != nil {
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
			q.MaxDistance, q.Effort = f.maxDistance, *effort
			queries, hits, err := f.searchCollection(ctx, env, in, c, q)
			if err != nil {
				return err
			}
			result := newIndexResult(queries, hits, q.K)
			return env.Result(result, result.print)
		}
	},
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
