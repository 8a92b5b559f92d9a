// Package trial holds the rules that tuning and comparing apply to any fit.
package trial

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/eig"
	"github.com/evenness/evenness/internal/fault"
	"github.com/evenness/evenness/mat"
)

// Blame marks the errors that are the fault of a trial's settings as
// [tune.ErrFailed], so that the study goes on.
func Blame(err error) error {
	numerical := []error{dml.ErrDiverged, eig.ErrNoConvergence, eig.ErrDomain, mat.ErrNotPositiveDefinite}
	if fault.Overflowed(err) || slices.ContainsFunc(numerical, func(kind error) bool { return errors.Is(err, kind) }) {
		return fmt.Errorf("%w: %w", tune.ErrFailed, err)
	}
	return err
}

// Round returns a setting to two digits, as a user would type it.
func Round(x float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', 1, 64), 64)
	return rounded
}
