package match

// This file finds the probability of each promising pair, and lists those that are accepted.

import (
	"cmp"
	"context"
	"slices"
)

// MaxMatches bounds the matches of a left row, or of a right one if the left table is over twice as long, so that
// many identical rows do not give a quadratic list. Listed candidates and judged pairs are not bound by it.
const MaxMatches = 100

// A link is a pair of rows with its log-odds. Unless it was listed or judged, it stands for the copies of its
// second row too.
type link struct {
	rowPair
	odds     float32
	isListed bool
}

// certain is the log-odds of a pair that was judged.
const certain = 1000

// weighLinks returns the pairs that might match, the likeliest first.
func (j *job) weighLinks(ctx context.Context) (links []link, err error) {
	for _, p := range j.Candidates {
		links = append(links, link{rowPair: j.pairOf(p.A, p.B), isListed: true})
	}
	if j.Candidates == nil {
		for p := range j.judged {
			links = append(links, link{rowPair: p, isListed: true})
		}
		for query, n := range j.found {
			row := j.rowOf(query)
			for _, c := range j.matcher.promising(n) {
				links = append(links, link{rowPair: j.ordered(row, j.copies(c.record)[0])})
			}
			for k := 1; j.isOneTable && k < len(j.copies(int32(query))); k++ {
				links = append(links, link{rowPair: rowPair{j.copies(int32(query))[k-1], j.copies(int32(query))[k]}})
			}
		}
	}
	slices.SortFunc(links, func(x, y link) int {
		return cmp.Or(inRowOrder(x.rowPair, y.rowPair), cmp.Compare(indicator(x.isListed), indicator(y.isListed)))
	})
	links = slices.Compact(links)
	err = inStages(ctx, len(links), "weighing", j.Progress, func(c *comparer, i int) {
		l := &links[i]
		if l.isListed {
			l.odds = j.oddsOf(c, l.rowPair)
		} else {
			l.odds = c.logOdds(j.compareRows(c, l.rowPair))
		}
	})
	slices.SortStableFunc(links, func(x, y link) int { return cmp.Compare(y.odds, x.odds) })
	return links, err
}

// oddsOf returns the log-odds of a pair of rows, or its verdict.
func (j *job) oddsOf(c *comparer, p rowPair) float32 {
	if isMatch, ok := j.judged[p]; ok {
		return certain * (2*indicator(isMatch) - 1)
	}
	return c.logOdds(j.compareRows(c, p))
}

// link sets the matches.
func (r *Result) link() {
	counts, taken := map[int32]int{}, map[int32]int{} // each row's matches, on either side
	if r.job.isOneTable {
		taken = counts
	}
	firstFree := map[int32]int{} // among the copies of each record
	for _, l := range r.links {
		probability, others := sigmoid(l.odds), []int32{l.b}
		if probability <= r.job.matcher.saved.Cutoff {
			break
		} else if isMatch, isJudged := r.job.judged[l.rowPair]; isJudged && !isMatch {
			continue // A mismatch with a row is one with its copies too.
		}
		if record := r.job.recordOf[l.b]; !l.isListed {
			others = r.job.copies(record)[firstFree[record]:]
			for r.job.OneToOne && len(others) > 0 && taken[others[0]] > 0 {
				others = others[1:]
				firstFree[record]++
			}
		}
		for _, b := range others {
			_, isJudged := r.job.judged[rowPair{l.a, b}]
			if r.job.OneToOne && counts[l.a] > 0 || counts[l.a] >= MaxMatches && !l.isListed {
				break
			} else if r.job.OneToOne && taken[b] > 0 || isJudged && !l.isListed {
				continue
			}
			counts[l.a]++
			taken[b]++
			r.add(rowPair{l.a, b}, probability)
		}
	}
	r.sortMatches()
}

func (r *Result) add(p rowPair, probability float64) {
	left, right := r.job.rowsOf(p)
	r.Matches = append(r.Matches, Match{left, right, probability})
}

func (r *Result) sortMatches() {
	slices.SortFunc(r.Matches, func(x, y Match) int {
		return cmp.Or(cmp.Compare(x.Left, y.Left), cmp.Compare(y.Probability, x.Probability),
			cmp.Compare(x.Right, y.Right))
	})
	r.Matches = slices.Compact(r.Matches)
}

// Uncertain returns up to n pairs that nobody has judged, those nearest to the cutoff first. A person's verdicts on
// them teach the most. No row comes twice, since its pairs would teach much the same.
func (r *Result) Uncertain(n int) (pairs []Match) {
	doubt := func(l link) float64 { p := sigmoid(l.odds) - r.job.matcher.saved.Cutoff; return p * p }
	seen := map[[2]int32]bool{}
	for _, l := range slices.SortedStableFunc(slices.Values(r.links), func(x, y link) int {
		return cmp.Compare(doubt(x), doubt(y))
	}) {
		a, b := [2]int32{0, r.job.queryOf(l.a)}, [2]int32{int32(indicator(!r.job.isOneTable)), r.job.recordOf[l.b]}
		if len(pairs) >= n {
			break
		} else if _, isJudged := r.job.judged[l.rowPair]; !isJudged && !seen[a] && !seen[b] && l.odds > impossible {
			seen[a], seen[b] = true, true
			left, right := r.job.rowsOf(l.rowPair)
			pairs = append(pairs, Match{left, right, sigmoid(l.odds)})
		}
	}
	return pairs
}
