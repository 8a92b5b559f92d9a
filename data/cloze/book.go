package cloze

// This file parses the Children's Book Test. One of its files holds many questions, each in
// lines that are numbered from 1. The last line is the query. Tabs separate it from the
// answer, which may be left out, and from the candidates.
//
//	1 Tom met Ann .
//	2 She waved .
//	3 XXXXX waved back .<tab>Tom<tab><tab>Ann|Tom

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// numbered splits a trimmed line into its number, which is 0 if it has none,
// and the rest.
func numbered(s string) (number int, rest string) {
	rest = strings.TrimLeft(s, "0123456789")
	number, err := strconv.Atoi(s[:len(s)-len(rest)])
	words := strings.TrimSpace(rest)
	if err != nil || words != "" && strings.HasPrefix(rest, words) { // no space follows the digits
		return 0, s
	}
	return number, words
}

// isBook reports whether a file that starts with head is in this format.
func isBook(head string) bool {
	first, _, _ := strings.Cut(trim(head), "\n")
	number, _ := numbered(first)
	return number == 1 && !strings.Contains(strings.ToLower(head), Blank)
}

// indexBook returns the place of each question in r: a new one starts at every
// line whose number is 1.
func indexBook(ctx context.Context, file string, r io.Reader) ([]entry, error) {
	entries := []entry{{file: file, line: 1}}
	buffered := bufio.NewReaderSize(r, MaxBytes)
	var offset int64
	for number, started := 1, false; ; number++ {
		text, err := buffered.ReadSlice('\n')
		if n, _ := numbered(trim(string(text))); n == 1 {
			if started {
				entries = append(entries, entry{file: file, offset: offset, line: number})
			}
			started = true
		}
		offset += int64(len(text))
		last := &entries[len(entries)-1]
		last.size += len(text)
		switch {
		case errors.Is(err, bufio.ErrBufferFull) || last.size > MaxBytes:
			return nil, tooLarge(fmt.Sprintf("%s: line %d", file, last.line))
		case err == io.EOF:
			return entries, nil
		case err != nil || ctx.Err() != nil:
			return nil, errors.Join(err, ctx.Err())
		}
	}
}

// parseBook parses one question, whose text starts on the given line of its file.
func parseBook(file string, first int, text string) (*Question, error) {
	lines, err := splitLines(file, first, text)
	if err != nil {
		return nil, err
	}
	if len(lines) == 0 {
		return nil, line{file, first, ""}.errorf("the question has gone; was the file changed while it was being read?")
	}
	for i, l := range lines {
		number, rest := numbered(l.text)
		lines[i].text = rest
		if number != i+1 {
			return nil, l.errorf("it should start with the number %d, or with 1 for a new question", i+1)
		}
	}
	last := lines[len(lines)-1]
	fields := strings.FieldsFunc(last.text, func(r rune) bool { return r == '\t' })
	if len(fields) != 3 && (len(fields) != 2 || !strings.Contains(fields[1], "|")) {
		return nil, last.errorf("a question's last line should hold the query, " +
			"the answer and candidates such as a|b|c, with tabs between them; is the file cut short?")
	}

	q := &Question{Source: fmt.Sprintf("%s: line %d", file, last.number), Answer: None}
	exact, folded := map[string]int{}, map[string]int{}
	for name := range strings.SplitSeq(fields[len(fields)-1], "|") {
		name = strings.TrimSpace(name)
		if _, seen := exact[name]; !seen && name != "" {
			exact[name], folded[strings.ToLower(name)] = len(q.Entities), len(q.Entities)
			q.Entities = append(q.Entities, Entity{name, name})
		}
	}
	// Letter case only tells apart candidates that differ in nothing else.
	token := func(word string) Token {
		lower := strings.ToLower(word)
		e, ok := folded[lower]
		if !ok {
			return Token{lower, None}
		}
		if same, ok := exact[word]; ok {
			e = same
		}
		return Token{lower, e}
	}
	for _, l := range lines[:len(lines)-1] {
		for word := range strings.FieldsSeq(l.text) {
			q.Passage = append(q.Passage, token(word))
		}
	}
	for word := range strings.FieldsSeq(blanks.Replace(fields[0])) {
		q.Query = append(q.Query, token(word))
	}
	if answer := strings.TrimSpace(fields[1]); len(fields) == 3 && answer != "" {
		q.Answer = token(answer).Entity
		if q.Answer == None {
			return nil, last.errorf("the answer %.40q is not among the candidates", answer)
		}
	}
	return q, q.Check()
}

// blanks replaces this format's mark for the blank with Blank.
var blanks = strings.NewReplacer("XXXXX", " "+Blank+" ", "xxxxx", " "+Blank+" ")
