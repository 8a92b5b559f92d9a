package retrieval

// This file scores the rankings of a gallery against the rows' labels.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
)

// Set is some vectors with their labels. Two rows are relevant to each other if
// they share any label.
type Set struct {
	Rows   data.Rows
	Labels [][]string // for each row; see [OneEach]

	// Groups, if not nil, gives each row's group, such as the patient that it came from. The rows
	// of a query's own group are left out of its ranking, unless the group is "".
	Groups []string
}

// Options controls [Evaluate]. The zero value works.
type Options struct {
	// K is the number of rows at the top of each ranking that are scored. The default is [DefaultK].
	K int

	// ClassCounts is the number of training rows with each label, which says
	// which classes are head, tail or unseen. If nil, the gallery's are used.
	ClassCounts map[string]int

	// Shallow ranks only the first K rows, which is much quicker for large classes.
	// RPrecision and MAPAtR are then NaN.
	Shallow bool

	// Sample, unless it is 0, is the approximate limit on the queries to score, though every class gets
	// one. Rare classes keep all theirs, and the others a seeded sample, which is
	// weighted to stand for them all.
	Sample int

	// Progress, if set, is told from time to time how many queries are done.
	Progress func(done, total int)
}

// Scores holds means over some queries. Each is a fraction, or NaN if there are
// no queries. R is the number of gallery rows that are relevant to a query.
type Scores struct {
	Queries    int
	Precision  float64 // the relevant rows among the first K, divided by K
	Recall     float64 // 1 if any of the first K is relevant
	MRR        float64 // 1 over the first relevant row's rank, or 0 if that is past K
	RPrecision float64 // the relevant rows among the first R, divided by R
	MAPAtR     float64 // the precision at each of those rows' ranks, summed and divided by R
}

// Class holds the scores of the queries that have one label.
type Class struct {
	Label  string
	Count  int // from [Options.ClassCounts]
	IsHead bool
	Scores
}

// Report says how well a gallery was ranked.
//
// Head classes are those at least as large as the class at which the running
// count of training rows, largest class first, reaches half. The rest are the
// tail. A query with several labels belongs where its commonest label does.
type Report struct {
	K       int
	Skipped int // queries that no row is relevant to, which count in no score

	All, Head, Tail Scores
	Unseen          Scores   // the part of the tail whose classes have no training row
	Macro           Scores   // the mean of Classes, each weighing the same
	Classes         []Class  // those with a scored query: largest first, then by label
	Queries         []Scores // each query's own; a skipped one has Queries 0

	// Weights, if only a sample was scored, says how many queries each stands for, and
	// is 0 for those outside the sample. Otherwise it is nil.
	Weights []float64

	// Ceiling is the precision of a perfect ranking, which is below 1 if some queries
	// have fewer than K relevant rows.
	Ceiling float64
}

// Evaluate ranks the gallery by Euclidean distance from each query, and scores
// the rankings. If gallery is nil, each query is ranked against all the other
// queries. It panics if the sets' shapes do not fit, as [Index.Search] does.
func Evaluate(ctx context.Context, queries Set, gallery *Set, opts Options) (*Report, error) {
	k, self := depth(opts.K), gallery == nil
	if self {
		gallery = &queries
	}
	for _, set := range []*Set{&queries, gallery} {
		if n, _ := set.Rows.Dims(); n != len(set.Labels) {
			panic(fmt.Sprintf("retrieval: %d rows with labels for %d", n, len(set.Labels)))
		}
	}
	index, err := newIndexFromRows(gallery.Rows)
	if err != nil {
		return nil, err
	}
	truth := newRelevance(queries.Labels, gallery.Labels)
	truth.exclude(queries.Groups, gallery.Groups, self)
	if opts.ClassCounts == nil {
		opts.ClassCounts = truth.galleryCounts()
	}
	report := &Report{K: k, Queries: make([]Scores, len(queries.Labels))}
	var chosen []int
	chosen, report.Weights = truth.sampleQueries(opts.Sample)
	relevant := make([]int, len(chosen))
	parallel.For(len(chosen), parallel.Func(func(i int) {
		set := truth.relevantRows(chosen[i])
		relevant[i] = set.count()
		parallel.Put(set)
	}))
	err = index.rank(ctx, &ranking{
		queries: data.Subset(queries.Rows, chosen), progress: opts.Progress,
		depth: func(i int) int {
			switch excluded := truth.excludedCount(chosen[i]); {
			case relevant[i] == 0:
				return 0
			case opts.Shallow:
				return k + excluded
			default:
				return max(k, relevant[i]) + excluded
			}
		},
		visit: func(i int, nearest []key) {
			s := truth.score(chosen[i], relevant[i], nearest, k)
			if opts.Shallow {
				s.RPrecision, s.MAPAtR = math.NaN(), math.NaN()
			}
			report.Queries[chosen[i]] = s
		},
	})
	if bad := new(RowError); errors.As(err, &bad) && bad.IsQuery {
		bad.Row = chosen[bad.Row]
	}
	if err != nil {
		return nil, err
	}
	report.summarize(chosen, relevant, truth, opts.ClassCounts)
	return report, nil
}

