package layers

// This file reads encoders from model files.

import (
	"fmt"
	"strings"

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
		read, f = bins.Width(), Under(f, rampsPrefix, f.Kind())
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

// StoreUnder adds to f the tensors that store adds to a file, with a prefix before each name.
func StoreUnder(f *modelfile.File, prefix string, store func(*modelfile.File)) {
	own := modelfile.New(f.Kind())
	store(own)
	for _, name := range own.Names() {
		tensor, _ := own.Tensor(name)
		f.SetTensor(prefix+name, tensor)
	}
}

// Under returns the tensors that [StoreUnder] added, as a file of the given kind.
func Under(f *modelfile.File, prefix, kind string) *modelfile.File {
	own := modelfile.New(kind)
	for _, name := range f.Names() {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			tensor, _ := f.Tensor(name)
			own.SetTensor(rest, tensor)
		}
	}
	return own
}
