package latent

import (
	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer/network"
)

// A Model is the part of a trained dml.Model that describing and scoring need.
type Model interface {
	Pipeline() *feature.Pipeline
	Encoder() network.Encoder
	Components() *mat.Dense[float32]
	Cosines() *mat.Dense[float64]
}
