// Package match finds the records that describe the same thing: the duplicates in one table, or the links between
// two. It needs no labels, and learns from judged pairs if there are any.
//
// [Find] does the whole job, in these steps:
//
//  1. It pairs the columns of the tables (columns.go), and cuts each row into words (record.go).
//  2. It looks up a few candidates for each record (search.go), so that no step compares all pairs.
//  3. It compares them column by column (compare.go), and sums that up in a score (score.go).
//  4. It finds the score that parts the matches from the rest (threshold.go). Judged pairs then correct the
//     score, by logistic regression (learn.go).
//  5. It joins the matches into clusters (cluster.go), or lists them (link.go).
//
// What steps 1 and 4 found is a [Matcher], which can be saved, and matches new records one at a time.
package match

import (
	"cmp"
	"context"
	"fmt"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/transformer"
	"github.com/evenness/evenness/internal/fault"
)

// Options says how to match. The zero value needs nothing but the tables.
type Options struct {
	// Pairs are judged pairs, to learn from. A is a row of the left table, and B one of the right, or of the same
	// table if there is only one. Their verdicts also stand in the result, but for [Result.Overruled]. A pair that
	// is given both verdicts counts as unjudged.
	Pairs []data.Pair

	// Candidates, if not nil, are the only pairs that may match. Their Similar is ignored.
	Candidates []data.Pair

	// OneToOne gives each row at most one match, the likeliest first.
	OneToOne bool

	// Encoder adds the meaning of each row's text to its words. FineTune first trains it on some of the Pairs, as
	// [dml.Options] says, and KeepTuned keeps the tuned encoder even if held-out pairs prefer the original.
	Encoder             *transformer.Encoder
	FineTune, KeepTuned bool

	// Matcher, if not nil, is used as it is, and nothing is learned.
	Matcher *Matcher

	// Progress, if not nil, is called now and then, with the name of a stage such as "comparing".
	Progress func(stage string, done, total int)
}

// A Match is a pair of rows, counted from 0, with the probability that they are of the same thing.
type Match struct {
	Left, Right int
	Probability float64
}

// Result is what [Find] found.
type Result struct {
	Matcher *Matcher

	// Matches are the pairs that are accepted, in the order of their rows. If there are Clusters, they are the
	// likeliest link of each row to another of its cluster.
	Matches []Match

	// Clusters has a number from 1 for each row, if there is one table and no list of candidates. Confidences has
	// the probability of the row's likeliest link within its cluster, or for a row alone, that it has no match.
	Clusters    []int
	Confidences []float64

	// Overruled are the judged pairs whose verdicts the result does not follow, because they contradict other
	// verdicts, directly or through a chain, or because of OneToOne.
	Overruled []data.Pair

	job   *job
	links []link
}

// A job is the matching of some tables. Each query is a record that looks for its matches in the index. Of two
// tables, the index holds the right one, unless that is much the smaller, and so says less of which words are rare.
type job struct {
	Options
	*Index
	isOneTable, swapped bool

	queries []record
	found   []neighbourhood // of each query
	judged  map[rowPair]bool
}

// A rowPair is a row of the queries' table, and one of the index's. Within one table the lower comes first.
type rowPair struct{ a, b int32 }

func inRowOrder(p, q rowPair) int { return cmp.Or(cmp.Compare(p.a, q.a), cmp.Compare(p.b, q.b)) }

// Find matches the rows of left with those of right, or with each other if right is nil. It compares the tables'
// Texts, as [load.RecordsFile] reads them. The result is the same on any number of threads.
func Find(ctx context.Context, left, right *data.Table, opts Options) (r *Result, err error) {
	j := &job{Options: opts, isOneTable: right == nil, judged: map[rowPair]bool{}}
	if j.Progress == nil {
		j.Progress = func(string, int, int) {}
	}
	if j.isOneTable {
		right = left
	}
	if err := opts.check(left, right); err != nil {
		return nil, err
	}
	j.Pairs = j.withoutContradictions(opts.Pairs)
	m := opts.Matcher
	if m == nil {
		m = newMatcher(alignColumns(left, right), opts.Encoder)
	}
	var memorized map[int]bool
	if opts.FineTune && len(j.Pairs) > 0 {
		if memorized, err = m.fineTune(ctx, left, right, j.Options); err != nil {
			return nil, err
		}
	}
	if err := j.read(ctx, m, left, right); err != nil {
		return nil, err
	}
	if opts.Matcher == nil {
		if err := j.weighColumns(ctx); err != nil {
			return nil, err
		}
	}
	if j.found, err = j.survey(ctx, nil); err != nil {
		return nil, err
	}
	if opts.Matcher == nil {
		m.saved.Threshold = j.chooseThreshold()
		if err := j.learn(ctx, memorized); err != nil {
			return nil, err
		}
	}
	r = &Result{Matcher: m, job: j}
	if r.links, err = j.weighLinks(ctx); err != nil {
		return nil, err
	}
	if !j.isOneTable || opts.Candidates != nil {
		r.link()
	} else if err := r.cluster(ctx); err != nil {
		return nil, err
	}
	r.findOverruled(opts.Pairs)
	return r, nil
}

