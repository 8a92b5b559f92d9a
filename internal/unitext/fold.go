package unitext

import (
	"strings"
	"unicode/utf8"
)

// Fold returns s under full case folding, so that texts which differ only in letter case are equal:
// "Straße" and "STRASSE" both give "strasse". It may undo a normalization, so normalize afterwards.
func Fold(s string) string {
	if ASCIIPrefix(s) == len(s) {
		return strings.ToLower(s)
	}
	t := loadTable()
	var out strings.Builder
	done := 0 // out is the folding of s[:done]
	for i, r := range s {
		if c := t.lookUp(r); c.folding != 0 {
			if done == 0 {
				out.Grow(len(s))
			}
			out.WriteString(s[done:i])
			out.WriteString(t.texts[c.folding])
			done = i + utf8.RuneLen(r)
		}
	}
	if done == 0 {
		return s
	}
	out.WriteString(s[done:])
	return out.String()
}
