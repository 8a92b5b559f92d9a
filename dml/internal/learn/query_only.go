package learn

// This file learns a map for the queries alone, while the documents' embeddings stay as they are.

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/dml/internal/embedding"
	"github.com/evenness/evenness/dml/internal/layers"
	"github.com/evenness/evenness/dml/internal/objective"
	"github.com/evenness/evenness/dml/internal/rank"
	"github.com/evenness/evenness/dml/internal/scaled"
	"github.com/evenness/evenness/internal/fault"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

// fixedDocuments are those embeddings.
type fixedDocuments struct {
	metric   *embedding.Map // for the network's inputs, without a blend
	origin   []float32      // what training subtracts from them
	variance float64        // about the origin, summed over the components
}

// queryOnlyDefaults returns s with the documents' loss and blend, and an error if others were asked for.
func (p pairs) queryOnlyDefaults(s plan, f *features, asked plan) (plan, error) {
	switch d := len(f.x.Mean); {
	case f.search.vectors != nil:
		s.Components, s.Loss, s.Blend, s.Rotate = d, objective.EuclideanNCA, 0, f.search.topics >= d
		if d > MaxComponents || cmp.Or(asked.Components, d) != d {
			return s, fmt.Errorf("%w: a map for the queries alone has the documents' %d components, and at most %d",
				fault.ErrOptions, d, MaxComponents)
		}
	case f.init != nil:
		s.Blend, s.Sketch = f.init.Map.Blend, f.init.Settings.Sketch
	default:
		s.Loss, s.Blend = cmp.Or(asked.Loss, s.Loss), cmp.Or(asked.Blend, s.Blend)
	}
	otherLoss := cmp.Or(asked.Loss, s.Loss) != s.Loss
	otherBlend := p.gave("blend") && asked.Blend != s.Blend && f.keepsComponents()
	otherLengths := asked.Normalize && !s.Loss.kind().UnitLength
	if otherLoss || otherBlend || otherLengths {
		return s, fmt.Errorf("%w: a map for the queries alone keeps the documents' loss, blend and lengths",
			fault.ErrOptions)
	}
	return s, nil
}

// keepVectors makes the documents their own embeddings. The queries are then centred on
// their own mean, and the documents on theirs, which the map's bias makes up for.
func keepVectors(ctx context.Context, f *features) error {
	documents, err := scaled.Standardize(ctx, f.Documents)
	if err != nil {
		return err
	}
	d := len(documents.Mean)
	identity := &embedding.Map{Features: d}
	asTheyAre := documents.Rescaled(make([]float32, d), slices.Repeat([]float32{1}, d))
	identity.Encoder, identity.Bias = layers.Linear(mat.Identity[float32](d), asTheyAre)
	f.search.vectors = &fixedDocuments{identity, documents.Mean, documents.Variance}
	queries, err := scaled.Standardize(ctx, f.Queries)
	if err != nil {
		return err
	}
	f.x = f.x.Rescaled(queries.Mean, slices.Repeat([]float32{float32(1 / math.Sqrt(queries.Variance))}, d))
	return nil
}

// fixDocuments returns the documents' embeddings: their own numbers, those of the model to start
// from, or else their principal components.
func fixDocuments(ctx context.Context, r *run) (*fixedDocuments, error) {
	f := r.features
	if f.search.vectors != nil {
		return f.search.vectors, nil
	}
	fixed := &fixedDocuments{origin: make([]float32, r.Components), variance: 1}
	if f.init != nil {
		fixed.metric = f.init.Map.WithBlend(0)
		return fixed, nil
	}
	a, err := f.principalComponents(ctx, r.Components, r.Meaning, r.Seed)
	if err != nil {
		return nil, err
	}
	fixed.metric = &embedding.Map{Features: len(f.x.Mean), Normalize: r.Loss.kind().UnitLength}
	fixed.metric.Encoder, fixed.metric.Bias = layers.Linear(a, f.x)
	return fixed, nil
}

// learnQueriesOnly is [run.learn] for a lesson of queries, when the documents are fixed.
func learnQueriesOnly(ctx context.Context, r *run, l lesson, queries objective.Queries) (*embedding.Map, error) {
	fixed, err := fixDocuments(ctx, r)
	if err != nil {
		return nil, err
	}
	queries.Temperature *= fixed.variance
	queries.Fixed = func(z *mat.Dense[float32], documents []int) error {
		err := fixed.metric.EmbedInto(context.WithoutCancel(ctx), z, l.x.Raw, documents) // A step is not cut short.
		mat.AddToRows(z, -1, fixed.origin)
		return err
	}
	l.objective = queries.New
	if r.features.search.vectors != nil {
		l.start = func(*scaled.Rows) (*mat.Dense[float32], error) {
			return vectorStart(ctx, r, queries, fixed.variance)
		}
	}
	learned, err := r.learn(ctx, l)
	if err != nil {
		return nil, err
	}
	asm.Axpy(1, fixed.origin, learned.Bias)
	if r.Steps == 0 && !r.Rotate { // Undo the centring, so that the raw distances are kept.
		learned = fixed.metric.ForQueries()
	}
	metric := fixed.metric.WithBlend(r.Blend)
	metric.Queries = &learned.Side
	return metric, nil
}

// vectorStart returns the first map from the standardized queries to the documents' own numbers: the
// identity, or the rotation that best fits the topics' first matches.
func vectorStart(ctx context.Context, r *run, q objective.Queries, variance float64) (*mat.Dense[float32], error) {
	x := r.features.x
	a := mat.Identity[float32](len(x.Mean))
	if !r.Rotate {
		mat.Scale(1/x.Scale[0], a) // All features share one scale.
		return a, nil
	}
	var rows, documents []int
	for _, t := range slice.Pick(q.Topics, slice.Sample(len(q.Topics), startRows, r.Seed)) {
		rows, documents = append(rows, q.FirstQuery+t.Query), append(documents, t.Judgements[0].Document)
	}
	queries, err := x.Project(ctx, rows, a)
	if err != nil {
		return nil, err
	}
	matches := mat.New[float32](len(documents), len(x.Mean))
	if err := q.Fixed(matches, documents); err != nil {
		return nil, err
	}
	return rank.Rotation(queries, matches, math.Sqrt(variance))
}
