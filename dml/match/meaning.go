package match

// This file adds what a pretrained encoder makes of each row's text.
//
// Records that mean the same may share no word, so the vectors bring candidates of their own. Two vectors at an
// angle θ have the same sign in a share 1 − θ/π of their coordinates. A few signs together make a term, which near
// vectors often share and others seldom, and an inverted index finds those as it does words. That is
// locality-sensitive hashing (Charikar 2002).

import (
	"context"
	"math/bits"
	"slices"
	"strings"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/cell"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

const (
	signTerms           = 64
	candidatesByMeaning = 5

	// Fine-tuning takes the pairs of this share of the rows. The others show how far to trust the result.
	tuningShare = 0.6
)

type meanings struct {
	mean  []float32 // which all vectors have in common, and is taken off
	signs *invertedIndex
	size  int // the signs in a term
}

// texts returns the text of some rows of a table, without its numbers and dates.
func (m *Matcher) texts(t *data.Table, isRight bool, rows []int) ([]string, error) {
	names, err := m.namesIn(t, isRight)
	if err != nil {
		return nil, err
	}
	texts := make([]string, len(rows))
	for c, column := range m.saved.Columns {
		for i, text := range slice.Pick(cellsOf(t, names[c]), rows) {
			if column.Kind == Text && !cell.IsGap(text) {
				texts[i] = strings.TrimPrefix(texts[i]+", "+strings.TrimSpace(text), ", ")
			}
		}
	}
	return texts, nil
}

// embed gives records the vectors of their rows. Those that have no text get zeros.
func (x *Index) embed(
	ctx context.Context, t *data.Table, isRight bool, rows []int, records []record, progress reporter,
) error {
	texts, err := x.matcher.texts(t, isRight, rows)
	if err != nil {
		return err
	}
	z, err := x.matcher.encoder.EmbedQueries(ctx, texts, func(done, total int) { progress("embedding", done, total) })
	if err != nil {
		return err
	}
	if x.meanings.mean == nil { // The mean of a few rows is mostly those rows, so it is shrunk.
		x.meanings.mean = make([]float32, x.matcher.encoder.Width())
		mat.ColumnSums(x.meanings.mean, z)
		asm.Scale(1/float32(len(texts)+20), x.meanings.mean)
	}
	mat.AddToRows(z, -1, x.meanings.mean)
	for i := range records {
		records[i].vector = z.Row(i)
		asm.Normalize(z.Row(i), z.Row(i))
		if texts[i] == "" {
			clear(z.Row(i))
		}
	}
	return nil
}

func (x *Index) embedRecords(ctx context.Context, t *data.Table, isRight bool, progress reporter) error {
	if x.matcher.encoder == nil {
		return nil
	}
	rows, signs := make([]int, len(x.records)), make([]record, len(x.records))
	for i := range rows {
		rows[i] = int(x.copies(int32(i))[0])
	}
	x.meanings = &meanings{size: max(bits.Len(uint(len(rows)))-6, 4)}
	if err := x.embed(ctx, t, isRight, rows, x.records, progress); err != nil {
		return err
	}
	for i := range signs {
		signs[i] = x.meanings.signsOf(x.records[i].vector)
	}
	x.meanings.signs = newInvertedIndex(signs, nil)
	return nil
}

// prepare readies the records of a table to be looked for in x.
func (x *Index) prepare(ctx context.Context, t *data.Table, isRight bool, q []record, progress reporter) error {
	for i := range q {
		x.weigh(&q[i])
	}
	if x.meanings == nil {
		return nil
	}
	return x.embed(ctx, t, isRight, slice.UpTo(len(q)), q, progress)
}

// signsOf returns a record whose terms are those of a vector's signs.
func (m *meanings) signsOf(vector []float32) (r record) {
	for k := range uint64(signTerms) {
		signs := k
		for i := range uint64(m.size) {
			signs = signs<<1 | uint64(indicator(vector[mix(k, i)>>1%uint64(len(vector))] > 0))
		}
		r.terms = append(r.terms, uint32(mix(k, signs)))
	}
	slices.Sort(r.terms)
	r.terms = slices.Compact(r.terms)
	return r
}

func (r *record) meaningOf(other *record) float32 { return max(asm.Dot(r.vector, other.vector), 0) }

// addByMeaning adds to a record's neighbours those that are nearest in meaning.
func (c *comparer) addByMeaning(near []neighbour, itself int32) []neighbour {
	if c.meanings == nil {
		return near
	}
	own := c.words.record
	signs := c.meanings.signsOf(own.vector)
	c.signs.set(c.meanings.signs, &signs)
	others := c.signs.search(itself)
	for k, other := range others {
		others[k].cosine = own.meaningOf(&c.records[other.row])
	}
	slices.SortFunc(others, nearestFirst)
	for _, other := range others[:min(len(others), candidatesByMeaning)] {
		if !slices.ContainsFunc(near, func(n neighbour) bool { return n.row == other.row }) {
			near = append(near, neighbour{other.row, c.words.cosine(other.row)})
		}
	}
	return near
}

// fineTune trains the encoder on some of the judged pairs, and returns their left rows. It returns nil if the
// check prefers the encoder as it was.
func (m *Matcher) fineTune(ctx context.Context, left, right *data.Table, o Options) (rows map[int]bool, err error) {
	var tables [2]*data.Table
	for side, t := range []*data.Table{left, right} {
		texts, err := m.texts(t, side == 1, slice.UpTo(t.Len()))
		if err != nil {
			return nil, err
		}
		tables[side] = &data.Table{Source: t.Source, Texts: []data.TextColumn{{Name: "text", Values: texts}}}
	}
	t, rows := tables[1], map[int]bool{}
	if left != right {
		t.Queries = tables[0]
	}
	for _, p := range o.Pairs {
		if float64(mix(0, uint64(p.A))>>40) >= tuningShare*(1<<24) {
			continue
		}
		rows[p.A] = true
		if left == right {
			t.Pairs, rows[p.B] = append(t.Pairs, p), true
		} else {
			t.Judgements = append(t.Judgements,
				data.Judgement{Query: p.A, Document: p.B, Grade: int(indicator(p.Similar))})
		}
	}
	model, err := dml.FitTable(ctx, t, dml.Options{
		Encoder: m.encoder, FineTune: true, KeepTuned: o.KeepTuned, Symmetric: t.Queries != nil,
		Progress: func(p dml.Progress) { o.Progress("fine-tuning", p.Step, p.Steps) },
	})
	if err != nil {
		return nil, err
	}
	if tuning, _ := model.FineTuning(); !tuning.Kept {
		return nil, nil
	}
	m.encoder = model.Pretrained()
	return rows, nil
}
