// Package temporal turns a long table of measurements, such as a hospital's
// laboratory tests, into one row of features for each id.
//
// Each item gives three features. The zeroth-order one is the mean of its values.
// The first-order one is the slope of their least-squares line, and the
// second-order one is the second derivative of their least-squares parabola.
// The UER paper names these orders but does not define them.
package temporal

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/mat"
)

// Options says how to read a long table. The zero value works.
type Options struct {
	// Time and Item are the names of those columns. The defaults are "time" and "item".
	Time, Item string

	// Order says how to read dates such as 03/04/2021. By default the dates must show it.
	Order Order

	// Items get their columns even if nothing is measured of them, so that a
	// test table can have all those of a training table.
	Items []string
}

// Features returns a table with a row for each of long's ids, in the order that
// they first appear, and three columns for each item, by name: ITEM.mean,
// ITEM.slope and ITEM.curvature. Time is in days, unless it is a plain number.
//
// long must have ids, its times and items as categories, and one column of
// numbers. An empty value is skipped. The mean of an item that an id lacks is a
// gap, and a derivative for which it has too few different times is 0. An id
// keeps its label, and its different texts joined by spaces. The result's Notes are
// about the times, and do not repeat long's.
func Features(long *data.Table, opts Options) (*data.Table, error) {
	at := data.MatchColumns(long.Schema().Categories, []string{cmp.Or(opts.Time, "time"), cmp.Or(opts.Item, "item")})
	if long.IDs == nil || long.Numbers == nil || long.Schema().Numbers != 1 || slices.Contains(at, -1) {
		return nil, fmt.Errorf("%s: %w: a long table needs a column each for the id, the time, the item and the value",
			long.Source, data.ErrColumns)
	}
	copied := *long // so that the notes about times are not added to the caller's table
	copied.Notes = nil
	long = &copied
	times, err := parseTimes(long, long.Categories[at[0]].Values, opts.Order)
	if err != nil {
		return nil, err
	}
	wide, rowOf, err := groupByID(long)
	if err != nil {
		return nil, err
	}

	type key struct {
		row  int
		item string
	}
	all, column := map[key]*series{}, map[string]int{}
	for _, item := range opts.Items {
		if item != "" {
			column[strings.ToLower(item)] = 0
		}
	}
	for i, item := range long.Categories[at[1]].Values {
		value := float64(long.Numbers.At(i, 0))
		if math.IsNaN(value) {
			continue
		} else if item == "" || math.IsInf(value, 0) {
			return nil, fmt.Errorf("%s: %w: a value must be finite and have an item", long.Where(i), data.ErrFormat)
		}
		k := key{rowOf[i], strings.ToLower(item)}
		if all[k] == nil {
			all[k], column[k.item] = new(series), 0
		}
		all[k].times, all[k].values = append(all[k].times, times[i]), append(all[k].values, value)
	}
	width := 3 * len(column)
	if width == 0 || width > data.MaxColumns || int64(width)*int64(len(wide.IDs)) > data.MaxValues {
		return nil, fmt.Errorf("%s: %w: %d ids with values for %d items do not make a table; "+
			"are the right columns named?", long.Source, data.ErrLimit, len(wide.IDs), len(column))
	}
	for _, item := range slices.Sorted(maps.Keys(column)) {
		column[item] = len(wide.Columns)
		wide.Columns = append(wide.Columns, item+".mean", item+".slope", item+".curvature")
	}
	unmeasured := []float32{float32(math.NaN()), 0, 0} // the features of an item that an id lacks
	wide.Numbers = mat.FromSlice(len(wide.IDs), width, slices.Repeat(unmeasured, len(wide.IDs)*len(column)))
	for k, s := range all {
		for order, feature := range s.features() {
			wide.Numbers.Set(k.row, column[k.item]+order, float32(feature))
		}
	}
	return wide, nil
}

// groupByID returns a table with a row for each of long's ids, with its label and texts.
// Row i of long belongs to row rowOf[i] of that table.
func groupByID(long *data.Table) (wide *data.Table, rowOf []int, err error) {
	var firsts []int
	rows := map[string]int{}
	for i, id := range long.IDs {
		if id == "" {
			return nil, nil, fmt.Errorf("%s: %w: the id is empty", long.Where(i), data.ErrFormat)
		} else if _, known := rows[id]; !known {
			rows[id] = len(firsts)
			firsts = append(firsts, i)
		}
		rowOf = append(rowOf, rows[id])
	}
	wide = long.Subset(firsts)
	wide.Categories, wide.Columns = nil, nil
	for i, label := range long.Labels {
		if own := &wide.Labels[rowOf[i]]; *own == "" {
			*own = label
		} else if label != "" && label != *own {
			return nil, nil, fmt.Errorf("%s: %w: id %q has the label %q here, but %q before",
				long.Where(i), data.ErrFormat, long.IDs[i], label, *own)
		}
	}
	for c, column := range long.Texts {
		parts, seen := make([][]string, len(firsts)), map[[2]string]bool{}
		for i, text := range column.Values {
			if pair := [2]string{long.IDs[i], text}; text != "" && !seen[pair] {
				seen[pair] = true
				parts[rowOf[i]] = append(parts[rowOf[i]], text)
			}
		}
		for row := range parts {
			wide.Texts[c].Values[row] = strings.Join(parts[row], " ")
		}
	}
	return wide, rowOf, nil
}

// A series is the measurements of one item for one id, in any order.
type series struct{ times, values []float64 }

// features returns the mean, the slope and the second derivative, and overwrites the series.
//
// The normal equations in 1, t and t² would be ill-conditioned for dates, whose squares
// differ only in their last digits. So those three are made orthogonal over the
// measured times, after which each coefficient is a single projection.
func (s *series) features() (features [3]float64) {
	distinct := len(slices.Compact(slices.Sorted(slices.Values(s.times))))
	centre := func(x []float64) float64 {
		mean := asm.Sum(x) / float64(len(x))
		asm.Affine(x, 1, x, -mean)
		return mean
	}
	project := func(basis, x []float64) float64 { return asm.Dot(basis, x) / asm.Dot(basis, basis) }
	features[0] = centre(s.values)
	if distinct > 1 {
		centre(s.times)
		features[1] = project(s.times, s.values)
	}
	if distinct > 2 {
		squares := make([]float64, len(s.times))
		asm.Mul(squares, s.times, s.times)
		centre(squares)
		asm.Axpy(-project(s.times, squares), s.times, squares)
		features[2] = 2 * project(squares, s.values)
	}
	return features
}
