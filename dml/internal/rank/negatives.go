// Package rank holds what learning to search needs beyond a network and an objective: hard negatives
// (negatives.go), weights for the exact terms (terms.go), a start for a map of the queries alone
// (procrustes.go), and a ranking of a gallery under many blends at once (sweep.go).
package rank

// This file finds hard negatives: documents that are near a query without matching it.
//
// A document drawn at random is so unlike a query that it teaches nothing. The useful
// ones are those that an untrained search puts first, so each query's nearest documents
// in the whole gallery are found once, before training. To measure every pair would take
// time in proportion to queries × documents, so large galleries are searched approximately:
//
//   - Sparse rows go through an inverted index. A query walks the lists of its rarest
//     features first, which say the most and are the shortest, until its budget is spent.
//   - Dense rows are divided among cells, each around a document drawn at random, and a
//     query searches the cell of the nearest one.

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/internal/nearest"
	"github.com/evenness/evenness/dml/internal/rowview"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

const (
	// NearDocuments is the number of documents that are found for each query.
	NearDocuments = 40

	// A query may visit usualPostings entries of the inverted index. The few queries from which
	// the term weights are learned need the true order, and may visit thoroughPostings.
	usualPostings, thoroughPostings = 1 << 13, 1 << 17

	// Dense rows are searched exactly if queries × documents is at most exactPairs.
	exactPairs = 1e8
)

// NearestDocuments returns some of the nearest documents to each of the given queries,
// nearest first. The first thorough queries get more work.
func NearestDocuments(
	ctx context.Context, queries, documents data.Rows, asked []int, thorough int, seed uint64,
) ([][]int, error) {
	sparse, err := rowview.IsSparse(documents)
	if err != nil {
		return nil, err
	}
	if sparse {
		return nearestByPostings(ctx, data.Subset(queries, asked), documents, thorough)
	}
	return nearestByCells(ctx, data.Subset(queries, asked), documents, seed)
}

func nearestByPostings(ctx context.Context, queries, documents data.Rows, thorough int) ([][]int, error) {
	all, err := rowview.ReadAll(documents)
	if err != nil {
		return nil, err
	}
	n, _ := all.Dims()
	var postings mat.CSR[float32]
	all.Sparse.Transpose(&postings)
	if all, err = rowview.ReadAll(queries); err != nil {
		return nil, err
	}
	asked := all.Nonzeros()
	count, _ := asked.Dims()
	lists := make([][]int, count)
	parallel.For(count, parallel.Func(func(i int) {
		if ctx.Err() != nil {
			return
		}
		columns, values := asked.Row(i)
		length := func(k int) int {
			rows, _ := postings.Row(int(columns[k]))
			return len(rows)
		}
		order, budget := slice.UpTo(len(columns)), usualPostings
		slices.SortFunc(order, func(a, b int) int { return cmp.Or(length(a)-length(b), a-b) })
		if i < thorough {
			budget = thoroughPostings
		}
		sums := parallel.Get[nearest.Sums]()
		defer parallel.Put(sums)
		sums.Reset(n)
		for _, k := range order {
			rows, weights := postings.Row(int(columns[k]))
			rows = rows[:min(len(rows), budget)]
			sums.Add(values[k], rows, weights)
			budget -= len(rows)
		}
		lists[i] = slices.Clone(sums.Greatest(NearDocuments))
	}))
	return lists, ctx.Err()
}

func nearestByCells(ctx context.Context, queries, documents data.Rows, seed uint64) ([][]int, error) {
	q, _ := queries.Dims()
	n, _ := documents.Dims()
	members := [2][][]int{{slice.UpTo(q)}, {slice.UpTo(n)}} // the queries and the documents of each cell
	if pairs := float64(q) * float64(n); pairs > exactPairs {
		centres := slice.Sample(n, int(math.Ceil(min(pairs/exactPairs, math.Sqrt(float64(q))))), seed)
		for side, rows := range []data.Rows{queries, documents} {
			found, err := retrieval.Scan(ctx, rows, data.Subset(documents, centres), retrieval.SearchOptions{K: 1})
			if err != nil {
				return nil, err
			}
			members[side] = make([][]int, len(centres))
			for row, list := range found {
				members[side][list[0].Row] = append(members[side][list[0].Row], row)
			}
		}
	}
	lists := make([][]int, q)
	for cell, asked := range members[0] {
		inside := members[1][cell]
		if asked == nil {
			continue
		}
		depth := retrieval.SearchOptions{K: NearDocuments}
		found, err := retrieval.Scan(ctx, data.Subset(queries, asked), data.Subset(documents, inside), depth)
		if err != nil {
			return nil, err
		}
		for k, list := range found {
			lists[asked[k]] = slice.Pick(inside, RowsOf(list))
		}
	}
	return lists, nil
}

// RowsOf returns the rows of a list of neighbours.
func RowsOf(list []retrieval.Neighbour) []int {
	rows := make([]int, len(list))
	for r, neighbour := range list {
		rows[r] = neighbour.Row
	}
	return rows
}
