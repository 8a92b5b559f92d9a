package learn

// This file prepares what every run of a search shares: its features, its hard negatives, and the
// statistics of its terms.

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/dml/internal/objective"
	"github.com/evenness/evenness/dml/internal/rank"
	"github.com/evenness/evenness/dml/internal/rowview"
	"github.com/evenness/evenness/internal/fault"
)

const (
	// The vocabulary has up to searchTerms terms if the tokens are rich, and otherwise up to
	// searchWords. Words are kept before other terms.
	searchTerms, searchWords = 300_000, 1_000_000

	// Rich tokens take 25 times the memory of words, so larger galleries have words.
	maxRichDocuments, maxRichBytes = 50_000, 32 << 20

	// The encoder reads up to encoderWords words. Other terms count only in the exact part.
	encoderWords = 50_000
)

// searchInputs is what the features of a search have beyond others. Their x holds the documents, and
// then any queries.
type searchInputs struct {
	firstQuery int      // the row of x that is query 0; 0 if the documents are the queries
	queryTexts []string // as in a model
	inputs     []int    // the features that x has; nil if it has all

	topics     int                  // the number of queries that have a match
	near       [][]int              // the nearest documents to each of those
	statistics *rank.TermStatistics // nil unless term weights are learned
	vectors    *fixedDocuments      // nil unless the documents' embeddings are their own numbers
	shared     foldCache
}

func (p pairs) featureOptions(o feature.Options) feature.Options {
	if !p.ranks() {
		return labels(p).featureOptions(o)
	}
	return SearchFeatures(p.data.Table, o)
}

// SearchFeatures returns the options for searching a table of documents, with their defaults.
func SearchFeatures(documents *data.Table, o feature.Options) feature.Options {
	size := 0
	for _, column := range documents.Texts {
		for _, text := range column.Values {
			size += len(text)
		}
	}
	if o.Tokens == "" && o.TextSeparator == "" && documents.Len() <= maxRichDocuments && size <= maxRichBytes {
		o.Tokens = feature.RichTokens
	}
	// A checkpoint of format 2 resumes only with the terms that it had.
	o.WordsFirst = o.WordsFirst || o.Vocabulary == 0 || !o.Format2
	if o.Vocabulary == 0 {
		o.Vocabulary = searchWords
		if o.Tokens == feature.RichTokens {
			o.Vocabulary = searchTerms
		}
	}
	return o
}

func (p pairs) featurize(ctx context.Context, opts feature.Options) (f *features, err error) {
	if !p.ranks() {
		return labels(p).featurize(ctx, opts)
	}
	search := new(searchInputs)
	search.shared.starts.onlyLatest = true
	if p.data.Rows != nil {
		f, err = p.givenFeatures()
	} else {
		f, search.queryTexts, err = p.transform(ctx, opts)
	}
	if err != nil {
		return nil, err
	}
	f.search = search
	topics, err := p.topics(f)
	if err != nil {
		return nil, err
	}
	if err := p.chooseInputs(ctx, f); err != nil {
		return nil, err
	}
	if p.is("query_only") && f.init == nil && !f.pipeline.HasText() {
		if err := keepVectors(ctx, f); err != nil {
			return nil, err
		}
	}
	return f, p.findNear(ctx, f, topics)
}

// transform makes the features of the documents and the queries. It also returns the queries' text
// columns, if they are not the documents'.
func (p pairs) transform(ctx context.Context, opts feature.Options) (f *features, queryTexts []string, err error) {
	t := p.data.Table
	texts := cmp.Or(t.Queries, t).Schema().Texts
	f = &features{options: opts, init: p.config.Init}
	if f.pipeline, err = p.fitPipeline(ctx, opts, texts); err != nil {
		return nil, nil, err
	}
	if f.Documents, err = f.pipeline.TransformContext(ctx, t, p.embedding()); err != nil {
		return nil, nil, err
	}
	f.Queries = f.Documents
	if t.Queries != nil {
		f.Queries, err = f.pipeline.WithTexts(texts).ForQueries().TransformContext(ctx, t.Queries, p.embedding())
	}
	if slices.Equal(texts, f.pipeline.Schema().Texts) {
		texts = nil
	}
	return f, texts, err
}

