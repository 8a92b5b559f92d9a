package network

// This file lets any package supply a kind of network for package dml to train, save and load.

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/uer"
)

// A Family is a kind of network, such as the latent space models under uer/lsm.
type Family interface {
	// Name returns the name that the command line and model files use.
	Name() string

	// Needs says what the family asks of its data.
	Needs() Needs

	// Defaults returns the default settings for n rows. Their Lambda is for [uer.Uniform].
	Defaults(n int) Settings

	// Start returns the network with its initial weights. Unless the family needs an objective,
	// the result must also be its own [Objective]. If it is a [uer.Penalty] too, it takes the
	// place of the given one.
	Start(ctx context.Context, t Training) (Trainable, error)

	// Restore reads what [Encoder.Store] saved, for rows of the given width.
	Restore(f *modelfile.File, features int) (Encoder, error)
}

// A Trainable is a [Network] that can become an [Encoder].
type Trainable interface {
	Network[float32]

	// WeightScale returns the unit of the learning rate, such as the size of a typical weight.
	WeightScale() float64

	// Encoder returns the encoder for the raw features, and the bias to add to its codes. A nil
	// bias asks for the one that centres them. The network cannot be used again.
	Encoder() (e Encoder, bias []float32)
}

// Needs is what a [Family] asks of its data.
type Needs struct {
	Labels  bool // The rows must have labels, of at least two classes.
	Counts  bool // Text must give counts of words, not tf-idf.
	Centred bool // The rows must be centred and scaled. See [Training.Mean].

	// Objective says that the network has no loss of its own. It then learns from classes, tags,
	// pairs or queries, as a linear metric does.
	Objective bool

	// Members says that the components are whole models, not directions among the
	// features, so that the size of the data does not limit their number.
	Members bool
}

// Settings are those of a fit's settings for which a [Family] has defaults.
type Settings struct {
	Components, Steps, Batch       int
	Rate, Dropout, Balance, Lambda float64
}

// Training is what a [Family] learns from.
type Training struct {
	Settings
	Rows       data.Rows
	Similarity data.Similarity // nil if the rows have no labels
	Penalty    uer.Penalty[float32]
	Project    bool // whether the trainer will centre the components after every step
	Seed       uint64

	// Spare is the number of weights to leave for the objective, after the network's own.
	Spare int

	// If the family needs centred rows, feature j of Rows is (x − Mean[j])·Scale[j],
	// and the encoder must fold that in. Sparse rows are only scaled, and their Mean is 0.
	Mean, Scale []float32
}

var families = map[string]Family{}

// Register lets package dml open a family's models. A family's package calls it from an init
// function, so importing that package is enough.
func Register(f Family) { families[f.Name()] = f }

// Families returns the registered families, ordered by name.
func Families() []Family {
	byName := func(a, b Family) int { return cmp.Compare(a.Name(), b.Name()) }
	return slices.SortedFunc(maps.Values(families), byName)
}
