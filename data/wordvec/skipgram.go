package wordvec

// This file trains word vectors by skip-gram with negative sampling (Mikolov et al., 2013).
// Each word has a vector u, and a second vector v for its role as a neighbour. For a word and
// a word near it, and a few words drawn at random, it lowers
//
//	−log σ(u·v_near) − Σ log σ(−u·v_random)
//
// so that words with the same neighbours get the same vectors. The original lets
// threads overwrite each other's updates. This runs on one, and is repeatable.

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/rare"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

// Options controls [Train]. A zero in any field is that field's default.
type Options struct {
	// Width is the length of each vector. The default is 100.
	Width int
	// Window is the most words on each side that count as context. The default is 5.
	Window int
	// MinCount is how often a word must occur to get a vector. The default is 5. Unless
	// it is 1, the word must also be in two different texts, since it may otherwise be a secret.
	MinCount int
	// Epochs is the number of passes over the texts. The default is 5.
	Epochs int
	// Seed determines all the random choices.
	Seed uint64

	// Progress, if not nil, is told how many texts are done, counting over all epochs.
	Progress func(done, total int)
}

const (
	negatives          = 5    // the number of negative samples for each word of context
	firstRate          = 0.05 // the initial learning rate, which falls linearly to nearly zero
	subsampleThreshold = 1e-4 // a word with a greater share of the text is often skipped
)

// Train learns vectors for the words of some texts, commonest first.
func Train(ctx context.Context, texts [][]string, opts Options) (*Vectors, error) {
	width, window, epochs := cmp.Or(opts.Width, 100), cmp.Or(opts.Window, 5), cmp.Or(opts.Epochs, 5)
	if min(width, window, epochs, opts.MinCount+1) < 1 || width > MaxWidth {
		return nil, fmt.Errorf("%w: word vectors have 1 to %d dimensions, and no setting can be negative",
			data.ErrLimit, MaxWidth)
	}
	minCount := cmp.Or(opts.MinCount, 5)
	c := newCorpus(texts, minCount)
	if len(c.words) < 2 {
		return nil, fmt.Errorf("%w: under two words occur %d times, "+
			"which is too little text to learn word vectors from", data.ErrFormat, minCount)
	}
	rng := rand.New(rand.NewPCG(opts.Seed, 0x2c))
	u, v := mat.New[float32](len(c.words), width), mat.New[float32](len(c.words), width)
	for i := range u.Data() {
		u.Data()[i] = (rng.Float32() - 0.5) / float32(width)
	}
	var kept []int32
	others, du, total := make([][]float32, 1+negatives), make([]float32, width), epochs*len(c.texts)
	order := rng.Perm(len(c.texts))
	for done := range total {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		kept = kept[:0]
		for _, w := range c.texts[order[done%len(order)]] {
			if rng.Float32() < c.keep[w] {
				kept = append(kept, w)
			}
		}
		rate := firstRate * max(1e-4, 1-float32(done)/float32(total))
		for i, w := range kept {
			reach := 1 + rng.IntN(window) // so that nearer words count more often
			for j := max(0, i-reach); j <= min(i+reach, len(kept)-1); j++ {
				if j == i {
					continue
				}
				others[0] = v.Row(int(kept[j]))
				for k := range negatives {
					others[1+k] = v.Row(int(c.noise[rng.IntN(len(c.noise))]))
				}
				descend(u.Row(int(w)), others, du, rate)
			}
		}
		if opts.Progress != nil {
			opts.Progress(done+1, total)
		}
	}
	return &Vectors{c.words, u}, nil
}

// descend takes a step on the loss of a word u, given the vector of a word near
// it and then those of the random ones. du is scratch.
func descend[T mat.Float](u []T, others [][]T, du []T, rate T) {
	var room [1 + negatives]T
	slopes := room[:len(others)]
	for k, v := range others {
		slopes[k] = asm.Dot(u, v)
	}
	asm.Sigmoid(slopes, slopes)
	slopes[0]--
	clear(du)
	for k, v := range others {
		asm.Axpy(slopes[k], v, du)
		asm.Axpy(-rate*slopes[k], u, v)
	}
	asm.Axpy(-rate, du, u)
}

// A corpus is texts whose words are numbered.
type corpus struct {
	words []string
	texts [][]int32
	keep  []float32 // the probability that subsampling keeps each word
	noise []int32   // the table for negative sampling, with each word about count^¾ times
}

func newCorpus(texts [][]string, minCount int) *corpus {
	counts := map[string]int{}
	for _, text := range texts {
		for _, word := range text {
			counts[word]++
		}
	}
	var isRare map[string]bool
	if minCount > 1 {
		isRare = rare.Words(texts)
	}
	maps.DeleteFunc(counts, func(word string, count int) bool { return count < minCount || isRare[word] })
	c := &corpus{words: slice.CommonestFirst(maps.Keys(counts), counts)}
	ids, total := make(map[string]int32, len(counts)), 0.0
	for id, word := range c.words {
		ids[word], total = int32(id), total+float64(counts[word])
		copies := int(math.Round(math.Pow(float64(counts[word]), 0.75)))
		c.noise = append(c.noise, slices.Repeat([]int32{int32(id)}, copies)...)
	}
	// In a small vocabulary every word is common, so the threshold rises to the mean share.
	threshold := max(subsampleThreshold, 1/float64(len(c.words)))
	for _, word := range c.words {
		ratio := threshold * total / float64(counts[word])
		c.keep = append(c.keep, float32(math.Sqrt(ratio)+ratio))
	}
	for _, text := range texts {
		var known []int32
		for _, word := range text {
			if id, ok := ids[word]; ok {
				known = append(known, id)
			}
		}
		c.texts = slices.AppendSeq(c.texts, slices.Chunk(known, 1000)) // so that the rate falls within a long text
	}
	return c
}
