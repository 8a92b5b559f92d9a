package retrieval

// BM25 is the usual way to rank texts without training. A word that occurs c times in a
// document of l words, and in f of the n documents, adds to that document's score
//
//	log(1 + (n − f + ½)/(f + ½)) · c(k₁ + 1) / (c + k₁(1 − b + b·l/mean l))
//
// each time that the query has it. The first factor favours rare words. The second
// levels off as c grows, and does so later in a long document. These weights do not
// depend on the query, so they are kept in an inverted index, which lists the
// documents of each word, and a query only adds up its own words' lists.

import (
	"context"
	"fmt"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/dml/internal/nearest"
	"github.com/evenness/evenness/dml/internal/textsearch"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

// BM25 is an index of texts, whose words are [feature.WordTokens], as a model finds them. It is safe
// for concurrent use.
type BM25 struct {
	words    *feature.Pipeline
	postings mat.CSR[float32] // for each word, its weight in each document
}

// A Match is a document that shares a word with a query.
type Match struct {
	Row   int     // from 0
	Score float32 // higher is better
}

// NewBM25 returns an index of a table's texts. It ignores any other columns.
func NewBM25(documents *data.Table) (*BM25, error) {
	if documents.Texts == nil {
		return nil, fmt.Errorf("%s: %w: BM25 needs a column of text", documents.Source, data.ErrColumns)
	}
	everyWord := feature.Options{Counts: true, WordsFirst: true, KeepRare: true, Vocabulary: data.MaxSparseColumns}
	words, rows, err := feature.FitTransform(onlyTexts(documents), everyWord)
	if err != nil {
		return nil, err
	}
	n := documents.Len()
	var counts data.Batch[float32]
	if err := rows.Read(&counts, slice.UpTo(n)); err != nil {
		return nil, err
	}
	lengths, total := make([]float64, n), 0.0
	for i := range lengths {
		_, values := counts.Sparse.Row(i)
		lengths[i] = float64(asm.Sum(values))
		total += lengths[i]
	}
	x := &BM25{words: words}
	counts.Sparse.Transpose(&x.postings)
	for word := range words.Width() {
		rows, weights := x.postings.Row(word)
		rarity := textsearch.Rarity(len(rows), n)
		for k, i := range rows {
			weights[k] = float32(textsearch.Weight(rarity, float64(weights[k]), lengths[i]*float64(n)/total))
		}
	}
	return x, nil
}

func onlyTexts(t *data.Table) *data.Table { return &data.Table{Source: t.Source, Texts: t.Texts} }

// Search returns the K best documents for the text of each query, best first. It
// leaves out those that share no word with it, and does not use MaxDistance.
func (x *BM25) Search(ctx context.Context, queries *data.Table, opts SearchOptions) ([][]Match, error) {
	const batchSize = 256 // queries between two reports of progress
	n, k := queries.Len(), depth(opts.K)
	lists := make([][]Match, n)
	for first := 0; first < n; first += batchSize {
		size := min(batchSize, n-first)
		err := parallel.Try(size, func(task int) (err error) {
			query, skip := first+task, -1
			if opts.Self {
				skip = query
			}
			lists[query], err = x.search(queries.Text(query), k, skip)
			return err
		})
		if err != nil {
			return nil, err
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if opts.Progress != nil {
			opts.Progress(first+size, n)
		}
	}
	return lists, nil
}

func (x *BM25) search(text string, k, skip int) (list []Match, err error) {
	words, counts, err := x.words.Text(text, nil)
	if err != nil {
		return nil, err
	}
	sums := parallel.Get[nearest.Sums]()
	defer parallel.Put(sums)
	_, n := x.postings.Dims()
	sums.Reset(n)
	for i, word := range words {
		rows, weights := x.postings.Row(int(word))
		sums.Add(counts[i], rows, weights)
	}
	for _, row := range sums.Greatest(min(k, n) + 1) {
		if row != skip && len(list) < k {
			list = append(list, Match{row, sums.At(row)})
		}
	}
	return list, nil
}
