package objective

// This file holds the contrastive loss, from which a model learns to search.
//
// A query should be nearer to each of its matches than to any other document. A batch
// holds some queries, a few matches of each, and documents that are hard to tell from
// those. Every query is compared with all the batch's documents, by
//
//	logit = (q·d − ½‖d‖²)/τ
//
// which is −½‖q − d‖²/τ but for a term that all of a query's logits share. Let e be the
// exponential of a logit, and N the sum of e over the documents that are not known to
// match. Each match then competes with those alone, and never with another match:
//
//	loss = Σ share · −log(e/(e + N))
//
// where a match's share is its part of the grades of the query's matches in the batch.
// The gradient for its logit is −share·N/(e + N), and that for another document's is its
// own e times Σ share/(e + N). Documents are never compared with each other, so two that
// answer one query are not thereby drawn together, and no chain of pairs forms a class.

import (
	"math"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

// A Graded is a position in a list of documents, with that document's grade for some query.
type Graded struct{ Place, Grade int }

// QueryLoss returns one query's loss, and replaces its logits with the gradient for
// them. judged lists the matches, each once, and the excluded documents.
func QueryLoss[T mat.Float](logits []T, judged []Graded) (loss float64) {
	var buffer [16]float64
	matches, total := buffer[:0], 0.0
	for _, j := range judged {
		matches = append(matches, float64(logits[j.Place]))
		total += float64(max(j.Grade, 0))
		logits[j.Place] = -math.MaxFloat32
	}
	if len(judged) == len(logits) || total == 0 {
		clear(logits)
		return 0
	}
	greatest := asm.Max(logits)
	for i, logit := range logits {
		logits[i] = max(logit-greatest, -60)
	}
	logN := float64(greatest) + float64(asm.Softmax(logits, logits))
	pushed := 0.0 // the sum of the gradients for the documents that do not match
	for k, j := range judged {
		share, margin := float64(max(j.Grade, 0))/total, logN-matches[k]
		loss += share * (max(margin, 0) + math.Log1p(math.Exp(-math.Abs(margin))))
		matches[k] = share / (1 + math.Exp(-margin))
		pushed += matches[k]
	}
	asm.Scale(T(pushed), logits)
	for k, j := range judged {
		logits[j.Place] = T(-matches[k])
	}
	return loss
}

// contrastLoss differentiates the loss on batches, and keeps its memory between them.
type contrastLoss[T mat.Float] struct {
	temperature float64
	normalize   bool // embeddings are first scaled to unit length

	unit, logits mat.Dense[T]
	inverses     []T // one over each embedding's length
	perDoc       []T // scratch space with a number for each document
}

// gradient returns the mean loss of a batch, and sets dz to its gradient. The rows of z
// are a query for each list of judged, and then the documents.
func (l *contrastLoss[T]) gradient(dz, z *mat.Dense[T], judged [][]Graded) (loss float64) {
	n, m := z.Dims()
	b, u := len(judged), z
	if l.normalize {
		l.unit.Resize(n, m)
		u, l.inverses = &l.unit, slice.Resize(l.inverses, n)
		for i := range n {
			l.inverses[i] = asm.Normalize(u.Row(i), z.Row(i))
		}
	}
	queries, documents := u.Slice(0, b, 0, m), u.Slice(b, n, 0, m)
	l.logits.Resize(b, n-b)
	l.perDoc = slice.Resize(l.perDoc, n-b)
	for j := range l.perDoc {
		l.perDoc[j] = asm.Dot(documents.Row(j), documents.Row(j))
	}
	mat.Mul(&l.logits, queries, documents.T())
	mat.AddToRows(&l.logits, -0.5, l.perDoc)
	mat.Scale(T(1/l.temperature), &l.logits)
	for i := range b {
		loss += QueryLoss(l.logits.Row(i), judged[i]) / float64(b)
	}
	mat.Scale(T(1/(l.temperature*float64(b))), &l.logits)

	mat.Mul(dz.Slice(0, b, 0, m), &l.logits, documents)
	mat.Mul(dz.Slice(b, n, 0, m), l.logits.T(), queries)
	mat.ColumnSums(l.perDoc, &l.logits)
	for j, sum := range l.perDoc {
		asm.Axpy(-sum, documents.Row(j), dz.Row(b+j))
	}
	if l.normalize {
		normalizeBackward(dz, u, l.inverses)
	}
	return loss
}