func (o Options) check(left, right *data.Table) error {
	for _, t := range []*data.Table{left, right} {
		if err := checkTable(t); err != nil {
			return err
		}
	}
	for _, pairs := range [][]data.Pair{o.Pairs, o.Candidates} {
		for _, p := range pairs {
			if p.A < 0 || p.A >= left.Len() || p.B < 0 || p.B >= right.Len() || left == right && p.A == p.B {
				return fmt.Errorf("%w: rows %d and %d are no pair, in tables of %d and %d rows",
					fault.ErrData, p.A, p.B, left.Len(), right.Len())
			}
		}
	}
	problem := ""
	switch {
	case o.Matcher != nil && (o.Encoder != nil || o.FineTune):
		problem = "a saved matcher keeps its own encoder, or lack of one"
	case o.FineTune && (o.Encoder == nil || len(o.Pairs) == 0):
		problem = "fine-tuning needs an encoder, and judged pairs"
	case o.KeepTuned && !o.FineTune:
		problem = "there is no tuned encoder to keep, without fine-tuning"
	case o.Encoder != nil && o.Encoder.ReadsImages():
		problem = "records are matched by an encoder of text, not of images"
	default:
		return nil
	}
	return fmt.Errorf("%w: %s", fault.ErrOptions, problem)
}

// read makes the index and the queries.
func (j *job) read(ctx context.Context, m *Matcher, left, right *data.Table) (err error) {
	j.swapped = left.Len() > 2*right.Len()
	if j.swapped {
		left, right = right, left
	}
	if j.Index, err = m.index(ctx, right, !j.swapped, j.Progress); err != nil {
		return err
	}
	for _, p := range j.Pairs {
		j.judged[j.pairOf(p.A, p.B)] = p.Similar
	}
	j.queries = j.records
	if j.isOneTable {
		return nil
	}
	if j.queries, err = m.records(ctx, left, j.swapped, j.Progress); err != nil {
		return err
	}
	return j.prepare(ctx, left, j.swapped, j.queries, j.Progress)
}

// pairOf returns the pair of a left row and a right one, and rowsOf undoes that.
func (j *job) pairOf(left, right int) rowPair {
	if j.swapped {
		left, right = right, left
	}
	return j.ordered(int32(left), int32(right))
}

func (j *job) ordered(a, b int32) rowPair {
	if j.isOneTable {
		return rowPair{min(a, b), max(a, b)}
	}
	return rowPair{a, b}
}

func (j *job) rowsOf(p rowPair) (left, right int) {
	if j.swapped {
		return int(p.b), int(p.a)
	}
	return int(p.a), int(p.b)
}

// queryOf returns the query that stands for a row of the queries' table.
func (j *job) queryOf(row int32) int32 {
	if j.isOneTable {
		return j.recordOf[row]
	}
	return row
}

// rowOf returns the first row for which a query stands.
func (j *job) rowOf(query int) int32 {
	if j.isOneTable {
		return j.copies(int32(query))[0]
	}
	return int32(query)
}

// survey returns the neighbourhoods of some queries, or of all if that is nil.
func (j *job) survey(ctx context.Context, queries []int) ([]neighbourhood, error) {
	n, progress := len(queries), func(string, int, int) {}
	if queries == nil {
		n, progress = len(j.queries), j.Progress
	}
	found := make([]neighbourhood, n)
	return found, inStages(ctx, n, "comparing", progress, func(c *comparer, k int) {
		query, itself := k, int32(-1)
		if queries != nil {
			query = queries[k]
		}
		if j.isOneTable {
			itself = int32(query)
		}
		found[k] = c.of(j.Index, &j.queries[query]).neighbourhood(itself)
	})
}

// compareRows compares a pair of rows, and leaves the details in c.
func (j *job) compareRows(c *comparer, p rowPair) comparison {
	query, other := j.queryOf(p.a), j.recordOf[p.b]
	result := c.of(j.Index, &j.queries[query]).with(other)
	result.around = j.found[query].surroundings
	if j.isOneTable {
		result.around = result.around.with(j.found[other].surroundings)
	}
	result.hasRivals = !j.isOneTable
	return result
}
