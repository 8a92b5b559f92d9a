package options

import (
	"slices"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
)

// SavedWork is the group in the help for the flags of checkpoints and studies.
var SavedWork = cli.FlagGroup{
	Heading: "Stopping and resuming",
	Names:   []string{"resume", "checkpoint", "checkpoint-every", "dir", "shard"},
}

// These are the groups of the flags that say what a metric is, and how it is trained.
var (
	modelFlags = cli.FlagGroup{Heading: "The model", Names: []string{
		"method", "components", "hidden", "bins", "normalize", "blend", "init",
	}}
	trainingFlags = cli.FlagGroup{Heading: "Training", Names: []string{
		"check", "loss", "temperature", "steps", "batch", "rate", "balance", "paper", "seed",
	}}
	penaltyFlags = cli.FlagGroup{Heading: "Regularization", Names: []string{"dropout", "reg", "lambda", "project"}}
)

// GaveSettings reports whether the user chose any of a metric's settings but the seed.
func GaveSettings(env *cli.Env) bool {
	names := slices.Concat(modelFlags.Names, trainingFlags.Names, penaltyFlags.Names)
	return slices.ContainsFunc(names, func(name string) bool { return name != "seed" && env.Given(name) })
}

// MetricFlagGroups arranges the help of a verb that learns a metric. first names the flags that most users need.
func MetricFlagGroups(first ...string) []cli.FlagGroup {
	return []cli.FlagGroup{
		{Heading: "Flags", Names: first},
		{Heading: "The search", Names: []string{"trials", "folds", "k", "preset", "unseen", "deep"}},
		{Heading: "Reading the file", Names: []string{
			"columns", "ignore", "categorical", "id", "group", "time", "header", "labels", "test-labels",
			"label-separator", "fill-missing",
		}},
		{Heading: "Features of text", Names: []string{
			"tokens", "ngrams", "vocabulary", "text-separator", "vectors", "train-vectors",
		}},
		{Heading: "A pretrained encoder", Names: []string{
			"encoder", "fine-tune", "keep-tuned", "meaning", "query-prefix", "document-prefix",
		}},
		{Heading: "Pairs and queries", Names: []string{
			"pairs", "test-pairs", "queries", "first-row", "negatives", "query-only", "symmetric",
		}},
		modelFlags, trainingFlags, penaltyFlags, SavedWork,
	}
}
