package lm

import (
	"strings"

	"github.com/evenness/evenness/uer"
)

// Part names the weights that a penalty acts on.
type Part string

// The parts. In all but Gates, the components are a matrix's columns.
const (
	Gates        Part = "gates"     // the hidden units of each gate, as in the UER paper
	StackedGates Part = "stacked"   // the four gates as one matrix, for each input and recurrent matrix
	Embedding    Part = "embedding" // the matrix with a row for each input token
	Output       Part = "output"    // the softmax's matrix, which is also the embedding of a tied model
)

// Parts returns every Part.
func Parts() []Part { return []Part{Gates, StackedGates, Embedding, Output} }

// components returns the views of a part, and of its gradient.
func (n *network[T]) components(part Part) []uer.Components[T] {
	switch part {
	case Embedding:
		return []uer.Components[T]{{Weights: n.embedding, Grad: n.dEmbedding}}
	case Output:
		return []uer.Components[T]{{Weights: n.decoder, Grad: n.dDecoder}}
	case StackedGates:
		var all []uer.Components[T]
		for _, p := range n.layer.Parameters() {
			if strings.HasPrefix(p.Name, "weight") {
				all = append(all, uer.Components[T]{Weights: p.Weights, Grad: p.Grad})
			}
		}
		return all
	}
	return n.layer.Components()
}
