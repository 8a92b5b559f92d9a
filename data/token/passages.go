package token

// A long text is split into passages in two steps. First it is cut into words, and long words into
// parts, and the tokens of each are counted. Then passages are laid one after another. Each aims at an
// equal share of what remains, and ends at the strongest boundary near that aim.
//
// The counts of a passage's parts only estimate its own, since pieces may span parts. So each passage is
// encoded, and shortened if it does not fit.

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A boundary is a place where a passage may start or end.
type boundary struct {
	offset   int // in bytes
	tokens   int // before it
	strength strength
}

type strength int

const (
	insideWord strength = iota
	afterWord
	afterLine
	afterSentence
	afterParagraph
)

// Passages splits a text into substrings that each encode within limit, and that together cover it.
// Neighbours share about overlap tokens, but at most half of a passage. Passages are of similar sizes, and
// end where possible with a paragraph, or else with a sentence, a line or a word.
//
// A text that fits is returned alone, as is any text if limit leaves no room beside the special tokens.
// A character is never split, so one that has too many tokens by itself becomes a passage that does not fit.
func (t *Tokenizer) Passages(text string, limit, overlap int) []string {
	fits := func(text string) bool {
		_, cut := t.Encode(text, limit)
		return !cut
	}
	if limit <= t.specials() || fits(text) {
		return []string{text}
	}
	room := limit - t.specials()
	overlap = max(0, min(overlap, room/2))
	b := t.boundaries(text, room)
	final := len(b) - 1

	var passages []string
	for start, covered := 0, 0; covered < final; {
		end := b.chooseEnd(start, covered+1, final, room, overlap)
		for end > start+1 && !fits(text[b[start].offset:b[end].offset]) {
			if end == covered+1 {
				start = covered // give up the overlap
				break
			}
			last := end - 1 - (end-covered)/8
			end = b.chooseEnd(start, covered+1, last, max(1, b.tokens(start, last)), overlap)
		}
		passages = append(passages, text[b[start].offset:b[end].offset])
		start, covered = b.chooseStart(start, end, overlap), end
	}
	return passages
}

type boundaries []boundary

func (b boundaries) tokens(from, to int) int { return b[to].tokens - b[from].tokens }

// chooseEnd returns the boundary, from first to last, that best ends a passage of at most room tokens.
func (b boundaries) chooseEnd(start, first, last, room, overlap int) int {
	remaining := b.tokens(start, len(b)-1)
	if remaining <= room && last == len(b)-1 {
		return last
	}
	// Each of the passages to come adds an equal step to the overlap.
	overlap = min(overlap, room/2)
	count := max(2, (remaining-overlap-1)/(room-overlap)+1)
	step := (remaining - overlap + count - 1) / count
	aim, slack := overlap+step, step/3

	best, bestStrength, bestDistance := first, insideWord, aim
	for i := first; i <= last && b.tokens(start, i) <= min(room, aim+slack); i++ {
		strength, distance := b[i].strength, max(aim-b.tokens(start, i), b.tokens(start, i)-aim)
		if distance > slack {
			strength = insideWord
		}
		if strength > bestStrength || strength == bestStrength && distance <= bestDistance {
			best, bestStrength, bestDistance = i, strength, distance
		}
	}
	return best
}

// chooseStart returns the start of the passage that follows the one from start to end.
func (b boundaries) chooseStart(start, end, overlap int) int {
	overlap = min(overlap, b.tokens(start, end)/2)
	next := end
	for overlap > 0 && next-1 > start && b.tokens(next-1, end) <= overlap {
		next--
	}
	for i := next; i < end && 2*b.tokens(i, end) >= overlap; i++ {
		if b[i].strength >= afterWord {
			return i
		}
	}
	return next
}

// boundaries cuts text into parts that each fit in room, unless they are single characters.
func (t *Tokenizer) boundaries(text string, room int) boundaries {
	e := t.newEncoder()
	count := func(part string) int {
		e.ids = e.ids[:0]
		e.encode(span{text: part})
		return len(e.ids)
	}
	// Some models give a space a token at the end of a text, but not before another word.
	finalSpace := max(0, count("a ")-count("a"))
	most := max(room/4, min(room, 8))

	b, previous := boundaries{{}}, ""
	var add func(part string, s strength)
	add = func(part string, s strength) {
		tokens := count(part)
		if _, size := utf8.DecodeRuneInString(part); tokens > most && size < len(part) {
			half := max(size, runeStart(part, len(part)/2))
			add(part[:half], insideWord)
			add(part[half:], s)
			return
		}
		if previous != "" && previous == trimRight(previous) { // part does not start a word, as it would alone
			tokens = count(previous+part) - count(previous)
		}
		if strings.HasSuffix(part, " ") {
			tokens -= finalSpace
		}
		last := b[len(b)-1]
		b, previous = append(b, boundary{last.offset + len(part), last.tokens + max(0, tokens), s}), part
	}
	for text != "" {
		size, s := nextWord(text)
		add(text[:size], s)
		text = text[size:]
	}
	return b
}

const (
	maxWordBytes, maxSpaceBytes = 24, 64

	stops      = ".!?…؟।" // these end a sentence if white space follows
	wideStops  = "。！？"    // and these always
	widePauses = "，、；："   // these end a phrase where there are no spaces
	closers    = `"')]*_’”»」』）`
)

// nextWord returns the size of the first word of text with the white space after it, or of a part of
// those if they are long, and the strength of the boundary there.
func nextWord(text string) (size int, s strength) {
	stopped := false
	for size < len(text) {
		char, n := utf8.DecodeRuneInString(text[size:])
		closes := strings.ContainsRune(closers, char) || extenders.has(char)
		if unicode.IsSpace(char) || size >= 2*maxWordBytes || !closes && (s != insideWord || size >= maxWordBytes) {
			break
		}
		switch {
		case char < utf8.RuneSelf:
		case strings.ContainsRune(wideStops, char):
			s = afterSentence
		case strings.ContainsRune(widePauses, char):
			s = afterWord
		}
		stopped = closes && stopped || strings.ContainsRune(stops, char)
		size += n
	}
	rest := text[size:runeStart(text, min(len(text), size+maxSpaceBytes))]
	space := rest[:len(rest)-len(trimLeft(rest))]
	switch lines := max(strings.Count(space, "\n"), strings.Count(space, "\r")); {
	case space == "":
	case lines > 1 || strings.ContainsAny(space, "\f\u2029"):
		s = afterParagraph
	case stopped:
		s = afterSentence
	case lines == 1:
		s = max(s, afterLine)
	default:
		s = max(s, afterWord)
	}
	return size + len(space), s
}
