package rank

// This file learns the term weights of [embedding.Terms].
//
// A few hundred queries cannot settle a weight for each of 100,000 terms, and most terms
// of a new query were in none of them. So the squared weight of a term is
//
//	v = exp(θ·traits + δ)
//
// where the traits say what kind of term it is (a word, two words, or an n-gram of 2 to 5
// characters), whether it has a digit, whether it starts a word, and how rare it is. What θ
// learns, such as that long n-grams with digits are part numbers, holds for unseen terms too.
// Only a word that is in many queries, such as "what", has a δ of its own.
//
// Terms with the same traits form a class, and a score needs only each class's sums:
//
//	score = n^power · Σ v·(q∘d) / √(Σ v·q² · Σ v·d²)
//
// They are found once, for each query and its nearest documents, and a step then costs
// little. The loss is the contrastive one. A match that is not among those documents is
// left out, since no weights would bring it to the top, and trying to would harm the rest.
// A Gaussian prior keeps the parameters near values that suit most text.

import (
	"context"
	"math"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/dml/internal/embedding"
	"github.com/evenness/evenness/dml/internal/objective"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer/pgd"
	"github.com/evenness/evenness/uer/train"
)

// These are the indices of the parameters that all terms share. The δs come after them.
const (
	traitWord = iota
	traitPair
	traitNGram // of 2 characters, and the next three for 3, 4, and 5 or more
	_
	_
	_
	traitDigit
	traitStart
	traitWordIDF // these three multiply the logarithm of the idf
	traitPairIDF
	traitNGramIDF
	lengthPower
	logSharpness // of the softmax
	sharedParameters
)

// termPrior is the mean of the prior on the shared parameters.
var termPrior = [sharedParameters]float64{
	traitWord: 0.8, traitNGram: -0.3, traitNGram + 1: -0.4, traitStart: 1.2, lengthPower: 0.2, logSharpness: 3.2,
}

const (
	TermQueries   = 1000 // the most queries that the weights are learned from
	commonQueries = 8    // a word in this many of them has a δ
	termSteps     = 40
	termRate      = 0.2
	maxPower      = 0.5

	// The prior's precision for a trait, for a δ, and for the power.
	traitPrecision, ownPrecision, powerPrecision = 3, 8, 100
)

// A termClass is the traits of some terms.
type termClass struct {
	kind         int // traitWord, traitPair or a traitNGram; -1 for a feature that is not a term
	digit, start bool
	rarity       float64 // log(idf/5), rounded
	own          int     // the parameter that is its δ, or 0
}

// each calls use with each parameter that the class's log v depends on, and its factor.
func (c termClass) each(use func(parameter int, factor float64)) {
	if c.kind >= 0 {
		use(c.kind, 1)
		use(traitWordIDF+min(c.kind, traitNGram), c.rarity)
	}
	if c.digit {
		use(traitDigit, 1)
	}
	if c.start {
		use(traitStart, 1)
	}
	if c.own > 0 {
		use(c.own, 1)
	}
}

// TermStatistics holds the sufficient statistics from which term weights are learned.
type TermStatistics struct {
	classes    []termClass
	classOf    []int32 // of each feature
	parameters int
	longest    float64

	lists     map[int]*termList // by query
	squares   mat.CSR[float64]  // for each document in any list, each class's Σ d²
	logCounts []float64         // log(n/longest) for those documents
}

// A termList is a query with its nearest documents.
type termList struct {
	documents []int            // as rows of the gallery
	rows      []int            // as rows of squares
	sums      mat.CSR[float64] // for each document, each class's Σ q∘d, and last the query's Σ q²
}

