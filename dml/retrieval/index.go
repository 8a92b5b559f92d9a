// Package retrieval finds exact nearest neighbours, and measures how well they
// share a query's labels.
//
// An [Index] holds a gallery of dense or sparse vectors, such as a model's
// embeddings, and searches it by Euclidean distance. [Evaluate] scores the
// rankings, and [Votes] turns them into predicted labels. [Scan] searches a gallery
// that is larger than memory, and [Verify] finds the distance up to which two
// rows should count as the same.
//
// Of two rows at the same distance, the one with the lower index comes first.
// Results are the same for any number of threads, and memory never holds a
// distance for every pair.
package retrieval

import (
	"fmt"
	"math"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/fault"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

// ErrNotFinite is wrapped by a [RowError] for a vector that cannot be ranked.
var ErrNotFinite = mat.ErrNotFinite

// errUnrankable is the cause in such a RowError.
var errUnrankable = fault.Errorf(fault.ErrNotFiniteData, "a value is NaN, infinite, or too large to square in float32")

// RowError names the vector that caused an error.
type RowError struct {
	Row     int  // from 0
	IsQuery bool // a query, not a row of the gallery
	Err     error
}

func (e *RowError) Error() string {
	if e.IsQuery {
		return fmt.Sprintf("query %d: %v", e.Row, e.Err)
	}
	return fmt.Sprintf("gallery row %d: %v", e.Row, e.Err)
}

// Unwrap returns the cause.
func (e *RowError) Unwrap() error { return e.Err }

// Neighbour is a row of the gallery that is near a query.
type Neighbour struct {
	Row      int     // from 0
	Distance float32 // Euclidean, not squared
}

// Index is a gallery prepared for search. It is safe for concurrent use.
type Index struct {
	rows, cols int
	dense      *denseGallery // one of these two is nil
	sparse     *sparseGallery
}

// NewIndex returns an index of gallery's rows. gallery must be stored by rows,
// and must not change afterwards. The first search makes a compact copy of it, and
// an index comes to hold between a quarter and five quarters as much again.
func NewIndex(gallery *mat.Dense[float32]) (*Index, error) {
	return newIndex(&data.Batch[float32]{Dense: *gallery})
}

// newIndexFromRows returns an index of a copy of gallery. Sparse rows stay sparse.
func newIndexFromRows(gallery data.Rows) (*Index, error) {
	n, _ := gallery.Dims()
	var all data.Batch[float32]
	if err := gallery.Read(&all, slice.UpTo(n)); err != nil {
		return nil, err
	}
	return newIndex(&all)
}

func newIndex(gallery *data.Batch[float32]) (*Index, error) {
	x := new(Index)
	x.rows, x.cols = gallery.Dims()
	if x.rows > math.MaxInt32 || !gallery.IsSparse && x.cols > data.MaxColumns {
		return nil, fmt.Errorf("a gallery of %d×%d is %w", x.rows, x.cols, data.ErrLimit)
	}
	if i := firstUnrankable(gallery); i >= 0 {
		return nil, &RowError{Row: i, Err: errUnrankable}
	}
	if gallery.IsSparse {
		x.sparse = newSparseGallery(&gallery.Sparse)
	} else {
		x.dense = newDenseGallery(&gallery.Dense)
	}
	return x, nil
}

// Dims returns the gallery's numbers of rows and columns.
func (x *Index) Dims() (rows, cols int) { return x.rows, x.cols }

// maxSquaredNorm keeps every score and squared distance finite: none is more
// than 16 times the largest squared norm.
const maxSquaredNorm = math.MaxFloat32 / 32

// firstUnrankable returns the first row that is not finite or is too long, or -1.
func firstUnrankable(b *data.Batch[float32]) int {
	n, _ := b.Dims()
	for i := range n {
		var values []float32
		if b.IsSparse {
			_, values = b.Sparse.Row(i)
		} else {
			values = b.Dense.Row(i)
		}
		if !(asm.Dot(values, values) <= maxSquaredNorm) {
			return i
		}
	}
	return -1
}

// appendRange appends from, from+1, …, to-1.
func appendRange(list []int, from, to int) []int {
	for i := from; i < to; i++ {
		list = append(list, i)
	}
	return list
}
