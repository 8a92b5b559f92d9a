package dml

// This file holds what a search model has beyond other models: a separate encoder for queries,
// and encoders that read only some of the features.

import (
	"fmt"
	"math"
	"strings"

	"github.com/evenness/evenness/data/modelfile"
)

// A querySide is what a model has for queries alone.
type querySide struct {
	encoder Encoder // or nil
	bias    []float32
	texts   []string // the columns that held the training queries' text
}

// Symmetric reports whether m embeds a query as it does a document. Only a model that
// was learned from queries may not.
func (m *Model) Symmetric() bool {
	return m.query.encoder == nil && (m.terms == nil || m.terms.Power == 0 || m.settings.Blend == 0)
}

// ForQueries returns the model with which to embed queries, while m itself embeds
// documents. The metric is the Euclidean distance between the two embeddings. If m is
// [Model.Symmetric], the result differs at most in the names of its text columns.
func (m *Model) ForQueries() *Model {
	if m.Symmetric() && m.query.texts == nil {
		return m
	}
	side := *m
	side.settings.QueryOnly = false
	side.query, side.pipeline = querySide{}, m.pipeline.WithTexts(m.query.texts)
	if m.query.encoder != nil {
		side.encoder, side.bias = m.query.encoder, m.query.bias
	}
	if m.terms != nil {
		side.terms = m.terms.symmetric()
	}
	return &side
}

// queryPrefix begins the names of the tensors of an encoder for queries.
const queryPrefix = "queries."

func (m *Model) storeQuerySide(f *modelfile.File) {
	if m.query.texts != nil {
		f.Set("query_texts", m.query.texts)
	}
	if m.query.encoder == nil {
		return
	}
	own := modelfile.New(m.kind)
	storeEncoder(own, m.query.encoder)
	modelfile.SetFloats(own, "bias", m.query.bias)
	for _, name := range own.Names() {
		tensor, _ := own.Tensor(name)
		f.SetTensor(queryPrefix+name, tensor)
	}
	kind := linearKind
	if _, isDeep := m.query.encoder.(*deep); isDeep {
		kind = deepKind
	}
	f.Set("query_kind", kind)
}

func (m *Model) restoreQuerySide(f *modelfile.File) (err error) {
	if f.Has("query_texts") {
		err = f.Get("query_texts", &m.query.texts)
	}
	if err != nil || !f.Has("query_kind") {
		return err
	}
	var kind string
	if err := f.Get("query_kind", &kind); err != nil {
		return err
	}
	own := modelfile.New(kind)
	for _, name := range f.Names() {
		if rest, ok := strings.CutPrefix(name, queryPrefix); ok {
			tensor, _ := f.Tensor(name)
			own.SetTensor(rest, tensor)
		}
	}
	if m.query.bias, err = modelfile.Floats[float32](own, "bias", len(m.bias)); err != nil {
		return err
	}
	m.query.encoder, err = restoreEncoder(own, m.pipeline.Width(), len(m.bias))
	return err
}

// A search model has far more terms than its encoder reads. Its file leaves out the
// weights of the others, and lists the features that are read in this tensor.
const inputsTensor = "inputs"

// A subsetEncoder is an [Encoder] that may read only some of the features.
type subsetEncoder interface {
	// inputs returns those features, ascending, or nil if it was made for all.
	inputs() []int

	// narrowed returns the encoder for rows that have only those features.
	narrowed() Encoder

	// expanded returns the encoder for rows of d features, of which it reads the given ones.
	expanded(inputs []int, d int) Encoder
}

func storeEncoder(f *modelfile.File, encoder Encoder) {
	if s, ok := encoder.(subsetEncoder); ok && s.inputs() != nil {
		inputs := make([]float32, len(s.inputs())) // A float32 holds any feature's index exactly.
		for k, j := range s.inputs() {
			inputs[k] = float32(j)
		}
		modelfile.SetFloats(f, inputsTensor, inputs)
		encoder = s.narrowed()
	}
	encoder.Store(f)
}

// maxExpandedWeights bounds features × components for an encoder that reads only some features.
const maxExpandedWeights = 1 << 29

// restoreEncoder reads an encoder of f's kind, for d features and codes of the given width.
func restoreEncoder(f *modelfile.File, d, width int) (Encoder, error) {
	restore, known := restorers[f.Kind()]
	if !known {
		return nil, fmt.Errorf("%w: its encoder is of the unknown kind %.40q", modelfile.ErrDamaged, f.Kind())
	}
	inputs, err := restoreInputs(f, d)
	if err != nil {
		return nil, err
	}
	read := d
	if inputs != nil {
		read = len(inputs)
	}
	encoder, err := restore(f, read)
	if err != nil {
		return nil, err
	}
	if encoder.Width() != width {
		return nil, fmt.Errorf("%w: its codes have %d numbers, and its bias %d",
			modelfile.ErrDamaged, encoder.Width(), width)
	}
	if inputs == nil {
		return encoder, nil
	}
	if e, isDeep := encoder.(*deep); isDeep {
		width = e.first.Width()
	}
	s, ok := encoder.(subsetEncoder)
	if !ok || int64(d)*int64(width) > maxExpandedWeights {
		return nil, fmt.Errorf("%w: its encoder cannot read %d of %d features", modelfile.ErrDamaged, len(inputs), d)
	}
	return s.expanded(inputs, d), nil
}

// restoreInputs returns the features that the encoder reads, or nil if it reads all d.
func restoreInputs(f *modelfile.File, d int) (inputs []int, err error) {
	if _, ok := f.Tensor(inputsTensor); !ok {
		return nil, nil
	}
	values, err := modelfile.Floats[float32](f, inputsTensor, -1)
	for k, v := range values {
		if j := float64(v); j != math.Trunc(j) || j < 0 || j >= float64(d) || k > 0 && v <= values[k-1] {
			return nil, fmt.Errorf("%w: its encoder's inputs are not features in order", modelfile.ErrDamaged)
		}
		inputs = append(inputs, int(v))
	}
	return inputs, err
}
