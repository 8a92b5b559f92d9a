package rare

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestWords(t *testing.T) {
	var texts [][]string
	for _, text := range slices.Concat(
		[]string{"shared once", "shared again again", "copied café", "copied cafe\u0301"},
		slices.Repeat([]string{"stock"}, ManyCopies),
		[]string{strings.Repeat("corpus ", longText) + "lone"},
	) {
		texts = append(texts, strings.Fields(text))
	}
	got := slices.Sorted(maps.Keys(Words(texts)))
	if want := []string{"again", "cafe\u0301", "café", "copied", "lone", "once"}; !slices.Equal(got, want) {
		t.Errorf("the rare words are %+q, want %+q", got, want)
	}
}