// score returns one query's scores, in which Queries is 0 if it is skipped.
func (r *relevance) score(query, relevant int, nearest []key, k int) (s Scores) {
	if relevant == 0 {
		return s
	}
	set := r.relevantRows(query)
	defer parallel.Put(set)
	hits, rank := 0, 0
	for _, c := range nearest {
		if r.isExcluded(query, c.Row()) {
			continue
		}
		hit := set.bit(c.Row()) // as a number, since a branch on it could not be predicted
		rank, hits = rank+1, hits+hit
		if rank <= k && hit == 1 {
			s.Precision, s.Recall, s.MRR = float64(hits)/float64(k), 1, max(s.MRR, 1/float64(rank))
		}
		if rank <= relevant {
			s.RPrecision = float64(hits)
			s.MAPAtR += float64(hit*hits) / float64(rank)
		}
	}
	s.Queries, s.RPrecision, s.MAPAtR = 1, s.RPrecision/float64(relevant), s.MAPAtR/float64(relevant)
	return s
}

// weight returns how many queries one stands for.
func (r *Report) weight(query int) float64 {
	if r.Weights == nil {
		return 1
	}
	return r.Weights[query]
}

// summarize averages the chosen queries' scores over each group that a report has.
func (r *Report) summarize(chosen, relevant []int, truth *relevance, counts map[string]int) {
	head := slice.SmallestHead(maps.Values(counts))
	var all, heads, tails, unseen, macro total
	classes := make([]total, len(truth.names))
	for i, query := range chosen {
		s, weight := r.Queries[query], r.weight(query)
		if s.Queries == 0 {
			r.Skipped++
			continue
		}
		commonest := 0
		for _, class := range truth.queries[query] {
			classes[class].add(s, weight)
			commonest = max(commonest, counts[truth.names[class]])
		}
		all.add(s, weight)
		if commonest >= head {
			heads.add(s, weight)
		} else {
			tails.add(s, weight)
		}
		if commonest == 0 {
			unseen.add(s, weight)
		}
		r.Ceiling += weight * float64(min(relevant[i], r.K)) / float64(r.K)
	}
	for class, name := range truth.names {
		if classes[class].Queries > 0 {
			r.Classes = append(r.Classes, Class{name, counts[name], counts[name] >= head, classes[class].mean()})
		}
	}
	slices.SortFunc(r.Classes, func(a, b Class) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Label, b.Label))
	})
	for _, class := range r.Classes {
		macro.add(class.Scores, 1)
	}
	macro.Queries = all.Queries
	r.All, r.Head, r.Tail, r.Unseen, r.Macro = all.mean(), heads.mean(), tails.mean(), unseen.mean(), macro.mean()
	r.Ceiling /= all.weight
}

// Gain returns a 95% interval for how much higher r's precision is than another's, on
// the same queries. It is the normal interval of their paired differences.
func (r *Report) Gain(over *Report) (low, high float64) {
	gain := r.All.Precision - over.All.Precision
	var squares, weights float64
	for query, s := range r.Queries {
		if weight := r.weight(query); s.Queries > 0 {
			deviation := weight * (s.Precision - over.Queries[query].Precision - gain)
			squares, weights = squares+deviation*deviation, weights+weight
		}
	}
	n := float64(r.All.Queries)
	margin := 1.96 * math.Sqrt(squares*n/(n-1)) / weights
	return gain - margin, gain + margin
}

// rates points to each of s's fractions.
func (s *Scores) rates() [5]*float64 {
	return [...]*float64{&s.Precision, &s.Recall, &s.MRR, &s.RPrecision, &s.MAPAtR}
}

// A total is a weighted sum of scores.
type total struct {
	Scores
	weight float64
}

func (t *total) add(s Scores, weight float64) {
	t.Queries, t.weight = t.Queries+s.Queries, t.weight+weight
	for i, rate := range s.rates() {
		*t.rates()[i] += weight * *rate
	}
}

// mean returns the mean scores. With no terms, 0/0 gives NaN.
func (t total) mean() Scores {
	for _, rate := range t.rates() {
		*rate /= t.weight
	}
	return t.Scores
}
