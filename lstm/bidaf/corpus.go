package bidaf

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/evenness/evenness/data/cloze"
	"github.com/evenness/evenness/internal/identity"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/lstm"
)

// Corpus is a training set, with the counts that [Scan] gathered from it.
type Corpus struct {
	set      cloze.Set
	usable   []int          // the questions whose answer the passage mentions
	lengths  []int          // the lengths of their passages
	counts   map[string]int // the number of questions that use each word
	entities int            // the most masked entities in one question
	digest   string         // tells a checkpoint whether the questions are the same
}

// Scan reads every question of a training set once, to check it and count its
// words. progress, if not nil, is told how many are done.
func Scan(ctx context.Context, set cloze.Set, progress func(done, total int)) (*Corpus, error) {
	c := &Corpus{set: set, counts: map[string]int{}}
	digest, seen := identity.NewDigest(), map[string]bool{}
	var text []byte
	err := each(ctx, set, progress, func(i int, q *cloze.Question) {
		if !q.Mentions(q.Answer) {
			fmt.Fprintln(digest, "unanswerable") // such a question still counts against the accuracy
			return
		}
		c.usable, c.lengths = append(c.usable, i), append(c.lengths, len(q.Passage))
		if q.Masked {
			c.entities = max(c.entities, len(q.Entities))
		}
		clear(seen)
		text = fmt.Appendln(text[:0], len(q.Passage), len(q.Query), q.Answer)
		for _, tokens := range [][]cloze.Token{q.Passage, q.Query} {
			for _, t := range tokens {
				text = append(append(text, t.Word...), ' ', byte(t.Entity))
				if !seen[t.Word] && !masked(q, t) {
					seen[t.Word] = true
					c.counts[strings.Clone(t.Word)]++ // the map must not keep the file's text alive
				}
			}
		}
		digest.Write(text)
	})
	if err != nil {
		return nil, err
	}
	if len(c.usable) == 0 {
		return nil, fmt.Errorf("%w: no passage among the %d mentions its question's answer, "+
			"so there is nothing to learn from", lstm.ErrData, set.Len())
	}
	c.digest = digest.Short()
	return c, nil
}

// Len returns the number of questions to train on. It leaves out those whose
// passage never mentions the answer, since no reader can point at it.
func (c *Corpus) Len() int { return len(c.usable) }

// Has reports whether the questions use a word, in any letter case. It suits
// wordvec.Load, which then keeps only the vectors that training needs.
func (c *Corpus) Has(word string) bool { return c.counts[strings.ToLower(word)] > 0 }

// vocabulary returns the words that at least minCount questions use, and those
// that have a pretrained vector, commonest first.
func (c *Corpus) vocabulary(minCount int, pretrained map[string][]float32) []string {
	words := slices.DeleteFunc(slices.Collect(maps.Keys(c.counts)), func(w string) bool {
		return c.counts[w] < minCount && pretrained[w] == nil && w != cloze.Blank
	})
	return slice.CommonestFirst(slices.Values(words), c.counts)
}

// each calls visit on every question of a set, in order. Each must give its answer.
func each(ctx context.Context, set cloze.Set, progress func(done, total int), visit func(int, *cloze.Question)) error {
	for i := range set.Len() {
		q, err := set.Question(i)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			return err
		}
		if q.Answer == cloze.None {
			return fmt.Errorf("%s: %w: training and scoring need each question's answer; add it after the question",
				q.Source, lstm.ErrData)
		}
		visit(i, q)
		if progress != nil {
			progress(i+1, set.Len())
		}
	}
	return nil
}

// masked reports whether t is an entity's arbitrary id, and not a word.
func masked(q *cloze.Question, t cloze.Token) bool { return q.Masked && t.Entity != cloze.None }
