package array

// This file detects the columns whose variation is lost when their values are rounded to
// float32.

import (
	"fmt"
	"math"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/check"
)

// RoundingRows is the number of rows that a reader shows to a [Rounding].
const RoundingRows = 100

// Rounding finds the columns whose differences are lost in float32, such as
// times that are seconds apart and near 1.7e9. The zero value is ready to use.
type Rounding struct{ columns []rounded }

type rounded struct {
	first  float64 // the first value that is not a gap
	varies bool
	worst  float64 // the largest rounding error
}

// Observe takes a value of column j as the file has it.
func (r *Rounding) Observe(j int, v float64) {
	for len(r.columns) <= j {
		r.columns = append(r.columns, rounded{first: math.NaN()})
	}
	if !(math.Abs(v) <= math.MaxFloat32) {
		return
	}
	c := &r.columns[j]
	if math.IsNaN(c.first) {
		c.first = v
	}
	c.varies = c.varies || v != c.first
	if e := math.Abs(v - float64(float32(v))); e > c.worst {
		c.worst = e
	}
}

const (
	// A rounding error below minError is ignored. It may come from a constant near 1 that
	// varies only in its last digits.
	minError = 1e-5

	// A column is lost if all its values lie within maxSpread rounding errors of the first.
	maxSpread = 16
)

// Check adds a warning to t about the first column that is lost. If all of t's features are
// lost, it returns an error instead.
func (r *Rounding) Check(t *data.Table) error {
	var lost []int
	for j, c := range r.columns {
		isLost := c.varies && c.worst > minError
		for i := 0; isLost && i < t.Len(); i++ {
			isLost = !(math.Abs(float64(t.Numbers.At(i, j))-c.first) > maxSpread*c.worst)
		}
		if isLost {
			lost = append(lost, j)
		}
	}
	if lost == nil {
		return nil
	}
	c := r.columns[lost[0]]
	message := fmt.Sprintf("float32's rounding moves the values of %s by up to %.2g, which hides their differences; "+
		"subtract a constant such as %.0f from them", check.NumericColumn(t, lost[0]), c.worst, c.first)
	if len(lost) == len(r.columns) && len(t.Categories)+len(t.Texts) == 0 {
		return fmt.Errorf("%w: %s", data.ErrLimit, message)
	}
	t.Warnings = append(t.Warnings, message)
	return nil
}
