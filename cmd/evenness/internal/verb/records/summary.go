package records

// This file prints what was found.

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/evenness/evenness/cmd/evenness/internal/show"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/dml/match"
)

// shownMatches is how many matches the text shows, from the likeliest to the least.
const shownMatches = 4

type summary struct {
	Rows          int            `json:"rows"`
	OtherRows     int            `json:"other_rows,omitempty"`
	Columns       []match.Column `json:"columns"`
	Clusters      []int          `json:"clusters,omitzero"`
	Probabilities []float64      `json:"probabilities,omitzero"`
	Matches       []namedMatch   `json:"matches,omitzero"`
	Check         *match.Check   `json:"check,omitempty"`
	*match.Scores

	matching matching
	flags    *matchFlags
}

type namedMatch struct {
	Left        string         `json:"left"`
	Right       string         `json:"right"`
	Probability float64        `json:"probability"`
	Why         []match.Reason `json:"why,omitempty"`
}

func (f *matchFlags) summarize(m matching) *summary {
	s := &summary{
		Rows: m.left.Len(), Columns: m.Matcher.Compared(), Clusters: m.Clusters, Probabilities: m.Confidences,
		matching: m, flags: f,
	}
	if m.other() != nil {
		s.OtherRows = m.right.Len()
	}
	if check, ok := m.Matcher.Learned(); ok && f.model == "" {
		s.Check = &check
	}
	if m.Clusters == nil || f.explain {
		s.Matches = make([]namedMatch, len(m.Matches))
	}
	for k := range s.Matches {
		pair := m.Matches[k]
		s.Matches[k] = namedMatch{nameOf(m.left, pair.Left), nameOf(m.right, pair.Right), pair.Probability, nil}
		if f.explain {
			s.Matches[k].Why = m.Explain(pair.Left, pair.Right)
		}
	}
	return s
}

// describeColumns lists what was compared with what.
func describeColumns(columns []match.Column, hasTwoTables bool) string {
	var parts []string
	for _, c := range columns {
		left, right := strings.Join(c.Left, "+"), strings.Join(c.Right, "+")
		part := fmt.Sprintf("%.60q", c.Name())
		if hasTwoTables && (left == "" || right == "") {
			part += " with any column"
		} else if !strings.EqualFold(left, right) {
			part += fmt.Sprintf(" with %.60q", right)
		}
		if c.Kind != match.Text {
			part += fmt.Sprintf(" (%ss)", c.Kind)
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ", ")
}

func (s *summary) print(w io.Writer) {
	m := s.matching
	if s.Clusters != nil {
		sizes, shared := make([]int, slices.Max(s.Clusters)), 0
		for _, cluster := range s.Clusters {
			sizes[cluster-1]++
			if sizes[cluster-1] == 2 {
				shared++
			}
		}
		fmt.Fprintf(w, "Found %s in %s. Those with duplicates are %d, and the largest has %s.\n",
			term.Count(len(sizes), "cluster"), term.Count(s.Rows, "row"), shared, term.Count(slices.Max(sizes), "row"))
	} else {
		fmt.Fprintf(w, "Found %s.\n", term.Count(len(m.Matches), "matching pair"))
	}
	s.printExamples(w)
	if c := s.Check; c != nil && c.Helped {
		fmt.Fprintf(w, "Learned from %s. On those held out, F1 went from %s to %s.\n",
			term.Count(c.Pairs, "judged pair"), term.Percent(c.Untrained), term.Percent(c.Learned))
	} else if c != nil && m.Overruled != nil {
		fmt.Fprintf(w, "The verdicts on %s did not clearly help with other pairs.\n", term.Count(c.Pairs, "pair"))
	} else if c != nil {
		fmt.Fprintf(w, "The verdicts on %s stand, but did not clearly help with other pairs.\n",
			term.Count(c.Pairs, "pair"))
	}
	if s.flags.opts.FineTune && s.Check != nil && !s.Check.FineTuned {
		fmt.Fprintln(w, "Fine-tuning gained nothing on held-out pairs, so the encoder is as it was.")
	}
	if s.Scores != nil {
		fmt.Fprintf(w, "Precision %s, recall %s, F1 %s. The candidates miss %d of %d true pairs.\n",
			term.Percent(s.Precision), term.Percent(s.Recall), term.Percent(s.F1), s.Missed, s.TruePairs)
	}
	for _, path := range []string{s.flags.output, s.flags.review, s.flags.save} {
		if path != "" {
			fmt.Fprintf(w, "Saved %s.\n", term.Escape(path))
		}
	}
	if s.flags.output == "" && len(m.Matches) > shownMatches {
		fmt.Fprintln(w, "-o FILE writes all the matches.")
	}
}

func (s *summary) printExamples(w io.Writer) {
	m := s.matching
	sorted := slices.SortedStableFunc(slices.Values(m.Matches), func(a, b match.Match) int {
		return cmp.Compare(b.Probability, a.Probability)
	})
	n := min(len(sorted), shownMatches)
	for k := range n {
		pair, t := sorted[k*(len(sorted)-1)/max(n-1, 1)], term.NewTable("ll")
		fmt.Fprintf(w, "\n%s%%  %s\n", term.Percent(pair.Probability), show.Shorten(m.why(pair), 200))
		t.Add("  "+show.Label(nameOf(m.left, pair.Left)), show.Shorten(textOf(m.left, pair.Left), 100))
		t.Add("  "+show.Label(nameOf(m.right, pair.Right)), show.Shorten(textOf(m.right, pair.Right), 100))
		t.Print(w)
	}
	if n > 0 {
		fmt.Fprintln(w)
	}
}
