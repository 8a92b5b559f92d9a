package retrieval

// This file classifies queries by a distance-weighted vote of their nearest neighbours.

import (
	"cmp"
	"context"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/slice"
)

// Candidate is a label that some of a query's neighbours have.
type Candidate struct {
	Label string
	Share float64 // of the neighbours' votes, from 0 to 1
}

// vote returns the labels of a query's neighbours, likeliest first. neighbours
// must be nearest first, and labels holds each gallery row's labels.
//
// A neighbour's vote goes to each of its labels, and weighs the inverse of its
// distance, so that a close row of a rare class can beat several far ones of a
// common class. If any are at distance zero, they alone vote. Of two labels with
// equal shares, the one with the nearer row comes first.
//
// Only the k nearest vote. The rows that tie for the last places share them equally.
func vote(neighbours []Neighbour, labels [][]string, k int) []Candidate {
	k = min(k, len(neighbours))
	if k == 0 {
		return nil
	}
	cut := neighbours[k-1].Distance
	first := slices.IndexFunc(neighbours, func(n Neighbour) bool { return n.Distance == cut })
	end := k
	for end < len(neighbours) && neighbours[end].Distance == cut {
		end++
	}
	var candidates []Candidate
	at := map[string]int{}
	total := 0.0
	for place, n := range neighbours[:end] {
		weight := 1.0
		if n.Distance > 0 {
			weight = float64(neighbours[0].Distance) / float64(n.Distance)
		}
		if weight == 0 {
			break
		}
		if place >= first {
			weight *= float64(k-first) / float64(end-first)
		}
		total += weight
		for i, label := range labels[n.Row] {
			if slices.Contains(labels[n.Row][:i], label) {
				continue
			}
			if _, ok := at[label]; !ok {
				at[label], candidates = len(candidates), append(candidates, Candidate{Label: label})
			}
			candidates[at[label]].Share += weight
		}
	}
	for i := range candidates {
		candidates[i].Share /= total
	}
	slices.SortStableFunc(candidates, func(a, b Candidate) int { return cmp.Compare(b.Share, a.Share) })
	return candidates
}

// maxTied bounds the neighbours that [Votes] holds for all the queries that have ties.
const maxTied = 1 << 24

// Votes returns, likeliest first, the labels of each query's K nearest rows in a gallery, which it
// reads as [Scan] does. A row's vote weighs the inverse of its distance. Rows that tie for the last
// places share them, so the order of the gallery does not matter. The queries need no labels.
func Votes(ctx context.Context, queries, gallery Set, opts SearchOptions) ([][]Candidate, error) {
	n, _ := queries.Rows.Dims()
	k, votes, asked := depth(opts.K), make([][]Candidate, n), slice.UpTo(n)
	own, spare := exclusions(queries, gallery, opts.Self)
	opts.Self, opts.K = false, min(k, len(gallery.Labels))+spare+1
	for round := 0; round < 2 && len(asked) > 0; round++ { // The second round goes deeper, for the unfinished ties.
		lists, err := Scan(ctx, data.Subset(queries.Rows, asked), gallery.Rows, opts)
		if err != nil {
			return nil, err
		}
		var tied []int
		for i, list := range lists {
			query, isWhole := asked[i], len(list) < opts.K
			list = slices.DeleteFunc(list, func(n Neighbour) bool { return own.isExcluded(query, n.Row) })
			votes[query] = vote(list, gallery.Labels, k)
			if !isWhole && len(list) > k && list[len(list)-1].Distance == list[k-1].Distance {
				tied = append(tied, query)
			}
		}
		asked, opts.K, opts.Progress = tied, opts.K+maxTied/max(1, len(tied)), nil
	}
	return votes, nil
}
