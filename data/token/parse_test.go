package token

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

const (
	wordPieceKeys = `"unk_token": "?", "continuing_subword_prefix": "##", "max_input_chars_per_word": 9`
	soundModel    = `"model": {` + wordPieceKeys + `, "vocab": {"?": 0, "a": 1}}`
)

func TestBadFilesAreRefusedByName(t *testing.T) {
	with := func(section string) string { return "{" + section + "," + soundModel + "}" }
	wordPiece := func(vocab string) string { return `{"model": {` + wordPieceKeys + `, "vocab": ` + vocab + `}}` }
	unigram := func(keys string) string { return `{"model": {"type": "Unigram", ` + keys + `}}` }
	charMap := func(base64 string) string {
		return with(`"normalizer": {"type": "Precompiled", "precompiled_charsmap": "` + base64 + `"}`)
	}
	doubling := strings.Repeat(`{"type": "Replace", "pattern": {"String": "a"}, "content": "aa"},`, 12)
	long := strings.Repeat("a", maxPieceBytes+1)

	for kind, cases := range map[error][][2]string{
		errors.ErrUnsupported: {
			{`{"model": {"type": "BPE", "vocab": {"` + long + `": 0}}}`, "BPE"},
			{`{"model": {"vocab": {"a": 0}, "merges": []}}`, "BPE"},
			{`{"model": {"vocab": {"a": 0}, "unk_token": "a"}}`, "WordLevel"},
			{unigram(`"unk_id": 0, "byte_fallback": true, "vocab": [["a", 0]]`), "byte_fallback"},
			{unigram(`"unk_id": null, "vocab": [["a", 0]]`), "unk_id"},
			{wordPiece(`{"` + long + `": 0}`), "255 bytes"},
			{with(`"normalizer": {"type": "Nmt"}`), "Nmt"},
			{with(`"normalizer": {"type": "Replace", "pattern": {"Regex": "a+"}}`), "a+"},
			{with(`"normalizer": {"type": "Sequence", "normalizers": [` + doubling + `{"type": "NFC"}]}`), "longer"},
			{with(`"pre_tokenizer": {"type": "Sequence", "pretokenizers": [{"type": "ByteLevel"}]}`), "ByteLevel"},
			{with(`"pre_tokenizer": {"type": "Metaspace", "replacement": "_", "prepend_scheme": "first"}`), "first"},
			{with(`"post_processor": {"type": "ByteLevel"}`), "ByteLevel"},
			{with(`"added_tokens": [{"content": "` + long + `"}]`), "added token"},
			{with(`"added_tokens": [` + strings.Repeat("{},", maxSectionItems+1) + `{}]`), "items"},
			{string(make([]byte, maxFileBytes+1)), "64 MiB"},
		},
		ErrDamaged: {
			{"", "end of JSON"},
			{wordPiece(`{"?": 0}`)[:100], "end of JSON"},
			{`{}`, "no vocabulary"},
			{wordPiece(`{"a": 0}`), "unknown token"},
			{wordPiece(`{"?": 0, "a": -1}`), "entry 2"},
			{wordPiece(`{"?": 4000000000}`), "entry 1"},
			{wordPiece(`{"?": "0"}`), "entry 1"},
			{unigram(`"unk_id": 1, "vocab": [["a", 0]]`), "unk_id"},
			{unigram(`"unk_id": 0, "vocab": [["a", 1e999]]`), "entry 1"},
			{charMap("////fwAAAAA="), "cut short"},
			{charMap("BAAAAAAFAAA="), "no replacement"},
			{with(`"post_processor": {"type": "BertProcessing", "cls": ["a", -1], "sep": ["a", 1]}`), "id -1"},
			{with(`"post_processor": {"type": "TemplateProcessing", "single": []}`), "no place"},
		},
	} {
		for _, c := range cases {
			if _, err := Parse([]byte(c[0])); !errors.Is(err, kind) || !strings.Contains(err.Error(), c[1]) {
				t.Errorf("%.150q: got %v, want %q and %q", c[0], err, kind, c[1])
			}
		}
	}
}

func TestAFileMayHaveAByteOrderMarkAndNoModelType(t *testing.T) {
	tokenizer, err := Parse([]byte("\ufeff{\r\n" + `"added_tokens": [{"content": "!"}],` + soundModel + "}\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	if ids, _ := tokenizer.Encode("a!b", 0); !slices.Equal(ids, []int32{1, 2, 0}) || tokenizer.Size() != 3 {
		t.Errorf("the ids are %v, and the size is %d", ids, tokenizer.Size())
	}
}

// The two long numbers are among those that the reference writes back changed.
func TestScoresAreRoundedAsTheReferenceRoundsThem(t *testing.T) {
	for text, want := range map[string]float64{
		"-10.774505615234375": -10.774505615234377, "-1.3297925863452313": -1.3297925863452311,
		"0": 0, "-1.5e-3": -0.0015, "2E+2": 200,
	} {
		s := scanner(text)
		if got, ok := s.number(); got != want || !ok {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
}
