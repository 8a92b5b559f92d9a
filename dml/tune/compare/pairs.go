package compare

import (
	"context"
	"fmt"
	"time"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/dml/tune/internal/trial"
)

// comparePairs is Metrics for tables that have pairs. All methods share what the check of
// one default fit chose, such as the blend. That fit sees no query that is tested in the first split.
func comparePairs(
	ctx context.Context, study *tune.Study, methods []Method, train, test *data.Table, opts Options,
) (*Result, error) {
	ev := &evaluator{train: train, test: test, opts: opts}
	kept, _ := ev.pairs(0, true)
	model, err := dml.FitTable(ctx, kept, opts.Fit)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", train.Source, err)
	}
	ev.opts.Fit = trial.Checked(opts.Fit, model)
	for i := range methods {
		if methods[i].Name == "uer" {
			methods[i].Lambda = model.Settings().Lambda
		}
	}
	r := ev.newResult()
	r.Sizes = halves(model.Settings().Components, r.sizeCount())
	if opts.Fit.QueryOnly {
		r.Sizes = r.Sizes[:1]
	}
	if err := r.run(ctx, study, methods, ev.measurePairs); err != nil {
		return nil, err
	}
	return r, nil
}

// pairs returns what a trial learns from and what it is scored on.
func (ev *evaluator) pairs(split int, final bool) (train, test *data.Table) {
	train, test, seed := ev.train, ev.test, ev.opts.Fit.Seed+uint64(split)
	if test == nil {
		train, test = train.SplitPairs(0, heldShare, seed)
	}
	if !final {
		return train.SplitPairs(0, heldShare, seed)
	}
	return train, test
}

// measurePairs is a [Measure].
func (ev *evaluator) measurePairs(ctx context.Context, t Trial) (Measurement, error) {
	train, test := ev.pairs(t.Split, t.Final)
	depth := retrieval.SearchOptions{K: ev.opts.K}
	if t.Method == Euclidean {
		e, err := dml.EvaluateSearch(ctx, nil, test, depth)
		if err != nil {
			return Measurement{}, err
		}
		m := rankFigures(e.Untrained)
		if e.BM25 != nil {
			m.Figures["bm25_ndcg_at_k"] = e.BM25.NDCG
		}
		return m, nil
	}
	opts, err := ev.options(t)
	if err != nil {
		return Measurement{}, err
	}
	began := time.Now()
	model, err := dml.FitTable(ctx, train, opts)
	if err != nil {
		return Measurement{}, err
	}
	seconds := time.Since(began).Seconds()
	report, err := model.ScoreSearch(ctx, test, depth)
	if err != nil {
		return Measurement{}, err
	}
	if !t.Final {
		return Measurement{Score: report.NDCG}, nil
	}
	m := rankFigures(report)
	m.Figures["seconds"] = seconds
	err = describe(&m, model)
	return m, err
}

func rankFigures(r *retrieval.RankReport) Measurement {
	figures := map[string]float64{"ndcg_at_k": r.NDCG, "mrr_at_k": r.MRR, "recall_at_k": r.Recall}
	return Measurement{Score: r.NDCG, Figures: figures}
}
