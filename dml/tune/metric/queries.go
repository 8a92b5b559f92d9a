package metric

// Held-out rows look for neighbours only among each other. Training rows would
// make a larger gallery, but the model has pulled them into tight clusters, and
// would be rewarded for overfitting them. The price is that a held-out row has
// fewer rows to find than it will in use. If most have fewer than k, precision@k
// mostly counts places that nothing could fill, so k is lowered to suit.

import (
	"context"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/dml/tune/internal/trial"
)

// queries are held-out rows, with the facts about them that do not depend on a trial.
type queries struct {
	*data.Table
	labels    [][]string
	partners  []int       // for each row, how many of the others have its commonest label
	untrained *dml.Scores // the raw features' scores, computed when first needed
}

func newQueries(t *data.Table) *queries {
	q := &queries{Table: t, labels: t.LabelSets(), partners: make([]int, t.Len())}
	sizes := data.NewTags(q.labels).Counts()
	for i, own := range q.labels {
		for _, label := range own {
			q.partners[i] = max(q.partners[i], sizes[label]-1)
		}
	}
	return q
}

// subsample returns about limit of the rows, if there are more. The sample is stratified.
// If there are many classes, some are first left out, so that the rest keep a few rows each.
func subsample(labels []string, rows []int, limit int, seed uint64) []int {
	if len(rows) <= limit {
		return rows
	}
	own := make([]string, len(rows))
	for i, row := range rows {
		own[i] = labels[row]
	}
	groups := data.NewClasses(own).Groups()
	stride := min(8*len(groups)/limit+1, len(rows)/limit)
	var kept []int
	own = own[:0]
	for g := 0; g < len(groups); g += stride {
		for _, i := range groups[g] {
			kept, own = append(kept, rows[i]), append(own, labels[rows[i]])
		}
	}
	_, picked, err := data.Split(own, float64(limit)/float64(len(kept)), seed)
	if err != nil { // There are too few rows to split.
		return kept[:min(limit, len(kept))]
	}
	for i := range picked {
		picked[i] = kept[picked[i]]
	}
	return picked
}

// evaluate scores a model on q. The first call also sets q.untrained, which is for
// the default features, so that all trials have the same.
func (v *validator) evaluate(ctx context.Context, model *dml.Model, f *fold, q *queries) (dml.Scores, error) {
	run := func(metric dml.Embedder, pipeline *feature.Pipeline) (dml.Scores, error) {
		rows, err := pipeline.Transform(q.Table)
		if err != nil {
			return dml.Scores{}, err
		}
		e, err := dml.Evaluate(ctx, metric, dml.Test{
			Queries: retrieval.Set{Rows: rows, Labels: q.labels, Groups: q.Groups}, Untrained: q.untrained,
			Options: retrieval.Options{K: v.k, ClassCounts: v.counts, Shallow: true},
		})
		if err != nil {
			return dml.Scores{}, err
		}
		q.untrained = &e.Untrained
		return e.Learned, nil
	}
	if q.untrained == nil {
		pipeline, err := feature.Fit(v.table.Subset(f.train), trial.UntrainedFeatures(v.Fit))
		if err != nil {
			return dml.Scores{}, err
		}
		if _, err := run(nil, pipeline); err != nil {
			return dml.Scores{}, err
		}
	}
	return run(model, model.Pipeline())
}

// precisions returns, for each aim, the queries' values whose mean it is.
func (q *queries) precisions(scores dml.Scores) map[Aim][]float64 {
	head := map[string]bool{}
	for _, class := range scores.Classes {
		head[class.Label] = class.IsHead
	}
	values, byClass := map[Aim][]float64{Overall: nil, Tail: nil}, map[string][]float64{}
	for i, own := range scores.Queries {
		if own.Queries == 0 {
			continue
		}
		precision := own.Precision
		values[Overall] = append(values[Overall], precision)
		if !slices.ContainsFunc(q.labels[i], func(label string) bool { return head[label] }) {
			values[Tail] = append(values[Tail], precision)
		}
		for _, label := range q.labels[i] {
			byClass[label] = append(byClass[label], precision)
		}
	}
	var classes [][]float64
	for _, class := range scores.Classes {
		classes = append(classes, byClass[class.Label])
	}
	values[Macro] = weighEqually(classes)
	return values
}

// weighEqually joins the parts, scaled so that the mean is the mean of their means.
func weighEqually(parts [][]float64) []float64 {
	joined := slices.Concat(parts...)
	rest := joined
	for _, part := range parts {
		asm.Scale(float64(len(joined))/float64(len(parts)*len(part)), rest[:len(part)])
		rest = rest[len(part):]
	}
	return joined
}
