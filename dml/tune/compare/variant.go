package compare

import (
	"context"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/mat"
)

// Cosine is the [Setting.Variant] of a metric whose embeddings are scaled to
// unit length before they are searched.
const Cosine = "cosine"

// Embed returns the model's embeddings of some feature vectors, under a variant or "".
func Embed(ctx context.Context, model *dml.Model, rows data.Rows, variant string) (*mat.Dense[float32], error) {
	z, err := model.EmbedRows(ctx, rows)
	if err == nil && variant == Cosine {
		n, _ := z.Dims()
		for i := range n {
			asm.Normalize(z.Row(i), z.Row(i))
		}
	}
	return z, err
}

// A variant is a model under one of the variants, as a [dml.Embedder].
type variant struct {
	model *dml.Model
	name  string
}

func (v variant) EmbedRows(ctx context.Context, rows data.Rows) (*mat.Dense[float32], error) {
	return Embed(ctx, v.model, rows, v.name)
}
