package records

// This file writes the results as CSV.

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/evenness/evenness/data/load"
	"github.com/evenness/evenness/dml/match"
	"github.com/evenness/evenness/internal/atomicfile"
	"github.com/evenness/evenness/internal/formula"
)

func (f *matchFlags) write(m matching) (err error) {
	if f.save != "" {
		err = m.Matcher.Save(f.save)
	}
	if f.output != "" && err == nil {
		err = writeCSV(f.output, func(add func(cells ...[]string)) {
			if m.Clusters != nil {
				m.listClusters(add, f.explain)
			} else {
				m.listMatches(add, f.explain)
			}
		})
	}
	if f.review != "" && err == nil {
		err = writeCSV(f.review, func(add func(cells ...[]string)) { m.listForReview(add, f.reviewSize) })
	}
	return err
}

// writeCSV writes the rows that list adds, each in some parts. No cell is left in a form that a spreadsheet runs.
func writeCSV(path string, list func(add func(cells ...[]string))) error {
	return atomicfile.Write(path, func(w io.Writer) error {
		out := csv.NewWriter(w)
		if strings.HasSuffix(strings.ToLower(path), ".tsv") {
			out.Comma = '\t'
		}
		list(func(cells ...[]string) {
			row := slices.Concat(cells...)
			for j, cell := range row {
				row[j] = formula.Guard(cell)
			}
			_ = out.Write(row) // Error reports any failure.
		})
		out.Flush()
		return out.Error()
	})
}

func headings(r *load.Records, prefix string) (names []string) {
	for _, c := range r.Written {
		names = append(names, prefix+c.Name)
	}
	return names
}

func cellsOf(r *load.Records, row int) []string {
	cells := make([]string, len(r.Written))
	for j, c := range r.Written {
		cells[j] = c.Values[row]
	}
	return cells
}

// nameOf returns a row's id, or else its number from 1.
func nameOf(r *load.Records, row int) string {
	if names := r.RowNames(); names != nil {
		return names[row]
	}
	return strconv.Itoa(row + 1)
}

func probability(p float64) string { return strconv.FormatFloat(p, 'f', 4, 64) }

// why sums up the columns of a pair, as in "same: name, zip; different: phone".
func (m matching) why(pair match.Match) string {
	var parts []string
	reasons := m.Explain(pair.Left, pair.Right)
	for _, verdict := range []string{"same", "similar", "different", "missing"} {
		var columns []string
		for _, r := range reasons {
			if r.Verdict == verdict {
				columns = append(columns, r.Column)
			}
		}
		if columns != nil {
			parts = append(parts, verdict+": "+strings.Join(columns, ", "))
		}
	}
	return strings.Join(parts, "; ")
}

func (m matching) listClusters(add func(cells ...[]string), explain bool) {
	own, added := headings(m.left, ""), []string{"cluster", "probability"}
	links := map[int]match.Match{} // each row's likeliest
	if explain {
		added = append(added, "matches", "why")
		for _, pair := range m.Matches {
			reversed := match.Match{Left: pair.Right, Right: pair.Left, Probability: pair.Probability}
			for _, link := range []match.Match{pair, reversed} {
				if link.Probability > links[link.Left].Probability {
					links[link.Left] = link
				}
			}
		}
	}
	for k := range added {
		for slices.ContainsFunc(own, func(name string) bool { return strings.EqualFold(name, added[k]) }) {
			added[k] = "new_" + added[k]
		}
	}
	add(own, added)
	for row, cluster := range m.Clusters {
		cells := []string{strconv.Itoa(cluster), probability(m.Confidences[row]), "", ""}
		if link, ok := links[row]; ok {
			cells[2], cells[3] = nameOf(m.left, link.Right), m.why(link)
		}
		add(cellsOf(m.left, row), cells[:len(added)])
	}
}

func (m matching) listMatches(add func(cells ...[]string), explain bool) {
	added := []string{"left", "right", "probability"}
	if explain {
		added = append(added, "why")
	}
	add(added, headings(m.left, "left_"), headings(m.right, "right_"))
	for _, pair := range m.Matches {
		cells := []string{nameOf(m.left, pair.Left), nameOf(m.right, pair.Right), probability(pair.Probability)}
		if explain {
			cells = append(cells, m.why(pair))
		}
		add(cells, cellsOf(m.left, pair.Left), cellsOf(m.right, pair.Right))
	}
}

var reviewHeadings = []string{"left", "right", "match", "probability", "left_record", "right_record", "why"}

func (m matching) listForReview(add func(cells ...[]string), size int) {
	add(reviewHeadings)
	for _, pair := range m.Uncertain(size) {
		add([]string{nameOf(m.left, pair.Left), nameOf(m.right, pair.Right), "", probability(pair.Probability),
			textOf(m.left, pair.Left), textOf(m.right, pair.Right), m.why(pair)})
	}
}

// textOf returns the cells of a row that were compared, on one line.
func textOf(r *load.Records, row int) string {
	var cells []string
	for _, c := range r.Texts {
		cells = append(cells, strings.Join(strings.Fields(c.Values[row]), " "))
	}
	return strings.Join(cells, " | ")
}
