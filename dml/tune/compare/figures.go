package compare

// This file scores the models of final runs on the test data.

import (
	"context"
	"fmt"
	"math"

	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/uer"
)

// scoreLabels scores a model, or the raw features if it is nil, on the dataset's test rows.
func (ev *evaluator) scoreLabels(ctx context.Context, s *dataset, model *dml.Model) (m Measurement, err error) {
	var test dml.Test
	var metric dml.Embedder
	var pipeline *feature.Pipeline
	if model != nil { // The raw features need no score here, since they are a method of their own.
		metric, pipeline, test.Untrained = model, model.Pipeline(), new(dml.Scores)
	} else if pipeline, err = s.trainer.RawPipeline(ctx); err != nil {
		return m, err
	}
	if test.Queries.Rows, err = s.testRows(ctx, pipeline); err != nil {
		return m, err
	}
	test.Queries.Labels, test.Queries.Groups = s.test.LabelSets(), s.test.Groups
	test.K, test.ClassCounts = ev.opts.K, s.counts
	e, err := dml.Evaluate(ctx, metric, test)
	if err != nil {
		return Measurement{}, fmt.Errorf("%s: %w", s.test.Source, err)
	}
	r := e.Learned
	classes := map[string]float64{}
	var hits, queries [2]float64 // Index 0 is for the frequent classes, and 1 for the rest.
	for _, c := range r.Classes {
		group := 1
		if c.Count > ev.opts.Frequent {
			group = 0
		}
		classes[c.Label] = c.Precision
		hits[group] += c.Precision * float64(c.Queries)
		queries[group] += float64(c.Queries)
	}
	frequent, infrequent := r.Head.Precision, r.Tail.Precision
	if ev.opts.Frequent > 0 {
		frequent, infrequent = hits[0]/queries[0], hits[1]/queries[1]
	}
	return Measurement{Score: r.All.Precision, Classes: classes, Figures: map[string]float64{
		"precision_at_k": r.All.Precision, "head": frequent, "tail": infrequent,
		"macro": r.Macro.Precision, "map_at_r": r.All.MAPAtR,
	}}, nil
}

// scoreSearch is scoreLabels for the dataset's test queries.
func (ev *evaluator) scoreSearch(ctx context.Context, s *dataset, model *dml.Model) (m Measurement, err error) {
	depth := retrieval.SearchOptions{K: ev.opts.K}
	var e dml.SearchEvaluation
	if model == nil {
		e, err = dml.EvaluateSearch(ctx, nil, s.test, depth)
	} else {
		e.Learned, err = model.ScoreSearch(ctx, s.test, depth)
	}
	if err != nil {
		return m, err
	}
	r := e.Learned
	m.Score, m.Figures = r.NDCG, map[string]float64{"ndcg_at_k": r.NDCG, "mrr_at_k": r.MRR, "recall_at_k": r.Recall}
	if e.BM25 != nil {
		m.Figures["bm25_ndcg_at_k"] = e.BM25.NDCG
	}
	return m, nil
}

// describe adds what can be said of the model without any test.
func describe(m *Measurement, model *dml.Model) error {
	weights, err := uer.Diagnose(model.Components())
	if err != nil {
		return err
	}
	m.Figures["mean_abs_cosine"] = weights.MeanAbsCosine
	m.Figures["effective_rank"] = weights.EffectiveRank
	m.Figures["evenness"] = uer.Evenness(model.Covariance())
	if len(weights.Spectrum) == 1 {
		m.Figures["mean_abs_cosine"] = math.NaN()
	}
	if layered, ok := model.Encoder().(dml.Layered); ok {
		hidden, err := uer.Diagnose(layered.OutputWeights())
		if err != nil {
			return err
		}
		m.Figures["hidden_effective_rank"] = hidden.EffectiveRank
	}
	m.Curves = map[string][]float64{"spectrum": weights.Spectrum, "losses": model.Losses()}
	return nil
}
