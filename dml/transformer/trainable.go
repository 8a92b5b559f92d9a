package transformer

// This file lets an encoder be fine-tuned.
//
// A contrastive loss compares all the rows of a batch, so the batch cannot simply be made smaller to save
// memory. But the loss needs only their embeddings. So a large batch runs forward in parts, keeping nothing
// else. Once the embeddings' gradient is known, each part runs forward again, and then backward. The
// gradient is the same, for a third more work (Gao, Zhang, Han and Callan 2021).

import (
	"context"
	"maps"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/blas"
	"github.com/evenness/evenness/data/safetensors"
	"github.com/evenness/evenness/internal/nn"
	"github.com/evenness/evenness/mat"
)

// partBytes is the memory that the activations of a part may take. Tests lower it.
var partBytes = 200 << 20

// A Trainable is a copy of an encoder that can learn from some inputs. It is not safe for concurrent use.
// Package dml fine-tunes with it, and most programs need only that.
type Trainable struct {
	// Weights holds all that is trained, and Grad its gradient. Any spare weights come last.
	Weights, Grad []float32

	start   *Encoder
	inputs  []string
	texts   []sequence // the inputs' tokens; nil for images, which are read as they are needed
	loader  *loader[float32]
	network *network[float32]

	// These belong to the latest batch.
	pass    pass[float32]
	batch   []sequence
	cuts    []int
	dropout float64
	seed    uint64
}

// Trainable returns a copy of e for learning from some inputs, which are numbered from the documents on
// to the queries. spare is the number of weights to add for the caller's own use.
func (e *Encoder) Trainable(ctx context.Context, documents, queries []string, spare int) (t *Trainable, err error) {
	e = e.Alone()
	t = &Trainable{start: e, inputs: slices.Concat(documents, queries), loader: newLoader[float32](e.tensors)}
	if e.text != nil {
		t.texts, err = readAll(ctx, len(t.inputs), func(i int) (sequence, error) {
			if i < len(documents) {
				return e.read(e.labels.Prefixes.Document, t.inputs[i])
			}
			return e.read(e.labels.Prefixes.Query, t.inputs[i])
		})
		if err != nil {
			return nil, err
		}
	}
	t.network, err = trainableNetwork(e, t.loader, t.texts, spare)
	t.Weights, t.Grad = t.loader.weights, t.loader.grad
	return t, err
}

// trainableNetwork returns e's network, with its weights in w's buffers.
func trainableNetwork[T asm.Float](e *Encoder, w *loader[T], texts []sequence, spare int) (*network[T], error) {
	w.words = sharedTokens(texts)
	size := e.trainable + len(w.words)*e.Width() + spare
	w.weights, w.grad = make([]T, size), make([]T, size)
	return newNetwork(e.config, w)
}

// sharedTokens returns the tokens that at least two different texts have. Only their rows of the words' table
// are trained. Anyone can compare that table with the original, and would otherwise see a token that one text has.
func sharedTokens(texts []sequence) []int32 {
	first, shared := map[int32][]int32{}, map[int32]bool{}
	for _, s := range texts {
		for _, id := range s.ids {
			if first[id] == nil {
				first[id] = s.ids
			} else if !shared[id] && !slices.Equal(first[id], s.ids) {
				shared[id] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(shared))
}

// Forward sets each row of z to the vector of one of the given inputs, before it is scaled to unit length.
// dropout is the share of the tokens' first vectors' numbers to drop, as seed decides.
func (t *Trainable) Forward(
	ctx context.Context, z *mat.Dense[float32], inputs []int, dropout float64, seed uint64,
) (err error) {
	t.batch, err = readAll(ctx, len(inputs), func(i int) (sequence, error) {
		if t.texts == nil {
			return t.start.read("", t.inputs[inputs[i]])
		}
		return t.texts[inputs[i]], nil
	})
	if err != nil {
		return err
	}
	for _, l := range t.loader.linears {
		l.repack()
	}
	c := t.start.config
	tokenBytes := 4 * c.Layers * (8*c.Width + 2*c.Hidden)
	t.cuts, t.dropout, t.seed = t.network.batches(t.batch, partBytes/tokenBytes), dropout, seed
	for part := range len(t.cuts) - 1 {
		if err := t.forward(ctx, t.rows(z, part), part, part == len(t.cuts)-2); err != nil {
			return err
		}
	}
	return nil
}

func (t *Trainable) rows(z *mat.Dense[float32], part int) *mat.Dense[float32] {
	return z.Slice(t.cuts[part], t.cuts[part+1], 0, t.network.width)
}

func (t *Trainable) forward(ctx context.Context, z *mat.Dense[float32], part int, remember bool) error {
	first := t.cuts[part]
	t.pass.remember = remember
	t.pass.noise = func(x blas.Matrix[float32], s int) {
		for i := 0; t.dropout > 0 && i < x.Rows; i++ {
			row := mat.FromSlice(1, x.Cols, x.Row(i))
			nn.Dropout(row, row, t.dropout, nn.Mix(nn.Mix(t.seed, first+s), i))
		}
	}
	return t.network.forward(ctx, &t.pass, z, t.batch[first:t.cuts[part+1]])
}

// Backward adds to Grad, given the gradient for the latest z.
func (t *Trainable) Backward(ctx context.Context, dz *mat.Dense[float32]) error {
	last := len(t.cuts) - 2
	for part := last; part >= 0; part-- {
		if part < last {
			again := mat.New[float32](t.cuts[part+1]-t.cuts[part], t.network.width)
			if err := t.forward(ctx, again, part, true); err != nil {
				return err
			}
		}
		t.network.backward(&t.pass, t.rows(dz, part), t.batch[t.cuts[part]:t.cuts[part+1]])
	}
	return nil
}

// Encoder returns an encoder with a copy of the weights as they are now.
func (t *Trainable) Encoder() (*Encoder, error) {
	tuned := *t.start
	tuned.memory = nil
	return &tuned, tuned.build(t.loader.overlay(t.Weights))
}

// overlay returns w's tensors, with their trained pieces taken from a buffer that is laid out as its own.
func (w *loader[T]) overlay(buffer []T) map[string]safetensors.Tensor {
	tensors := maps.Clone(w.tensors)
	for pieces := w.pieces; len(pieces) > 0; {
		name := pieces[0].name
		shape := tensors[name].Shape
		values := make([]float32, count(shape))
		safetensors.Floats(values, tensors[name], 0)
		for ; len(pieces) > 0 && pieces[0].name == name; pieces = pieces[1:] {
			for i, v := range buffer[pieces[0].at:][:pieces[0].len] {
				values[pieces[0].first+i] = float32(v)
			}
		}
		tensors[name] = safetensors.NewTensor(values, shape...)
	}
	return tensors
}
