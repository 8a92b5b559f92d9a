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
// of "query Q0 document rank score evenness" for each. Rows are named by their ids, or if a
// table has none, by their numbers from 1. Since trec_eval orders by the score alone, one
// that ties with the score above it is lowered by the least amount.
func WriteRun(w io.Writer, lists [][]Match, queries, documents *data.Table) error {
	out := bufio.NewWriter(w)
	for i, list := range lists {
		query, err := runName(queries, i)
		if err != nil {
			return err
		}
		score := float32(math.Inf(1))
		for rank, match := range list {
			document, err := runName(documents, match.Row)
			if err != nil {
				return err
			}
			score = min(match.Score, math.Nextafter32(score, float32(math.Inf(-1))))
			fmt.Fprintf(out, "%s Q0 %s %d %v evenness\n", query, document, rank+1, score)
		}
	}
	return out.Flush()
}

func runName(t *data.Table, i int) (string, error) {
	switch {
	case t.RowNames() == nil:
		return strconv.Itoa(i + 1), nil
	case t.RowNames()[i] == "" || strings.ContainsFunc(t.RowNames()[i], unicode.IsSpace):
		return "", fmt.Errorf("%s: a TREC run cannot hold the id %.40q; give the row one without spaces",
			t.Where(i), t.RowNames()[i])
	}
	return t.RowNames()[i], nil
}
