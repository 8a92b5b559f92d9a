// Package trial holds the rules that tuning and comparing apply to any fit.
package trial

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/eig"
	"github.com/evenness/evenness/mat"
)

// Blame marks the errors that are the fault of a trial's settings as
// [tune.ErrFailed], so that the study goes on.
func Blame(err error) error {
	for _, fault := range []error{
		dml.ErrDiverged, dml.ErrNotFinite, eig.ErrNoConvergence, eig.ErrDomain, eig.ErrNotFinite, mat.ErrNotPositiveDefinite,
	} {
		if errors.Is(err, fault) {
			return fmt.Errorf("%w: %w", tune.ErrFailed, err)
		}
	}
	return err
}

// Round returns a setting to two digits, as a user would type it.
func Round(x float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', 1, 64), 64)
	return rounded
}
