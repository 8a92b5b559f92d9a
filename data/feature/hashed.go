package feature

// This file deals with the terms that only one training row has. Such a term may be a secret, so it
// is never kept, and nor are the n-grams and pairs from which it could be put together again.
//
// Hashing each of them would not do. A model has a weight for every feature, so it shows which
// buckets were used. One could then test all 5-grams against those, and chain the ones that pass.
// So there are two ways, neither of which lets a guess at a word be confirmed.
//
// A search needs rare terms, such as part numbers, but need learn nothing about any one of them.
// Every term outside its vocabulary is hashed to a bucket of its kind, whether training saw it or
// not. All buckets of a kind have the same idf and weight, so nothing shows which were used.
//
// A classifier does gain from a word that it saw once. There, a rare word is replaced by its stem:
// the first four characters, or fewer if a digit comes sooner. The stem is hashed to one of 1,024
// buckets, each of which 450 stems of four English letters share. A bucket that training used is a
// term like any other, named "?317". The rest of the word has no effect on the model.

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/evenness/evenness/internal/rare"
)

// A Term describes a feature that counts part of a text. Unless it says otherwise, that is a word or a tag.
type Term struct {
	Pair  bool // it is two words
	NGram int  // if it is a character n-gram, its length, with 5 for any longer
	Start bool // it is an n-gram that starts a word
	Digit bool // it has a digit

	// Hashed says that the feature is a bucket, which many terms share. Under [Options.WordsFirst], a weight
	// that was learned for one bucket would reveal the rare terms of the training rows.
	Hashed bool
}

// termOf describes a term from its spelling.
func (t tokenizer) termOf(term []byte) Term {
	d := Term{Digit: slices.ContainsFunc(term, func(b byte) bool { return '0' <= b && b <= '9' })}
	switch {
	case t.separator != "" || len(term) < 2:
	case term[0] == nGramMark:
		d.NGram, d.Start = min(utf8.RuneCount(term[1:]), longestNGram), term[1] == '<'
	default:
		d.Pair = bytes.IndexByte(term, ' ') >= 0
	}
	return d
}

// describe describes feature j.
func (v *vocabulary) describe(j int) Term {
	if j < v.hashed {
		kind, _ := slices.BinarySearch(v.ends, j+1)
		return termOfKind(kind)
	}
	if word := v.words[j-v.hashed]; !v.isStem(word) {
		return v.termOf([]byte(word))
	}
	return Term{Hashed: true}
}

// isTelling reports whether a text that has feature j is known to resemble a training text, or in a
// search may match another text.
func (v *vocabulary) isTelling(j int) bool {
	switch term := v.describe(j); {
	case term.Hashed && j >= v.hashed:
		return len(v.stems) <= stemBuckets/16 // otherwise, too many unknown words hit a bucket by chance
	case term.Hashed || term.NGram == 0 || v.tokens != RichTokens:
		return true
	default:
		isWholePiece := term.Start && strings.HasSuffix(v.words[j-v.hashed], ">")
		return isWholePiece || v.nGrams > 0 || term.NGram >= 4
	}
}

// findHashed returns the feature of a term that the vocabulary does not have, if there is one.
func (v *vocabulary) findHashed(term []byte) (int32, bool) {
	if v.hashed == 0 {
		if !v.hasStem(term) {
			return 0, false
		}
		j, ok := v.stems[stemBucket(term)]
		return j, ok
	}
	kind := v.termOf(term).kind()
	if v.sizes[kind] == 0 {
		return 0, false
	}
	return int32(v.ends[kind] - 1 - int(hash(term)%uint32(v.sizes[kind]))), true
}

// hash is the 64-bit FNV-1a hash, with its two halves combined. Saved models depend on it.
func hash(b []byte) uint32 {
	h := uint64(14695981039346656037)
	for _, c := range b {
		h = (h ^ uint64(c)) * 1099511628211
	}
	return uint32(h ^ h>>32)
}

// bucketMark begins the name of a bucket. No word begins with it.
const bucketMark = '?'

func appendBucketName(name []byte, bucket int) []byte {
	return strconv.AppendInt(append(name, bucketMark), int64(bucket), 10)
}

const stemLength, stemBuckets = 4, 1024

