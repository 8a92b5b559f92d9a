// Package transformer runs pretrained encoders, which turn a text or an image into a vector of its meaning.
//
// It reads a model's own folder, as Hugging Face keeps it: BERT and MPNet for texts, ViT and DINOv2 for
// images. Embeddings have unit length, and are those of sentence-transformers to rounding. An input gets
// the same bits alone or in any batch, on any number of threads. Package data/hub fetches a model by name.
//
// To study it, start with network.go, which puts the blocks together. Each block has a file that opens with
// its equation, and has the backward pass beside the forward one.
package transformer

import (
	"context"
	"fmt"
	"image"
	"math"
	"sync"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/picture"
	"github.com/evenness/evenness/internal/fault"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/mat"
)

// An Encoder is a pretrained network, with what prepares its inputs. It never changes, and is safe for
// concurrent use.
type Encoder struct {
	source
	text    *textReader  // nil if it reads images
	image   *imageReader // nil if it reads texts
	network *network[float32]
	memory  *memory // or nil

	original *Encoder // or nil; see [Encoder.Beside]
}

// Name returns the name under which the encoder was loaded, or "".
func (e *Encoder) Name() string { return e.labels.Name }

// Width returns the length of an embedding.
func (e *Encoder) Width() int {
	if e.original != nil {
		return 2 * e.network.width
	}
	return e.network.width
}

// ReadsImages reports whether e embeds images, and not texts.
func (e *Encoder) ReadsImages() bool { return e.image != nil }

// Embed returns a row for each input, as a document. An input is a text, or the path of an image if e
// [Encoder.ReadsImages]. Of a long text only the start is read: see [Encoder.Passages].
// progress, which may be nil, counts equal inputs once.
func (e *Encoder) Embed(
	ctx context.Context, inputs []string, progress func(done, total int),
) (*mat.Dense[float32], error) {
	return e.embedAfter(ctx, e.labels.Prefixes.Document, inputs, progress)
}

// EmbedQueries is [Encoder.Embed] for texts that are to find documents. They differ only in their prefix.
func (e *Encoder) EmbedQueries(
	ctx context.Context, inputs []string, progress func(done, total int),
) (*mat.Dense[float32], error) {
	return e.embedAfter(ctx, e.labels.Prefixes.Query, inputs, progress)
}

func (e *Encoder) embedAfter(
	ctx context.Context, prefix string, inputs []string, progress func(done, total int),
) (*mat.Dense[float32], error) {
	return e.withOriginal(func(e *Encoder) (*mat.Dense[float32], error) {
		return e.embedDistinct(ctx, prefix, inputs, progress)
	})
}

// EmbedImages is [Encoder.Embed] for images that are already decoded.
func (e *Encoder) EmbedImages(ctx context.Context, images ...image.Image) (*mat.Dense[float32], error) {
	if e.image == nil {
		return nil, fmt.Errorf("%w: the encoder reads texts, not images", data.ErrColumns)
	}
	return e.withOriginal(func(e *Encoder) (*mat.Dense[float32], error) {
		return e.embed(ctx, len(images), nil, func(i int) (sequence, error) { return e.image.read(images[i]) })
	})
}

// read prepares a text after its prefix, or the image at a path.
func (e *Encoder) read(prefix, input string) (sequence, error) {
	if e.text != nil {
		ids, _ := e.text.tokens(prefix, input)
		return sequence{ids: ids}, nil
	}
	img, err := picture.Open(input)
	if err != nil {
		return sequence{}, err
	}
	s, err := e.image.read(img)
	if err != nil {
		err = fmt.Errorf("%s: %w", input, err)
	}
	return s, err
}

const (
	// A batch has up to batchRows tokens, or one sequence. That is enough to repay reading the weights from
	// memory, and few enough for the activations to stay in cache.
	batchRows = 576

	// So many inputs are prepared at a time, which bounds the memory.
	textWindow, imageWindow = 1024, 64
)

// embed runs n inputs through the network. Each thread takes whole batches, and helps with another's
// products when none is left.
func (e *Encoder) embed(
	ctx context.Context, n int, progress func(done, total int), read func(i int) (sequence, error),
) (*mat.Dense[float32], error) {
	z, window, done := mat.New[float32](n, e.Width()), textWindow, newCounter(n, progress)
	if e.image != nil {
		window = imageWindow
	}
	for first := 0; first < n; first += window {
		sequences, err := readAll(ctx, min(window, n-first), func(i int) (sequence, error) { return read(first + i) })
		if err != nil {
			return nil, err
		}
		cuts := e.network.batches(sequences, batchRows)
		err = parallel.Try(len(cuts)-1, func(b int) error {
			from, to := cuts[b], cuts[b+1]
			p := parallel.Get[pass[float32]]()
			defer parallel.Put(p)
			rows := z.Slice(first+from, first+to, 0, e.Width())
			if err := e.network.forward(ctx, p, rows, sequences[from:to]); err != nil {
				return err
			}
			done.add(to - from)
			return normalize(rows)
		})
		if err != nil {
			return nil, err
		}
	}
	return z, nil
}

// readAll prepares n inputs, on all threads.
func readAll(ctx context.Context, n int, read func(i int) (sequence, error)) ([]sequence, error) {
	sequences := make([]sequence, n)
	return sequences, parallel.Try(n, func(i int) (err error) {
		if err = ctx.Err(); err == nil {
			sequences[i], err = read(i)
		}
		return err
	})
}

func normalize(z *mat.Dense[float32]) error {
	rows, _ := z.Dims()
	for i := range rows {
		if !(asm.Dot(z.Row(i), z.Row(i)) <= math.MaxFloat32) {
			return fault.Errorf(mat.ErrNotFinite, "the encoder's output is not finite, so its weights are damaged")
		}
		asm.Normalize(z.Row(i), z.Row(i))
	}
	return nil
}

// A counter reports progress from several threads, one at a time.
type counter struct {
	sync.Mutex
	done, total int
	report      func(done, total int) // or nil
}

func newCounter(total int, report func(done, total int)) *counter {
	return &counter{total: total, report: report}
}

func (c *counter) add(n int) {
	if c.report != nil {
		c.Lock()
		defer c.Unlock()
		c.done += n
		c.report(c.done, c.total)
	}
}
