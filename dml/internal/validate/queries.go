package validate

// This file holds out whole queries, and scores a metric by the nDCG with which they rank all the
// documents. One pass ranks under every blend of a metric.

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/internal/embedding"
	"github.com/evenness/evenness/dml/internal/objective"
	"github.com/evenness/evenness/dml/internal/rank"
	"github.com/evenness/evenness/dml/internal/rowview"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

// ByQueries returns the validator of a table that has queries, or pairs of its own rows.
func ByQueries(t *data.Table, plan Plan) (*Validator, error) {
	share, count := plan.Share, max(plan.Repeats, 1)
	if plan.Folds > 0 {
		share, count = 1/float64(plan.Folds), count*plan.Folds
	}
	v, perShuffle := &Validator{K: plan.K}, max(plan.Folds, int(1/share))
	for k := range count {
		part, seed := float64(k%perShuffle), plan.Seed+uint64(k/perShuffle)<<32
		kept, held := t.SplitPairs(part*share, (part+1)*share, seed)
		s := &queryScorer{k: plan.K, depth: cmp.Or(plan.Depth, plan.K), exact: map[exactKey]*rank.Part{}}
		s.queries, s.judgements = objective.Renumbered(objective.TopicsOf(held.Judgements))
		if s.queries == nil {
			return nil, fmt.Errorf("%w: there are too few queries to hold some out", ErrTooFew)
		}
		fold := Fold{Pairs: kept, Held: s.queries, scorer: s}
		for _, j := range s.judgements {
			fold.Gallery = append(fold.Gallery, j.Document)
		}
		v.Folds = append(v.Folds, fold)
	}
	return v, nil
}

// A queryScorer scores one fold of queries. It is not safe for concurrent use.
type queryScorer struct {
	queries    []int            // held out
	judgements []data.Judgement // of those, which are numbered by their places
	k, depth   int

	exact map[exactKey]*rank.Part // which keep their distances from one candidate to the next
}

// An exactKey tells the forms of the raw features apart.
type exactKey struct {
	features int
	weights  *float32 // the first of the terms' weights, if there are any
	power    float64
	sketch   *embedding.Map
}

func (s *queryScorer) Score(ctx context.Context, x Features, candidates ...*embedding.Map) ([]tune.Score, error) {
	x.Queries = data.Subset(x.Queries, s.queries)
	var parts []*rank.Part
	if metric := candidates[0].WithBlend(0); metric.Encoder != nil {
		learned, err := centred(metric.ForQueries().Lazy(x.Queries), metric.Lazy(x.Documents))
		if err != nil {
			return nil, err
		}
		parts = append(parts, learned)
	}
	const mostParts = 3 // the learned one, and the raw one with and without weighting by length
	mixes := make([][]float32, len(candidates))
	for k, metric := range candidates {
		mixes[k] = make([]float32, mostParts)
		share := float32(1)
		if metric.Encoder != nil {
			mixes[k][0], share = float32(1-metric.Blend), float32(metric.Blend*metric.RawScale*metric.RawScale)
		}
		if share == 0 {
			continue
		}
		exact, err := s.exactPart(x, metric)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(parts, exact) {
			parts = append(parts, exact)
		}
		mixes[k][slices.Index(parts, exact)] = share
	}
	rankings, err := rank.Sweep(ctx, parts, mixes, objective.SearchDepth(s.judgements, max(s.k, s.depth)))
	if err != nil {
		return nil, err
	}
	scores := make([]tune.Score, len(candidates))
	for k, ranking := range rankings {
		scores[k].Values = retrieval.ScoreRankings(ranking, s.judgements, s.depth).NDCGs()
		scores[k].Figures = map[string]float64{string(Overall): retrieval.ScoreRankings(ranking, s.judgements,
			s.k).NDCG}
	}
	return scores, nil
}

// exactPart returns the part that is the features themselves, as a map's blend has them.
func (s *queryScorer) exactPart(x Features, metric *embedding.Map) (part *rank.Part, err error) {
	terms, key := metric.Terms, exactKey{sketch: metric.Sketch}
	_, key.features = x.Documents.Dims()
	if terms != nil && terms.Weights != nil {
		key.weights, key.power = &terms.Weights[0], terms.Power
	}
	if part, ok := s.exact[key]; ok && metric.Encoder != nil { // The raw features may be others each time.
		return part, nil
	}
	if p := metric.Sketch; p != nil {
		x = Features{p.Lazy(x.Queries), p.Lazy(x.Documents)}
	}
	if terms != nil {
		part = &rank.Part{Queries: terms.Symmetric().Weigh(x.Queries), Documents: terms.Weigh(x.Documents)}
	} else if part, err = centred(x.Queries, x.Documents); err != nil {
		return nil, err
	}
	s.exact[key] = part
	return part, nil
}

// centred returns a part of the given rows. If they are dense, its origin is the mean of a few
// documents, so that their distances do not suffer cancellation.
func centred(queries, documents data.Rows) (*rank.Part, error) {
	n, d := documents.Dims()
	var some data.Batch[float32]
	if err := documents.Read(&some, slice.UpTo(min(n, 32))); err != nil {
		return nil, err
	}
	sparseQueries, err := rowview.IsSparse(queries)
	if err != nil || some.IsSparse || sparseQueries {
		return &rank.Part{Queries: rowview.AsSparse{Rows: queries}, Documents: rowview.AsSparse{Rows: documents}}, err
	}
	origin := make([]float32, d)
	mat.ColumnSums(origin, &some.Dense)
	asm.Scale(1/float32(min(n, 32)), origin)
	return &rank.Part{
		Queries:   rowview.Centred{Rows: queries, Origin: origin},
		Documents: rowview.Centred{Rows: documents, Origin: origin},
	}, nil
}
