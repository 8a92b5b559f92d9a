package feature

// This file holds the featurizer of text, which counts a text's terms and weights them by tf-idf.

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/internal/slice"
)

// vocabulary turns a text into its tf-idf vector. A term that occurs c times in
// the text, and in f of the n training texts, weighs
//
//	(1 + log c) · (1 + log((1 + n)/(1 + f)))
//
// and the vector is scaled to unit length. The first factor keeps a repeated
// term from dominating; the second, the idf, favours terms that few texts have.
// Among rich tokens, the character n-grams far outnumber the words. So each of
// the two groups is scaled on its own, to half of the squared length.
//
// Its first features are the buckets of a search (hashed.go), and the terms follow.
type vocabulary struct {
	quick
	tokenizer
	buckets
	words    []string  // the terms that are kept
	idf      []float32 // of each feature
	idfPower float64   // what the idf was raised to, if not 0

	rarest    func() float32 // returns the greatest idf of a term
	keepsRare bool           // as Options.KeepRare; not saved

	index  map[string]int32 // the feature of each term, or noFeature for a stop word
	groups []uint8          // the group of each feature
	stems  map[int]int32    // the feature of each bucket of stems that is a term
}

// dampedIDF is the power of the idf among the rich tokens of short texts, except in a search. There
// common words say more about a class than the plain idf allows. In long texts they do not.
const dampedIDF = 0.7

const noFeature = -1

// withTerms returns a vocabulary like v that has other terms.
func (v vocabulary) withTerms(words []string, idf []float32) *vocabulary {
	v.words, v.idf, v.stems = words, idf, map[int]int32{}
	v.index, v.groups = make(map[string]int32, len(words)), make([]uint8, v.width())
	for j := range v.hashed {
		if v.tokens == RichTokens && v.describe(j).NGram > 0 {
			v.groups[j] = nGramGroup
		}
	}
	for k, word := range words {
		v.index[word], v.groups[v.hashed+k] = int32(v.hashed+k), uint8(v.group(word))
		if v.isStem(word) {
			bucket, _ := strconv.Atoi(word[1:])
			v.stems[bucket] = int32(v.hashed + k)
		}
	}
	v.rarest = sync.OnceValue(v.rarestIDF)
	for word := range strings.FieldsSeq(stopWords + "a i") {
		if _, kept := v.index[word]; !kept && v.isStopWord(word, v.hashed > 0) {
			v.index[word] = noFeature
		}
	}
	return &v
}

func (v *vocabulary) width() int { return v.hashed + len(v.words) }

func (v *vocabulary) appendNames(names []string) []string {
	for j := range v.hashed {
		names = append(names, string(appendBucketName(nil, j)))
	}
	return append(names, v.words...)
}

// frequency returns about the share of the training rows that have feature j.
func (v *vocabulary) frequency(j int) float64 {
	return math.Exp(1 - math.Pow(float64(v.idf[j])/v.boost(j), 1/cmp.Or(v.idfPower, 1)))
}

// find returns the feature that counts a term, if there is one.
func (v *vocabulary) find(term []byte) (int32, bool) {
	j, ok := v.index[string(term)]
	if ok || v.hashed+len(v.stems) == 0 {
		return j, ok && j != noFeature
	}
	return v.findHashed(term)
}

// A bag is a bag of words: the known terms of a text with their counts, in ascending order of term.
type bag []occurrence

type occurrence struct{ term, count int32 }

// A counter makes bags, and keeps its memory between them.
type counter struct {
	splitter
	counts []int32  // the count of each term; all are zero between texts
	seen   []uint64 // a bit for each term, which gives them in order without a sort
	bag    bag

	// pieces, if not nil, caches the known n-grams of each piece of text.
	pieces map[string][]int32
}

// maxPieces is the most pieces that a counter caches.
const maxPieces = 1 << 17

func newCachingCounter() counter { return counter{pieces: map[string][]int32{}} }

// count returns a text's bag, which is valid until the next call.
func (c *counter) count(v *vocabulary, text string) bag {
	c.resize(v.width())
	lookUp := func(term []byte) {
		if j, ok := v.find(term); ok {
			c.add(j)
		}
	}
	v.each(text, &c.splitter, lookUp, func(piece []byte) {
		nGrams, ok := c.pieces[string(piece)]
		if !ok && (c.pieces == nil || len(c.pieces) == maxPieces) {
			v.eachNGram(piece, lookUp)
		} else if !ok {
			name := string(piece)
			v.eachNGram(piece, func(nGram []byte) {
				if j, ok := v.find(nGram); ok {
					nGrams = append(nGrams, j)
				}
			})
			c.pieces[name] = nGrams
		}
		for _, j := range nGrams {
			c.add(j)
		}
	})
	return c.takeBag()
}

