package options

import (
	"flag"
	"math"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/rival"
)

// A PenaltyReader returns what the flags say of the penalty. That is uer.None for --reg none and
// for --lambda 0. lambda is 0 when the flag was not given, which leaves the choice to the model.
type PenaltyReader func(env *cli.Env) (penalty uer.Penalty[float32], lambda float64, project bool, err error)

// AddPenaltyFlags declares --reg, --lambda and --project, and returns the function that reads them.
func AddPenaltyFlags(flags *flag.FlagSet, defaultName string) PenaltyReader {
	name := cli.Choice(flags, "reg", defaultName, "the `PENALTY` on the components", rival.Names()...)
	lambda := flags.Float64("lambda", 0,
		"the penalty's `STRENGTH`; 0 turns it off (default: one that suits the penalty)")
	project := flags.Bool("project", false,
		"centre the components after every step, as the UER paper does, if they are fewer than the features")

	return func(env *cli.Env) (uer.Penalty[float32], float64, bool, error) {
		if !(*lambda >= 0) || math.IsInf(*lambda, 0) {
			return nil, 0, false, cli.Usagef("--lambda cannot be %v: it takes a finite number, zero or more", *lambda)
		}
		if *name == "none" && *lambda > 0 {
			return nil, 0, false, cli.Usagef("--lambda has no effect without a penalty; choose one with --reg")
		}
		if *name == "none" || *lambda == 0 && env.Given("lambda") {
			return uer.None[float32]{}, 0, *project, nil
		}
		penalty, err := rival.ByName[float32](*name)
		if err != nil {
			return nil, 0, false, err
		}
		if share := penalty.Dropout(*lambda); share > 0 && share < *lambda {
			return nil, 0, false, cli.Usagef(
				"--lambda cannot be %v: for --reg %s it is the share of inputs to drop, at most %v",
				*lambda, *name, share)
		}
		return penalty, *lambda, *project, nil
	}
}
