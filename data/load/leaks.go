package load

// This file detects target leakage: a column that holds the label under another name inflates a model's score.

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/internal/parallel"
)

// numericColumns yields the numeric columns that are in memory, each as a function of
// the row. Of sparse ones, it yields only those that a quarter of the rows use.
func numericColumns(t *data.Table) iter.Seq2[int, func(row int) float32] {
	return func(yield func(int, func(int) float32) bool) {
		width := t.Schema().Numbers
		for j := 0; t.Numbers != nil && j < width; j++ {
			if !yield(j, func(i int) float32 { return t.Numbers.At(i, j) }) {
				return
			}
		}
		if t.Sparse == nil {
			return
		}
		// The uses are estimated from about 64 rows. The stride is odd in case two classes alternate.
		uses, step := map[int32]int{}, t.Len()/64|1
		for i := 0; i < t.Len(); i += step {
			columns, _ := t.Sparse.Row(i)
			for _, j := range columns {
				uses[j] += step
			}
		}
		for _, j := range slices.Sorted(maps.Keys(uses)) {
			value := func(i int) float32 {
				columns, values := t.Sparse.Row(i)
				if k, found := slices.BinarySearch(columns, j); found {
					return values[k]
				}
				return 0
			}
			if 4*uses[j] >= t.Len() && !yield(int(j), value) {
				return
			}
		}
	}
}

// maxNamed is the most columns that are named for one fault.
const maxNamed = 5

// warnOfLeaks warns of each column that predicts the labels by itself.
func warnOfLeaks(t *data.Table) {
	s := sampleLabels(t.Labels)
	if s == nil {
		return
	}
	var leaks, ordered []string
	features := t.Schema().Numbers + len(t.Categories) + len(t.Texts)
	var columns []int
	var values []func(int) float32
	for j, value := range numericColumns(t) {
		columns, values = append(columns, j), append(values, value)
	}
	isLeak, isOrdered := make([]bool, len(columns)), make([]bool, len(columns))
	parallel.For(len(columns), parallel.Func(func(k int) {
		isLeak[k] = determines(s, func(i int) uint32 { return math.Float32bits(values[k](i)) })
		isOrdered[k] = !isLeak[k] && s.separates(values[k])
	}))
	for k, j := range columns {
		if isLeak[k] {
			leaks = append(leaks, check.NumericColumn(t, j))
		} else if isOrdered[k] {
			ordered = append(ordered, check.NumericColumn(t, j))
		}
	}
	if len(ordered) == 1 && features > 1 { // if several do, the classes are simply far apart
		leaks = append(leaks, ordered...)
	}
	for k, c := range slices.Concat(t.Categories, t.Texts) {
		isOnlyText := features == 1 && k >= len(t.Categories) // then equal values are just duplicate rows
		if !isOnlyText && determines(s, func(i int) string { return c.Values[i] }) {
			leaks = append(leaks, fmt.Sprintf("column %.60q", c.Name))
		}
	}
	for _, name := range leaks[:min(len(leaks), maxNamed)] {
		t.Warnings = append(t.Warnings, name+
			" alone gives away the label, so scores may flatter; "+
			"unless new rows will have it too, remove it or use Options.Ignore")
	}
}

// labelSample is some rows of a table, by class.
type labelSample struct {
	classes  [][]int
	rows     int
	minority int // the rows outside the largest class
}

// sampleLabels draws 2,000 rows, or ten for each class if that is more. It returns
// nil if there are too few rows to tell a leak from chance.
func sampleLabels(labels []string) *labelSample {
	index := map[string]int{}
	for _, label := range labels {
		if _, ok := index[label]; !ok {
			index[label] = len(index)
		}
	}
	s, largest := &labelSample{classes: make([][]int, len(index))}, 0
	share, random := float64(max(2000, 10*len(index)))/float64(len(labels)), rand.New(rand.NewPCG(1, 1))
	for i, label := range labels {
		draw := random.Float64()
		if draw < share && label != "" {
			class := &s.classes[index[label]]
			*class = append(*class, i)
			s.rows, largest = s.rows+1, max(largest, len(*class))
		}
	}
	s.classes = slices.DeleteFunc(s.classes, func(rows []int) bool { return rows == nil })
	s.minority = s.rows - largest
	if s.rows < max(20, 2*len(s.classes)) || s.minority < 5 {
		return nil
	}
	return s
}

// determines reports whether a column's value all but determines the class. The column must
// have few more values than there are classes. And predicting the commonest class of each
// value must make at most a twentieth of the errors of predicting the commonest class of all.
func determines[V comparable](s *labelSample, value func(row int) V) bool {
	most := make(map[V]int, 200) // each value's greatest count in any one class
	counts := map[V]int{}        // each value's count in the current class
	wrong := 0
	for k, rows := range s.classes {
		clear(counts)
		for _, i := range rows {
			v := value(i)
			counts[v]++
			if counts[v] > most[v] {
				most[v]++
			} else {
				wrong++
			}
			if 20*wrong > s.minority || len(most) > k+1+min(100, s.rows/10) {
				return false
			}
		}
	}
	return true
}

// separates reports whether each class has a range of a column's values to itself.
func (s *labelSample) separates(value func(row int) float32) bool {
	type span struct{ low, high float32 }
	isApart := func(a, b span) bool { return a.high < b.low || b.high < a.low }
	var spans []span
	for k, rows := range s.classes {
		own := span{value(rows[0]), value(rows[0])}
		for _, i := range rows {
			own = span{min(own.low, value(i)), max(own.high, value(i))}
		}
		if k > 0 && !isApart(own, spans[k-1]) { // most columns end here, at the second class
			return false
		}
		spans = append(spans, own)
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.low, b.low) })
	for k := 1; k < len(spans); k++ {
		if !isApart(spans[k-1], spans[k]) {
			return false
		}
	}
	return true
}
