package data

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

func TestLabelSets(t *testing.T) {
	for _, c := range []struct{ label, separator, want string }{
		{"a| b c ||a", "|", `["a" "b c" "a"]`},
		{"a|b", "", `["a|b"]`},
		{"none|b", NoSeparator, `["none|b"]`},
		{`['a', "b's"]`, ",", `["a" "b's"]`},
		{"", "", `[]`},
	} {
		table := Table{Labels: []string{c.label}, LabelSeparator: c.separator}
		if got := fmt.Sprintf("%q", table.LabelSets()[0]); got != c.want {
			t.Errorf("%q cut at %q is %s, want %s", c.label, c.separator, got, c.want)
		}
	}
}

func TestTagsAgreeWithANaiveLoop(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, distinct := range []int{5, 300} { // the second overflows the bits
		labels, rows := make([][]string, 100), make([]int, 100)
		counts := map[string]int{}
		for i := range labels {
			for range rng.IntN(6) {
				label := strconv.Itoa(rng.IntN(distinct))
				if !slices.Contains(labels[i], label) {
					counts[label]++
				}
				labels[i] = append(labels[i], label)
			}
			rows[i] = i
		}
		tags, got := NewTags(labels), make([]Relation, len(rows))
		if fmt.Sprint(tags.Counts()) != fmt.Sprint(counts) {
			t.Errorf("counts %v, want %v", tags.Counts(), counts)
		}
		for i, own := range labels {
			tags.Relate(got, i, rows)
			for j, other := range labels {
				want := Dissimilar
				if i == j || own == nil || other == nil {
					want = Unknown
				} else if slices.ContainsFunc(own, func(label string) bool { return slices.Contains(other, label) }) {
					want = Similar
				}
				if got[j] != want {
					t.Fatalf("%q and %q: %d, want %d", own, other, got[j], want)
				}
			}
		}
	}
}
