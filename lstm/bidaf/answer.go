package bidaf

import (
	"cmp"
	"context"
	"slices"

	"github.com/evenness/evenness/data/cloze"
)

// Guess is an entity, with the probability that it fills the blank.
type Guess struct {
	Entity      int // an index into the question's Entities
	Probability float64
}

// Answer returns every entity that q's passage mentions, likeliest first. It
// makes no use of q.Answer.
func (m *Model) Answer(q *cloze.Question) ([]Guess, error) {
	if err := q.Check(); err != nil {
		return nil, err
	}
	return m.network().answer(q), nil
}

func (n *network[T]) answer(q *cloze.Question) []Guess {
	n.batch.questions = []*cloze.Question{q}
	n.predict()
	return n.guesses(0)
}

// guesses ranks the entities of one question of the batch. A tie goes to the
// one that is mentioned first.
func (n *network[T]) guesses(question int) (guesses []Guess) {
	b, place := &n.batch, map[int]int{}
	for i := b.firsts[question]; i < b.firsts[question+1]; i++ {
		e := b.mentions[i].entity
		if _, ok := place[e]; !ok {
			place[e], guesses = len(guesses), append(guesses, Guess{Entity: e})
		}
		g := &guesses[place[e]]
		g.Probability = min(1, g.Probability+float64(n.output.p[i]))
	}
	slices.SortStableFunc(guesses, func(a, b Guess) int { return cmp.Compare(b.Probability, a.Probability) })
	return guesses
}

// Score is how well a reader answered a set of questions.
type Score struct {
	Accuracy  float64 `json:"accuracy"`
	Questions int     `json:"questions"`

	// Unanswerable counts the questions whose passage never mentions the answer.
	// They are wrong for Accuracy, and left out of Loss.
	Unanswerable int     `json:"unanswerable"`
	Loss         float64 `json:"loss"` // the mean of −log of the answer's probability

	// Baseline is the accuracy of a rule that needs no training: choose the most
	// mentioned entity that is not in the query.
	Baseline float64 `json:"baseline"`
}

// scoringTokens is about how many tokens are scored at a time.
const scoringTokens = 4096

// Evaluate scores the reader on a set, whose questions must give their answers.
// progress, if not nil, is told how many are done.
func (m *Model) Evaluate(ctx context.Context, set cloze.Set, progress func(done, total int)) (Score, error) {
	return m.network().evaluate(ctx, set, progress)
}

func (n *network[T]) evaluate(ctx context.Context, set cloze.Set, progress func(done, total int)) (Score, error) {
	s, b, tokens := Score{Questions: set.Len()}, &n.batch, 0
	b.questions = b.questions[:0]
	err := each(ctx, set, progress, func(i int, q *cloze.Question) {
		b.questions, tokens = append(b.questions, q), tokens+len(q.Passage)
		if tokens >= scoringTokens || i == set.Len()-1 {
			n.tally(&s)
			b.questions, tokens = b.questions[:0], 0
		}
	})
	if err != nil {
		return Score{}, err
	}
	s.Accuracy /= float64(s.Questions)
	s.Baseline /= float64(s.Questions)
	s.Loss /= float64(s.Questions - s.Unanswerable)
	return s, nil
}

// tally adds the batch's questions to the sums in s.
func (n *network[T]) tally(s *Score) {
	n.predict()
	for i, q := range n.batch.questions {
		if !q.Mentions(q.Answer) {
			s.Unanswerable++
			continue
		}
		s.Loss += n.output.loss(&n.batch, i)
		if n.guesses(i)[0].Entity == q.Answer {
			s.Accuracy++
		}
		if mostMentioned(q) == q.Answer {
			s.Baseline++
		}
	}
}

// mostMentioned is the rule of [Score.Baseline]. A tie goes to the first mentioned.
func mostMentioned(q *cloze.Question) int {
	counts := map[int]int{}
	for _, t := range q.Passage {
		counts[t.Entity]++
	}
	for _, t := range q.Query {
		counts[t.Entity] -= len(q.Passage)
	}
	best := cloze.None
	for _, t := range q.Passage {
		if t.Entity != cloze.None && (best == cloze.None || counts[t.Entity] > counts[best]) {
			best = t.Entity
		}
	}
	return best
}
