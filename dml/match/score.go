package match

// This file sums a comparison up in a score, which needs no labels.
//
// Two cells agree by their coverage (compare.go). The records' agreement is the mean of their cells', weighted by
// information, over the columns that both have. So two gaps count for nothing. Nor can records agree fully unless
// they share enough information to single out one row of the table. Their similarity blends that with the tf-idf
// cosine of the whole rows.
//
// How much a similarity means depends on the neighbourhood. Where columns go together, as a town and its postcode
// do, or have few values, a record is fairly similar to many others. So its background is taken off: its similarity
// to the least of its candidates, which is seldom a match. Between two tables, so is a part of any better
// candidate's lead:
//
//	score = similarity − 0.73·background − 0.56·lead + 0.05·(the weight of a shared code)
//
// The weights, and the slope from score to log-odds, come from a logistic regression over the tables that
// docs/numerics/results.md names.

import (
	"cmp"
	"math"
	"slices"

	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
)

const (
	candidatesEach = 20

	backgroundWeight, leadWeight, codeWeight = 0.73, 0.56, 0.05
	slope                                    = 21

	// In a cluster of more rows than a record has candidates, its background is made of matches.
	maxBackground = 0.5

	// These are the log-odds of two rows that are the same, and say enough, whatever the threshold.
	sameOdds = 7

	impossible = -100 // the log-odds of records that share nothing
)

// A comparison is that of two whole records. Its numbers run from 0 to 1.
type comparison struct {
	agreement, cosine, meaning, similarity float32
	code                                   float32 // the weight of the rarest word with digits that their texts share
	isSame                                 bool

	around    surroundings
	hasRivals bool // The record's other candidates compete with this one, as they do not within one table.
}

// surroundings are the similarities of a record's candidates.
type surroundings struct{ best, second, background float32 }

// with returns the mean of two surroundings.
func (s surroundings) with(o surroundings) surroundings {
	return surroundings{(s.best + o.best) / 2, (s.second + o.second) / 2, (s.background + o.background) / 2}
}

func (c comparison) score() float32 {
	score := c.similarity - backgroundWeight*c.around.background + codeWeight*c.code
	if c.hasRivals {
		score -= leadWeight * max(c.around.best-c.similarity, 0)
	}
	return score
}

// A neighbourhood is a record's candidates, the most similar first.
type neighbourhood struct {
	surroundings
	candidates []candidate
}

type candidate struct {
	record           int32
	similarity, code float32
}

// A comparer compares one record with those of an index. It holds the latest comparison of their cells.
type comparer struct {
	*Index
	words, signs query
	other        *record
	cells        []cellComparison
	features     []float32
}

func (c *comparer) of(x *Index, r *record) *comparer {
	if c.Index != x || c.words.record != r {
		c.Index, c.cells = x, slice.Resize(c.cells, len(r.ends))
		c.words.set(x.invertedIndex, r)
	}
	return c
}

// release gives c back for reuse, without its hold on the index.
func (c *comparer) release() {
	c.Index, c.other, c.words.record, c.words.index, c.signs.record, c.signs.index = nil, nil, nil, nil, nil, nil
	c.words.lists, c.signs.lists = nil, nil
	parallel.Put(c)
}

// with compares the record with one of the index's.
func (c *comparer) with(record int32) comparison {
	return c.withNeighbour(neighbour{record, c.words.cosine(record)})
}

func (c *comparer) withNeighbour(n neighbour) (result comparison) {
	own, enough := c.words.record, c.rarity[0]
	c.other, result.cosine = &c.records[n.row], n.cosine
	c.compare(c.cells, own, c.other)
	var shared, total float32
	for k := range c.cells {
		d := &c.cells[k]
		agreement, weight := d.agreement(), d.cappedWeight(enough)
		shared += weight * agreement
		total += weight * (agreement + c.matcher.saved.Strictness[k]*(1-agreement))
		if c.matcher.saved.Columns[k].Kind == Text {
			result.code = max(result.code, d.found/enough)
		}
	}
	result.agreement = max(shared/max(total, enough), c.strayAgreement())
	result.similarity = lexical(result)
	if own.vector != nil {
		result.meaning = own.meaningOf(c.other)
		result.similarity = 0.75*result.similarity + 0.25*result.meaning
	}
	result.isSame = own.digest == c.other.digest && result.agreement > 0.9
	return result
}

