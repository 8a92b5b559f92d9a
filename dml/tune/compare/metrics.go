package compare

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/baseline"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/uer/rival"
)

// Euclidean names the method that learns nothing.
const Euclidean = "euclidean"

// Cosine is the [Setting.Variant] of a metric whose embeddings are scaled to unit length.
const Cosine = "cosine"

// Names returns the methods that [Metrics] knows: Euclidean, the baselines, and the penalties.
func Names() []string { return slices.Concat([]string{Euclidean}, baseline.Names(), rival.Names()) }

// ByName returns the method with one of the [Names].
func ByName(name string) (Method, error) {
	if learner, err := baseline.ByName(name); err == nil {
		return Method{Name: name, Lambda: learner.DefaultLambda()}, nil
	}
	if penalty, err := rival.ByName[float32](name); err == nil {
		return Method{Name: name, Lambda: penalty.DefaultLambda(), MaxLambda: penalty.Dropout(1)}, nil
	}
	if name != Euclidean {
		return Method{}, fmt.Errorf("%w: no method is called %q; there are %s",
			dml.ErrOptions, name, strings.Join(Names(), ", "))
	}
	return Method{Name: name, Untrained: true}, nil
}

// Options controls [Metrics]. The zero value works.
type Options struct {
	// Methods names the methods to compare. The default is all the [Names].
	Methods []string

	// Trials is as in [Plan]. Half of them, up to four, go to the sizes.
	Trials int

	// Seeds is the number of final runs of each method. The default is 3.
	// Without a test table, each run has its own split.
	Seeds int

	// K is as in [retrieval.Options].
	K int

	// Frequent is the number of training rows that a class must exceed to count
	// as frequent. If it is 0, the frequent classes are the head. Otherwise a query
	// with several labels counts once for each.
	Frequent int

	// Classes are the labels for [Result.Chosen]. By default they are the three
	// largest classes, and the five smallest that have more than K test rows.
	Classes []string

	// Fit holds what all methods share, such as the loss. Its Components is the
	// largest size, and its Seed the plan's. Each method sets Penalty, Lambda and Learner.
	// With a Family or Hidden, the penalties are compared on that model, and the baselines are left out.
	Fit dml.Options

	Progress func(done, total int, method string) // as in [Plan]
}

// Result is a comparison of metrics.
//
// A row's Figures are precision_at_k; head, tail and macro, which are the same for
// the frequent classes, the rest and the average class; and map_at_r. If the method
// learns, there are also mean_abs_cosine, effective_rank, evenness (0 if all outputs
// vary alike) and the seconds of one fit, with hidden_effective_rank for a deep metric.
// Its Curves are then spectrum and losses.
//
// A metric whose embeddings are not of unit length is also tried with them scaled
// to it, and gets whichever validates better. Its Variant is then [Cosine].
type Result struct {
	K      int            `json:"k"`
	Trials int            `json:"trials_per_method"`
	Seeds  int            `json:"seeds"`
	Splits bool           `json:"random_splits"`
	Sizes  []int          `json:"sizes"`
	Counts map[string]int `json:"class_sizes"` // training rows, in the first split
	Chosen []string       `json:"chosen_classes"`
	Rows   []Row          `json:"methods"`

	evaluator *evaluator
}

