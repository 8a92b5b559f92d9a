package lm

import (
	"strings"

	"github.com/evenness/evenness/uer"
)

// Part names the weights that a penalty acts on.
type Part string

// The parts. In all but PartGates, the components are a matrix's columns.
const (
	PartGates     Part = "gates"     // the hidden units of each gate, as in the UER paper
	PartStacked   Part = "stacked"   // the four gates as one matrix, for each input and recurrent matrix
	PartEmbedding Part = "embedding" // the matrix with a row for each input token
	PartOutput    Part = "output"    // the softmax's matrix, which is also the embedding of a tied model
)

// Parts returns every Part.
func Parts() []Part { return []Part{PartGates, PartStacked, PartEmbedding, PartOutput} }

// components returns the views of a part, and of its gradient.
func (n *network[T]) components(part Part) []uer.Components[T] {
	switch part {
	case PartEmbedding:
		return []uer.Components[T]{{Weights: n.embedding, Grad: n.dEmbedding}}
	case PartOutput:
		return []uer.Components[T]{{Weights: n.decoder, Grad: n.dDecoder}}
	case PartStacked:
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
