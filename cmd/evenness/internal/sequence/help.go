package sequence

import (
	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/options"
)

// FlagGroups arranges the help of a verb that trains an LSTM. first names the flags that most users need.
func FlagGroups(first ...string) []cli.FlagGroup {
	return []cli.FlagGroup{
		{Heading: "Flags", Names: first},
		{Heading: "The model", Names: []string{
			"chars", "vocabulary", "min-count", "vectors", "embedding", "filters", "hidden", "layers", "tie",
			"window", "hints",
		}},
		{Heading: "Training", Names: []string{
			"epochs", "steps", "patience", "batch", "unroll", "optimizer", "rate", "decay", "decay-after", "clip",
			"average", "seed",
		}},
		{Heading: "Regularization", Names: []string{
			"dropout", "variational", "reg", "lambda", "reg-on", "reg-every", "project",
		}},
		options.SavedWork,
	}
}
