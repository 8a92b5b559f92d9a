package feature

// This file adds the mean of a text's word vectors to its features.

import (
	"fmt"
	"math"
	"strings"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/wordvec"
	"github.com/evenness/evenness/mat"
)

// Words returns the words of a text as a pipeline finds them, in lower case and
// with stop words, which suits [wordvec.Train].
func Words(text string) (words []string) {
	eachWord(text, 0, nil, func(word []byte) { words = append(words, string(word)) })
	return words
}

// useVectors keeps the vector of each word in the vocabulary. One that has none gets zeros.
func (v *vocabulary) useVectors(source string, vectors *wordvec.Vectors) error {
	_, width := vectors.Values.Dims()
	v.vectors = mat.New[float32](len(v.words), width)
	index, found := vectors.Index(), false
	for j, word := range v.words {
		if i, ok := index[word]; ok {
			found = copy(v.vectors.Row(j), vectors.Values.Row(i)) > 0
		}
	}
	if !found {
		examples := strings.Join(v.words[:min(3, len(v.words))], " ")
		return fmt.Errorf("%s: %w: none of its words, such as %q, has a word vector", source, data.ErrColumns, examples)
	}
	return nil
}

// width returns the length of the word vectors, or 0 if there are none.
func (v *vocabulary) width() (n int) {
	if v != nil && v.vectors != nil {
		_, n = v.vectors.Dims()
	}
	return n
}

// average appends to a sparse row, from column offset on, the mean of the words'
// vectors. It is scaled to unit length, to weigh as much as their tf-idf.
func (v *vocabulary) average(columns []int32, values []float32, b bag, offset int) ([]int32, []float32) {
	sum := make([]float32, v.width())
	for _, o := range b {
		asm.Axpy(float32(o.count), v.vectors.Row(int(o.term)), sum)
	}
	if length := math.Sqrt(float64(asm.Dot(sum, sum))); length > 0 {
		for k, value := range sum {
			columns, values = append(columns, int32(offset+k)), append(values, float32(float64(value)/length))
		}
	}
	return columns, values
}
