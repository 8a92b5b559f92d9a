package sequence

import (
	"slices"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/lstm"
	"github.com/evenness/evenness/uer/pgd"
)

// optimizerNames is indexed by pgd.Method.
var optimizerNames = []string{pgd.SGD.String(), pgd.Adam.String(), pgd.AdaDelta.String()}

// leastSGDRate divides the rates that suit Adam from those that suit SGD. Below it, SGD hardly learns.
const leastSGDRate = 0.1

// chooseOptimizer sets o's optimizer and rate, which mean something only together. What neither
// a flag nor a preset says comes from the checkpoint of a resumed run, and otherwise stays as in o.
func (t *Training) chooseOptimizer(env *cli.Env, o *lstm.Options[float32]) {
	use := func(name string) {
		if method := pgd.Method(slices.Index(optimizerNames, name)); method >= 0 && method != o.Optimizer.Method {
			o.Optimizer.Method, o.Rate = method, 0 // The rate was for another optimizer.
		}
	}
	switch {
	case env.Given("preset"):
	case o.Resume:
		if name, rate, ok := optimizerOf(o.Checkpoint); ok {
			use(name)
			o.Rate = rate
		}
	case env.Given("rate") && t.given.Rate < leastSGDRate:
		use(pgd.Adam.String())
	}
	if env.Given("optimizer") {
		use(*t.optimizer)
	}
	cli.Override(env, "rate", &o.Rate, t.given.Rate)
}

// optimizerOf returns the optimizer and the rate of a checkpoint. If it cannot be read, resuming will say why.
func optimizerOf(checkpoint string) (name string, rate float64, ok bool) {
	var settings struct {
		Optimizer string
		Rate      float64
	}
	file, err := modelfile.Load(checkpoint, "checkpoint")
	if err != nil || file.Get("settings", &settings) != nil {
		return "", 0, false
	}
	return settings.Optimizer, settings.Rate, true
}
