package feature

// This file adds a pretrained encoder's vector of a text, or of an image, to its features.

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"math"
	"strconv"
	"strings"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/mat"
)

// An Encoder is a pretrained network, such as those of package dml/transformer. An input is a text, or the
// path of an image if it ReadsImages. Its vectors have unit length.
type Encoder interface {
	Width() int
	ReadsImages() bool
	Embed(ctx context.Context, inputs []string, progress func(done, total int)) (*mat.Dense[float32], error)
	EmbedQueries(ctx context.Context, inputs []string, progress func(done, total int)) (*mat.Dense[float32], error)
	EmbedImages(ctx context.Context, images ...image.Image) (*mat.Dense[float32], error)
	Store(f *modelfile.File)
}

// pretrained is the featurizer that gives an encoder's vectors.
//
// Much of every vector may be the same, above all within one subject. So beside other features they are
// centred, and scaled to a mean square of 1. They then weigh as much as a text's terms, whatever the encoder.
type pretrained struct {
	Encoder
	forQueries bool
	mean       []float32
	scale      float32
}

func fitPretrained(ctx context.Context, j *job, encoder Encoder) (*pretrained, error) {
	e, n := &pretrained{Encoder: encoder, mean: make([]float32, encoder.Width())}, j.table.Len()
	if err := e.prepare(ctx, j); err != nil {
		return nil, err
	}
	mat.ColumnSums(e.mean, j.vectors)
	asm.Scale(1/float32(n), e.mean)
	const leastVariance = 0.01 // which only texts that are all alike fall below
	e.scale = float32(1 / math.Sqrt(max(1-float64(asm.Dot(e.mean, e.mean)), leastVariance)))
	return e, nil
}

// Pretrained returns the pipeline whose features are an encoder's vectors, and nothing else. They are
// dense. It reads [data.AnyText], or any column of images.
func Pretrained(e Encoder) *Pipeline {
	p := Identity(0).WithEncoder(e)
	p.schema.Texts = []string{data.AnyText}
	if e.ReadsImages() {
		p.schema.Texts, p.schema.Images = []string{data.ImageColumn}, true
	}
	return p
}

// Encoder returns the encoder whose vector ends each row of features, or nil.
func (p *Pipeline) Encoder() Encoder {
	if p.encoder == nil {
		return nil
	}
	return p.encoder.Encoder
}

// WithEncoder returns a pipeline like p that has another encoder of the same width, or none if e is nil.
func (p *Pipeline) WithEncoder(e Encoder) *Pipeline {
	changed := *p
	changed.encoder = nil
	if e != nil {
		own := *cmp.Or(p.encoder, &pretrained{mean: make([]float32, e.Width()), scale: 1})
		own.Encoder, changed.encoder = e, &own
	}
	return &changed
}

// ForQueries returns a pipeline like p whose encoder, if it has one, reads texts as queries.
func (p *Pipeline) ForQueries() *Pipeline {
	if p.encoder == nil {
		return p
	}
	changed := p.WithEncoder(p.encoder.Encoder)
	changed.encoder.forQueries = true
	return changed
}

// onlyEncodes reports whether the encoder's vectors are all the features.
func (p *Pipeline) onlyEncodes() bool {
	return p.encoder != nil && p.words == nil && p.schema.Numbers+len(p.schema.Categories) == 0
}

// checkEncoder returns an error unless t has what e, which may be nil, reads.
func checkEncoder(t *data.Table, e Encoder) error {
	switch {
	case t.HasImages && (e == nil || !e.ReadsImages()):
		return fmt.Errorf("%s: %w", t.Source, check.NeedsImageEncoder(nil))
	case e == nil:
	case e.ReadsImages() && !t.HasImages && len(t.Texts) == 1 && t.Len() > 0 && !check.AreImageNames(t.Texts[0].Values):
		return fmt.Errorf("%s: %w", t.Source, check.ErrNoImages)
	case e.ReadsImages() && len(t.Texts) != 1:
		return fmt.Errorf("%s: %w: the encoder reads images, so it needs one column of their paths, and there are %d",
			t.Source, data.ErrColumns, len(t.Texts))
	case len(t.Texts) == 0:
		return fmt.Errorf("%s: %w: there is no column of text for the encoder to read", t.Source, data.ErrColumns)
	}
	return nil
}

func (e *pretrained) width() int { return e.Width() }

func (e *pretrained) appendNames(names []string) []string {
	for k := range e.Width() {
		names = append(names, "encoder["+strconv.Itoa(k+1)+"]")
	}
	return names
}

func (e *pretrained) prepare(ctx context.Context, j *job) (err error) {
	if j.vectors != nil { // Fitting has made them.
		return nil
	}
	progress := j.progress
	j.progress = nil // All else is quick beside this.
	if e.ReadsImages() {
		j.vectors, err = e.embedImages(ctx, j.table, progress)
		return err
	}
	inputs := make([]string, j.table.Len())
	for i := range inputs {
		inputs[i] = j.table.Text(i)
	}
	embed := e.Embed
	if e.forQueries {
		embed = e.EmbedQueries
	}
	j.vectors, err = embed(ctx, inputs, progress)
	return err
}

// appendRow gives a blank text no features, so that it matches nothing.
func (e *pretrained) appendRow(r *row, j *job, i int) error {
	if e.ReadsImages() || strings.TrimSpace(j.table.Text(i)) != "" {
		for k, value := range j.vectors.Row(i) {
			r.add(k, (value-e.mean[k])*e.scale)
		}
	}
	return nil
}

const encoderMean = "features.encoder_mean"

func (e *pretrained) store(f *modelfile.File, s *settings) {
	s.EncoderScale = e.scale
	modelfile.SetFloats(f, encoderMean, e.mean)
	e.Store(f)
}

// restorePretrained returns nil if the file has no encoder.
func restorePretrained(f *modelfile.File, s *settings, encoder Encoder) (_ *pretrained, err error) {
	if s.EncoderScale == 0 && encoder == nil {
		return nil, nil
	} else if s.EncoderScale <= 0 || encoder == nil || len(s.Texts) == 0 {
		return nil, fmt.Errorf("%w: its features and its encoder do not belong together", modelfile.ErrDamaged)
	}
	e := &pretrained{Encoder: encoder, scale: s.EncoderScale}
	e.mean, err = modelfile.Floats[float32](f, encoderMean, encoder.Width())
	return e, err
}
