package match

// This file joins the matching rows of one table into clusters.
//
// To join all that a chain of matches connects would let one mistake merge two clusters. So the links are taken
// likeliest first, and one joins two clusters only if the other pairs between them agree with it on the whole.
// That is average linkage. It is judged by a few rows of each cluster, so large ones cost no more. A clear mismatch
// counts for more than a clear match, so a row with few cells, which fits two others, does not join them.
//
// Rows that were judged to match may look nothing alike, and must not then keep each other's duplicates out. So such
// a cluster has several parts, and a link need only agree with the part that it leads to.

import (
	"context"
	"math"
	"slices"

	"github.com/evenness/evenness/internal/parallel"
)

const (
	witnesses = 5 // the rows of each cluster that are compared

	mostFor, mostAgainst = 4, -8 // the log-odds at which a pair's say is capped
)

// A clustering is a partition of rows. Each cluster goes by one of its rows.
type clustering struct {
	of      []int32
	members [][]int32
	apart   map[int32][]int32 // the rows that some member of each cluster was judged not to match
}

func newClustering(n int) clustering {
	p := clustering{of: make([]int32, n), members: make([][]int32, n), apart: map[int32][]int32{}}
	for row := range int32(n) {
		p.of[row], p.members[row] = row, []int32{row}
	}
	return p
}

func (r *Result) cluster(ctx context.Context) error {
	p, parts := newClustering(len(r.job.recordOf)), newClustering(len(r.job.recordOf))
	for pair, isMatch := range r.job.judged {
		if !isMatch {
			p.apart[pair.a], p.apart[pair.b] = append(p.apart[pair.a], pair.b), append(p.apart[pair.b], pair.a)
		}
	}
	c, refused := parallel.Get[comparer](), map[[4]int32]bool{}
	defer c.release()
	for k, l := range r.links {
		if sigmoid(l.odds) <= r.job.matcher.saved.Cutoff {
			break
		} else if k%4096 == 0 {
			if err := ctx.Err(); err != nil {
				return err
			}
			r.job.Progress("clustering", k, len(r.links))
		}
		a, b := p.of[l.a], p.of[l.b]
		x, y := min(parts.of[l.a], parts.of[l.b]), max(parts.of[l.a], parts.of[l.b])
		attempt := [4]int32{x, y, int32(len(parts.members[x])), int32(len(parts.members[y]))}
		if x == y || refused[attempt] || a != b && r.job.OneToOne && len(p.members[a])+len(p.members[b]) > 2 {
			continue
		}
		isEnough := attempt[2]+attempt[3] == 2 || l.odds == certain || r.job.recordOf[l.a] == r.job.recordOf[l.b]
		if a != b && p.areApart(a, b) || !isEnough && !r.job.agree(c, parts.members[x], parts.members[y]) {
			refused[attempt] = true
			continue
		}
		if a != b {
			p.join(a, b)
		}
		if l.odds != certain || c.logOdds(r.job.compareRows(c, l.rowPair)) > mostAgainst {
			parts.join(x, y)
		}
	}
	r.setClusters(p)
	return nil
}

func (p *clustering) areApart(a, b int32) bool {
	if len(p.apart[a]) > len(p.apart[b]) {
		a, b = b, a
	}
	return slices.ContainsFunc(p.apart[a], func(row int32) bool { return p.of[row] == b })
}

func (p *clustering) join(a, b int32) {
	if len(p.members[a]) < len(p.members[b]) {
		a, b = b, a
	}
	for _, row := range p.members[b] {
		p.of[row] = a
	}
	p.members[a], p.members[b] = append(p.members[a], p.members[b]...), nil
	if rows, ok := p.apart[b]; ok {
		p.apart[a] = append(p.apart[a], rows...)
		delete(p.apart, b)
	}
}

// agree reports whether the rows of two clusters match each other, on average.
func (j *job) agree(c *comparer, first, second []int32) bool {
	sum, m, n := float32(0), min(len(first), witnesses), min(len(second), witnesses)
	for i := range m {
		for k := range n {
			odds := j.oddsOf(c, j.ordered(first[i*len(first)/m], second[k*len(second)/n]))
			sum += min(max(odds, mostAgainst), mostFor)
		}
	}
	return sigmoid(sum/float32(m*n)) > j.matcher.saved.Cutoff
}

// setClusters numbers the clusters in the order of their first rows, and finds each row's likeliest link.
func (r *Result) setClusters(p clustering) {
	n, count := len(p.of), 0
	r.Clusters, r.Confidences = make([]int, n), slices.Repeat([]float64{math.NaN()}, n)
	numbers := make([]int, n)
	for row, cluster := range p.of {
		if numbers[cluster] == 0 {
			count++
			numbers[cluster] = count
		}
		r.Clusters[row] = numbers[cluster]
	}
	for _, l := range r.links {
		if _, isJudged := r.job.judged[l.rowPair]; isJudged && !l.isListed {
			continue
		}
		for _, row := range []int32{l.a, l.b} {
			switch probability := sigmoid(l.odds); {
			case !math.IsNaN(r.Confidences[row]):
			case p.of[l.a] == p.of[l.b]:
				r.Confidences[row] = probability
				r.add(l.rowPair, probability)
			case len(p.members[p.of[row]]) == 1:
				r.Confidences[row] = 1 - probability
			}
		}
	}
	for row, confidence := range r.Confidences {
		if math.IsNaN(confidence) {
			r.Confidences[row] = 1
		}
	}
	r.sortMatches()
}
