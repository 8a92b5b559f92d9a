// Package term formats results for a terminal: tables, progress bars,
// sparklines, and users' text made safe to print.
package term

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// IsCommand reports whether a terminal might obey r: a control character,
// newlines included, or a change of text direction.
func IsCommand(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Escape spells out, as Go would, the characters of s that a terminal might obey.
func Escape(s string) string {
	var b strings.Builder
	for _, r := range s {
		if IsCommand(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// EscapeLines is Escape for a message that may have several lines.
func EscapeLines(s string) string {
	lines := strings.Split(s, "\n")
	for i := range lines {
		lines[i] = Escape(lines[i])
	}
	return strings.Join(lines, "\n")
}

// Truncate shortens s to at most the given number of terminal columns, ending
// it with an ellipsis if anything was cut.
func Truncate(s string, columns int) string {
	if width(s) <= columns {
		return s
	}
	for i, r := range s {
		columns -= runeWidth(r)
		if columns < 1 {
			return s[:i] + "…"
		}
	}
	return s
}

func width(s string) (columns int) {
	for _, r := range s {
		columns += runeWidth(r)
	}
	return columns
}

// runeWidth is 0 for combining marks and 2 for East Asian characters and emoji.
func runeWidth(r rune) int {
	switch {
	case r < 0x300:
		return 1
	case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		return 0
	case 0x2e80 <= r && r <= 0xa4cf, // Chinese and Japanese
		0xac00 <= r && r <= 0xd7a3,   // Hangul
		0xff01 <= r && r <= 0xff60,   // full-width forms
		0x1f300 <= r && r <= 0x1faff: // emoji
		return 2
	}
	return 1
}

// Percent formats a fraction as a percentage with one decimal and no sign, or
// as "-" if it is NaN.
func Percent(rate float64) string {
	if math.IsNaN(rate) {
		return "-"
	}
	return fmt.Sprintf("%.1f", 100*rate)
}

// Count returns a number with a noun that agrees with it, as in "1 query" and "2 queries".
// The noun is singular, and has a regular plural.
func Count(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "s"):
		noun += "es"
	case strings.HasSuffix(noun, "ry"):
		noun = strings.TrimSuffix(noun, "y") + "ies"
	default:
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Size formats a number of bytes in the largest unit that it fills, as in "12 bytes" and "3.4 MB".
func Size(bytes int64) string {
	if bytes < 1000 {
		return Count(int(bytes), "byte")
	}
	size, units := float64(bytes)/1000, []string{"kB", "MB", "GB", "TB"}
	for size >= 999.95 && len(units) > 1 {
		size, units = size/1000, units[1:]
	}
	return fmt.Sprintf("%.1f %s", size, units[0])
}

// Sparkline draws values as bars from zero to the largest, in at most the
// given number of columns. With more values than that, a bar is a run's mean.
func Sparkline(values []float64, columns int) string {
	levels := []rune("▁▂▃▄▅▆▇█")
	means := make([]float64, max(0, min(columns, len(values))))
	top := math.SmallestNonzeroFloat64
	for k := range means {
		run := values[k*len(values)/len(means) : (k+1)*len(values)/len(means)]
		for _, v := range run {
			if v > 0 && !math.IsInf(v, 1) {
				means[k] += v / float64(len(run))
			}
		}
		top = max(top, means[k])
	}
	bars := make([]rune, len(means))
	for k, mean := range means {
		bars[k] = levels[int(math.Round(mean/top*float64(len(levels)-1)))]
	}
	return string(bars)
}
