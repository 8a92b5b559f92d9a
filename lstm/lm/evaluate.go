package lm

import (
	"context"
	"math"
)

// Score is how well a model predicts a text.
type Score struct {
	Perplexity float64 `json:"perplexity"` // e to the mean of −log P(token | those before it)
	Bits       float64 `json:"bits_per_token"`
	Tokens     int     `json:"tokens"`  // all that were scored, with the ends of lines
	Unknown    int     `json:"unknown"` // those outside the vocabulary, which were scored as the unknown token
}

// A long text is scored as several streams, since a product with many rows is
// much faster than many with one. So that the cuts cost next to nothing, a stream
// first reads some of the text before it without scoring that.
const (
	scoringStreams = 24   // at most
	shortestStream = 2000 // tokens
	scoringRows    = 480  // tokens in a window
	warmUp         = 200  // tokens
)

// Evaluate scores every token of text, the first as the start of a line.
// progress, if not nil, is told how many are done.
func (m *Model) Evaluate(ctx context.Context, text *Text, progress func(done, total int)) (Score, error) {
	ids, unknown := m.vocabulary.encode(text.lines)
	total := len(ids) - 1
	parts := streams{ids, max(1, min(scoringStreams, total/shortestStream))}
	n, w, width := m.network(), new(window), scoringRows/parts.count
	state := n.layer.NewState(parts.count)
	parts.read(w, -warmUp, 0)
	n.forward(w, state)

	loss, done := 0.0, 0
	for i := range parts.windows(width) {
		if err := ctx.Err(); err != nil {
			return Score{}, err
		}
		parts.read(w, i*width, (i+1)*width)
		loss += n.output.Loss(n.forward(w, state), w.targets, 0, nil)
		done += len(w.targets)
		if progress != nil {
			progress(done, total)
		}
	}
	loss /= float64(done)
	return Score{Perplexity: math.Exp(loss), Bits: loss / math.Ln2, Tokens: done, Unknown: unknown}, nil
}
