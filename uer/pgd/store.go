package pgd

import (
	"fmt"

	"github.com/evenness/evenness/data/modelfile"
)

// key names the optimizer's setting in a model file, and prefixes its tensors.
const key = "optimizer"

// saved is the optimizer's setting in a model file.
type saved struct {
	Method       Method  `json:"method"`
	RunningMeans int     `json:"running_means"`
	Steps        int     `json:"steps"`
	Penalty      float64 `json:"penalty"`
	TablePenalty float64 `json:"table_penalty,omitempty"`
}

const tableTensor = key + ".table"

func tensorName(i int) string { return fmt.Sprintf("%s.%d", key, i) }

// Store puts the optimizer's state in f, as the setting "optimizer" and tensors
// whose names start with "optimizer.". The weights are for the model to store.
func (o *Optimizer[T]) Store(f *modelfile.File) {
	f.Set(key, saved{o.opts.Method, len(o.state), o.steps, o.penalty, o.tablePenalty})
	if o.table != nil {
		modelfile.SetFloats(f, tableTensor, o.table.sums)
	}
	for i, state := range o.state {
		modelfile.SetFloats(f, tensorName(i), state)
	}
}

// Restore loads what [Optimizer.Store] saved. Given the same options and
// weights, training then goes on with the same bits as if it had never stopped.
// After an error the optimizer is unchanged.
func (o *Optimizer[T]) Restore(f *modelfile.File) error {
	var s saved
	if err := f.Get(key, &s); err != nil {
		return err
	}
	if s.Steps < 0 {
		return fmt.Errorf("%w: its optimizer has taken %d steps", modelfile.ErrDamaged, s.Steps)
	}
	if s.Method != o.opts.Method || s.RunningMeans != len(o.state) {
		return fmt.Errorf("%w: it was trained with another optimizer; "+
			"resume with the settings that it was started with", modelfile.ErrKind)
	}
	state := make([][]T, len(o.state))
	for i := range state {
		var err error
		if state[i], err = modelfile.Floats[T](f, tensorName(i), len(o.weights)); err != nil {
			return err
		}
	}
	if o.table != nil {
		sums, err := modelfile.Floats[T](f, tableTensor, len(o.table.sums))
		if err != nil {
			return err
		}
		o.table.sums = sums
	}
	o.state, o.steps, o.penalty, o.tablePenalty = state, s.Steps, s.Penalty, s.TablePenalty
	return nil
}
