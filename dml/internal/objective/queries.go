package objective

// This file draws batches of queries and documents, for the contrastive loss (contrast.go).

import (
	"math/rand/v2"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer/network"
)

// Queries is what the contrastive loss learns from. The network's rows are the documents, and
// the queries from FirstQuery on.
type Queries struct {
	Topics                []Topic
	Near                  [][]int // the nearest documents to each query
	Documents, FirstQuery int

	Batch, Negatives int
	Temperature      float64
	UnitLength       bool

	// Fixed, if not nil, sets z to the embeddings of some documents. Only the queries then pass
	// through the network.
	Fixed func(z *mat.Dense[float32], documents []int) error
}

// New returns the objective.
func (q Queries) New() network.Objective[float32] {
	loss := contrastLoss[float32]{temperature: q.Temperature, normalize: q.UnitLength}
	return &contrastive{Queries: q, hard: q.hardNegatives(), loss: loss}
}

// hardNegatives returns each query's nearest documents, without those that are known to match it.
func (q Queries) hardNegatives() [][]int {
	hard := make([][]int, len(q.Near))
	for _, t := range q.Topics {
		hard[t.Query] = slices.DeleteFunc(slices.Clone(q.Near[t.Query]), func(document int) bool {
			rulesOut := func(j data.Judgement) bool { return j.Document == document && j.Grade != 0 }
			return slices.ContainsFunc(t.Judgements, rulesOut)
		})
	}
	return hard
}

type contrastive struct {
	Queries
	hard  [][]int
	loss  contrastLoss[float32]
	batch contrastBatch
	rows  []int

	all, dAll mat.Dense[float32] // the queries' embeddings and then the fixed ones, and their gradient
}

func (c *contrastive) Draw(_ int, seed uint64) []int {
	c.batch.draw(c.Topics, c.hard, c.Batch, c.Negatives, c.Documents, seed)
	c.rows = c.rows[:0]
	for _, query := range c.batch.queries {
		c.rows = append(c.rows, c.FirstQuery+query)
	}
	if c.Fixed == nil {
		c.rows = append(c.rows, c.batch.documents...)
	}
	return c.rows
}

func (c *contrastive) Loss(dz, z *mat.Dense[float32]) (float64, error) {
	if c.Fixed == nil {
		return c.loss.gradient(dz, z, c.batch.judged), nil
	}
	queries, m := z.Dims()
	n := queries + len(c.batch.documents)
	c.all.Resize(n, m)
	c.dAll.Resize(n, m)
	copy(c.all.Data(), z.Data())
	if err := c.Fixed(c.all.Slice(queries, n, 0, m), c.batch.documents); err != nil {
		return 0, err
	}
	loss := c.loss.gradient(&c.dAll, &c.all, c.batch.judged)
	copy(dz.Data(), c.dAll.Data())
	return loss, nil
}

// A contrastBatch is the queries and documents of one step.
type contrastBatch struct {
	queries, documents []int
	judged             [][]Graded // of each query

	topics []Topic
	places map[int]int // of the documents
}

// A query adds to its batch up to batchMatches matches and batchMisses irrelevant documents.
const batchMatches, batchMisses = 3, 2

// draw fills the batch with up to size topics. Each adds some of its hard negatives, or if it
// has none a random one of the n documents. The batch depends only on the seed.
func (b *contrastBatch) draw(topics []Topic, hard [][]int, size, negatives, n int, seed uint64) {
	if b.places == nil {
		b.places = map[int]int{}
	}
	clear(b.places)
	b.queries, b.documents, b.topics = b.queries[:0], b.documents[:0], b.topics[:0]
	add := func(document int) {
		if _, ok := b.places[document]; !ok {
			b.places[document] = len(b.documents)
			b.documents = append(b.documents, document)
		}
	}
	rng := rand.New(rand.NewPCG(seed, 0xba7c4))
	size = min(size, len(topics))
	for k := range size {
		// One topic comes from each of size equal runs, so that none is drawn twice.
		from, to := int(int64(k)*int64(len(topics))/int64(size)), int(int64(k+1)*int64(len(topics))/int64(size))
		t := topics[from+rng.IntN(to-from)]
		b.queries, b.topics = append(b.queries, t.Query), append(b.topics, t)
		for range min(batchMatches, t.matches) {
			add(t.Judgements[rng.IntN(t.matches)].Document)
		}
		for range min(batchMisses, t.misses) {
			add(t.Judgements[t.matches+rng.IntN(t.misses)].Document)
		}
		near := hard[t.Query]
		for range min(negatives, len(near)) {
			add(near[rng.IntN(len(near))])
		}
		if min(negatives, len(near)) == 0 {
			add(rng.IntN(n))
		}
	}
	b.judged = slice.Resize(b.judged, size)
	for i, t := range b.topics {
		b.judged[i] = t.AppendGraded(b.judged[i][:0], b.places)
	}
}
