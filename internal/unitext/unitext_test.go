package unitext

import (
	"bytes"
	"compress/bzip2"
	"io"
	"os"
	"strconv"
	"strings"
	"testing"
)

func checkForms(t *testing.T, s string, want [4]string) {
	t.Helper()
	if got := [4]string{NFC(s), NFD(s), NFKC(s), NFKD(s)}; got != want {
		t.Errorf("NFC, NFD, NFKC and NFKD of %+q are %+q, want %+q", s, got, want)
	}
}

func TestForms(t *testing.T) {
	for s, want := range map[string][4]string{
		"":                   {},
		"plain ASCII text":   {"plain ASCII text", "plain ASCII text", "plain ASCII text", "plain ASCII text"},
		"cafe\u0301s \u00e9": {"caf\u00e9s \u00e9", "cafe\u0301s e\u0301", "caf\u00e9s \u00e9", "cafe\u0301s e\u0301"},
		"\u1e9b\u0323":       {"\u1e9b\u0323", "\u017f\u0323\u0307", "\u1e69", "s\u0323\u0307"},
		"\u212b":             {"\u00c5", "A\u030a", "\u00c5", "A\u030a"},
		"\ufb01\uff21":       {"\ufb01\uff21", "\ufb01\uff21", "fiA", "fiA"},
		"\uff76\uff9e":       {"\uff76\uff9e", "\uff76\uff9e", "\u30ac", "\u30ab\u3099"},
		"\u1112\u1161\u11ab": {"\ud55c", "\u1112\u1161\u11ab", "\ud55c", "\u1112\u1161\u11ab"},
		"\xff\u0340\xc3":     {"\xff\u0300\xc3", "\xff\u0300\xc3", "\xff\u0300\xc3", "\xff\u0300\xc3"},
	} {
		checkForms(t, s, want)
	}
}

func TestFold(t *testing.T) {
	for s, want := range map[string]string{
		"": "", "Plain": "plain", "Straße STRAẞE": "strasse strasse", "ΟΔΟΣ οδος": "οδοσ οδοσ",
		"İı": "i\u0307ı", "\xffÉ\xc3": "\xffé\xc3",
	} {
		if got := Fold(s); got != want {
			t.Errorf("Fold(%+q) = %+q, want %+q", s, got, want)
		}
	}
}

func TestUnchangedTextIsNotCopied(t *testing.T) {
	const s = "déjà vu, привет, 한국어, 日本語"
	if n := testing.AllocsPerRun(10, func() { Fold(NFKC(NFC(s))) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

// database returns the fields of each line of a file of the Unicode Character Database. It skips
// the test unless the file is installed, in the package's version.
func database(t *testing.T, name string) (lines [][]string) {
	text, err := os.ReadFile("/usr/share/unicode/" + name)
	if err != nil {
		t.Skip("install Debian's unicode-data:", err)
	}
	if strings.HasSuffix(name, ".bz2") {
		if text, err = io.ReadAll(bzip2.NewReader(bytes.NewReader(text))); err != nil {
			t.Fatal(err)
		}
	}
	if title, _, _ := strings.Cut(string(text), "\n"); !strings.Contains(title, Version) {
		t.Skipf("%q is not of Unicode %s", title, Version)
	}
	for line := range strings.Lines(string(text)) {
		line, _, _ = strings.Cut(line, "#")
		if fields := strings.Split(line, ";"); len(fields) > 1 {
			lines = append(lines, fields)
		}
	}
	if len(lines) < 1000 {
		t.Fatalf("%s has %d lines", name, len(lines))
	}
	return lines
}

func parseText(t *testing.T, codes string) (text string) {
	for code := range strings.FieldsSeq(codes) {
		n, err := strconv.ParseInt(code, 16, 32)
		if err != nil {
			t.Fatal(err)
		}
		text += string(rune(n))
	}
	return text
}

const lastTested = 0x32400 // past every character that has a decomposition or a case

func TestNormalizationConformance(t *testing.T) {
	listed := map[string]bool{}
	var all [5]strings.Builder
	for _, fields := range database(t, "NormalizationTest.txt.bz2") {
		var c [5]string // a text, and its four forms
		for k := range c {
			c[k] = parseText(t, fields[k])
			all[k].WriteString(c[k] + " ")
		}
		listed[c[0]] = true
		for _, s := range c[:3] {
			checkForms(t, s, [4]string(c[1:]))
		}
		for _, s := range c[3:] {
			checkForms(t, s, [4]string{c[3], c[4], c[3], c[4]})
		}
	}
	for k, normalize := range []func(string) string{NFC, NFD, NFKC, NFKD} {
		if normalize(all[0].String()) != all[k+1].String() {
			t.Errorf("form %d is wrong for all the cases as one text", k)
		}
	}
	for r := range rune(lastTested) {
		if s := string(r); !listed[s] {
			checkForms(t, s, [4]string{s, s, s, s})
		}
	}
}

func TestFoldingConformance(t *testing.T) {
	foldings := map[string]string{}
	for _, fields := range database(t, "CaseFolding.txt") {
		if fields[1] == " C" || fields[1] == " F" {
			foldings[parseText(t, fields[0])] = parseText(t, fields[2])
		}
	}
	for r := range rune(lastTested) {
		want, listed := foldings[string(r)]
		if !listed {
			want = string(r)
		}
		if got := Fold(string(r)); got != want {
			t.Errorf("Fold(%+q) = %+q, want %+q", r, got, want)
		}
	}
}
