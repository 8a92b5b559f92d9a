package feature

// This file adds the mean of a text's word vectors to its features.

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/data/wordvec"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

// Words returns the words of a text as a pipeline finds them, in lower case and
// with stop words, which suits [wordvec.Train].
func Words(text string) (words []string) {
	tokenizer{}.each(text, new(splitter), func(word []byte) { words = append(words, string(word)) }, nil)
	return words
}

// wordVectors is the featurizer that gives the mean of the vectors of a text's terms. It is scaled
// to unit length, to weigh as much as their tf-idf.
type wordVectors struct {
	quick
	table *mat.Dense[float32] // a row for each term of the vocabulary
}

// fitWordVectors keeps the vector of each word in the vocabulary. One that has none gets zeros.
func fitWordVectors(source string, v *vocabulary, vectors *wordvec.Vectors) (*wordVectors, error) {
	_, width := vectors.Values.Dims()
	w := &wordVectors{table: mat.New[float32](v.width(), width)}
	index, found := vectors.Index(), false
	for i, word := range vectors.Words { // The file may spell a word in a way that folding changes.
		if _, ok := index[fold(word)]; !ok && !v.format2 {
			index[fold(word)] = i
		}
	}
	var examples []string
	for k, word := range v.words {
		if j := v.hashed + k; !v.describe(j).Hashed {
			if i, ok := index[word]; ok {
				found = copy(w.table.Row(j), vectors.Values.Row(i)) > 0
			} else if len(examples) < 3 && v.group(word) == wordGroup {
				examples = append(examples, word)
			}
		}
	}
	if !found {
		return nil, fmt.Errorf("%s: %w: none of the words that its rows share, such as %q, has a word vector",
			source, data.ErrColumns, strings.Join(examples, " "))
	}
	return w, nil
}

// withRows returns a copy for a vocabulary that has grown. The new terms have zeros.
func (w *wordVectors) withRows(terms int) *wordVectors {
	grown := &wordVectors{table: mat.New[float32](terms, w.width())}
	copy(grown.table.Data(), w.table.Data())
	return grown
}

func (w *wordVectors) width() int {
	_, n := w.table.Dims()
	return n
}

func (w *wordVectors) appendNames(names []string) []string {
	for k := range w.width() {
		names = append(names, "vector["+strconv.Itoa(k+1)+"]")
	}
	return names
}

func (w *wordVectors) appendRow(r *row, _ *job, _ int) error {
	r.dense = slice.Resize(r.dense, w.width())
	sum := r.dense
	clear(sum)
	for _, o := range r.terms {
		asm.Axpy(float32(o.count), w.table.Row(int(o.term)), sum)
	}
	if length := math.Sqrt(float64(asm.Dot(sum, sum))); length > 0 {
		for k, value := range sum {
			r.add(k, float32(float64(value)/length))
		}
	}
	return nil
}

const vectorTensor = "features.vectors"

func (w *wordVectors) store(f *modelfile.File, _ *settings) {
	terms, width := w.table.Dims()
	modelfile.ShareFloats(f, vectorTensor, w.table.Data(), terms, width)
}

// restoreWordVectors returns nil if the file has none.
func restoreWordVectors(f *modelfile.File, terms int) (*wordVectors, error) {
	if _, ok := f.Tensor(vectorTensor); !ok || terms == 0 {
		return nil, nil
	}
	values, err := modelfile.Floats[float32](f, vectorTensor, terms, -1)
	if err != nil {
		return nil, err
	}
	return &wordVectors{table: mat.FromSlice(terms, len(values)/terms, values)}, nil
}
