package sequence

import (
	"errors"
	"flag"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/comparison"
	"github.com/evenness/evenness/cmd/evenness/internal/input"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/dml/tune/compare"
	"github.com/evenness/evenness/lstm"
	"github.com/evenness/evenness/lstm/ablation"
	"github.com/evenness/evenness/uer/rival"
)

// CompareHelp is the paragraph of help that lm compare and cloze compare share.
const CompareHelp = `Each penalty gets the same number of trials to choose lambda on --valid. It is then
trained from scratch with several seeds, and scored on TEST. The defaults take ten whole
training runs, so give --dir, and an interrupted comparison loses only one. The flags
that shape the model and its training apply to all the penalties alike.`

// Comparison holds the flags of lm compare or cloze compare.
type Comparison struct{ flags *comparison.Flags }

// AddCompareFlags declares the flags of a comparison. It also declares those of a training
// verb that still mean something in one, which declareTraining adds to a set of its own.
func AddCompareFlags(flags *flag.FlagSet, declareTraining func(all *flag.FlagSet)) Comparison {
	const trials = 3
	cli.BorrowFlags(flags, declareTraining, "o", "reg", "lambda", "checkpoint", "checkpoint-every", "resume")
	return Comparison{comparison.AddFlags(flags, rival.Names(), []string{"none", "uer"}, trials)}
}

// Check refuses flags and files that cannot work, before any long work is done.
func (c Comparison) Check(env *cli.Env, train, valid, test string, otherInputs ...string) error {
	if err := c.flags.Check(env, append(otherInputs, train, valid, test)...); err != nil {
		return err
	}
	if input.SameFile(test, train) || input.SameFile(test, valid) {
		return cli.Usagef("TEST must be neither TRAIN nor --valid, or its scores would be too optimistic")
	}
	return nil
}

// An Ablation calls a function of package ablation with a verb's data and model.
type Ablation func(*tune.Study, ablation.Options) ([]compare.Row, error)

// Run runs the comparison with a progress bar, and prints its results in the given measure.
func (c Comparison) Run(env *cli.Env, measure Measure, run Ablation) error {
	f := c.flags
	study, err := f.Study.Open()
	if err != nil {
		return err
	}
	bar := term.NewProgress(env.Stderr, "comparing")
	rows, err := run(study, ablation.Options{
		Penalties: f.Methods, Trials: f.Trials, Seeds: f.Seeds, Progress: bar.Update,
	})
	bar.Clear()
	switch {
	case errors.Is(err, tune.ErrPending):
		return f.Study.Pending(env, study)
	case errors.Is(err, lstm.ErrOptions):
		return cli.Usagef("%v", err)
	case err != nil:
		return err
	}
	p := comparisonPage(measure, rows)
	p.Notes = []string{comparison.ProtocolNote(f.Trials, f.Seeds, "seeds")}
	result := compareResult{f.Trials, f.Seeds, describePenalties(measure, rows)}
	if err := f.Print(env, result, rows, p); err != nil || f.HTML == "" {
		return err
	}
	return comparison.WritePage(env, f.HTML, p)
}
