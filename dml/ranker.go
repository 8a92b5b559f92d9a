package dml

// This file learns to search, which is also called learning to rank.
//
// With queries and the documents that answer them, or pairs of one table's rows, a fit
// learns up to three things:
//
//   - An encoder, by the loss of contrast.go. It starts from the rows' principal
//     components, which for text is latent semantic analysis, and so already ranks.
//   - For text, the weights of the exact terms (terms.go).
//   - The blend of the two, which the check chooses on held-out queries (ranker_check.go).
//
// The first two are learned separately. An encoder soon memorizes the training pairs, and
// would leave the term weights nothing to learn from.
//
// Under QueryOnly the documents' embeddings are fixed, and only the queries pass through
// the network (ranker_start.go).

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/mat"
)

const (
	// The vocabulary has up to searchTerms terms if the tokens are rich, and otherwise up to
	// searchWords. Words are kept before other terms.
	searchTerms, searchWords = 300_000, 1_000_000

	// Rich tokens take 25 times the memory of words, so larger galleries have words.
	maxRichDocuments, maxRichBytes = 50_000, 32 << 20

	// The encoder reads up to encoderWords words. Other terms count only in the exact part.
	encoderWords = 50_000

	defaultNegatives = 2
	uncheckedBlend   = 0.8 // the blend for text when no check chooses one
)

// A ranker is one fit from pairs.
type ranker struct {
	options            *Options
	table              *data.Table       // for its pairs or judgements
	pipeline           *feature.Pipeline // or nil
	queries, documents data.Rows
	n                  int // the number of documents

	x              *source             // what the encoder reads: the documents, and then the queries
	firstQuery     int                 // the row of x that is query 0; 0 if the documents are the queries
	inputs         []int               // the features that x has; nil if it has all
	start          *mat.Dense[float32] // the encoder's initial weights, unless there is a model to train further
	fixed          *fixedDocuments     // under QueryOnly
	near           [][]int             // the nearest documents to each query that has a match
	termStatistics *termStatistics     // nil unless term weights are learned
	defaults       plan                // the plan before any check
}

// ranksPairs reports whether t has pairs of its own rows that a ranker is to learn. The other
// methods treat such pairs as they do classes.
func (o *Options) ranksPairs(t *data.Table) bool {
	_, descends := o.method().(descent)
	return t.Pairs != nil && descends && !o.Paper && o.Loss != Pair
}

// checkSearch reports options that are invalid, or that conflict with t having or lacking queries.
func (o *Options) checkSearch(t *data.Table) error {
	_, descends := o.method().(descent)
	switch {
	case o.QueryOnly && t.Queries == nil:
		return fmt.Errorf("%w: a map for the queries alone needs a table of queries", ErrOptions)
	case o.QueryOnly && o.Symmetric:
		return fmt.Errorf("%w: a map for the queries alone cannot be symmetric", ErrOptions)
	case t.Queries != nil && (!descends || o.Paper || o.Loss == Pair):
		return fmt.Errorf("%w: queries are learned only by the default method, with the loss %q or %q",
			ErrOptions, NCA, EuclideanNCA)
	}
	return o.check()
}

// searchFeatures returns the features for searching a table of documents.
func searchFeatures(documents *data.Table, o feature.Options) feature.Options {
	size := 0
	for _, column := range documents.Texts {
		for _, text := range column.Values {
			size += len(text)
		}
	}
	if o.Tokens == "" && o.TextSeparator == "" && documents.Len() <= maxRichDocuments && size <= maxRichBytes {
		o.Tokens = feature.RichTokens
	}
	if o.Vocabulary == 0 {
		o.Vocabulary, o.WordsFirst = searchWords, true
		if o.Tokens == feature.RichTokens {
			o.Vocabulary = searchTerms
		}
	}
	return o
}

