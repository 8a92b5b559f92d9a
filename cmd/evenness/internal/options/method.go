package options

import (
	"flag"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/baseline"
	"github.com/evenness/evenness/uer/network"

	// Importing a family of latent space models adds it to network.Families.
	_ "github.com/evenness/evenness/uer/lsm/autoencoder"
	_ "github.com/evenness/evenness/uer/lsm/ensemble"
	_ "github.com/evenness/evenness/uer/lsm/rbm"
	_ "github.com/evenness/evenness/uer/lsm/topic"
)

// These are the flags of [AddMetricFlags] that do not apply to a baseline, or to a latent space model.
var (
	notForBaselines = []string{
		"loss", "reg", "project", "paper", "steps", "batch", "rate", "dropout", "temperature", "hidden", "bins",
		"negatives", "checkpoint", "checkpoint-every", "resume",
	}
	notForFamilies = []string{"loss", "paper", "temperature", "hidden", "bins", "negatives"}
)

// methodFlag declares --method, and returns the function that sets o's Learner or
// Family by it. It sets neither for dml, which is package dml's own method.
func methodFlag(flags *flag.FlagSet) func(env *cli.Env, o *dml.Options) error {
	names := append([]string{"dml"}, baseline.Names()...)
	families := map[string]dml.Family{}
	for _, family := range network.Families() {
		names = append(names, family.Name())
		families[family.Name()] = family
	}
	name := cli.Choice(flags, "method", "dml", "the `METHOD` of learning", names...)
	return func(env *cli.Env, o *dml.Options) (err error) {
		if *name == "dml" {
			return nil
		}
		refused := notForFamilies
		o.Family = families[*name]
		if o.Family != nil && o.Family.Needs().Objective {
			refused = []string{"paper", "hidden", "bins"}
		} else if o.Family == nil {
			if env.Given("lambda") && flags.Lookup("lambda").Value.String() == "0" {
				return cli.Usagef("--lambda cannot be 0 for --method %s; give a small number instead", *name)
			}
			refused = notForBaselines
			o.Learner, err = baseline.ByName(*name)
		}
		if err != nil {
			return err
		}
		return env.RefuseIgnored(cli.Ignored(true, "to --method "+*name+"; leave one of them out", refused...))
	}
}
