package token

// A splitter, which tokenizer.json calls a pre-tokenizer, cuts a text into words. No piece will cross
// from one word to the next. BERT drops white space, and makes each punctuation mark a word. Metaspace
// keeps each space, written ▁, as the first character of the word after it:
//
//	BERT       "Hi, you" → "Hi" "," "you"
//	Metaspace  "Hi, you" → "▁Hi," "▁you"

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A splitter hands the words of s to next. None is empty, and only the last can be open.
type splitter func(s span, next func(span))

type splitterJSON struct {
	Type           string
	PreTokenizers  []splitterJSON
	Replacement    string
	AddPrefixSpace *bool  `json:"add_prefix_space"`
	PrependScheme  string `json:"prepend_scheme"`
	Split          *bool
}

func (t *Tokenizer) addSplitter(j *splitterJSON) error {
	switch j.Type {
	case "Sequence":
		for i := range j.PreTokenizers {
			if err := t.addSplitter(&j.PreTokenizers[i]); err != nil {
				return err
			}
		}
	case "BertPreTokenizer":
		t.splitters = append(t.splitters, splitAtSpaces(true))
	case "WhitespaceSplit":
		t.splitters = append(t.splitters, splitAtSpaces(false))
	case "Metaspace":
		if utf8.RuneCountInString(j.Replacement) != 1 {
			return damaged("the replacement of Metaspace is not one character")
		}
		if j.PrependScheme != "" && j.PrependScheme != "always" && j.PrependScheme != "never" {
			return unsupported("Metaspace with the prepend_scheme %.40q", j.PrependScheme)
		}
		prepend := j.PrependScheme != "never" && valueOr(j.AddPrefixSpace, true)
		t.splitters = append(t.splitters, metaspace(j.Replacement, prepend, valueOr(j.Split, true)))
	default:
		return unsupported("the pre-tokenizer %.40q", j.Type)
	}
	if len(t.splitters) > maxSplitters {
		return unsupported("a sequence of more than %d pre-tokenizers", maxSplitters)
	}
	return nil
}

func splitAtSpaces(andPunctuation bool) splitter {
	return func(s span, next func(span)) {
		start := 0
		for i, char := range s.text {
			if 'a' <= char && char <= 'z' {
				continue
			}
			isSpace := unicode.IsSpace(char)
			if !isSpace && !(andPunctuation && punctuation.has(char)) {
				continue
			}
			if start < i {
				next(span{text: s.text[start:i]})
			}
			start = i + utf8.RuneLen(char)
			if !isSpace {
				next(span{text: s.text[i:start]})
			}
		}
		if start < len(s.text) {
			next(span{s.text[start:], s.open})
		}
	}
}

func metaspace(mark string, prepend, split bool) splitter {
	return func(s span, next func(span)) {
		if s.text == "" {
			return
		}
		text := strings.ReplaceAll(s.text, " ", mark)
		if prepend && !strings.HasPrefix(text, mark) {
			text = mark + text
		}
		for split {
			i := strings.Index(text[1:], mark) + 1
			if i == 0 {
				break
			}
			next(span{text: text[:i]})
			text = text[i:]
		}
		next(span{text, s.open})
	}
}
