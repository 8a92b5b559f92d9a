// Package cloze reads cloze questions: a passage, and a sentence with a blank
// that one of the passage's entities fills.
//
// It reads the .question files of the CNN and DailyMail sets, and the text files
// of the Children's Book Test. [Open] keeps only an index of a folder or a file,
// and reads a question when it is asked for. Errors wrap [data.ErrFormat] or
// [data.ErrLimit].
package cloze

import (
	"fmt"
	"slices"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/lines"
)

// The limits of one question.
const (
	MaxBytes   = 1 << 20
	MaxPassage = 20_000 // tokens
	MaxQuery   = 1000   // tokens
)

// Blank is the word that stands for the blank in a query, whatever the file calls it.
const Blank = "@placeholder"

// None is the entity of an ordinary word, and the answer when it is not given.
const None = -1

// Token is a word of a passage or a query.
type Token struct {
	Word   string // in lower case
	Entity int    // an index into [Question.Entities], or None
}

// Entity is something that might fill the blank.
type Entity struct {
	ID   string // as the text spells it, such as "@entity7"
	Name string // the real name; the ID, if the file gives none
}

// Question is a passage and a query about it.
type Question struct {
	Source         string // where it came from, for messages
	Passage, Query []Token
	Entities       []Entity
	Answer         int  // an index into Entities, or None
	Masked         bool // the entities' words are arbitrary ids that mean nothing
}

// Mentions reports whether the passage mentions the given entity.
func (q *Question) Mentions(entity int) bool {
	return entity != None && slices.ContainsFunc(q.Passage, func(t Token) bool { return t.Entity == entity })
}

// Check returns an error unless q can be put to a reader: it is within the
// limits, its query has a blank, and its passage mentions an entity. Every
// question that this package reads has passed.
func (q *Question) Check() error {
	isEntity := func(t Token) bool { return t.Entity != None }
	unlisted := func(t Token) bool { return t.Entity < None || t.Entity >= len(q.Entities) }
	hasUnlisted := slices.ContainsFunc(q.Passage, unlisted) || slices.ContainsFunc(q.Query, unlisted)
	switch {
	case len(q.Passage) > MaxPassage || len(q.Query) > MaxQuery:
		return fmt.Errorf("%s: %w: the passage has %d words and the question %d, and the limits are %d and %d",
			q.Source, data.ErrLimit, len(q.Passage), len(q.Query), MaxPassage, MaxQuery)
	case !slices.ContainsFunc(q.Query, func(t Token) bool { return t.Word == Blank }):
		return fmt.Errorf("%s: %w: the question has no blank; "+
			"mark it with @placeholder, or XXXXX in the Children's Book Test",
			q.Source, data.ErrFormat)
	case !slices.ContainsFunc(q.Passage, isEntity):
		return fmt.Errorf(
			"%s: %w: the passage mentions no candidate, such as @entity1, so there is nothing to choose from",
			q.Source, data.ErrFormat)
	case hasUnlisted || unlisted(Token{Entity: q.Answer}):
		return fmt.Errorf("%s: %w: an entity is not among the %d that are listed",
			q.Source, data.ErrFormat, len(q.Entities))
	}
	return nil
}

// line is a line of a file that is not blank.
type line struct {
	file   string
	number int
	text   string
}

// errorf returns a [data.ErrFormat] that points at l.
func (l line) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: line %d: %w: %s", l.file, l.number, data.ErrFormat, fmt.Sprintf(format, args...))
}

// trim removes a byte-order mark, and the space around a line.
func trim(s string) string { return strings.TrimSpace(strings.TrimPrefix(s, "\ufeff")) }

// splitLines returns the lines of text that are not blank. The first line of
// text has the given number in its file.
func splitLines(file string, number int, text string) (kept []line, err error) {
	for s := range strings.Lines(text) {
		l := line{file, number, trim(s)}
		if !lines.IsText([]byte(s)) {
			return nil, fmt.Errorf("%s: line %d: %w", file, number, lines.ErrNotText)
		}
		if strings.ContainsRune(l.text, '\r') {
			return nil, l.errorf("a carriage return stands inside it; save the file with LF or CRLF line endings")
		}
		if l.text != "" {
			kept = append(kept, l)
		}
		number++
	}
	return kept, nil
}

func tooLarge(where string) error {
	return fmt.Errorf("%s: %w: a question may have %d MiB", where, data.ErrLimit, MaxBytes>>20)
}
