package cloze

// This file parses the .question files of the CNN and DailyMail sets. Each has five parts,
// with blank lines between them:
//
//	http://example.com/story
//	@entity1 said it will buy @entity2 .
//	@placeholder to buy @entity2
//	@entity1
//	@entity1:Acme
//	@entity2:Bolt: The Company
//
// The address, the answer and the names may each be left out.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/evenness/evenness/data"
)

// parseNews parses the text of a .question file.
func parseNews(file, text string) (*Question, error) {
	lines, err := splitLines(file, 1, text)
	if err != nil {
		return nil, err
	}
	query := slices.IndexFunc(lines, func(l line) bool { return strings.Contains(strings.ToLower(l.text), Blank) })
	switch {
	case query < 0:
		return nil, fmt.Errorf("%s: %w: no line holds @placeholder; "+
			"a .question file has a passage, and then a question with that word for its blank",
			file, data.ErrFormat)
	case query == 0:
		return nil, lines[0].errorf("the question has no passage before it")
	case query > 2 || query == 2 && slices.ContainsFunc(newsWords(lines[0].text), isEntity):
		return nil, lines[query].errorf("too many lines come before the question; " +
			"put the passage on one line, with at most an address above it")
	}

	p := newsParser{&Question{Source: file, Answer: None, Masked: true}, map[string]int{}}
	p.Passage, p.Query = p.tokens(lines[query-1].text), p.tokens(lines[query].text)
	for _, l := range lines[query+1:] {
		id, name, named := strings.Cut(l.text, ":")
		id, name = strings.ToLower(strings.TrimSpace(id)), strings.TrimSpace(name)
		switch {
		case !isEntity(id):
			return nil, l.errorf("expected the answer, such as @entity1, or a name, such as @entity1:Acme, not %.40q",
				l.text)
		case named:
			if e := p.entity(id); name != "" {
				p.Entities[e].Name = name
			}
		case p.Answer != None:
			return nil, l.errorf("%s is a second answer; for a name, write %[1]s:Acme", id)
		default:
			p.Answer = p.entity(id)
		}
	}
	return p.Question, p.Check()
}

// newsParser numbers a question's entities in order of first appearance.
type newsParser struct {
	*Question
	index map[string]int
}

func (p newsParser) entity(id string) int {
	e, ok := p.index[id]
	if !ok {
		e = len(p.Entities)
		p.index[id] = e
		p.Entities = append(p.Entities, Entity{id, id})
	}
	return e
}

func (p newsParser) tokens(text string) []Token {
	words := newsWords(text)
	tokens := make([]Token, len(words))
	for i, word := range words {
		tokens[i] = Token{word, None}
		if isEntity(word) {
			tokens[i].Entity = p.entity(word)
		}
	}
	return tokens
}

// newsWords splits text at spaces, and around entities and blanks, so that
// "(@entity1's" is three words.
func newsWords(text string) []string {
	words := make([]string, 0, strings.Count(text, " ")+1)
	for field := range strings.FieldsSeq(strings.ToLower(text)) {
		for i := 0; i < len(field); i++ {
			if field[i] != '@' {
				continue
			}
			if n := markLength(field[i:]); n > 0 {
				if i > 0 {
					words = append(words, field[:i])
				}
				words = append(words, field[i:i+n])
				field, i = field[i+n:], -1
			}
		}
		if field != "" {
			words = append(words, field)
		}
	}
	return words
}

// markLength returns the length of the entity or blank that s starts with, or 0.
func markLength(s string) int {
	if strings.HasPrefix(s, Blank) {
		return len(Blank)
	}
	if digits, ok := strings.CutPrefix(s, "@entity"); ok {
		if rest := strings.TrimLeft(digits, "0123456789"); len(rest) < len(digits) {
			return len(s) - len(rest)
		}
	}
	return 0
}

func isEntity(word string) bool { return word != "" && word != Blank && markLength(word) == len(word) }
