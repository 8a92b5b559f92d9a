// Package textsearch ranks documents by their best passage, and joins the distance between embeddings with
// exact words. Searches of a table and of a collection both use it, and so agree.
package textsearch

import (
	"context"
	"unsafe"

	"github.com/evenness/evenness/internal/parallel"
)

// A Span is a part of a text, in bytes. The zero value stands for all of it.
type Span struct {
	Start int `json:"start"`
	End   int `json:"end"`
}

// Of returns that part of a text.
func (s Span) Of(text string) string {
	if s == (Span{}) {
		return text
	}
	return text[s.Start:s.End]
}

// A Passage is a part of a document.
type Passage struct {
	Document int
	Span
}

// Split returns the passages of n documents, in order. split must return substrings of its text.
func Split(ctx context.Context, n int, text func(i int) string, split func(string) []string) ([]Passage, error) {
	spans := make([][]Span, n)
	err := parallel.Try(n, func(i int) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		whole := text(i)
		if parts := split(whole); len(parts) > 1 {
			for _, part := range parts {
				start := int(address(part) - address(whole)) // A search for it could find an earlier copy.
				spans[i] = append(spans[i], Span{start, start + len(part)})
			}
		}
		return nil
	})
	passages := make([]Passage, 0, n)
	for i := range spans {
		if spans[i] == nil {
			passages = append(passages, Passage{Document: i})
		}
		for _, span := range spans[i] {
			passages = append(passages, Passage{i, span})
		}
	}
	return passages, err
}

func address(s string) uintptr { return uintptr(unsafe.Pointer(unsafe.StringData(s))) }
