package dml

// This file searches a table of documents with a model.

import (
	"context"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/internal/rowview"
	"github.com/evenness/evenness/dml/internal/textsearch"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

// ReadsPassages reports whether m holds a pretrained encoder of texts, which reads only so many tokens. A
// search then splits a longer document into passages.
func (m *Model) ReadsPassages() bool { return m.Pretrained() != nil && !m.Pretrained().ReadsImages() }

// Hybrid reports whether a search with m also matches exact words. It does if m knows a text only by a
// pretrained encoder's vector. Any other model of text has the words among its own features.
func (m *Model) Hybrid() bool { return m.ReadsPassages() && !m.Pipeline().HasText() }

// Search returns the K best documents for each query, best first. A long document is ranked by its best
// passage, and if m is [Model.Hybrid], by exact words too. The two tables may be the same one. For other
// choices, give the result of [Model.Documents] to a [retrieval.Filter].
func (m *Model) Search(
	ctx context.Context, queries, documents *data.Table, opts retrieval.SearchOptions,
) ([][]retrieval.Hit, error) {
	if queries == documents {
		m = m.Remembering()
	}
	d, err := m.Documents(ctx, documents, nil, opts.Progress)
	if err != nil {
		return nil, err
	}
	side := m.ForQueries()
	features, err := side.Pipeline().WithTexts(queries.Schema().Texts).TransformContext(ctx, queries, opts.Progress)
	if err != nil {
		return nil, err
	}
	z, err := side.embedAll(features)
	if err != nil {
		return nil, err
	}
	return retrieval.NewFilter(queries, documents).Rank(ctx, z, d, opts)
}

// embedAll is [Model.SparseEmbeddings] in memory, for queries, which are read again and again.
func (m *Model) embedAll(features data.Rows) (data.Rows, error) {
	lazy, err := m.SparseEmbeddings(features)
	if err != nil {
		return nil, err
	}
	z, err := rowview.ReadAll(lazy)
	switch {
	case err != nil:
		return nil, err
	case z.IsSparse:
		return data.Sparse(&z.Sparse), nil
	}
	return data.Dense(&z.Dense), nil
}

// Documents splits t's long texts into passages, if m [Model.ReadsPassages], and embeds them and the other
// rows. If embedded is not nil, it holds the dense embeddings of t's rows, and only the passages of long texts
// are embedded. progress may be nil.
func (m *Model) Documents(
	ctx context.Context, t *data.Table, embedded data.Rows, progress func(done, total int),
) (d retrieval.Documents, err error) {
	d.Hybrid = m.Hybrid()
	if d.Passages, err = m.passages(ctx, t); err != nil {
		return d, err
	}
	wanted := d.Passages
	if embedded != nil {
		wanted = slices.DeleteFunc(slices.Clone(wanted), func(p retrieval.Passage) bool { return p.End == 0 })
		if len(wanted) == 0 {
			d.Embeddings = embedded
			return d, nil
		}
	}
	features, err := m.Pipeline().WithTexts(t.Schema().Texts).TransformContext(ctx, passageTable(t, wanted), progress)
	if err != nil {
		return d, err
	}
	if embedded == nil {
		d.Embeddings, err = m.SparseEmbeddings(features)
		return d, err
	}
	fresh, err := m.EmbedRows(ctx, features)
	if err == nil {
		d.Embeddings, err = interleave(d.Passages, embedded, fresh)
	}
	return d, err
}

// interleave returns the passages' embeddings, from those of whole documents and those of the other passages.
func interleave(passages []retrieval.Passage, whole data.Rows, parts *mat.Dense[float32]) (data.Rows, error) {
	_, width := parts.Dims()
	z, next := mat.New[float32](len(passages), width), 0
	var b data.Batch[float32]
	for i, p := range passages {
		if p.End > 0 {
			copy(z.Row(i), parts.Row(next))
			next++
			continue
		}
		if err := whole.Read(&b, []int{p.Document}); err != nil {
			return nil, err
		}
		copy(z.Row(i), b.Dense.Row(0))
	}
	return data.Dense(z), nil
}

// passages returns the passages of t's rows, or nil if none needs splitting.
func (m *Model) passages(ctx context.Context, t *data.Table) ([]retrieval.Passage, error) {
	if !m.ReadsPassages() {
		return nil, nil
	}
	passages, err := textsearch.Split(ctx, t.Len(), t.Text, m.Pretrained().Passages)
	if len(passages) == t.Len() {
		return nil, err
	}
	return passages, err
}

// passageTable returns a table with a row for each passage, which has its document's other columns. If there
// are no passages, it returns t.
func passageTable(t *data.Table, passages []retrieval.Passage) *data.Table {
	if passages == nil {
		return t
	}
	rows := make([]int, len(passages))
	for i, p := range passages {
		rows[i] = p.Document
	}
	parts, text := withoutPairs(t).Subset(rows), ""
	for i, p := range passages {
		if i == 0 || rows[i-1] != p.Document {
			text = t.Text(p.Document)
		}
		for _, column := range parts.Texts {
			column.Values[i] = ""
		}
		parts.Texts[0].Values[i] = p.Of(text)
	}
	return parts
}

func withoutPairs(t *data.Table) *data.Table {
	bare := *t
	bare.Pairs, bare.Judgements = nil, nil
	return &bare
}

// StreamTable returns the embeddings of t's rows, and keeps none: those that are read are made then, from
// the table's columns. So memory does not grow with the table, and rows that are never read cost nothing.
// Reading stops when ctx is done. progress, if not nil, is told the number of the row that has been reached.
func (m *Model) StreamTable(ctx context.Context, t *data.Table, progress func(row int)) data.Rows {
	return streamedTable{ctx, m, withoutPairs(t), progress}
}

type streamedTable struct {
	ctx      context.Context
	model    *Model
	table    *data.Table
	progress func(row int)
}

func (s streamedTable) Dims() (rows, cols int) { return s.table.Len(), s.model.Width() }

func (s streamedTable) Read(b *data.Batch[float32], rows []int) error {
	features, err := s.model.Pipeline().TransformContext(s.ctx, s.table.Subset(rows), func(done, total int) {
		if s.progress != nil && done > 0 {
			s.progress(rows[(len(rows)*done-1)/total])
		}
	})
	if err != nil {
		return err
	}
	z, err := s.model.Embeddings(features)
	if err != nil {
		return err
	}
	return z.Read(b, slice.UpTo(len(rows)))
}

// WithFillMissing returns a model like m that fills gaps with the training means, even in an array.
func (m *Model) WithFillMissing() *Model {
	filling := m.core
	filling.Pipeline = filling.Pipeline.WithFillMissing()
	return &Model{filling}
}