// NewTermStatistics prepares the given queries, whose nearest documents are in near.
func NewTermStatistics(
	p *feature.Pipeline, queries, documents data.Rows, asked []int, near [][]int,
) (*TermStatistics, error) {
	var q, d data.Batch[float32]
	if err := queries.Read(&q, asked); err != nil {
		return nil, err
	}
	listed := slices.Concat(slice.Pick(near, asked)...)
	slices.Sort(listed)
	listed = slices.Compact(listed)
	if err := documents.Read(&d, listed); err != nil {
		return nil, err
	}
	s := &TermStatistics{lists: map[int]*termList{}, longest: 1}
	s.classify(p, &q.Sparse)
	s.squares.Reset(len(s.classes))
	var scratch classSums
	for i := range listed {
		columns, values := d.Sparse.Row(i)
		scratch.appendProducts(&s.squares, s, columns, values, func(k int) float32 { return values[k] })
		terms := float64(max(len(columns), 1))
		s.logCounts = append(s.logCounts, math.Log(terms))
		s.longest = max(s.longest, terms)
	}
	for i := range s.logCounts {
		s.logCounts[i] -= math.Log(s.longest)
	}
	for _, query := range asked {
		s.lists[query] = &termList{documents: near[query]}
	}
	parallel.For(len(asked), parallel.Func(func(i int) {
		c := parallel.Get[classSums]()
		defer parallel.Put(c)
		if len(c.query) < len(s.classOf) {
			c.query = make([]float32, len(s.classOf))
		}
		own, weights := q.Sparse.Row(i)
		for k, j := range own {
			c.query[j] = weights[k]
		}
		list := s.lists[asked[i]]
		list.sums.Reset(len(s.classes))
		for _, document := range list.documents {
			row, _ := slices.BinarySearch(listed, document)
			columns, values := d.Sparse.Row(row)
			list.rows = append(list.rows, row)
			c.appendProducts(&list.sums, s, columns, values, func(k int) float32 { return c.query[columns[k]] })
		}
		c.appendProducts(&list.sums, s, own, weights, func(k int) float32 { return weights[k] })
		for _, j := range own {
			c.query[j] = 0
		}
	}))
	return s, nil
}

// classify gives each feature its class.
func (s *TermStatistics) classify(p *feature.Pipeline, queries *mat.CSR[float32]) {
	uses := make([]int, p.Width())
	n, _ := queries.Dims()
	for i := range n {
		columns, _ := queries.Row(i)
		for _, j := range columns {
			uses[j]++
		}
	}
	s.parameters = sharedParameters
	places, frequencies := map[termClass]int32{}, p.Frequencies()
	for j, frequency := range frequencies {
		c := termClass{kind: -1}
		term, isTerm := p.Term(j)
		if isTerm {
			idf := 1 - math.Log(frequency)
			c = termClass{digit: term.Digit, start: term.Start, rarity: math.Round(4*math.Log(idf/5)) / 4}
		}
		if term.NGram > 0 {
			c.kind = traitNGram + max(term.NGram-2, 0)
		} else if term.Pair {
			c.kind = traitPair
		} else if uses[j] >= commonQueries && !term.Hashed { // A bucket's own weight would reveal its terms.
			c.own = s.parameters
			s.parameters++
		}
		place, ok := places[c]
		if !ok {
			place = int32(len(s.classes))
			places[c] = place
			s.classes = append(s.classes, c)
		}
		s.classOf = append(s.classOf, place)
	}
}

// classSums is scratch space for summing by class.
type classSums struct {
	query   []float32 // dense, and zero between uses
	byClass []float64 // zero between uses
	classes []int32
	sums    []float64
}

// appendProducts appends a row with each class's sum of values[k]·other(k).
func (c *classSums) appendProducts(
	to *mat.CSR[float64], s *TermStatistics, columns []int32, values []float32, other func(k int) float32,
) {
	if len(c.byClass) < len(s.classes) {
		c.byClass = make([]float64, len(s.classes))
	}
	c.classes, c.sums = c.classes[:0], c.sums[:0]
	for k, j := range columns {
		if product := float64(values[k] * other(k)); product != 0 {
			class := s.classOf[j]
			if c.byClass[class] == 0 {
				c.classes = append(c.classes, class)
			}
			c.byClass[class] += product
		}
	}
	slices.Sort(c.classes)
	c.classes = slices.Compact(c.classes)
	for _, class := range c.classes {
		c.sums, c.byClass[class] = append(c.sums, c.byClass[class]), 0
	}
	to.AppendRow(c.classes, c.sums)
}

// A termExample is a list that holds some of its query's matches.
type termExample struct {
	*termList
	judged []objective.Graded
}

func (s *TermStatistics) examples(topics []objective.Topic) (examples []termExample) {
	places := map[int]int{}
	for _, t := range topics {
		list, ok := s.lists[t.Query]
		if !ok {
			continue
		}
		clear(places)
		for place, document := range list.documents {
			places[document] = place
		}
		if judged := t.AppendGraded(nil, places); len(judged) > 0 && judged[0].Grade > 0 {
			examples = append(examples, termExample{list, judged})
		}
	}
	return examples
}

