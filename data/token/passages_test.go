package token

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
	"unsafe"
)

// checkPassages checks that the passages fit and cover text. It returns their numbers of tokens, and what
// each shares with the one before.
func checkPassages(t *testing.T, k *Tokenizer, text string, limit, overlap int) (sizes []int, shared []string) {
	t.Helper()
	address := func(s string) uintptr { return uintptr(unsafe.Pointer(unsafe.StringData(s))) }
	covered := 0
	for _, passage := range k.Passages(text, limit, overlap) {
		start := int(address(passage) - address(text))
		ids, cut := k.Encode(passage, limit)
		if start > covered || start+len(passage) <= covered || cut && utf8.RuneCountInString(passage) > 1 {
			t.Fatalf("%q starts at %d after %d bytes were covered, and cut is %v", passage, start, covered, cut)
		}
		if utf8.ValidString(text) && !utf8.ValidString(passage) {
			t.Fatalf("%q splits a character", passage)
		}
		sizes, shared = append(sizes, len(ids)), append(shared, text[start:covered])
		covered = start + len(passage)
	}
	if covered != len(text) {
		t.Fatalf("%d of %d bytes are covered", covered, len(text))
	}
	return sizes, shared[1:]
}

func TestPassagesFitAndCoverAwkwardTexts(t *testing.T) {
	rng, recorded := rand.New(rand.NewPCG(3, 4)), recordings(t)
	for _, name := range tinyFiles {
		tokenizer := tiny(t, name)
		for range 60 {
			checkPassages(t, tokenizer, "a"+awkwardText(rng, recorded, 60), 3+rng.IntN(60), rng.IntN(40)-2)
		}
	}
}

func TestPassagesAreBalancedAndOverlap(t *testing.T) {
	const limit, overlap = 100, 20
	for _, c := range [][2]string{
		{"bert.json", "the cat sat. "}, {"bert.json", "中文字"}, {"albert.json", "the cat sat. "},
		{"precompiled.json", "中文字"}, {"precompiled.json", "中文字中文。"}, {"precompiled.json", "dog"},
	} {
		tokenizer := tiny(t, c[0])
		for repeats := 35; repeats < 300; repeats += 13 {
			sizes, shared := checkPassages(t, tokenizer, strings.Repeat(c[1], repeats), limit, overlap)
			if slices.Min(sizes) < limit/2 {
				t.Errorf("%q, %d times: the sizes are %v", c, repeats, sizes)
			}
			for _, text := range shared {
				if ids, _ := tokenizer.Encode(text, 0); len(ids)-2 < overlap/2 || len(ids)-2 > overlap+2 {
					t.Errorf("%q, %d times: the overlap is %q", c, repeats, text)
				}
			}
		}
	}
}

func TestPassagesEndAtTheStrongestBoundary(t *testing.T) {
	tokenizer, words := tiny(t, "bert.json"), func(n int) string { return strings.Repeat("cat ", n) }
	for _, c := range [][2]string{
		{words(15) + "cat\r\n\r\n", words(3) + "cat. " + words(19)},
		{words(14) + `cat." `, words(2) + "cat\n" + words(20)},
		{words(16) + "cat\n", words(23)},
		{words(20), words(20)},
		{strings.Repeat("中", 16) + "。", strings.Repeat("文", 23)},
	} {
		if got := tokenizer.Passages(c[0]+c[1], 32, 0); !slices.Equal(got, c[:]) {
			t.Errorf("got %q, want %q", got, c)
		}
	}
}

func TestATextThatFitsIsOnePassage(t *testing.T) {
	tokenizer := tiny(t, "bert.json")
	for _, text := range []string{"", " the cat \n", strings.Repeat("a", 1000)} {
		for _, limit := range []int{0, 2, 4} {
			if got := tokenizer.Passages(text, limit, 1); !slices.Equal(got, []string{text}) {
				t.Errorf("%q, limit %d: got %q", text, limit, got)
			}
		}
	}
}