// fitPipeline returns the documents' pipeline, with the terms that only queries have.
func (p pairs) fitPipeline(
	ctx context.Context, opts feature.Options, queryTexts []string,
) (pipeline *feature.Pipeline, err error) {
	t, init, queryOnly := p.data.Table, p.config.Init, p.is("query_only")
	switch {
	case init == nil:
		pipeline, _, err = feature.FitTransformContext(ctx, t, opts, p.embedding())
	case queryOnly:
		pipeline = init.Pipeline
	default:
		pipeline, err = init.Pipeline.WithTermsOf(t)
	}
	if err != nil {
		return nil, err
	}
	pipeline = pipeline.WithEncoder(opts.Encoder)
	if opts.FillMissing {
		pipeline = pipeline.WithFillMissing()
	}
	if t.Queries == nil || queryOnly && init != nil {
		return pipeline, nil
	}
	grown, err := pipeline.WithTexts(queryTexts).WithTermsOf(t.Queries)
	if err != nil {
		return nil, err
	}
	return grown.WithTexts(pipeline.Schema().Texts), nil
}

// topics returns the queries that have a match, or an error if there is nothing to learn from them.
func (p pairs) topics(f *features) ([]objective.Topic, error) {
	n, _ := f.Documents.Dims()
	asked, _ := f.Queries.Dims()
	for _, j := range p.data.Table.Judgements {
		if j.Query < 0 || j.Query >= asked || j.Document < 0 || j.Document >= n {
			panic(fmt.Sprintf("dml: the judgement %v among %d queries and %d documents", j, asked, n))
		}
	}
	topics := objective.TopicsIn(p.data.Table)
	if len(topics) == 0 {
		return nil, fmt.Errorf("%w: none of the pairs is similar", fault.ErrData)
	} else if n < 2 {
		return nil, fmt.Errorf("%w: there is only one document, so there is nothing to rank", fault.ErrData)
	}
	return topics, nil
}

// chooseInputs sets what the network reads. Of a text, that is its commonest words.
func (p pairs) chooseInputs(ctx context.Context, f *features) (err error) {
	rows, s := f.Documents, f.search
	if p.hasQueries() {
		rows, s.firstQuery = rowview.Joined{First: f.Documents, Second: f.Queries}, p.rowCount()
	}
	if f.pipeline.HasText() && f.init == nil && p.config.Family == nil {
		s.inputs = commonestWords(f.pipeline)
	}
	if s.inputs != nil {
		if rows, err = rowview.SelectColumns(rows, s.inputs); err != nil {
			return err
		}
	}
	return f.standardize(ctx, rows)
}

// commonestWords returns the features that are among the commonest single words, or are not terms at all.
func commonestWords(pipeline *feature.Pipeline) (inputs []int) {
	frequencies := pipeline.Frequencies()
	var words []int
	for j := range frequencies {
		if term, ok := pipeline.Term(j); !ok {
			inputs = append(inputs, j)
		} else if !term.Pair && !pipeline.IsRun(j) {
			words = append(words, j)
		}
	}
	slices.SortStableFunc(words, func(a, b int) int { return cmp.Compare(frequencies[b], frequencies[a]) })
	inputs = append(inputs, words[:min(len(words), encoderWords)]...)
	slices.Sort(inputs)
	return inputs
}

// findNear finds the nearest documents to each topic, and gathers the statistics for the term weights.
func (p pairs) findNear(ctx context.Context, f *features, topics []objective.Topic) error {
	seed, _ := p.config.Given["seed"].(uint64)
	asked, s := make([]int, len(topics)), f.search
	for k, place := range rand.New(rand.NewPCG(seed, 0x7e)).Perm(len(topics)) {
		asked[k] = topics[place].Query
	}
	lists, err := rank.NearestDocuments(ctx, f.Queries, f.Documents, asked, rank.TermQueries, seed)
	if err != nil {
		return err
	}
	s.topics, s.near = len(topics), make([][]int, slices.Max(asked)+1)
	for k, query := range asked {
		s.near[query] = lists[k]
	}
	if f.pipeline.HasText() && !p.is("query_only") {
		some := asked[:min(len(asked), rank.TermQueries)]
		terms, queries, documents := f.pipeline.WithEncoder(nil), f.Queries, f.Documents
		if f.pipeline.Encoder() != nil {
			queries, documents = withoutEncoder{queries, terms.Width()}, withoutEncoder{documents, terms.Width()}
		}
		s.statistics, err = rank.NewTermStatistics(terms, queries, documents, some, s.near)
	}
	return err
}
