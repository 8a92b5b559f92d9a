package options

import (
	"flag"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/baseline"
	_ "github.com/evenness/evenness/uer/lsm/rbm" // the other families are imported for their scores
)

// The flags of AddMetricFlags that a baseline, and a latent space model, cannot obey.
var (
	notForBaselines = []string{"loss", "reg", "project", "paper", "steps", "batch", "rate", "dropout", "temperature", "hidden", "resume"}
	notForFamilies  = []string{"loss", "paper", "temperature", "hidden"}
)

// methodFlag declares --method, and returns the function that sets o's Learner or
// Family by it. It sets neither for dml, which is package dml's own method.
func methodFlag(flags *flag.FlagSet) func(env *cli.Env, o *dml.Options) error {
	names, families := append([]string{"dml"}, baseline.Names()...), map[string]dml.Family{}
	for _, family := range dml.Families() {
		names, families[family.Name()] = append(names, family.Name()), family
	}
	name := cli.Choice(flags, "method", "dml", "the `METHOD` of learning", names...)
	return func(env *cli.Env, o *dml.Options) (err error) {
		if *name == "dml" {
			return nil
		}
		refused := notForFamilies
		if o.Family = families[*name]; o.Family == nil {
			if env.Given("lambda") && flags.Lookup("lambda").Value.String() == "0" {
				return cli.Usagef("--lambda cannot be 0 for --method %s; give a small number instead", *name)
			}
			refused = notForBaselines
			o.Learner, err = baseline.ByName(*name)
		}
		for _, other := range refused {
			if env.Given(other) {
				return cli.Usagef("--%s does not apply to --method %s; leave one of them out", other, *name)
			}
		}
		return err
	}
}
