package match

// This file scores a result against the truth.

import (
	"fmt"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/cell"
)

// Scores are over pairs of rows. A rate is NaN if there is nothing to take it of.
type Scores struct {
	Precision float64 `json:"precision"`
	Recall    float64 `json:"recall"`
	F1        float64 `json:"f1"`

	TruePairs int64 `json:"true_pairs"`
	// Missed counts the true pairs that were never compared, since neither row was a candidate for the other.
	// Within one table, other rows may still have joined them.
	Missed int64 `json:"missed_by_candidates"`
}

func newScores(right, accepted, wanted, missed int64) Scores {
	r, a, w := float64(right), float64(accepted), float64(wanted)
	return Scores{r / a, r / w, 2 * r / (a + w), wanted, missed}
}

// pairsAmong counts the pairs of rows that have the same key.
func pairsAmong[K comparable](n int, key func(row int) (K, bool)) (pairs int64) {
	counts := map[K]int64{}
	for row := range n {
		if k, ok := key(row); ok {
			pairs += counts[k]
			counts[k]++
		}
	}
	return pairs
}

// ScoreClusters compares r.Clusters with the name of each row's true cluster. A row whose name is a gap, such
// as "" or N/A, has no duplicate. It panics unless there is a name for each of them.
func (r *Result) ScoreClusters(truth []string) Scores {
	n := len(truth)
	if n != len(r.Clusters) {
		panic(fmt.Sprintf("match: %d true clusters for %d clustered rows", n, len(r.Clusters)))
	}
	truth = slices.Clone(truth)
	for row, name := range truth {
		if cell.IsGap(name) {
			truth[row] = ""
		}
	}
	type within struct {
		truth string
		group int32
	}
	accepted := pairsAmong(n, func(i int) (int, bool) { return r.Clusters[i], true })
	wanted := pairsAmong(n, func(i int) (string, bool) { return truth[i], truth[i] != "" })
	right := pairsAmong(n, func(i int) (within, bool) { return within{truth[i], int32(r.Clusters[i])}, truth[i] != "" })

	compared, sizes := int64(0), map[within]int64{}
	for row, record := range r.job.recordOf {
		if key := (within{truth[row], record}); key.truth != "" {
			compared += sizes[key]
			sizes[key]++
		}
	}
	for key, size := range sizes {
		for _, c := range r.job.found[key.group].candidates {
			if others := sizes[within{key.truth, c.record}]; key.group < c.record || !r.job.lists(c.record, key.group) {
				compared += size * others
			}
		}
	}
	return newScores(right, accepted, wanted, wanted-compared)
}

// lists reports whether a record is among a query's candidates.
func (j *job) lists(query, record int32) bool {
	return slices.ContainsFunc(j.found[query].candidates, func(c candidate) bool { return c.record == record })
}

// ScorePairs compares r.Matches, or r.Clusters, with some judged pairs. If none of those is a mismatch, they are
// taken to be all the matches that there are. Otherwise only they are scored. It panics if a row is out of range.
func (r *Result) ScorePairs(truth []data.Pair) Scores {
	accepts, listed, seen := r.accepts(), r.job.listed(), map[rowPair]bool{}
	var right, accepted, wanted, missed int64
	for _, pair := range truth {
		p := r.job.pairOf(pair.A, pair.B)
		if seen[p] {
			continue
		}
		seen[p] = true
		isAccepted := accepts(p)
		query, record := r.job.queryOf(p.a), r.job.recordOf[p.b]
		wasCompared := listed[p]
		if r.job.Candidates == nil {
			wasCompared = r.job.lists(query, record) ||
				r.job.isOneTable && (query == record || r.job.lists(record, query))
		}
		accepted, wanted = accepted+int64(indicator(isAccepted)), wanted+int64(indicator(pair.Similar))
		right += int64(indicator(pair.Similar && isAccepted))
		missed += int64(indicator(pair.Similar && !wasCompared))
	}
	if wanted == int64(len(seen)) {
		accepted = int64(len(r.Matches))
		if r.Clusters != nil {
			accepted = pairsAmong(len(r.Clusters), func(i int) (int, bool) { return r.Clusters[i], true })
		}
	}
	return newScores(right, accepted, wanted, missed)
}