// fitSearch does the work of FitTable for a table that a ranker learns from.
func fitSearch(ctx context.Context, t *data.Table, opts Options) (model *Model, err error) {
	r := &ranker{options: &opts, table: t}
	texts := cmp.Or(t.Queries, t).Schema().Texts
	if r.pipeline, err = r.fitPipeline(texts); err != nil {
		return nil, err
	}
	if r.documents, err = r.pipeline.Transform(t); err != nil {
		return nil, err
	}
	r.queries = r.documents
	if t.Queries != nil {
		if r.queries, err = r.pipeline.WithTexts(texts).Transform(t.Queries); err != nil {
			return nil, err
		}
	}
	if opts.Init != nil {
		if opts.Init, err = opts.Init.widened(ctx, r.pipeline, joinedRows{r.documents, r.queries}); err != nil {
			return nil, err
		}
	}
	if model, err = r.fit(ctx); err != nil {
		return nil, err
	}
	model.pipeline = r.pipeline
	if !slices.Equal(texts, r.pipeline.Schema().Texts) {
		model.query.texts = texts
	}
	return model, nil
}

// fitPipeline returns the documents' pipeline, with the terms that only queries have.
func (r *ranker) fitPipeline(queryTexts []string) (p *feature.Pipeline, err error) {
	o, t := r.options, r.table
	switch {
	case o.Init == nil:
		p, err = feature.Fit(t, searchFeatures(t, o.Features))
	case o.QueryOnly:
		p = o.Init.pipeline
	default:
		p, err = o.Init.pipeline.WithTermsOf(t)
	}
	if err != nil {
		return nil, err
	}
	if o.Features.FillMissing {
		p = p.WithFillMissing()
	}
	if t.Queries == nil || o.QueryOnly && o.Init != nil {
		return p, nil
	}
	grown, err := p.WithTexts(queryTexts).WithTermsOf(t.Queries)
	if err != nil {
		return nil, err
	}
	return grown.WithTexts(p.Schema().Texts), nil
}

func (r *ranker) hasText() bool { return r.pipeline != nil && r.pipeline.HasText() }

// hasQueries reports whether the queries are a table of their own.
func (r *ranker) hasQueries() bool { return r.table.Queries != nil }

// topicsIn returns the topics of a table that has queries or pairs.
func topicsIn(t *data.Table) []topic {
	if t.Queries == nil {
		_, t = t.SplitPairs(0, 1, 0)
	}
	return topicsOf(t.Judgements)
}

// fit prepares the inputs and the start, lets the check choose a plan, and trains by that plan.
func (r *ranker) fit(ctx context.Context) (*Model, error) {
	r.n, _ = r.documents.Dims()
	asked, _ := r.queries.Dims()
	for _, j := range r.table.Judgements {
		if j.Query < 0 || j.Query >= asked || j.Document < 0 || j.Document >= r.n {
			panic(fmt.Sprintf("dml: the judgement %v among %d queries and %d documents", j, asked, r.n))
		}
	}
	topics := topicsIn(r.table)
	if len(topics) == 0 {
		return nil, fmt.Errorf("%w: none of the pairs is similar", ErrData)
	} else if r.n < 2 {
		return nil, fmt.Errorf("%w: there is only one document, so there is nothing to rank", ErrData)
	}
	if err := r.chooseInputs(ctx); err != nil {
		return nil, err
	}
	var err error
	if r.defaults, err = r.defaultPlan(len(topics)); err != nil {
		return nil, err
	}
	if err := r.findStart(ctx, r.defaults.Settings); err != nil {
		return nil, err
	}
	first := r.defaults
	if !r.hasQueries() && !r.x.sparse && r.options.Negatives <= 0 {
		if first, err = r.asClasses(first); err != nil {
			return nil, err
		}
	}
	if err := r.findNear(ctx, topics); err != nil {
		return nil, err
	}
	plan, check, err := r.choose(ctx, first, len(topics))
	if err != nil {
		return nil, err
	}
	return r.finish(ctx, plan, check)
}