// resize makes room for so many terms.
func (c *counter) resize(terms int) {
	c.counts, c.seen = slice.Resize(c.counts, terms), slice.Resize(c.seen, (terms+63)/64)
}

// add counts term j once more.
func (c *counter) add(j int32) {
	c.counts[j]++
	c.seen[uint32(j)/64] |= 1 << (uint32(j) % 64)
}

// takeBag returns the counts as a bag, which is valid until the next call, and starts again from none.
func (c *counter) takeBag() bag {
	c.bag = c.bag[:0]
	for block, set := range c.seen {
		for ; set != 0; set &= set - 1 {
			j := int32(64*block + bits.TrailingZeros64(set))
			c.bag = append(c.bag, occurrence{j, c.counts[j]})
			c.counts[j] = 0
		}
	}
	clear(c.seen)
	return c.bag
}

func (v *vocabulary) appendRow(r *row, j *job, i int) error {
	if j.bags != nil {
		r.terms, j.bags[i] = j.bags[i], nil
	} else {
		r.terms = r.counter.count(v, j.table.Text(i))
	}
	r.columns, r.values = v.weigh(r.columns, r.values, r.terms, r.offset)
	return nil
}

// damped returns 1 + log count.
func damped(count int32) float64 {
	if int(count) < len(dampedCounts) {
		return dampedCounts[count]
	}
	return 1 + math.Log(float64(count))
}

var dampedCounts = func() (table [64]float64) {
	for count := range table {
		table[count] = 1 + math.Log(float64(count))
	}
	return table
}()

// weigh appends to a sparse row the tf-idf vector of a bag. Term j goes in column offset+j.
func (v *vocabulary) weigh(columns []int32, values []float32, b bag, offset int) ([]int32, []float32) {
	first := len(values)
	var squares [2]float64
	for _, o := range b {
		weight := float64(v.idf[o.term])
		if v.counts {
			weight = float64(o.count)
		} else if o.count > 1 {
			weight *= damped(o.count)
		}
		squares[v.groups[o.term]] += float64(weight * weight) // the conversion forbids a fused multiply-add
		columns, values = append(columns, int32(offset)+o.term), append(values, float32(weight))
	}
	if v.counts {
		return columns, values
	}
	if min(squares[0], squares[1]) > 0 {
		squares[0], squares[1] = 2*squares[0], 2*squares[1]
	}
	lengths := [2]float64{math.Sqrt(squares[0]), math.Sqrt(squares[1])}
	for k, o := range b {
		values[first+k] = float32(float64(values[first+k]) / lengths[v.groups[o.term]])
	}
	return columns, values
}

const (
	vocabularyKey = "vocabulary"
	idfTensor     = "features.idf"
)

func (v *vocabulary) store(f *modelfile.File, s *settings) {
	s.Tokenizer, s.NGrams, s.Counts, s.IDFPower, s.Buckets = v.name(), v.nGrams, v.counts, v.idfPower, v.sizes
	f.Set(vocabularyKey, v.words)
	modelfile.SetFloats(f, idfTensor, v.idf)
}

func restoreVocabulary(f *modelfile.File, s *settings) (*vocabulary, error) {
	tokens, version, _ := strings.Cut(s.Tokenizer, "-")
	r := tokenizer{analyzer{Tokens(tokens), s.NGrams, s.TextSeparator, s.Counts}, version == "1"}
	if tokenizers[r.tokens] == "" || s.Tokenizer != r.name() || s.NGrams < 0 || s.NGrams > maxNGrams {
		return nil, fmt.Errorf("%w: its tokenizer %q is unknown; upgrade", modelfile.ErrVersion, s.Tokenizer)
	}
	isOutOfRange := func(size int) bool { return size < 0 || size > data.MaxSparseColumns }
	hasEveryKind := len(s.Buckets) == 0 || len(s.Buckets) == termKinds
	if s.IDFPower < 0 || !hasEveryKind || slices.ContainsFunc(s.Buckets, isOutOfRange) {
		return nil, fmt.Errorf("%w: its idf's power or its buckets are out of range", modelfile.ErrDamaged)
	}
	var words []string
	if err := f.Get(vocabularyKey, &words); err != nil {
		return nil, err
	}
	empty := vocabulary{tokenizer: r, buckets: newBuckets(s.Buckets), idfPower: s.IDFPower}
	idf, err := modelfile.Floats[float32](f, idfTensor, empty.hashed+len(words))
	if err != nil {
		return nil, err
	}
	v := empty.withTerms(words, idf)
	repeats := false
	for k, word := range words {
		repeats = repeats || int(v.index[word]) != v.hashed+k
	}
	if repeats || slices.ContainsFunc(idf, func(w float32) bool { return w <= 0 }) {
		return nil, fmt.Errorf("%w: its vocabulary repeats a word, or has an idf that is not positive",
			modelfile.ErrDamaged)
	}
	return v, nil
}
