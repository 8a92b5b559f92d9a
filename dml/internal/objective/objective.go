// Package objective holds what a metric's network learns from. An objective draws a batch and
// scores its embeddings, and knows no network.
//
// Classes, tags and listed pairs are learned by a [Loss], each of which registers itself in its
// own file (neighbours.go, head.go). Queries are learned by the contrastive loss (contrast.go).
package objective

import (
	"maps"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/uer/network"
)

// Classes is what a [Loss] learns from.
type Classes struct {
	Similarity           data.Similarity
	Tags                 bool // A row may have any number of labels.
	Batch                int
	Balance, Temperature float64
	Seed                 uint64
}

// Batches returns the usual way to draw batches, which favours rare classes.
func (c Classes) Batches() network.Batches {
	return network.Batches{Sampler: data.NewSampler(c.Similarity, c.Batch, c.Balance, c.Seed)}
}

// A Loss is a way to learn from rows that are similar or dissimilar.
type Loss struct {
	Name       string // as the command line and model files have it
	UnitLength bool   // It sees embeddings at unit length, so the model must scale them too.
	Neighbours bool   // Rows pick neighbours by a softmax, which has a temperature.
	Head       bool   // Its objective is a [HeadTrainer].

	New func(Classes) network.Objective[float32]
}

var losses = map[string]Loss{}

func register(l Loss) { losses[l.Name] = l }

// Names returns the names of the losses, sorted.
func Names() []string { return slices.Sorted(maps.Keys(losses)) }

// Named returns the loss that has one of the [Names], and otherwise the zero Loss.
func Named(name string) Loss { return losses[name] }