// chooseInputs sets what the encoder reads. Of a text, that is its commonest words.
func (r *ranker) chooseInputs(ctx context.Context) (err error) {
	rows := r.documents
	if r.hasQueries() {
		rows, r.firstQuery = joinedRows{r.documents, r.queries}, r.n
	}
	if r.hasText() && r.options.Init == nil {
		frequencies := r.pipeline.Frequencies()
		var words []int
		for j, name := range r.pipeline.Names() {
			isPhrase := strings.Contains(name, " ") && r.pipeline.Schema().TextSeparator == ""
			if frequencies[j] == 0 { // The feature is not a term.
				r.inputs = append(r.inputs, j)
			} else if !r.pipeline.IsRun(j) && !isPhrase {
				words = append(words, j)
			}
		}
		slices.SortStableFunc(words, func(a, b int) int { return cmp.Compare(frequencies[b], frequencies[a]) })
		r.inputs = append(r.inputs, words[:min(len(words), encoderWords)]...)
		slices.Sort(r.inputs)
	}
	if r.inputs != nil {
		if rows, err = selectColumns(rows, r.inputs); err != nil {
			return err
		}
	}
	r.x, err = standardized(ctx, rows)
	if err != nil || r.options.Init == nil {
		return err
	}
	mean, scale := r.options.Init.ForQueries().encoder.(trainable).scaling() // Options.check has verified the type.
	r.x = r.x.rescaled(mean, scale)
	return nil
}

// findNear finds the nearest documents to each topic, and gathers the statistics for the term weights.
func (r *ranker) findNear(ctx context.Context, topics []topic) error {
	asked := make([]int, len(topics))
	for k, place := range rand.New(rand.NewPCG(r.options.Seed, 0x7e)).Perm(len(topics)) {
		asked[k] = topics[place].query
	}
	lists, err := nearestDocuments(ctx, r.queries, r.documents, asked, termQueries, r.options.Seed)
	if err != nil {
		return err
	}
	r.near = make([][]int, slices.Max(asked)+1)
	for k, query := range asked {
		r.near[query] = lists[k]
	}
	if r.learnsTerms() {
		some := asked[:min(len(asked), termQueries)]
		r.termStatistics, err = newTermStatistics(r.pipeline, r.queries, r.documents, some, r.near)
	}
	return err
}

// terms returns the term weights for some topics, or nil if the rows have no text.
func (r *ranker) terms(ctx context.Context, topics []topic) (*termWeights, error) {
	switch {
	case r.termStatistics != nil:
		return r.termStatistics.learn(ctx, topics)
	case r.options.Init != nil:
		return r.options.Init.terms, nil
	case r.hasText():
		return &termWeights{weights: slices.Repeat([]float32{1}, r.pipeline.Width())}, nil
	}
	return nil, nil
}

// fitting returns what is needed to train the encoder on the pairs of t, by a plan.
func (r *ranker) fitting(p plan, t *data.Table, o *Options) (*fitting, fitter) {
	f := &fitting{Settings: p.Settings, options: o, x: r.x, penalty: o.penalty()}
	if p.classes {
		f.similarity = data.NewPairs(r.n, t.Pairs)
		return f, descent{}
	}
	return f, contrastive{r, topicsIn(t), p.aligned}
}

// finish learns from all the pairs.
func (r *ranker) finish(ctx context.Context, p plan, check *Check) (*Model, error) {
	f, by := r.fitting(p, r.table, r.options)
	f.supervision = fmt.Sprint(r.table.Pairs, r.table.Judgements, p.Negatives, p.QueryOnly, p.aligned)
	model, err := f.model(ctx, by)
	if err != nil {
		return nil, err
	}
	if model.terms, err = r.terms(ctx, topicsIn(r.table)); err != nil {
		return nil, err
	}
	if r.termStatistics != nil && !p.lengths {
		model.terms = model.terms.symmetric()
	}
	model.check, model.rawScale = check, r.rawScale(model)
	if r.inputs != nil {
		model.encoder = model.encoder.(subsetEncoder).expanded(r.inputs, r.pipeline.Width())
		if model.query.encoder != nil {
			model.query.encoder = model.query.encoder.(subsetEncoder).expanded(r.inputs, r.pipeline.Width())
		}
	}
	if init := r.options.Init; init != nil {
		model.pipeline, model.classes = init.pipeline, init.classes
	}
	return model, nil
}

// rawScale returns the factor on the exact part of a measured model's blend.
func (r *ranker) rawScale(measured *Model) float64 {
	switch {
	case r.options.QueryOnly && r.options.Init != nil:
		return r.options.Init.rawScale
	case r.hasText(): // whose exact part has unit length
		return math.Sqrt(mat.Trace(measured.covariance))
	}
	return measured.rawScale
}
