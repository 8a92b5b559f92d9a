package delimited

// This file holds the rules of [data.ReadOptions.Format2]. Checkpoints depend on them, so they never change.

import (
	"regexp"
	"slices"
	"strings"

	"github.com/evenness/evenness/data/internal/column"
)

var (
	format2Gap = regexp.MustCompile(`(?i)^(|na|n/a|#n/a|<na>|nan|null|none|\?)$`)
	format2ID  = regexp.MustCompile(`(?i:^(index|row|uuid)$|[_ .-]id$)|[a-z]I[dD]$`)
)

// format2Cells returns the sampled cells of column j that are not gaps.
func (l *layout) format2Cells(j int) (cells []string) {
	for _, r := range l.rows {
		if j < len(r.cells) && !format2Gap.MatchString(r.cells[j]) {
			cells = append(cells, r.cells[j])
		}
	}
	return cells
}

// findFormat2IDs is [roles.findIDs]. The column "id" names the rows, or else the first that identifies them.
func (r *roles) findFormat2IDs() {
	for _, j := range r.Left() {
		name := r.Columns[j].Name
		isID := strings.EqualFold(name, "id")
		isPandasIndex := name == "" && j == 0 || strings.EqualFold(name, "unnamed: 0")
		switch {
		case r.isPadding(j):
			r.Take(j)
		case r.header == nil:
		case isID, isPandasIndex, format2ID.MatchString(name) && r.distinct(j) == len(r.rows):
			r.Take(j)
			if r.ID < 0 || isID && r.Options.ID == "" {
				r.ID = j
			}
		}
	}
}

// inferFormat2Features is [roles.inferFeatures]. It goes by the sample, and leaves no column undecided.
func (r *roles) inferFormat2Features(columns []int, chosen bool) {
	for _, j := range columns {
		cells := r.format2Cells(j)
		n, distinct := len(cells), len(slices.Compact(slices.Sorted(slices.Values(cells))))
		switch {
		case r.Columns[j].Kind < column.Words:
			r.Numbers = append(r.Numbers, j)
		case distinct <= max(n/2, min(n-1, 10)):
			r.Categories = append(r.Categories, j)
		case r.Options.Text == nil || chosen:
			r.Texts = append(r.Texts, j)
		}
	}
}
