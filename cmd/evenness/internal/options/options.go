// Package options declares the flags that the training verbs share, and turns them into the
// library's options: for a metric, a penalty, checkpoints, a study and word vectors.
package options

import (
	"context"
	"flag"
	"slices"
	"strconv"
	"strings"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/input"
	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/dml"
)

// AddMetricFlags declares the flags that set dml.Options, and returns the function that reads them.
func AddMetricFlags(flags *flag.FlagSet) func(context.Context, *cli.Env) (dml.Options, error) {
	var o dml.Options
	var encoder input.EncoderFlags
	encoder.Add(flags, "learn from a pretrained encoder's vectors too, or from images")
	flags.Float64Var(&o.Meaning, "meaning", 0,
		"the `SHARE` of the features that the encoder has, beside a text's own terms (default: chosen by the check)")
	method, penalty := methodFlag(flags), AddPenaltyFlags(flags, "uer")
	loss := cli.Choice(flags, "loss", string(dml.NCA),
		"the `LOSS`, which the check may change: nca draws neighbours together, softmax trains a classifier's head, "+
			"nca-softmax and nca-hinge do both (as for tags), "+
			"and pair is that of --paper and of dissimilar --pairs of numbers",
		dml.Losses()...)
	flags.IntVar(&o.Components, "components", 0,
		"the size `M` of an embedding, which then gets no blend from labels (default: up to 100, before any blend)")
	flags.IntVar(&o.Hidden, "hidden", 0,
		"add a hidden layer of `N` units, such as 512; 0 keeps one linear map, which PyTorch can load "+
			"(default: chosen by the check)")
	flags.IntVar(&o.Bins, "bins", 0,
		"cut each numeric feature into up to `N` bins, so that its effect need not be linear; 0 for none "+
			"(default: chosen by the check)")
	flags.BoolVar(&o.Paper, "paper", false, "use the UER paper's algorithm, in place of the default recipe")
	flags.IntVar(&o.Steps, "steps", 0, "the number `N` of steps (default: chosen by the check, from about 400)")
	flags.IntVar(&o.Batch, "batch", 0, "the `ROWS` in a step (default 256)")
	flags.Float64Var(&o.Rate, "rate", 0, "the relative step `SIZE` (default 0.04, or 0.1 with --paper)")
	flags.Float64Var(&o.Dropout, "dropout", 0,
		"the `SHARE` of features hidden at each step (default: chosen by the check, from 0.3 on over 100 features)")
	flags.Float64Var(&o.Balance, "balance", 0,
		"how much more often rare classes are drawn in training, as a `POWER` from 0 to 1 (default 0.5)")
	flags.Float64Var(&o.Temperature, "temperature", 0,
		"the temperature `T` of nca's softmax (default: chosen by the check, from 0.15)")
	flags.BoolVar(&o.Normalize, "normalize", false, "scale embeddings to unit length, as --loss nca always does")
	flags.Float64Var(&o.Blend, "blend", 0,
		"the `SHARE` of the raw distance in the metric, for classes that training never saw; embeddings then hold "+
			"every feature (default: chosen by the check, which from labels keeps them to 512 numbers)")
	flags.IntVar(&o.Negatives, "negatives", 0,
		"the `NUMBER` of hard negatives that each query brings to its batch, when learning from pairs (default 2)")
	flags.BoolVar(&o.QueryOnly, "query-only", false,
		"learn a map for --queries alone, and leave the documents' vectors, or their embeddings by --init, as they are")
	flags.BoolVar(&o.Symmetric, "symmetric", false,
		"embed --queries just as documents, even if the check would weigh a document by its length")
	tokens := cli.Choice(flags, "tokens", string(feature.RichTokens),
		"the `TERMS` to count in text: words, pairs of words and runs of characters, "+
			"or (as for --paper and latent models) words less stop words",
		string(feature.RichTokens), string(feature.WordTokens))
	flags.IntVar(&o.Features.Vocabulary, "vocabulary", 0,
		"how many `TERMS` of a text column to keep (default 60000, or 5000 words)")
	flags.IntVar(&o.Features.NGrams, "ngrams", 0,
		"count the runs of exactly `N` characters (default 2 to 5, or none with --tokens words)")
	flags.StringVar(&o.Features.TextSeparator, "text-separator", "",
		"read text as whole tags with this `STRING` between them, such as |")
	flags.Uint64Var(&o.Seed, "seed", 0, "the random `SEED`")

	return func(ctx context.Context, env *cli.Env) (_ dml.Options, err error) {
		if env.Given("loss") {
			o.Loss = dml.Loss(*loss)
		}
		if env.Given("tokens") {
			o.Features.Tokens = feature.Tokens(*tokens)
		}
		if err := translateZeros(env, flags); err != nil {
			return o, err
		}
		if err := method(env, &o); err != nil {
			return o, err
		}
		if o.Penalty, o.Lambda, o.Project, err = penalty(env); err != nil {
			return o, err
		}
		if env.Given("fine-tune") && !env.Given("reg") && !env.Given("lambda") {
			o.Penalty = nil // Fine-tuning has a default of its own.
		}
		o.Encoder, err = encoder.Load(ctx, env)
		return o, err
	}
}

// translateZeros deals with the flags that were given as 0, and refuses negative ones. On the
// command line 0 means zero. In dml.Options it means the default, and dml.None turns a setting off.
func translateZeros(env *cli.Env, flags *flag.FlagSet) error {
	positive := []string{"components", "steps", "batch", "rate", "temperature", "vocabulary", "meaning"}
	mayBeOff := []string{"dropout", "balance", "negatives", "blend", "hidden", "bins"}
	for _, name := range slices.Concat(positive, mayBeOff) {
		value := flags.Lookup(name).Value
		text := value.String()
		givenAsZero := text == "0" && env.Given(name)
		switch {
		case givenAsZero && slices.Contains(mayBeOff, name):
			if err := value.Set(strconv.Itoa(dml.None)); err != nil {
				return err
			}
		case givenAsZero, strings.HasPrefix(text, "-"):
			return cli.Usagef("--%s cannot be %s", name, text)
		}
	}
	return nil
}
