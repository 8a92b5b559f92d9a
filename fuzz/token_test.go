package fuzz

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
	"unsafe"

	"github.com/evenness/evenness/data/token"
)

const awkwardText = "The cats, unaffable.\r\n\r\n" +
	"Cafe\u0301 ª\u0301 İ 中文字。한 ``a  <mask> [SEP]<r>  hat New word \xff😀 aaaaa"

// tinyTokenizers returns the files that package token is tested on, and what they parse to.
func tinyTokenizers(f *testing.F) (files [][]byte, tokenizers []*token.Tokenizer) {
	paths, err := filepath.Glob("../data/token/testdata/*.json")
	if err != nil || len(paths) == 0 {
		f.Fatalf("no tokenizers: %v", err)
	}
	for _, path := range paths {
		file, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		tokenizer, err := token.Parse(file)
		if err != nil {
			f.Fatal(err)
		}
		files, tokenizers = append(files, file), append(tokenizers, tokenizer)
	}
	return files, tokenizers
}

// FuzzTokenizerFile checks that any file is refused for a stated reason, or gives a sound tokenizer.
func FuzzTokenizerFile(f *testing.F) {
	files, _ := tinyTokenizers(f)
	for _, file := range files {
		f.Add(file)
	}
	f.Add([]byte(`{"model":{"unk_id":0,"vocab":[["?",0],["a",-1.5e0],["\u00e9",-2]]}}`))
	f.Fuzz(func(t *testing.T, file []byte) {
		tokenizer, err := token.Parse(file)
		if err != nil {
			if !errors.Is(err, token.ErrDamaged) && !errors.Is(err, errors.ErrUnsupported) {
				t.Fatalf("an error of no kind: %v", err)
			}
			return
		}
		checkTokenIDs(t, tokenizer, awkwardText, 5)
		checkPassages(t, tokenizer, awkwardText, 70, 4)
	})
}

// FuzzTokenIDs checks that a limit only drops the last ids of a text.
func FuzzTokenIDs(f *testing.F) {
	_, tokenizers := tinyTokenizers(f)
	f.Add(awkwardText, uint8(4))
	f.Add(strings.Repeat(" ", 70)+awkwardText, uint8(2))
	f.Fuzz(func(t *testing.T, text string, room uint8) {
		for _, tokenizer := range tokenizers {
			checkTokenIDs(t, tokenizer, text, 1+int(room))
		}
	})
}

func checkTokenIDs(t *testing.T, tokenizer *token.Tokenizer, text string, room int) {
	specials, _ := tokenizer.Encode("", 0)
	whole, _ := tokenizer.Encode(text, 0)
	if len(whole) > 0 && (slices.Min(whole) < 0 || int(slices.Max(whole)) >= tokenizer.Size()) {
		t.Fatalf("the size is %d, but the ids are %v", tokenizer.Size(), whole)
	}
	limit := len(specials) + room
	ids, cut := tokenizer.Encode(text, limit)
	if cut != (len(whole) > limit) || len(ids) != min(limit, len(whole)) {
		t.Fatalf("%d ids are limited to %d, which gives %d, and cut is %v", len(whole), limit, len(ids), cut)
	}
	for after := range len(specials) + 1 { // how many of the special tokens follow the text
		if slices.Equal(ids, slices.Concat(whole[:len(ids)-after], specials[len(specials)-after:])) {
			return
		}
	}
	t.Fatalf("%v is not %v cut short", ids, whole)
}

// FuzzPassages checks that passages fit their limit, and cover their text in order.
func FuzzPassages(f *testing.F) {
	_, tokenizers := tinyTokenizers(f)
	f.Add(awkwardText, uint8(9), int8(3))
	f.Add(strings.Repeat("中a", 40), uint8(30), int8(100))
	f.Fuzz(func(t *testing.T, text string, room uint8, overlap int8) {
		for _, tokenizer := range tokenizers {
			checkPassages(t, tokenizer, "a"+text, 3+int(room), int(overlap))
		}
	})
}

func checkPassages(t *testing.T, tokenizer *token.Tokenizer, text string, limit, overlap int) {
	address := func(s string) uintptr { return uintptr(unsafe.Pointer(unsafe.StringData(s))) }
	offset := func(passage string) int { return int(address(passage) - address(text)) }
	covered := 0
	for _, passage := range tokenizer.Passages(text, limit, overlap) {
		if _, cut := tokenizer.Encode(passage, limit); cut && utf8.RuneCountInString(passage) > 1 {
			t.Fatalf("%q does not fit", passage)
		}
		if offset(passage) > covered || offset(passage)+len(passage) <= covered {
			t.Fatalf("%q starts at %d, after %d bytes were covered", passage, offset(passage), covered)
		}
		covered = offset(passage) + len(passage)
	}
	if covered != len(text) {
		t.Fatalf("%d of %d bytes are covered", covered, len(text))
	}
}
