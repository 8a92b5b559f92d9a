package dml

// This file holds the check by which a ranker chooses its plan.
//
// Whole queries are held out, in several folds if they are few, and each ranks the full
// gallery. A trial trains an encoder for each fold. Its score is that of its best blend, since
// one pass ranks under all of them (sweep.go). As in check.go, a change is kept only if its
// gain is statistically significant. Trials are compared by nDCG at a greater depth than is
// reported, since that is less noisy.

import (
	"context"
	"math"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
)

const (
	// checkDepth is the depth of the nDCG by which trials are compared.
	checkDepth = 30

	// Folds are added until about enoughQueries are held out, and none holds more than mostQueries.
	enoughQueries, mostQueries = 400, 1000

	// With more than manyQueries queries a trial is slow, so few settings are searched.
	manyQueries = 5000

	// A document's length is taken to matter if its learned exponent is at least leastPower.
	leastPower = 0.1
)

// blends are the shares of the exact part that are tried.
var blends = []float64{0, 0.1, 0.25, 0.4, 0.55, 0.7, 0.8, 0.88, 0.94, 0.98, 1}

// A searchFold is one division of a ranker's pairs.
type searchFold struct {
	kept       *data.Table      // the training pairs
	queries    []int            // held out
	judgements []data.Judgement // of those, which are numbered by their places
	terms      *termWeights     // learned from kept
	exact      []*part          // without weighting by length, and then with it if that may be chosen
}

// An outcome is how the held-out queries did under a plan.
type outcome struct {
	plan

	// These hold each query's nDCG at checkDepth and at the default depth. They are nil if
	// training diverged.
	ndcg, reported []float64
}

// A searchChecker runs the trials of one ranker.
type searchChecker struct {
	*ranker
	pairedTest
	folds  []searchFold
	trials int
	raw    outcome // of the untrained features
}

// choose returns the best plan, and what the check measured if there is one.
func (r *ranker) choose(ctx context.Context, first plan, topics int) (plan, *Check, error) {
	c, err := r.newChecker(ctx, topics)
	if c == nil {
		return first, nil, err
	}
	best, err := c.try(ctx, first)
	if err != nil {
		return first, nil, err
	}
	for _, change := range c.changes(first, topics) {
		for {
			next := best.plan
			possible := change(&next)
			if !possible || next == best.plan {
				break
			}
			tried, err := c.try(ctx, next)
			if err != nil {
				return first, nil, err
			}
			if !c.beats(tried.ndcg, best.ndcg) {
				break
			}
			best = tried
		}
	}
	if best.ndcg == nil { // Every trial diverged. If the final fit does too, it reports why.
		return first, nil, nil
	}
	check := &Check{
		Measure: "ndcg", Queries: len(best.ndcg), Trials: c.trials, K: retrieval.DefaultK,
		Untrained: slice.Mean(c.raw.reported), Learned: slice.Mean(best.reported),
		Helped: c.beatsBy(2, best.ndcg, c.raw.ndcg),
	}
	return best.plan, check, nil
}

// newChecker divides the queries into folds, and scores the untrained features on them.
// It returns nil if there is to be no check.
func (r *ranker) newChecker(ctx context.Context, topics int) (*searchChecker, error) {
	if r.options.NoCheck || topics < minQueries {
		return nil, nil
	}
	share := min(0.25, mostQueries/float64(topics))
	folds := min(4, int(math.Ceil(enoughQueries/(share*float64(topics)))))
	c := &searchChecker{ranker: r, folds: make([]searchFold, folds)}
	raw := make([][][][]int, folds)
	err := parallel.Try(folds, func(k int) (err error) {
		kept, held := r.table.SplitPairs(float64(k)*share, float64(k+1)*share, r.options.Seed)
		fold := &c.folds[k]
		fold.kept = kept
		fold.queries, fold.judgements = renumbered(topicsOf(held.Judgements))
		if fold.terms, err = r.terms(ctx, topicsIn(kept)); err != nil {
			return err
		}
		fold.exact = []*part{c.exactPart(*fold, fold.terms)}
		if r.termStatistics != nil {
			fold.exact = slices.Insert(fold.exact, 0, c.exactPart(*fold, fold.terms.symmetric()))
		}
		untrained := c.exactPart(*fold, r.untrainedTerms())
		raw[k], err = sweep(ctx, []*part{untrained}, [][]float32{{1}}, fold.depth())
		return err
	})
	if err != nil {
		return nil, err
	}
	for k, fold := range c.folds {
		c.raw.add(fold, raw[k][0])
	}
	c.pairedTest = slices.Repeat([]float64{1}, len(c.raw.ndcg))
	return c, nil
}

