package embedding

// This file saves and loads maps.

import (
	"errors"
	"fmt"

	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/dml/internal/layers"
	"github.com/evenness/evenness/internal/nn"
	"github.com/evenness/evenness/mat"
)

// queryPrefix begins the names of the tensors of an encoder for queries.
const queryPrefix = "queries."

// A sketch has only its bias, and whether it has unit length.
const sketchBias, sketchNormalize = "sketch.bias", "sketch_normalize"

const centresTensor = "blend.centres"

// Store adds all of m but its Blend to a model file.
func (m *Map) Store(f *modelfile.File) {
	m.Side.store(f)
	modelfile.SetFloats(f, "training.covariance", m.Covariance.Data(), len(m.Bias), len(m.Bias))
	f.Set("raw_scale", m.RawScale)
	f.Set("normalize", m.Normalize)
	if m.Terms != nil {
		m.Terms.store(f)
	}
	if m.Sketch != nil {
		modelfile.SetFloats(f, sketchBias, m.Sketch.Bias)
		f.Set(sketchNormalize, m.Sketch.Normalize)
	}
	if m.Centres != nil {
		nn.StoreColumns(f, centresTensor, m.Centres.T())
	}
	if m.Queries == nil {
		return
	}
	layers.StoreUnder(f, queryPrefix, m.Queries.store)
	f.Set("query_kind", layers.Kind(m.Queries.Encoder))
}

func (s *Side) store(f *modelfile.File) {
	s.Encoder.Store(f)
	modelfile.SetFloats(f, "bias", s.Bias)
}

// Restore reads what [Map.Store] saved, for rows of so many features.
func Restore(f *modelfile.File, features int) (m *Map, err error) {
	m = &Map{Features: features}
	if m.Side, err = restoreSide(f, features, -1); err != nil {
		return nil, err
	}
	if m.Terms, err = restoreTerms(f, features); err != nil {
		return nil, err
	}
	if m.Queries, err = restoreQueries(f, features, len(m.Bias)); err != nil {
		return nil, err
	}
	if m.Sketch, err = restoreSketch(f, features); err != nil {
		return nil, err
	}
	if _, ok := f.Tensor(centresTensor); ok {
		centres, err := nn.RestoreColumns(f, centresTensor, len(m.Bias), -1)
		if err != nil {
			return nil, err
		}
		m.Centres = centres.T().Clone()
	}
	covariance, err := modelfile.Floats[float64](f, "training.covariance", len(m.Bias), len(m.Bias))
	if err != nil {
		return nil, err
	}
	m.Covariance = mat.FromSlice(len(m.Bias), len(m.Bias), covariance)
	return m, errors.Join(f.Get("normalize", &m.Normalize), f.Get("raw_scale", &m.RawScale))
}

// restoreSide reads an encoder and its bias, which has so many components, or any number if that is −1.
func restoreSide(f *modelfile.File, features, components int) (s Side, err error) {
	if s.Bias, err = modelfile.Floats[float32](f, "bias", components); err != nil {
		return s, err
	}
	if features == 0 || len(s.Bias) == 0 {
		return s, fmt.Errorf("%w: it has %d features and %d components", modelfile.ErrDamaged, features, len(s.Bias))
	}
	s.Encoder, err = layers.Restore(f, features, len(s.Bias))
	return s, err
}

// restoreSketch returns nil if the file has no sketch.
func restoreSketch(f *modelfile.File, features int) (m *Map, err error) {
	if !f.Has(sketchNormalize) {
		return nil, nil
	}
	m = &Map{Features: features}
	if m.Bias, err = modelfile.Floats[float32](f, sketchBias, -1); err != nil {
		return nil, err
	}
	if len(m.Bias) == 0 {
		return nil, fmt.Errorf("%w: its sketch is empty", modelfile.ErrDamaged)
	}
	m.Encoder = layers.Sketch(features, len(m.Bias))
	return m, f.Get(sketchNormalize, &m.Normalize)
}

// restoreQueries returns nil if the file has no encoder for queries.
func restoreQueries(f *modelfile.File, features, components int) (*Side, error) {
	if !f.Has("query_kind") {
		return nil, nil
	}
	var kind string
	if err := f.Get("query_kind", &kind); err != nil {
		return nil, err
	}
	side, err := restoreSide(layers.Under(f, queryPrefix, kind), features, components)
	return &side, err
}
