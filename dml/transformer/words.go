package transformer

// A token's first vector is a sum of rows from learned tables:
//
//	xᵢ = words[idᵢ] + positions[i] + types[0]
//
// Attention ignores order, so the positions' vectors supply it. BERT has a second type, for the second
// of a pair of sentences, and MPNet has none. On the way back, each of the rows gains dxᵢ.
//
// The words' table is half of a small model, and a text reads only a few of its rows. So it stays as the
// file has it. Training copies only the rows that its texts share.

import (
	"iter"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/blas"
	"github.com/evenness/evenness/data/safetensors"
)

const wordTable = "embeddings.word_embeddings.weight"

type words[T asm.Float] struct {
	table            safetensors.Tensor
	trained          map[int32]parameter[T] // rows in place of the table's
	positions, types parameter[T]

	// MPNet counts positions from after its padding token's id, and gives that token the id itself.
	// For BERT this is −1.
	padding int32
}

func loadWords[T asm.Float](c *config, w *loader[T]) *words[T] {
	e := &words[T]{table: w.tensor(wordTable, c.Vocabulary, c.Width), padding: c.family.padding}
	e.trained = w.trainedRows(wordTable, c.Width)
	e.positions = w.trained([]int{c.Positions, c.Width}, "embeddings.position_embeddings.weight")
	if c.Type == "bert" {
		e.types = w.trained([]int{c.Types, c.Width}, "embeddings.token_type_embeddings.weight")
	}
	return e
}

func (e *words[T]) Tokens(s sequence) int { return len(s.ids) }

// places yields each token's row of x, and its row of the positions' table.
func (e *words[T]) places(s sequence) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		latest := int(e.padding)
		for i, id := range s.ids {
			position := int(e.padding)
			if id != e.padding {
				latest++
				position = latest
			}
			if !yield(i, position) {
				return
			}
		}
	}
}

func (e *words[T]) Forward(x blas.Matrix[T], s sequence) {
	d := x.Cols
	for i, position := range e.places(s) {
		if row, ok := e.trained[s.ids[i]]; ok {
			copy(x.Row(i), row.value)
		} else {
			safetensors.Floats(x.Row(i), e.table, int(s.ids[i])*d)
		}
		if e.types.value != nil {
			asm.Axpy(1, e.types.value[:d], x.Row(i))
		}
		asm.Axpy(1, e.positions.value[position*d:][:d], x.Row(i))
	}
}

func (e *words[T]) Backward(dx blas.Matrix[T], s sequence) {
	d := dx.Cols
	for i, position := range e.places(s) {
		if row, ok := e.trained[s.ids[i]]; ok {
			asm.Axpy(1, dx.Row(i), row.grad)
		}
		if e.types.grad != nil {
			asm.Axpy(1, dx.Row(i), e.types.grad[:d])
		}
		asm.Axpy(1, dx.Row(i), e.positions.grad[position*d:][:d])
	}
}
