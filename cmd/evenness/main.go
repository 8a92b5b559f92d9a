// Evenness learns distance metrics for retrieval, and trains LSTMs, with the
// uniform eigenvalue regularizer. Run "evenness help" for its verbs.
package main

import (
	"os"
	"runtime/debug"
	"slices"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/input"
	"github.com/evenness/evenness/cmd/evenness/internal/verb/evaluate"
	"github.com/evenness/evenness/cmd/evenness/internal/verb/language"
	"github.com/evenness/evenness/cmd/evenness/internal/verb/learn"
	"github.com/evenness/evenness/cmd/evenness/internal/verb/predict"
	"github.com/evenness/evenness/cmd/evenness/internal/verb/prepare"
	"github.com/evenness/evenness/cmd/evenness/internal/verb/reader"
	"github.com/evenness/evenness/cmd/evenness/internal/verb/records"
	"github.com/evenness/evenness/cmd/evenness/internal/verb/search"
)

// program lists the verbs as help shows them: by job, with the commonest first.
var program = &cli.Program{
	Name:    "evenness",
	Summary: "Learn a distance metric and search with it, or train an LSTM.",
	Reword:  input.OptionsToFlags,
	Verbs: slices.Concat(
		cli.Group("Learn a metric", learn.Demo, learn.Fit, learn.Tune, learn.Export),
		cli.Group("Label and search with it", predict.Predict, search.Search, search.Embed),
		cli.Group("Match records", records.Match),
		cli.Group("See how well it does", evaluate.Eval, evaluate.Report, evaluate.Inspect, evaluate.Compare),
		cli.Group("Keep a collection",
			search.IndexAdd, search.IndexSearch, search.IndexDelete, search.IndexInfo, search.IndexMove,
			search.IndexRecover),
		cli.Group("Prepare features", prepare.VectorsTrain, prepare.VectorsEval, prepare.Temporal),
		cli.Group("Model a language", language.Train, language.Eval, language.Sample, language.Compare),
		cli.Group("Answer questions about a passage", reader.Train, reader.Eval, reader.Answer, reader.Compare),
		cli.Group("About this program", versionVerb),
	),
}

func main() {
	// Nearly all of the heap is arrays without pointers, so collecting it often costs
	// little, and lowers the peak by a quarter.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50)
	}
	program.Main()
}
