package learn

// This file says which run a checkpoint belongs to.

import (
	"fmt"

	"github.com/evenness/evenness/internal/identity"
)

// featuresKey is in every checkpoint but those whose features are as in format 2.
const featuresKey = "features_format"

// identity names all that a checkpoint must agree with. The features' means stand
// for the rows, since reading those again could take minutes.
func (r *run) identity(l lesson) map[string]any {
	digest := identity.NewDigest()
	fmt.Fprint(digest, l.x.Mean)
	fmt.Fprint(digest, l.identity)
	if l.similarity != nil {
		fmt.Fprint(digest, l.similarity.Len(), l.similarity.Groups())
	}
	settings := map[string]any{
		"training_data": digest.Labelled(), "trained_further": r.features.init != nil,
		"method": r.Method, "components": r.Components, "hidden": r.Hidden, "loss": r.Loss,
		"steps": r.Steps, "batch": r.Batch,
		"rate": r.Rate, "dropout": r.Dropout, "balance": r.Balance, "temperature": r.Temperature,
	}
	if !r.features.options.Format2 {
		settings[featuresKey] = 3
	}
	return settings
}
