package lm

import (
	"slices"
	"testing"
)

func TestWordOfOneLineIsNotKept(t *testing.T) {
	opts := Default()
	opts.Hidden, opts.Training.Epochs = 2, 1
	m, _, err := Train(t.Context(), must(NewText("my card\nmy pin 4071 4071\nmy pin 4071 4071\nthe card\n")), nil, opts)
	if err != nil {
		t.Fatal(err)
	}
	if want := []string{"<eos>", "<unk>", "my", "card"}; !slices.Equal(m.vocabulary.tokens, want) {
		t.Errorf("the tokens are %q, want %q", m.vocabulary.tokens, want)
	}
}
