// Package trial holds the rules that tuning and comparing apply to any fit.
package trial

import (
	"errors"
	"fmt"
	"slices"

	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/eig"
	"github.com/evenness/evenness/internal/fault"
	"github.com/evenness/evenness/mat"
)

// MarkFailed marks the errors that are the fault of a trial's settings as
// [tune.ErrFailed], so that the study goes on.
func MarkFailed(err error) error {
	numerical := []error{dml.ErrDiverged, eig.ErrNoConvergence, eig.ErrDomain, mat.ErrNotPositiveDefinite}
	if fault.Overflowed(err) || slices.ContainsFunc(numerical, func(kind error) bool { return errors.Is(err, kind) }) {
		return fmt.Errorf("%w: %w", tune.ErrFailed, err)
	}
	return err
}

// UntrainedFeatures returns the options of the raw features that a fit is compared
// with. Texts have tf-idf weights there, even if the model itself reads counts.
func UntrainedFeatures(o dml.Options) feature.Options {
	features := o.FeatureOptions()
	features.Counts = o.Features.Counts
	return features
}