// boost returns the factor on the idf of feature j. Among rich tokens, a stem stands in for its
// word's n-grams and pairs too.
func (v *vocabulary) boost(j int) float64 {
	if v.tokens == RichTokens && j >= v.hashed && v.isStem(v.words[j-v.hashed]) {
		return stemBoost
	}
	return 1
}

const stemBoost = 1.3

// hasStem reports whether a term is replaced by its stem when it is not kept. Tags have no stems, and
// nor have the counts of a topic model, since both are there to be shown by name.
func (t tokenizer) hasStem(term []byte) bool {
	return term[0] != nGramMark && t.separator == "" && !t.counts && bytes.IndexByte(term, ' ') < 0
}

func (t tokenizer) isStem(term string) bool {
	return t.separator == "" && strings.HasPrefix(term, string(bucketMark))
}

// stemBucket returns the bucket of a word's stem.
func stemBucket(word []byte) int {
	end := 0
	for range stemLength {
		r, size := utf8.DecodeRune(word[end:])
		end += size
		if unicode.IsDigit(r) {
			break
		}
	}
	return int(hash(word[:end]) % stemBuckets)
}

// withStemsForRare returns terms without the rare ones, and with the stems of those unless v has the
// buckets of a search. A stem counts as the rarest of terms, so it only takes a place that is left over.
func (v *vocabulary) withStemsForRare(terms []termCount) []termCount {
	var isUsed [stemBuckets]bool
	for _, c := range terms {
		if c.isRare() && v.hashed == 0 && v.hasStem([]byte(c.term)) {
			isUsed[stemBucket([]byte(c.term))] = true
		}
	}
	terms = slices.DeleteFunc(terms, termCount.isRare)
	for bucket := range isUsed {
		if isUsed[bucket] {
			terms = append(terms, termCount{string(appendBucketName(nil, bucket)), uses{owner: rare.Shared}})
		}
	}
	return terms
}

// A term's kind numbers all that a [Term] says about it. Words come first, then pairs, and then the
// n-grams by length and by whether they start a word. Each of these is without a digit or with one.
const termKinds = 2 * (2 + 2*(longestNGram-shortestNGram+1))

func (t Term) kind() (kind int) {
	if t.NGram > 0 {
		kind = 2 + 2*max(0, t.NGram-shortestNGram)
	}
	if t.Pair || t.Start {
		kind++
	}
	if t.Digit {
		return 2*kind + 1
	}
	return 2 * kind
}

func termOfKind(kind int) Term {
	t := Term{Hashed: true, Digit: kind%2 == 1, Pair: kind/2 == 1}
	if kind >= 4 {
		t.NGram, t.Start = shortestNGram+kind/4-1, kind/2%2 == 1
	}
	return t
}

// buckets are the features of a search that count the terms outside its vocabulary.
type buckets struct {
	sizes  []int // how many each kind of term has; nil if there are none
	ends   []int // where those of each kind end
	hashed int   // how many there are in all
}

func newBuckets(sizes []int) buckets {
	b := buckets{sizes: sizes}
	for _, size := range sizes {
		b.hashed += size
		b.ends = append(b.ends, b.hashed)
	}
	return b
}

// bucketsFor returns at most limit buckets. Each kind that the tokenizer can give has two for each
// of its rare terms, rounded up to a multiple of 1,024.
func (t tokenizer) bucketsFor(terms []termCount, limit int) buckets {
	const unit = 1024
	sizes, total := make([]int, termKinds), 0
	for _, c := range terms {
		if c.isRare() {
			sizes[t.termOf([]byte(c.term)).kind()] += 2
		}
	}
	for kind, size := range sizes {
		if t.gives(termOfKind(kind)) {
			sizes[kind] = (size/unit + 1) * unit
		}
		total += sizes[kind]
	}
	for kind, size := range sizes {
		sizes[kind] = int(int64(size) * int64(min(limit, total)) / int64(total))
	}
	return newBuckets(sizes)
}

// gives reports whether a text can have terms of some kind.
func (t tokenizer) gives(term Term) bool {
	switch {
	case term.NGram > 0 && t.nGrams > 0:
		return term.NGram == max(shortestNGram, min(t.nGrams, longestNGram))
	case term.NGram > 0 || term.Pair:
		return t.tokens == RichTokens
	}
	return true
}
