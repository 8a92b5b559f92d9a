package bidaf

// A word's vector is its row of a table, concatenated with the character layer's
// output for its spelling and passed through two highway layers. It does not depend
// on the word's position, so it is computed once for each distinct word of a
// batch and copied to the tokens, whose gradients are summed on the way back.

import (
	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data/cloze"
	"github.com/evenness/evenness/internal/nn"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/lstm"
	"github.com/evenness/evenness/mat"
)

type embedding[T mat.Float] struct {
	// The table's rows are: any unknown word, the vocabulary, the entities' ids.
	table    nn.Param[T]
	rowOf    map[string]int
	chars    *charCNN[T]
	highways [2]*highway[T]
	hints    int

	rows        []int        // W: each word's row of the table
	words, grad mat.Dense[T] // W × E
	x           mat.Dense[T] // N × (E + hints)
}

func newEmbedding[T mat.Float](p *params[T], m *layout) *embedding[T] {
	c := m.config
	l := &embedding[T]{
		table: p.Add("words.embedding", 1+len(m.words)+m.ids, c.Embedding, 0.1),
		rowOf: m.rowOf,
		chars: newCharCNN(p, c.Filters),
		highways: [2]*highway[T]{
			newHighway(p, "highway.0", c.Embedding+c.Filters),
			newHighway(p, "highway.1", c.Embedding+c.Filters),
		},
	}
	if c.Hints {
		l.hints = numHints
	}
	return l
}

// forward returns a row for each token: its word's vector after dropout, and its hints.
func (l *embedding[T]) forward(b *batch, drop dropout) *mat.Dense[T] {
	_, own := l.table.Value.Dims()
	_, size := l.highways[0].both.Weight.Value.Dims()
	l.rows = slice.Resize(l.rows, len(b.words))
	l.words.Resize(len(b.words), size)
	for i, w := range b.words {
		l.rows[i] = l.rowOf[w.spelling]
		if w.id != cloze.None {
			l.rows[i] = 1 + len(l.rowOf) + w.id
		}
		copy(l.words.Row(i), l.table.Value.Row(l.rows[i]))
	}
	l.chars.forward(l.words.Slice(0, len(b.words), own, size), b.words)
	vectors := l.highways[1].forward(l.highways[0].forward(&l.words))

	l.x.Resize(len(b.tokens), size+l.hints)
	for i, t := range b.tokens {
		row := l.x.Row(i)
		copy(row, vectors.Row(t.word))
		for k, hint := range t.hints[:l.hints] {
			row[size+k] = T(hint)
		}
	}
	dropped := l.x.Slice(0, len(b.tokens), 0, size)
	lstm.Dropout(dropped, dropped, drop.rate, drop.seed)
	return &l.x
}

// backward takes the gradient for forward's result, and overwrites it.
func (l *embedding[T]) backward(b *batch, dx *mat.Dense[T], drop dropout) {
	_, own := l.table.Value.Dims()
	_, size := l.words.Dims()
	dropped := dx.Slice(0, len(b.tokens), 0, size)
	lstm.Dropout(dropped, dropped, drop.rate, drop.seed)
	nn.ZeroLike(&l.grad, &l.words)
	for i, t := range b.tokens {
		asm.Axpy(1, dropped.Row(i), l.grad.Row(t.word))
	}

	l.highways[1].backward(&l.grad)
	l.highways[0].backward(&l.grad)
	l.chars.backward(l.grad.Slice(0, len(b.words), own, size))
	for i, row := range l.rows {
		asm.Axpy(1, l.grad.Row(i)[:own], l.table.Grad.Row(row))
	}
}
