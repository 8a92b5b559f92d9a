package wordvec

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/data"
)

func TestRead(t *testing.T) {
	const glove = "1987 0.5 -1\n. . . 2 3e-1\nroute 66 4 5\n\u00a0 6 7\n"
	for name, text := range map[string]string{
		"GloVe":        glove,
		"word2vec":     "4 2\n" + strings.ReplaceAll(glove, "\n", " \n"),
		"BOM and CRLF": "\ufeff4 2\r\n" + strings.ReplaceAll(glove, "\n", "\r\n"),
		"blank lines":  "\n" + strings.ReplaceAll(glove, "\n", "\n \n"),
		"tabs":         strings.NewReplacer("87 ", "87\t", " 4 ", " \t4  ").Replace(strings.TrimSpace(glove)),
		"a repeat":     glove + "1987 8 9",
	} {
		v, err := Read(t.Context(), strings.NewReader(text), nil)
		if err != nil || !slices.Equal(v.Words, []string{"1987", ". . .", "route 66", "\u00a0"}) ||
			!slices.Equal(v.Values.Data(), []float32{0.5, -1, 2, 0.3, 4, 5, 6, 7}) {
			t.Errorf("%s: got %v, %v", name, v, err)
		}
	}
	v, err := Read(t.Context(), strings.NewReader("at home 1 2\nlong"+strings.Repeat("g", 1<<17)+" 3 4"), nil)
	if err != nil || len(v.Words) != 2 || v.Words[0] != "at home" {
		t.Errorf("a first word with a space, and a long line: got %v", err)
	}
}

func TestBadInput(t *testing.T) {
	for _, c := range []struct {
		text string
		kind error
		says string
	}{
		{"", data.ErrFormat, "no word vectors"},
		{"a,0.1,0.2", data.ErrFormat, "line 1: malformed data: expected a word and its numbers"},
		{"a 0,1 0,2", data.ErrFormat, "line 1: malformed data: expected a word and its numbers"},
		{"a 0.1 0.2\nb 0.1", data.ErrFormat, "line 2: malformed data: expected a word and 2 numbers"},
		{"a 0.1 0.2\nb 0.1 0.2 0.3", data.ErrFormat, "line 2: malformed data: it has more than the 2"},
		{"a 0.1 0.2\nb NaN 0.2", data.ErrFormat, `line 2: malformed data: "NaN"`},
		{"a 1e99", data.ErrFormat, `"1e99"`},
		{"a 1\nb 2\rc 3", data.ErrFormat, "carriage return"},
		{"\xba\x16\x4f\x2f\x0c\x00\x00\x00", data.ErrFormat, "binary"},
		{"1000000000000 2\na 1 2", data.ErrFormat, "promises 1000000000000 words, but 1 follow"},
		{"2 1000000000000\n", data.ErrLimit, "may have 16384"},
	} {
		_, err := Read(t.Context(), strings.NewReader(c.text), nil)
		if !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%q: got %v, want %q", c.text, err, c.says)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Read(ctx, strings.NewReader("a 1"), nil); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: got %v", err)
	}
}