// renumbered returns the topics' queries, and their judgements with each query numbered by its place.
func renumbered(topics []topic) (queries []int, judgements []data.Judgement) {
	for place, t := range topics {
		queries = append(queries, t.query)
		for _, j := range t.judgements {
			judgements = append(judgements, data.Judgement{Query: place, Document: j.Document, Grade: j.Grade})
		}
	}
	return queries, judgements
}

// searchDepth returns how many documents to find, for k to be left when the excluded ones are dropped.
func searchDepth(judgements []data.Judgement, k int) int {
	excluded, most := map[int]int{}, 0
	for _, j := range judgements {
		if j.Grade == data.Excluded {
			excluded[j.Query]++
			most = max(most, excluded[j.Query])
		}
	}
	return k + most
}

func (f searchFold) depth() int { return searchDepth(f.judgements, checkDepth) }

func (o *outcome) add(f searchFold, rankings [][]int) {
	o.ndcg = append(o.ndcg, retrieval.ScoreRankings(rankings, f.judgements, checkDepth).NDCGs()...)
	o.reported = append(o.reported, retrieval.ScoreRankings(rankings, f.judgements, 0).NDCGs()...)
}

// untrainedTerms returns term weights that are all 1, or nil if the rows have no text.
func (r *ranker) untrainedTerms() *termWeights {
	if r.hasText() {
		return new(termWeights)
	}
	return nil
}

// exactPart returns the part of a fold that is the features themselves, weighted by terms unless that is nil.
func (c *searchChecker) exactPart(f searchFold, terms *termWeights) *part {
	queries := data.Subset(c.queries, f.queries)
	switch {
	case terms != nil:
		return &part{queries: weightedRows{queries, terms.symmetric()}, documents: weightedRows{c.documents, terms}}
	case c.x.sparse:
		return &part{queries: sparseRows{queries}, documents: sparseRows{c.documents}}
	}
	return &part{queries: centredRows{queries, c.x.mean}, documents: centredRows{c.documents, c.x.mean}}
}

// changes returns the changes to try. One that gains is repeated. Whatever the user has set is left alone.
func (c *searchChecker) changes(first plan, topics int) (changes []func(*plan) bool) {
	o := c.options
	add := func(wanted bool, change func(*plan) bool) {
		if wanted {
			changes = append(changes, change)
		}
	}
	few := topics <= manyQueries
	add(first.classes, func(p *plan) bool {
		*p = c.defaults
		return true
	})
	add(c.keepsVectors(), func(p *plan) bool {
		p.aligned = !first.aligned
		return true
	})
	add(few && !c.hasQueries() && o.Negatives == 0, func(p *plan) bool {
		p.Negatives = 0
		return true
	})
	add(few && !c.x.sparse && o.Loss == "" && o.Init == nil && !o.Normalize && !o.QueryOnly, func(p *plan) bool {
		p.Loss = EuclideanNCA
		return !p.classes
	})
	add(few && o.Rate == 0, func(p *plan) bool {
		if p.classes {
			return false
		}
		return scaleSetting(&p.Rate, 3, 0, 0.3)
	})
	add(few && o.Rate == 0, func(p *plan) bool {
		if p.classes || p.Rate != c.defaults.Rate {
			return false
		}
		return scaleSetting(&p.Rate, 0.3, 0, 1)
	})
	add(few && o.Temperature == 0 && !c.x.sparse, func(p *plan) bool {
		if p.classes {
			return false
		}
		return scaleSetting(&p.Temperature, 0.5, 0.025, 1)
	})
	add(few && o.Steps == 0, func(p *plan) bool {
		p.Steps *= 3
		return !p.classes && p.Rate > c.defaults.Rate && p.Steps <= 3*c.defaults.Steps
	})
	add(o.Steps == 0 && o.Init == nil, func(p *plan) bool {
		p.Steps = 0
		return !p.classes
	})
	add(o.Steps == 0 && c.keepsVectors(), func(p *plan) bool {
		p.Steps, p.aligned = 0, false
		return true
	})
	return changes
}

