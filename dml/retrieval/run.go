package retrieval

// This file writes rankings in the format that trec_eval reads.

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/evenness/evenness/data"
)

// WriteRun writes each query's matches, which have the best first, as a TREC run: a line
// of "query Q0 document rank score evenness" for each. Rows go by [data.Table.RowNames], or
// else by their numbers from 1. Since trec_eval orders by the score alone, as a float32, one
// that ties with the score above it is lowered by the least amount.
//
// What would make the run invalid is an error: a name that is empty or has white space, two
// queries of one name, one name twice in a list, or a score that is not finite.
func WriteRun(w io.Writer, lists [][]Match, queries, documents *data.Table) error {
	out := bufio.NewWriter(w)
	asked, listed := runNames{}, runNames{}
	for i, list := range lists {
		if len(list) == 0 {
			continue
		}
		query, err := asked.add(queries, i)
		if err != nil {
			return err
		}
		clear(listed)
		score := float32(math.Inf(1))
		for rank, match := range list {
			document, err := listed.add(documents, match.Row)
			if err != nil {
				return err
			}
			score = min(match.Score, math.Nextafter32(score, float32(math.Inf(-1))))
			if score-score != 0 {
				return fmt.Errorf("%s: the score of %.40q: %w", queries.Where(i), document, ErrNotFinite)
			}
			fmt.Fprintf(out, "%s Q0 %s %d %v evenness\n", query, document, rank+1, score)
		}
	}
	return out.Flush()
}

// runNames is a set of names that must not come again.
type runNames map[string]bool

// add adds the name of row i, and returns it.
func (seen runNames) add(t *data.Table, i int) (string, error) {
	name := strconv.Itoa(i + 1)
	if names := t.RowNames(); names != nil {
		name = names[i]
	}
	switch {
	case name == "" || strings.ContainsFunc(name, unicode.IsSpace):
		return "", fmt.Errorf("%s: a TREC run cannot hold the id %.40q; give the row one without spaces",
			t.Where(i), name)
	case seen[name]:
		return "", fmt.Errorf("%s: a TREC run cannot hold the id %.40q twice; give each row its own",
			t.Where(i), name)
	}
	seen[name] = true
	return name, nil
}
