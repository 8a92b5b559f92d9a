package sequence

import (
	"slices"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/lstm"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
)

// refuseIgnored refuses the flags that training with o would ignore.
func (t *Training) refuseIgnored(env *cli.Env, o lstm.Options[float32]) error {
	hasGradient, changesWeights := actionOnWeights(o.Optimizer.Penalty)
	choosesPenalty := env.Declares("reg") // A comparison tries several.
	return env.RefuseIgnored(
		cli.Ignored(t.Valid == "", "without --valid", "patience"),
		cli.Ignored(o.Decay == 0 || o.Decay == 1, "to a constant rate; give --decay too", "decay-after"),
		cli.Ignored(choosesPenalty && !hasGradient, "unless --reg has a gradient on the weights", "reg-every"),
		cli.Ignored(choosesPenalty && !hasGradient && !changesWeights && !o.Optimizer.Project,
			"unless --reg or --project acts on the weights", "reg-on"),
	)
}

// actionOnWeights tries a penalty, which may be nil, on a small matrix. It reports whether the
// penalty adds a gradient, and whether it changes the weights by a proximal step.
func actionOnWeights(penalty uer.Penalty[float32]) (hasGradient, changesWeights bool) {
	if penalty == nil {
		return false, false
	}
	start := []float32{1, 2, 3, 5, 8, 9}
	weights, grad := slices.Clone(start), make([]float32, len(start))
	c := uer.Components[float32]{Weights: mat.FromSlice(3, 2, weights), Grad: mat.FromSlice(3, 2, grad)}
	_, gradientErr := penalty.OnWeights(c, 1)
	stepErr := penalty.AfterStep(c, 1, 1)
	return gradientErr != nil || slices.ContainsFunc(grad, func(g float32) bool { return g != 0 }),
		stepErr != nil || !slices.Equal(weights, start)
}
