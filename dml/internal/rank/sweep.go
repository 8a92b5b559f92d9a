package rank

// This file ranks a gallery under many blends at once.
//
// A blend's squared distance is a weighted sum of those of its parts. So one pass over
// the gallery can rank it under every blend: for a block of documents it finds each
// part's distances from a query, and then each blend costs only a sum and a scan for
// the few documents that enter its list.

import (
	"context"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/internal/nearest"
	"github.com/evenness/evenness/dml/internal/rowview"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

// A Part is the queries and documents in one of a blend's spaces. Dense ones should be near
// its origin, so that their distances do not suffer cancellation.
type Part struct {
	Queries, Documents data.Rows

	asked *data.Batch[float32]  // the queries, once they are read
	kept  []*mat.Dense[float32] // the distances to each block, for later sweeps
}

const (
	sweepBlock = 4096    // documents that are read at once
	maxKept    = 1 << 22 // the most distances that a part caches
)

// Sweep returns, for each mix and each query, the depth nearest documents. A mix
// holds a factor for each part's squared distance.
func Sweep(ctx context.Context, parts []*Part, mixes [][]float32, depth int) ([][][]int, error) {
	q, _ := parts[0].Queries.Dims()
	n, _ := parts[0].Documents.Dims()
	blocks, distances := make([]partBlock, len(parts)), make([]*mat.Dense[float32], len(parts))
	best := make([]nearest.Best, q*len(mixes))
	for i := range best {
		best[i].Reset(depth, nearest.Beyond(0))
	}
	all := slice.UpTo(n)
	for first := 0; first < n; first += sweepBlock {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		rows := all[first:min(first+sweepBlock, n)]
		for k, p := range parts {
			var err error
			if distances[k], err = p.distances(&blocks[k], rows); err != nil {
				return nil, err
			}
		}
		parallel.For(q, parallel.Func(func(query int) {
			s := parallel.Get[sweepScratch]()
			defer parallel.Put(s)
			s.mixed = slice.Resize(s.mixed, len(rows))
			for m, factors := range mixes {
				clear(s.mixed)
				for k, factor := range factors {
					if factor != 0 {
						asm.Axpy(-factor, distances[k].Row(query), s.mixed)
					}
				}
				offerAll(&best[m*q+query], s.mixed, first)
			}
		}))
	}
	rankings := make([][]int, len(best))
	for i := range best {
		for _, key := range best[i].Sorted() {
			rankings[i] = append(rankings[i], key.Row())
		}
	}
	return slices.Collect(slices.Chunk(rankings, q)), nil
}

type sweepScratch struct{ mixed []float32 }

// offerAll offers the documents from first on, given their negated squared distances.
func offerAll(best *nearest.Best, negated []float32, first int) {
	for i := 0; ; i++ {
		skipped := asm.FirstAbove(negated[i:], -best.Limit().Squared())
		i += skipped
		if i == len(negated) {
			return
		}
		best.Offer(nearest.MakeKey(-negated[i], first+i))
	}
}

// A partBlock is scratch space for a block of a part's documents.
type partBlock struct {
	documents data.Batch[float32]
	squares   []float32        // of their lengths
	postings  mat.CSR[float32] // if they are sparse
	distances mat.Dense[float32]
}

// distances returns the squared distances from each query to a block of the documents.
func (p *Part) distances(b *partBlock, rows []int) (_ *mat.Dense[float32], err error) {
	if block := rows[0] / sweepBlock; block < len(p.kept) {
		return p.kept[block], nil
	}
	if p.asked == nil {
		if p.asked, err = rowview.ReadAll(p.Queries); err != nil {
			return nil, err
		}
	}
	if err := p.Documents.Read(&b.documents, rows); err != nil {
		return nil, err
	}
	b.squares = b.squares[:0]
	for i := range rows {
		b.squares = append(b.squares, squaredLength(&b.documents, i))
	}
	q, _ := p.asked.Dims()
	b.distances.Resize(q, len(rows))
	if b.documents.IsSparse {
		b.documents.Sparse.Transpose(&b.postings)
	}
	parallel.For(q, parallel.Func(func(query int) {
		distances := b.distances.Row(query)
		asm.Affine(distances, 1, b.squares, squaredLength(p.asked, query))
		if !b.documents.IsSparse {
			return
		}
		columns, values := p.asked.Sparse.Row(query)
		for k, j := range columns {
			users, weights := b.postings.Row(int(j))
			for i, document := range users {
				distances[document] -= 2 * values[k] * weights[i]
			}
		}
	}))
	if !b.documents.IsSparse {
		mat.MulAdd(&b.distances, -2, &p.asked.Dense, b.documents.Dense.T())
	}
	if (rows[0]+len(rows))*q <= maxKept {
		p.kept = append(p.kept, b.distances.Clone())
	}
	return &b.distances, nil
}

func squaredLength(b *data.Batch[float32], i int) float32 {
	if b.IsSparse {
		_, values := b.Sparse.Row(i)
		return asm.Dot(values, values)
	}
	return asm.Dot(b.Dense.Row(i), b.Dense.Row(i))
}
