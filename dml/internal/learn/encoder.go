package learn

// This file learns from a pretrained encoder's vectors.
//
// They are the last features of each row, after a text's terms. The encoder knows what words mean, and the
// terms know the words of this data, such as names and part numbers. Which matters more depends on the data,
// so the share that the encoder has of the features' variance is a setting, Meaning, that the check chooses.

import (
	"context"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/dml/internal/embedding"
	"github.com/evenness/evenness/dml/internal/layers"
	"github.com/evenness/evenness/dml/internal/rowview"
	"github.com/evenness/evenness/dml/internal/scaled"
	"github.com/evenness/evenness/dml/transformer"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/internal/identity"
	"github.com/evenness/evenness/mat"
)

const (
	// These are the shares from which the checks start.
	classMeaning, searchMeaning = 0.75, 0.4

	// encoderComponents is the default number, since an encoder's vector alone fills more than the usual.
	encoderComponents = 2 * DefaultComponents
)

// EncoderOf returns a pipeline's encoder, or nil.
func EncoderOf(p *feature.Pipeline) *transformer.Encoder {
	e, _ := p.Encoder().(*transformer.Encoder)
	return e
}

// Pretrained returns the model whose embeddings are an encoder's own.
func Pretrained(e *transformer.Encoder) *Model {
	d := e.Width()
	m := &embedding.Map{Features: d, Normalize: true, RawScale: 1, Covariance: mat.New[float64](d, d)}
	weights := mat.New[float32](d, d)
	for j := range d {
		weights.Set(j, j, 1)
		m.Covariance.Set(j, j, 1/float64(d))
	}
	unscaled := scaled.New(nil, false, make([]float32, d), slices.Repeat([]float32{1}, d))
	m.Encoder, m.Bias = layers.Linear(weights, unscaled)
	return &Model{
		Kind: layers.Kind(m.Encoder), Pipeline: feature.Pretrained(e), Map: m,
		Settings: Settings{Method: untrainedMethod, Components: d, Penalty: "none"},
	}
}

// Digest returns a digest of an encoder's weights and settings.
func Digest(e *transformer.Encoder) string {
	f, digest := modelfile.New("encoder"), identity.NewDigest()
	e.Store(f)
	_ = f.Write(digest) // It fails only for weights that are not finite, as any fit with them then does.
	return digest.Labelled()
}

// encoderFor returns the encoder with which a table's features are made, or nil. Rows that are compared with
// each other, and not with queries, all get the queries' prefix, as the models that have one advise.
func (c *Config) encoderFor(t *data.Table) (*transformer.Encoder, error) {
	if c.FineTune && c.Encoder != nil {
		c.Encoder = c.Encoder.Alone()
	}
	switch {
	case c.Init != nil:
		return EncoderOf(c.Init.Pipeline), nil
	case c.Encoder == nil || t.Queries != nil && c.Given["symmetric"] != true:
		return c.Encoder, nil
	}
	query, _ := c.Encoder.Prefixes()
	return c.Encoder.WithPrefixes(query, query)
}

// embedding returns the callback for the progress of the encoder, or nil.
func (p *Problem) embedding() feature.Progress {
	if p.config.Progress == nil || p.data.encoder == nil {
		return nil
	}
	return func(done, total int) { p.config.Progress(Progress{Stage: Embedding, Step: done, Steps: total}) }
}

// encoded returns how many of the features are an encoder's, if there are others to weigh them against.
func (f *features) encoded() int {
	if e := f.pipeline.Encoder(); e != nil && e.Width() < f.pipeline.Width() && f.init == nil {
		return e.Width()
	}
	return 0
}

// weigh gives the encoder's features their share of some standardized rows.
func (f *features) weigh(x *scaled.Rows, meaning float64) *scaled.Rows {
	if f.encoded() == 0 {
		return x
	}
	return x.WithShare(f.encoded(), meaning)
}

// meaningTimes returns the move that multiplies the odds of the encoder's share.
func (p *Problem) meaningTimes(ctx context.Context, factor float64) tune.Move {
	return p.move(ctx, func(s plan) tune.Point {
		if s.Meaning == 0 {
			return nil
		}
		odds := factor * s.Meaning
		return times("meaning", 1, odds/(odds+1-s.Meaning), 0.02, 0.98)
	})
}

// withoutEncoder are sparse rows less the features that follow the first so many.
type withoutEncoder struct {
	data.Rows
	width int
}

func (w withoutEncoder) Dims() (rows, cols int) {
	rows, _ = w.Rows.Dims()
	return rows, w.width
}

func (w withoutEncoder) Read(b *data.Batch[float32], rows []int) error {
	return rowview.Rewrite(b, w.Rows, rows, w.width, func(columns []int32, values []float32) ([]int32, []float32) {
		n, _ := slices.BinarySearch(columns, int32(w.width))
		return columns[:n], values[:n]
	})
}
