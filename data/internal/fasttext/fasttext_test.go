package fasttext

import (
	"strings"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/tabletest"
)

func TestAnyWhiteSpaceEndsALabel(t *testing.T) {
	for text, want := range map[string]string{
		"__label__a\u00a0b c\n__label__b\u3000d e\n": `text:["b c" "d e"]`,
		"__label__a b\tc\n__label__b d\te\n":         `text:["b\tc" "d\te"]`,
		"__label__a\tb\tc\n__label__b\td e\n":        `text:["b\tc" "d e"]`,
		"__label__a 2024\nd e __label__b\n":          `text:["2024" "d e"]`,
	} {
		if !Detect([]byte(text)) {
			t.Errorf("%q is not detected", text)
		}
		table, err := Read(strings.NewReader(text), "in", data.ReadOptions{})
		tabletest.Check(t, text, table, err, `y["__label__a" "__label__b"] `+want)
	}
}

func TestTablesAreNotDetected(t *testing.T) {
	for _, text := range []string{
		"__label__a,b c\n", "__label__a 1 2\n__label__b 3 4\n", "7\t__label__a\tb c\n", "label\ttext\n__label__a\tb\n",
	} {
		if Detect([]byte(text)) {
			t.Errorf("%q is detected", text)
		}
	}
}