// squaredWeights returns each class's v.
func (s *TermStatistics) squaredWeights(p []float64) []float64 {
	v := make([]float64, len(s.classes))
	for c, class := range s.classes {
		class.each(func(parameter int, factor float64) { v[c] += factor * p[parameter] })
	}
	asm.Exp(v, v)
	return v
}

// gradient returns the sum of the examples' losses, plus the prior's, and sets grad for the parameters p.
func (s *TermStatistics) gradient(grad, p []float64, examples []termExample) (loss float64) {
	clear(grad)
	v := s.squaredWeights(p)
	dv := make([]float64, len(v))
	dot := func(a *mat.CSR[float64], row int) (sum float64) {
		classes, sums := a.Row(row)
		for k, c := range classes {
			sum += v[c] * sums[k]
		}
		return sum
	}
	add := func(factor float64, a *mat.CSR[float64], row int) {
		classes, sums := a.Row(row)
		for k, c := range classes {
			dv[c] += factor * sums[k]
		}
	}
	const tiny = 1e-30 // A text that an encoder found may have no terms, and then its scores are 0.
	n := len(s.logCounts)
	squares, scales, dLogScales := make([]float64, n), make([]float64, n), make([]float64, n)
	for i, logCount := range s.logCounts {
		squares[i] = max(dot(&s.squares, i), tiny)
		scales[i] = math.Exp(p[logSharpness]+p[lengthPower]*logCount) / math.Sqrt(squares[i])
	}
	var logits, slopes [NearDocuments]float64
	for _, e := range examples {
		last := len(e.rows)
		square, dLogScale := max(dot(&e.sums, last), tiny), 0.0
		for k, row := range e.rows {
			logits[k] = dot(&e.sums, k) * scales[row] / math.Sqrt(square)
		}
		slopes = logits
		loss += objective.QueryLoss(slopes[:last], e.judged)
		for k, row := range e.rows {
			add(slopes[k]*scales[row]/math.Sqrt(square), &e.sums, k)
			dLogScales[row] += slopes[k] * logits[k]
			dLogScale += slopes[k] * logits[k]
		}
		add(-dLogScale/(2*square), &e.sums, last)
	}
	for i, d := range dLogScales {
		add(-d/(2*squares[i]), &s.squares, i)
		grad[logSharpness] += d
		grad[lengthPower] += d * s.logCounts[i]
	}
	for c, class := range s.classes {
		class.each(func(parameter int, factor float64) { grad[parameter] += factor * dv[c] * v[c] })
	}
	for i, deviation := range p {
		precision := float64(ownPrecision)
		if i < sharedParameters {
			deviation, precision = deviation-termPrior[i], traitPrecision
		}
		if i == lengthPower {
			precision = powerPrecision
		}
		loss, grad[i] = loss+precision*deviation*deviation/2, grad[i]+precision*deviation
	}
	return loss
}

// Learn returns the weights that suit some topics.
func (s *TermStatistics) Learn(ctx context.Context, topics []objective.Topic) (*embedding.Terms, error) {
	examples := s.examples(topics)
	p, grad := make([]float64, s.parameters), make([]float64, s.parameters)
	copy(p, termPrior[:])
	task := train.Task[float64]{
		Weights: p, Grad: grad, Batches: termSteps,
		Gradient: func(train.Step[float64]) (float64, int, error) { return s.gradient(grad, p, examples), 1, nil },
	}
	optimizer := pgd.Options[float64]{Method: pgd.Adam}
	opts := train.Options[float64]{Optimizer: optimizer, Rate: termRate, Cosine: true, Epochs: 1}
	if _, err := train.Run(ctx, task, opts); err != nil {
		return nil, err
	}
	t := &embedding.Terms{
		Weights: make([]float32, len(s.classOf)),
		Lengths: embedding.Lengths{Power: min(max(p[lengthPower], 0), maxPower), Longest: s.longest},
	}
	v := s.squaredWeights(p)
	for j, class := range s.classOf {
		t.Weights[j] = float32(math.Sqrt(v[class]))
	}
	return t, nil
}