// Metrics compares ways to learn a metric from train, which alone decides their
// settings. Each row of test queries the others. If test is nil, a quarter of
// train takes its place, drawn and tuned for afresh for each seed.
//
// If the tables have pairs, queries take the place of rows. The figures are then ndcg_at_k,
// mrr_at_k and recall_at_k, and for text [Euclidean] also has bm25_ndcg_at_k.
//
// It adds the tables and the options to the study's identity. See also [Run].
func Metrics(ctx context.Context, study *tune.Study, train, test *data.Table, opts Options) (*Result, error) {
	baselinesApply := opts.Fit.Family == nil && opts.Fit.Hidden <= 0 && train.Queries == nil
	inapplicable := func(name string) bool { return !baselinesApply && slices.Contains(baseline.Names(), name) }
	if len(opts.Methods) == 0 {
		opts.Methods = slices.DeleteFunc(Names(), inapplicable)
	}
	if slices.ContainsFunc(opts.Methods, inapplicable) || opts.Fit.Learner != nil {
		return nil, fmt.Errorf("%w: a baseline goes among the methods to compare, "+
			"and only beside linear metrics without queries", dml.ErrOptions)
	}
	methods := make([]Method, len(opts.Methods))
	for i, name := range opts.Methods {
		method, err := ByName(name)
		if err != nil {
			return nil, err
		}
		methods[i] = method
	}
	if opts.K < 0 || opts.Frequent < 0 || opts.Fit.Init != nil {
		return nil, fmt.Errorf("%w: K and Frequent cannot be negative, and every method starts afresh", dml.ErrOptions)
	}
	opts.K = cmp.Or(opts.K, retrieval.DefaultK)
	bothPairs := train.HasPairs() && (test == nil || test.HasPairs())
	if !bothPairs && (train.Labels == nil || train.HasPairs() || test != nil &&
		(test.Labels == nil || test.HasPairs())) {
		return nil, fmt.Errorf("%w: a comparison needs labels in both tables, or pairs in both", dml.ErrData)
	}
	if opts.Fit.Encoder != nil { // Every model then shares the vectors of the test rows too.
		opts.Fit.Encoder = opts.Fit.Encoder.Remembering()
	}
	ev := &evaluator{train: train, test: test, opts: opts}
	defaults, err := ev.prepare(ctx)
	if err != nil {
		return nil, err
	}
	if i := slices.Index(opts.Methods, "uer"); i >= 0 { // Its default λ depends on the model and the data.
		methods[i].Lambda = defaults.Lambda
	}
	r := ev.newResult()
	r.Sizes = halves(defaults.Components, r.sizeCount())
	if opts.Fit.QueryOnly {
		r.Sizes = r.Sizes[:1]
	}
	if !bothPairs {
		r.Counts = ev.latest.counts
		if r.Chosen, err = chooseClasses(r.Counts, labelCounts(ev.latest.test), opts); err != nil {
			return nil, err
		}
	}
	if err := r.run(ctx, study, methods, ev.measure); err != nil {
		return nil, err
	}
	return r, nil
}

func (ev *evaluator) newResult() *Result {
	o := ev.opts
	return &Result{
		K: o.K, Trials: cmp.Or(o.Trials, DefaultTrials), Seeds: cmp.Or(o.Seeds, DefaultSeeds),
		Splits: ev.test == nil, evaluator: ev,
	}
}

// sizeCount returns how many sizes to try.
func (r *Result) sizeCount() int { return min(4, r.Trials/2) }

// run fills in r's rows.
func (r *Result) run(ctx context.Context, study *tune.Study, methods []Method, measure Measure) (err error) {
	opts := r.evaluator.opts
	plan := Plan{
		Trials: r.Trials, Sizes: r.Sizes, Seeds: r.Seeds, Seed: opts.Fit.Seed,
		Tolerance: 0.005, Progress: opts.Progress,
	}
	if r.Splits {
		plan.Splits, plan.Seeds = r.Seeds, 1
	}
	study, err = study.With(r.evaluator.identity()...)
	if err != nil {
		return err
	}
	r.Rows, err = Run(ctx, study, methods, plan, measure)
	return err
}

// Refit returns the model of a row's first final run, and the rows that it was
// tested on. The row's method must have learned something.
func (r *Result) Refit(ctx context.Context, row Row) (
	model *dml.Model, features data.Rows, test *data.Table, err error,
) {
	if row.Method == Euclidean || row.Failure != "" {
		return nil, nil, nil, fmt.Errorf("%w: %s has no model", dml.ErrOptions, row.Method)
	}
	if r.evaluator.train.HasPairs() {
		return nil, nil, nil, fmt.Errorf("%w: only a comparison on labels is refitted", dml.ErrOptions)
	}
	s, err := r.evaluator.dataset(ctx, 0)
	if err != nil {
		return nil, nil, nil, err
	}
	first := Trial{Method: row.Method, Setting: row.Tunings[0].Best, Seed: r.evaluator.opts.Fit.Seed + 1}
	if model, _, err = r.evaluator.fit(ctx, s, first); err != nil {
		return nil, nil, nil, err
	}
	features, err = s.testRows(ctx, model.Pipeline())
	return model, features, s.test, err
}

// chooseClasses returns the classes to show, given the number of training and test rows of each.
func chooseClasses(counts, tested map[string]int, opts Options) ([]string, error) {
	for _, label := range opts.Classes {
		if counts[label]+tested[label] == 0 {
			return nil, fmt.Errorf("%w: no row has the label %q", dml.ErrOptions, label)
		}
	}
	if len(opts.Classes) > 0 {
		return opts.Classes, nil
	}
	var labels []string
	for _, least := range []int{opts.K + 1, 2} { // With K rows or fewer, a class cannot score 100%.
		for label, n := range tested {
			if n >= least {
				labels = append(labels, label)
			}
		}
		if len(labels) > 0 {
			break
		}
	}
	labels = slice.CommonestFirst(slices.Values(labels), counts)
	if len(labels) > 8 {
		labels = slices.Delete(labels, 3, len(labels)-5)
	}
	return labels, nil
}
