// Package memory refuses a training run that would not fit in memory, so that a
// mistyped size is an error and not a crash.
package memory

import (
	"fmt"
	"math"
	"runtime/debug"

	"github.com/evenness/evenness/lstm"
	"github.com/evenness/evenness/uer/pgd"
)

const gib = 1 << 30

// defaultLimit applies unless the Go runtime has been given a memory limit.
const defaultLimit = min(4*gib, math.MaxInt)

// Check returns an [lstm.ErrOptions] if training needs more than the limit. weights and
// activations are counts of float32, and validates says whether the best weights are kept.
func Check(weights, activations float64, opts lstm.Options[float32], validates bool) error {
	kept := 1.0 // the copies of the weights that a checkpoint holds
	switch {
	case opts.Optimizer.Method != pgd.SGD:
		kept += 2
	case opts.Optimizer.Momentum > 0:
		kept++
	}
	if validates {
		kept++
	}
	if opts.AverageSteps > 0 {
		kept++
	}
	saved := 1.0
	if opts.Checkpoint != "" {
		saved = kept
	}
	// The gradient is one more copy, and saving makes two of all that is saved.
	need := 4 * (weights*(kept+1+2*saved) + activations)

	limit := debug.SetMemoryLimit(-1)
	if limit == math.MaxInt64 {
		limit = defaultLimit
	}
	if need <= float64(limit) {
		return nil
	}
	return fmt.Errorf("%w: training needs about %.1f GiB for the weights, their gradients, "+
		"the optimizer's state, a batch and saving, "+
		"and the limit is %.1f GiB; choose smaller sizes, or if there is that much memory, set GOMEMLIMIT=%.0fGiB",
		lstm.ErrOptions, need/gib, float64(limit)/gib, math.Ceil(need/gib))
}
