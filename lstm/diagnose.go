package lstm

import (
	"strings"

	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
)

// StoredLayers returns every layer that [Layer.Store] saved in a model file, by its prefix.
// The layers are for inference and inspection, and have no gradients.
func StoredLayers(f *modelfile.File) (map[string]*Layer[float32], error) {
	layers := map[string]*Layer[float32]{}
	for _, name := range f.Names() {
		prefix, isFirstMatrix := strings.CutSuffix(name, "weight_ih_l0")
		if !isFirstMatrix {
			continue
		}
		config, err := StoredConfig(f, prefix)
		if err != nil {
			return nil, err
		}
		layers[prefix] = NewLayer(config, make([]float32, config.Size()), nil)
		if err := layers[prefix].Restore(f, prefix); err != nil {
			return nil, err
		}
	}
	return layers, nil
}

// Diagnose says how evenly the layers' units share their work. It returns the mean of
// [uer.Diagnose] over all their [Layer.Components], each centred as a penalty sees it.
// The result has no Spectrum.
func Diagnose[T mat.Float](layers ...*Layer[T]) (uer.Diagnosis, error) {
	var gates []uer.Components[T]
	for _, layer := range layers {
		gates = append(gates, layer.Components()...)
	}
	var mean uer.Diagnosis
	n := float64(len(gates))
	for _, gate := range gates {
		weights := gate.Weights.Clone()
		if gate.Centred() {
			uer.Project(weights)
		}
		d, err := uer.Diagnose(weights)
		if err != nil {
			return uer.Diagnosis{}, err
		}
		mean.UER += d.UER / n
		mean.EffectiveRank += d.EffectiveRank / n
		mean.MeanAbsCosine += d.MeanAbsCosine / n
	}
	return mean, nil
}