// lexical returns the similarity of two records without an encoder.
func lexical(c comparison) float32 { return 0.75*c.agreement + 0.25*c.cosine }

// strayAgreement is the agreement of records that have no column in common, which only their words can show.
func (c *comparer) strayAgreement() float32 {
	var shared, total float32
	for _, d := range c.cells {
		if d.both {
			return 0
		}
		shared += d.weight[0]*d.coverage[0] + d.weight[1]*d.coverage[1]
		total += d.weight[0] + d.weight[1]
	}
	return shared / max(total, 2*c.rarity[0])
}

// agreement returns how well two cells agree, from 0 to 1.
func (d *cellComparison) agreement() float32 {
	if !d.both {
		return 0
	}
	light, heavy := 0, 1
	if d.weight[0] > d.weight[1] {
		light, heavy = 1, 0
	}
	// A long text says much that a short one about the same thing does not, so its own coverage counts for less.
	ratio := d.weight[light] / d.weight[heavy]
	share := ratio / (1.5 + ratio/2)
	words := (1-share)*d.coverage[light] + share*d.coverage[heavy]

	// Any two numbers share about a nat by chance.
	return max(words, 0.9*(2*d.spelling-1), min((d.nearness-1)/max((d.weight[0]+d.weight[1])/2, 1), 0.5))
}

// cappedWeight returns the weight of a column that both records have. enough is the information that singles
// out a row. A long text has far more, and would drown the other columns.
func (d *cellComparison) cappedWeight(enough float32) float32 {
	if !d.both {
		return 0
	}
	weight := (d.weight[0] + d.weight[1]) / 2
	return weight / float32(math.Sqrt(float64(1+weight*weight/(4*enough*enough))))
}

// neighbourhood finds the record's candidates, other than one that it is itself.
func (c *comparer) neighbourhood(itself int32) (n neighbourhood) {
	near := c.words.search(itself)
	near = c.addByMeaning(near[:min(len(near), candidatesEach)], itself)
	n.candidates = make([]candidate, len(near))
	for k, other := range near {
		result := c.withNeighbour(other)
		n.candidates[k] = candidate{other.row, result.similarity, result.code}
	}
	slices.SortStableFunc(n.candidates, func(a, b candidate) int { return cmp.Compare(b.similarity, a.similarity) })
	at := func(rank int) float32 {
		if rank >= len(n.candidates) {
			return 0
		}
		return n.candidates[rank].similarity
	}
	n.surroundings = surroundings{at(0), at(1), min(at(candidatesEach-1), maxBackground)}
	return n
}

// promising returns those of a record's candidates that might be matches.
func (m *Matcher) promising(n neighbourhood) []candidate {
	for k, c := range n.candidates {
		if (k >= 5 || m.saved.Weights == nil && k >= 1) && c.similarity-n.background/2 < m.saved.Threshold-0.2 {
			return n.candidates[:k]
		}
	}
	return n.candidates
}

// untrainedOdds returns the log-odds of a match, before any judged pair.
func (m *Matcher) untrainedOdds(result comparison) float32 {
	odds := slope * (result.score() - m.saved.Threshold)
	if result.isSame {
		return max(odds, sameOdds)
	}
	return odds
}

// logOdds returns those of the latest comparison.
func (c *comparer) logOdds(result comparison) float32 {
	if result.agreement == 0 && result.meaning == 0 { // as when either row is blank
		return impossible
	}
	odds := c.matcher.untrainedOdds(result)
	if c.matcher.saved.Weights != nil {
		odds += c.correction(result)
	}
	return odds
}

func sigmoid(odds float32) float64 { return 1 / (1 + math.Exp(-float64(odds))) }
