package lm

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"unicode"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/lstm"
)

// SampleOptions says what to sample. The zero value draws 100 tokens from the
// model's own distribution, starting a new line.
type SampleOptions struct {
	Prompt      string  // text to continue
	Length      int     // tokens to draw; 0 means 100
	Temperature float64 // divides the logits, so lower is more predictable; 0 means 1
	Greedy      bool    // always take the likeliest token: the limit of low temperatures
	Seed        uint64
}

// Sample returns a continuation of the prompt, to be appended to it as it is,
// and the number of the prompt's tokens that are not in the vocabulary.
func (m *Model) Sample(ctx context.Context, opts SampleOptions) (text string, unknown int, err error) {
	if opts.Length < 0 || !(opts.Temperature >= 0) {
		return "", 0, fmt.Errorf("%w: the length (%d) and the temperature (%v) may not be negative",
			lstm.ErrOptions, opts.Length, opts.Temperature)
	}
	prompt, err := clean(opts.Prompt)
	if err != nil {
		return "", 0, fmt.Errorf("the prompt: %w", err)
	}
	ids, unknown := m.vocabulary.encode(prompt)
	n := m.network()
	stream := n.layer.NewStream()
	for _, id := range ids[:len(ids)-1] {
		stream.Step(n.embedding.Row(int(id)))
	}

	var out strings.Builder
	rng := rand.New(rand.NewPCG(opts.Seed, 0))
	logits, last := make([]float32, m.Vocabulary()), ids[len(ids)-1]
	for range cmp.Or(opts.Length, 100) {
		if err := ctx.Err(); err != nil {
			return "", 0, err
		}
		n.output.Logits(logits, stream.Step(n.embedding.Row(int(last))))
		next := int32(max(0, slices.Index(logits, asm.Max(logits))))
		if !opts.Greedy {
			next = draw(logits, next, cmp.Or(opts.Temperature, 1), rng)
		}
		out.WriteString(m.vocabulary.spell(last, next))
		last = next
	}
	if !m.Characters() && strings.TrimRightFunc(prompt, unicode.IsSpace) != prompt {
		return strings.TrimPrefix(out.String(), " "), unknown, nil
	}
	return out.String(), unknown, nil
}

// draw picks a token with probability softmax(logits/temperature), and
// overwrites logits. Measuring them from the likeliest token's, before they are
// divided, lets the temperature be as low as it likes.
func draw(logits []float32, likeliest int32, temperature float64, rng *rand.Rand) int32 {
	asm.Affine(logits, 1, logits, -logits[likeliest])
	asm.Scale(float32(min(1/temperature, 1e30)), logits)
	asm.Softmax(logits, logits)
	left := rng.Float64()
	for id, p := range logits {
		left -= float64(p)
		if left < 0 {
			return int32(id)
		}
	}
	return likeliest // rounding left the sum just short of 1
}
