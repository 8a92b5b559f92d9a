package match

// This file holds a table in which records look for their matches.

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/parallel"
)

// An Index is a table that is ready for new records to be matched with it. It is safe for concurrent use.
type Index struct {
	matcher *Matcher
	*invertedIndex
	meanings *meanings // or nil

	// Rows that are the same but for case, accents and punctuation share one record.
	recordOf   []int32
	byRecord   []int32 // the rows, in the order of their records
	firstPlace []int32 // of each record there
}

// Index prepares a table, which has the columns of either of those that m was made from.
func (m *Matcher) Index(ctx context.Context, t *data.Table) (*Index, error) {
	if err := checkTable(t); err != nil {
		return nil, err
	}
	return m.index(ctx, t, true, func(string, int, int) {})
}

func (m *Matcher) index(ctx context.Context, t *data.Table, isRight bool, progress reporter) (*Index, error) {
	all, err := m.records(ctx, t, isRight, progress)
	if err != nil {
		return nil, err
	}
	x := &Index{matcher: m, recordOf: make([]int32, len(all)), byRecord: make([]int32, len(all))}
	distinct, places := all[:0], make(map[uint64]int32, len(all))
	for row, r := range all {
		place, ok := places[r.digest]
		if !ok {
			place, places[r.digest], distinct = int32(len(distinct)), int32(len(distinct)), append(distinct, r)
		}
		x.recordOf[row], x.byRecord[row] = place, int32(row)
	}
	slices.SortStableFunc(x.byRecord, func(a, b int32) int { return int(x.recordOf[a] - x.recordOf[b]) })
	for place, row := range x.byRecord {
		if int(x.recordOf[row]) == len(x.firstPlace) {
			x.firstPlace = append(x.firstPlace, int32(place))
		}
	}
	x.firstPlace = append(x.firstPlace, int32(len(all)))
	x.invertedIndex = newInvertedIndex(distinct, m.saved.Columns)
	return x, x.embedRecords(ctx, t, isRight, progress)
}

// copies returns the rows that have a record, ascending.
func (x *Index) copies(record int32) []int32 {
	return x.byRecord[x.firstPlace[record]:x.firstPlace[record+1]]
}

// records returns the record of each row of a table.
func (m *Matcher) records(ctx context.Context, t *data.Table, isRight bool, progress reporter) ([]record, error) {
	names, err := m.namesIn(t, isRight)
	if err != nil {
		return nil, err
	}
	cells, values := make([][]string, len(names)), make([][]float64, len(names))
	parallel.For(len(names), parallel.Func(func(c int) {
		cells[c] = cellsOf(t, names[c])
		values[c] = m.saved.Columns[c].Kind.values(cells[c])
	}))
	records := make([]record, t.Len())
	return records, inStages(ctx, len(records), "reading", progress, func(_ *comparer, i int) {
		records[i] = newRecord(m.saved.Columns, func(c int) (string, float64) {
			if values[c] == nil {
				return cells[c][i], math.NaN()
			}
			return cells[c][i], values[c][i]
		})
	})
}

type reporter = func(stage string, done, total int)

// inStages calls do for each number below n, on all threads, and stops now and then to report or to be cancelled.
func inStages(ctx context.Context, n int, stage string, progress reporter, do func(c *comparer, i int)) error {
	const rows, chunk = 4096, 16
	for first := 0; first < n; first += rows {
		if err := ctx.Err(); err != nil {
			return err
		}
		end := min(first+rows, n)
		parallel.For((end-first+chunk-1)/chunk, parallel.Func(func(k int) {
			c := parallel.Get[comparer]()
			for i := first + k*chunk; i < min(end, first+(k+1)*chunk); i++ {
				do(c, i)
			}
			c.release()
		}))
		progress(stage, end, n)
	}
	return nil
}

// A Hit is a row of an index, counted from 0, that matches a record.
type Hit struct {
	Row         int
	Probability float64
	Reasons     []Reason
}

// Match returns the rows that match one record, the likeliest first. cells has its text under each column's name.
// A column that it lacks is a gap. The result is what [Find] gives the record with the same matcher, when the
// index is of its right table and the left one is at most twice as long.
func (x *Index) Match(ctx context.Context, cells map[string]string) (hits []Hit, err error) {
	t, err := x.matcher.tableOf(cells)
	if err != nil {
		return nil, err
	}
	quiet := func(string, int, int) {}
	records, err := x.matcher.records(ctx, t, false, quiet)
	if err != nil {
		return nil, err
	}
	if err := x.prepare(ctx, t, false, records, quiet); err != nil {
		return nil, err
	}
	c := parallel.Get[comparer]().of(x, &records[0])
	defer c.release()
	found := c.neighbourhood(-1)
	for _, other := range x.matcher.promising(found) {
		result := c.with(other.record)
		result.around, result.hasRivals = found.surroundings, true
		p := sigmoid(c.logOdds(result))
		for k, row := range x.copies(other.record) {
			if p <= x.matcher.saved.Cutoff || k == MaxMatches {
				break
			}
			hits = append(hits, Hit{int(row), p, c.reasons()})
		}
	}
	slices.SortStableFunc(hits, func(a, b Hit) int { return cmp.Compare(b.Probability, a.Probability) })
	return hits[:min(len(hits), MaxMatches)], nil
}

// tableOf returns the table of one row, with the columns of whichever of m's tables has more of its cells.
func (m *Matcher) tableOf(cells map[string]string) (best *data.Table, err error) {
	given, most := tableOf(slices.Sorted(maps.Keys(cells))), 0
	sides := m.names()
	for _, names := range sides {
		t, known := tableOf(names), 0
		for j, place := range placesOf(names, given) {
			t.Texts[j].Values = []string{""}
			if place >= 0 {
				t.Texts[j].Values[0], known = cells[given.Texts[place].Name], known+1
			}
		}
		if known > most {
			best, most = t, known
		}
	}
	if best == nil {
		return nil, fmt.Errorf("%w: the record has none of the columns %.60q", data.ErrColumns, sides[0])
	}
	return best, nil
}
