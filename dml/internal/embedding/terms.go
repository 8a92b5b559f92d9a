package embedding

// This file holds the exact part of a search model, which matches the terms themselves.
//
// A few learned components cannot hold a part number or a rare name, so a model that
// searches text is blended with the terms themselves (blend.go). There each term has a
// learned weight w, and a row x of n terms becomes
//
//	s · (w∘x)/‖w∘x‖,  followed by  √(1 − s²),     where s = min(1, n/longest)^power
//
// Unit length alone favours short documents, since each of their few terms weighs so
// much. The factor s makes up for that, as BM25's b does. Queries have the power 0, so
// their last number is 0. That number brings every document to unit length, and so the
// nearest document is the one of the greatest inner product. For the same reason an empty
// text has s = 0. It would otherwise be nearer to every query than most documents are.

import (
	"fmt"
	"math"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/dml/internal/rowview"
)

// Terms holds w, and the constants of s. The zero value weighs all terms alike.
type Terms struct {
	// Weights has one for each feature, or is nil if all are 1. Any features past its end are left out. Those
	// are a pretrained encoder's, which only the learned part reads.
	Weights []float32
	Lengths
}

// Lengths holds the constants of s.
type Lengths struct {
	Power   float64 `json:"power"`
	Longest float64 `json:"longest"`
}

// Symmetric returns t without the weighting by length, which is the form for queries.
func (t *Terms) Symmetric() *Terms { return &Terms{Weights: t.Weights} }

// counted returns the part of a row that t counts. The row is dense if columns is nil.
func (t *Terms) counted(columns []int32, values []float32) ([]int32, []float32) {
	if t.Weights == nil {
		return columns, values
	} else if columns == nil {
		return nil, values[:min(len(values), len(t.Weights))]
	}
	n, _ := slices.BinarySearch(columns, int32(len(t.Weights)))
	return columns[:n], values[:n]
}

// apply weights and normalizes that part of a row in place, and returns the number that follows it.
func (t *Terms) apply(columns []int32, values []float32) float32 {
	terms := 0
	for k, v := range values {
		if v != 0 {
			terms++
		}
		if t.Weights != nil && columns != nil {
			values[k] *= t.Weights[columns[k]]
		} else if t.Weights != nil {
			values[k] *= t.Weights[k]
		}
	}
	if terms == 0 {
		return 1
	}
	asm.Normalize(values, values)
	if t.Power == 0 {
		return 0
	}
	s := math.Pow(min(1, float64(terms)/t.Longest), t.Power)
	asm.Scale(float32(s), values)
	return float32(math.Sqrt(1 - s*s))
}

// Weigh returns sparse rows with their terms weighted, and with the number that follows them.
func (t *Terms) Weigh(rows data.Rows) data.Rows { return weightedRows{rows, t} }

// weightedRows are sparse rows with their terms weighted.
type weightedRows struct {
	rows  data.Rows
	terms *Terms
}

func (w weightedRows) Dims() (rows, cols int) {
	rows, cols = w.rows.Dims()
	return rows, cols + 1
}

func (w weightedRows) Read(b *data.Batch[float32], rows []int) error {
	_, d := w.rows.Dims()
	return rowview.Rewrite(b, w.rows, rows, d+1, func(columns []int32, values []float32) ([]int32, []float32) {
		columns, values = w.terms.counted(columns, values)
		if last := w.terms.apply(columns, values); last != 0 {
			return append(columns, int32(d)), append(values, last)
		}
		return columns, values
	})
}

func (t *Terms) store(f *modelfile.File) {
	f.Set("terms", t.Lengths)
	modelfile.SetFloats(f, "terms.weight", t.Weights)
}

// restoreTerms returns nil if the file has no term weights.
func restoreTerms(f *modelfile.File, features int) (t *Terms, err error) {
	if !f.Has("terms") {
		return nil, nil
	}
	t = new(Terms)
	if err := f.Get("terms", &t.Lengths); err != nil {
		return nil, err
	}
	if t.Weights, err = modelfile.Floats[float32](f, "terms.weight", -1); err != nil {
		return nil, err
	}
	outOfRange := func(w float32) bool { return w <= 0 || w > 1e6 }
	if t.Power < 0 || t.Power > 0 && t.Longest < 1 || len(t.Weights) > features ||
		slices.ContainsFunc(t.Weights, outOfRange) {
		return nil, fmt.Errorf("%w: its weights for the terms are out of range", modelfile.ErrDamaged)
	}
	return t, nil
}
