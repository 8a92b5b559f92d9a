package compare

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/baseline"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/dml/tune/internal/trial"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/rival"
)

const (
	heldShare     = 0.25 // This share of the rows is held out for validation, or for a test.
	maxValidation = 4000 // No more rows are validated, since the cost of scoring grows as their square.
)

// An evaluator trains and scores metrics for [Metrics].
type evaluator struct {
	train, test *data.Table
	opts        Options

	// The latest datasets for tuning and for final runs are kept, since consecutive trials use the same split.
	tuning, final *dataset
}

// A dataset holds the rows that some trials train and score on, already turned into features.
type dataset struct {
	split         int
	rows, queries data.Rows
	similarity    data.Similarity
	counts        map[string]int // the number of training rows with each label
	train, test   *data.Table
}

// identity returns all that decides a trial's outcome, apart from the [Trial].
func (ev *evaluator) identity() []any {
	fit := ev.opts.Fit
	fit.Components, fit.Lambda, fit.Penalty, fit.Learner = 0, 0, nil, nil
	identity := []any{"compare", tune.Digest(ev.train), ev.opts.K, ev.opts.Frequent, fit.String()}
	if ev.test != nil {
		identity = append(identity, tune.Digest(ev.test))
	}
	return identity
}

// dataset returns the data of one split, for its final runs or for tuning.
func (ev *evaluator) dataset(split int, final bool) (*dataset, error) {
	kept := &ev.tuning
	if final {
		kept = &ev.final
	}
	if *kept != nil && (*kept).split == split {
		return *kept, nil
	}
	train, test, seed := ev.train, ev.test, ev.opts.Fit.Seed+uint64(split)
	var err error
	if test == nil {
		train, test, err = divide(train, heldShare, seed)
	}
	if err == nil && !final {
		train, test, err = divide(train, min(heldShare, maxValidation/float64(train.Len())), seed)
	}
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(test.Similarity().Groups(), func(rows []int) bool { return len(rows) > 1 }) {
		return nil, fmt.Errorf("%s: %w: no two of the %d rows kept for scoring share a label; "+
			"more rows of each class are needed", test.Source, dml.ErrData, test.Len())
	}
	s := &dataset{split: split, similarity: train.Similarity(), counts: labelCounts(train), train: train, test: test}
	pipeline, rows, err := feature.FitTransform(train, ev.opts.Fit.FeatureOptions())
	if err != nil {
		return nil, err
	}
	s.rows = rows
	s.queries, err = pipeline.Transform(test)
	if err != nil {
		return nil, err
	}
	*kept = s
	return s, nil
}

// labelCounts returns the number of t's rows that have each label.
func labelCounts(t *data.Table) map[string]int { return data.NewTags(t.LabelSets()).Counts() }

func divide(t *data.Table, share float64, seed uint64) (kept, held *data.Table, err error) {
	splitter, err := t.Splitter(context.Background())
	if err != nil {
		return nil, nil, err
	}
	fold, err := splitter.Split(share, seed)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", t.Source, err)
	}
	return t.Subset(fold.Train), t.Subset(fold.Held), nil
}

// maxComponents returns the most components that the dataset supports.
func (ev *evaluator) maxComponents(s *dataset) int { return ev.opts.Fit.MostComponents(s.rows.Dims()) }

// sizes returns the largest number of components and its halves, up to n in all.
func (ev *evaluator) sizes(n int) ([]int, error) {
	s, err := ev.dataset(0, false)
	if err != nil {
		return nil, err
	}
	fit := ev.opts.Fit
	fit.Components = 0
	defaults, err := fit.Settings(s.rows.Dims())
	if err != nil {
		return nil, err
	}
	largest := cmp.Or(ev.opts.Fit.Components, defaults.Components)
	if largest > ev.maxComponents(s) {
		return nil, fmt.Errorf("%w: %d components were asked for, but the rows left for tuning support at most %d",
			dml.ErrOptions, largest, ev.maxComponents(s))
	}
	return halves(largest, n), nil
}

// halves returns the largest size, half of it, and so on: at least one size, and at most n.
func halves(largest, n int) []int {
	sizes := []int{largest}
	for size := largest / 2; size > 0 && len(sizes) < n; size /= 2 {
		sizes = append(sizes, size)
	}
	return sizes
}

// options returns the options of a trial's fit.
func (ev *evaluator) options(t Trial) (opts dml.Options, err error) {
	opts = ev.opts.Fit
	opts.Components, opts.Lambda, opts.Seed, opts.NoCheck = t.Components, t.Lambda, t.Seed, true
	opts.Learner, err = baseline.ByName(t.Method)
	if err != nil { // The method is not a baseline, so it must be a penalty.
		opts.Penalty, err = rival.ByName[float32](t.Method)
	}
	return opts, err
}

func (ev *evaluator) fit(ctx context.Context, s *dataset, t Trial) (*dml.Model, error) {
	t.Components = min(t.Components, ev.maxComponents(s))
	opts, err := ev.options(t)
	if err != nil {
		return nil, err
	}
	return dml.Fit(ctx, s.rows, s.similarity, opts)
}

// measure is a [Measure].
func (ev *evaluator) measure(ctx context.Context, t Trial) (m Measurement, err error) {
	s, err := ev.dataset(t.Split, t.Final)
	if err != nil {
		return m, err
	}
	if t.Method == Euclidean {
		pipeline, err := feature.Fit(s.train, trial.UntrainedFeatures(ev.opts.Fit))
		if err != nil {
			return m, err
		}
		raw, err := pipeline.Transform(s.test)
		if err != nil {
			return m, err
		}
		return ev.figures(ctx, s, nil, dml.Test{Queries: retrieval.Set{Rows: raw}})
	}
	began := time.Now()
	model, err := ev.fit(ctx, s, t)
	if err != nil {
		return m, err
	}
	seconds := time.Since(began).Seconds()
	// The raw features need no score here, since they are a method of their own.
	test := dml.Test{Queries: retrieval.Set{Rows: s.queries}, Untrained: new(dml.Scores)}
	test.Shallow = !t.Final
	m, err = ev.figures(ctx, s, variant{model, t.Variant}, test)
	if err != nil {
		return m, err
	}
	if t.Final {
		m.Figures["seconds"] = seconds
		err = describe(&m, model)
		return m, err
	}
	m = Measurement{Score: m.Score}
	if !model.Normalized() {
		cosine, err := ev.figures(ctx, s, variant{model, Cosine}, test)
		if err != nil {
			return m, err
		}
		if cosine.Score > m.Score {
			m.Score, m.Variant = cosine.Score, Cosine
		}
	}
	return m, nil
}

// figures scores a metric, or the raw features if it is nil, on the dataset's test rows.
func (ev *evaluator) figures(ctx context.Context, s *dataset, metric dml.Embedder, test dml.Test) (Measurement, error) {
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