// try trains by a plan on each fold, and returns the outcome at its best blend.
func (c *searchChecker) try(ctx context.Context, p plan) (outcome, error) {
	c.trials++
	shares, forms := c.blendsFor(p), 1
	if c.mayWeighLengths() {
		forms = 2
	}
	quiet := c.options.forTrials()
	rankings := make([][][][]int, len(c.folds))
	err := parallel.Try(len(c.folds), func(k int) (err error) {
		rankings[k], err = c.rank(ctx, c.folds[k], p, quiet, shares, forms)
		return err
	})
	if overflowed(err) {
		return outcome{plan: p}, nil
	} else if err != nil {
		return outcome{}, err
	}
	var best []outcome // without weighting by length, and then with it
	for form := range forms {
		outcomes := make([]outcome, len(shares))
		for i, share := range shares {
			outcomes[i].plan = p
			outcomes[i].Blend, outcomes[i].lengths = share, form == 1
			for k, fold := range c.folds {
				outcomes[i].add(fold, rankings[k][form*len(shares)+i])
			}
		}
		best = append(best, c.bestBlend(outcomes))
	}
	// A symmetric model is simpler to use. But if training found that length matters, that is
	// stronger evidence than a few held-out queries, and only a clear loss on them overrules it.
	plain, weighed := best[0], best[forms-1]
	matters := forms > 1 && c.folds[0].terms.Power >= leastPower
	if c.beats(weighed.ndcg, plain.ndcg) || matters && !c.beatsBy(2, plain.ndcg, weighed.ndcg) {
		return weighed, nil
	}
	return plain, nil
}

// blendsFor returns the blends to try for a plan.
func (c *searchChecker) blendsFor(p plan) []float64 {
	o := c.options
	if o.Blend != 0 || o.QueryOnly && (o.Init != nil || !c.hasText()) || !c.hasQueries() && o.Components != 0 {
		return []float64{p.Blend}
	}
	return blends
}

// rank returns the rankings of a fold under each share, first with the plain form of the
// exact part, and then with any other.
func (c *searchChecker) rank(
	ctx context.Context, fold searchFold, p plan, o *Options, shares []float64, forms int,
) ([][][]int, error) {
	f, by := c.fitting(p, fold.kept, o)
	model, err := f.learn(ctx, by)
	if err == nil {
		err = f.measure(ctx, model)
	}
	if err != nil {
		return nil, err
	}
	model = model.WithBlend(0)
	var rows []int
	for _, query := range fold.queries {
		rows = append(rows, c.firstQuery+query)
	}
	learned := &part{
		queries:   embeddings{model.ForQueries(), data.Subset(c.x.rows, rows)},
		documents: embeddings{model, data.Subset(c.x.rows, slice.UpTo(c.n))},
	}
	if c.fixed != nil {
		learned.queries = centredRows{learned.queries, c.fixed.origin}
		learned.documents = centredRows{learned.documents, c.fixed.origin}
	}
	parts := append([]*part{learned}, fold.exact[:forms]...)
	var mixes [][]float32
	for form := range forms {
		for _, share := range shares {
			mix := make([]float32, len(parts))
			mix[0], mix[1+form] = float32(1-share), float32(share*math.Pow(c.rawScale(model), 2))
			mixes = append(mixes, mix)
		}
	}
	return sweep(ctx, parts, mixes, fold.depth())
}

// bestBlend returns the best of some outcomes, which are in order of their blends. Each
// is averaged with its neighbours, which takes out some of the noise. A blend makes
// embeddings wide, so it must beat having none. For pairs of one table's rows, it is
// used only if the raw features are clearly better than having none.
func (c *searchChecker) bestBlend(outcomes []outcome) outcome {
	smoothed := make([]float64, len(outcomes))
	for i, o := range outcomes {
		before, after := outcomes[max(i-1, 0)], outcomes[min(i+1, len(outcomes)-1)]
		smoothed[i] = 2*slice.Mean(o.ndcg) + slice.Mean(before.ndcg) + slice.Mean(after.ndcg)
	}
	best, none := outcomes[slices.Index(smoothed, slices.Max(smoothed))], outcomes[0]
	blendHelps := slice.Mean(none.ndcg) < slice.Mean(c.raw.ndcg) || c.beats(best.ndcg, none.ndcg)
	rawIsBetter := c.beatsBy(2, c.raw.ndcg, none.ndcg)
	if c.hasQueries() && blendHelps || rawIsBetter {
		return best
	}
	return none
}
