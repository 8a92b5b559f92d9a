package layers

// This file reads encoders from model files.

import (
	"fmt"

	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/uer/network"
)

// MaxExpandedWeights bounds features × components for an encoder that reads only some features.
const MaxExpandedWeights = 1 << 29

// Kind returns the kind that a model file records for an encoder of this package.
func Kind(e network.Encoder) string {
	if HiddenUnits(e) > 0 {
		return deepKind
	}
	return linearKind
}

// A restorer reads an encoder for rows of so many features.
type restorer func(f *modelfile.File, features int) (network.Encoder, error)

// restorerOf returns the restorer for a kind of model file, or nil if the kind is not known.
func restorerOf(kind string) restorer {
	for _, family := range network.Families() {
		if family.Name() == kind {
			return family.Restore
		}
	}
	return map[string]restorer{linearKind: restoreLinear, deepKind: restoreDeep}[kind]
}

// Knows reports whether [Restore] can read a kind of model file.
func Knows(kind string) bool { return restorerOf(kind) != nil }

// Restore reads an encoder of f's kind, for d features and codes of the given width.
func Restore(f *modelfile.File, d, width int) (network.Encoder, error) {
	restore := restorerOf(f.Kind())
	if restore == nil {
		return nil, fmt.Errorf("%w: its encoder is of the unknown kind %.40q", modelfile.ErrDamaged, f.Kind())
	}
	inputs, err := restoreInputs(f, d)
	if err != nil {
		return nil, err
	}
	bins, err := restoreBins(f, d)
	if err != nil {
		return nil, err
	}
	read := d
	if inputs != nil {
		read = len(inputs)
	} else if bins != nil {
		read = bins.Width()
	}
	encoder, err := restore(f, read)
	if err != nil {
		return nil, err
	}
	if encoder.Width() != width {
		return nil, fmt.Errorf("%w: its codes have %d numbers, and its bias %d",
			modelfile.ErrDamaged, encoder.Width(), width)
	}
	if inputs == nil && bins == nil {
		return encoder, nil
	}
	if !Resumable(encoder) || int64(d)*int64(width+HiddenUnits(encoder)) > MaxExpandedWeights {
		return nil, fmt.Errorf("%w: its encoder cannot read %d of %d features", modelfile.ErrDamaged, read, d)
	}
	if inputs == nil {
		return OnBins(encoder, bins), nil
	}
	return OnInputs(encoder, inputs, d), nil
}
