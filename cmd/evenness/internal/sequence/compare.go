package sequence

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"time"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/comparison"
	"github.com/evenness/evenness/cmd/evenness/internal/input"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/dml/tune/compare"
	"github.com/evenness/evenness/lstm"
	"github.com/evenness/evenness/uer/rival"
)

const CompareHelp = `Each penalty gets the same number of trials to choose lambda on --valid. It is then
trained afresh with several seeds, and scored on TEST. The defaults take ten whole
training runs, so give --dir, and an interrupted comparison loses only one. The flags
that shape the model and its training apply to all the penalties alike.`

// AddCompareFlags declares the flags of a comparison, and those of a training
// verb that still mean something in one.
func AddCompareFlags(flags *flag.FlagSet, declare func(all *flag.FlagSet)) *comparison.Flags {
	cli.BorrowFlags(flags, declare, "o", "reg", "lambda", "checkpoint", "checkpoint-every", "resume")
	return comparison.AddFlags(flags, rival.Names(), []string{"none", "uer"}, 3)
}

// CheckTestIsApart takes the paths of the training, validation and test data.
func CheckTestIsApart(paths []string) error {
	if input.SameFile(paths[2], paths[0]) || input.SameFile(paths[2], paths[1]) {
		return cli.Usagef("TEST must be neither TRAIN nor --valid, or its scores would be flattered")
	}
	return nil
}

// Task is what differs between lm compare and cloze compare.
type Task struct {
	Title    string
	Scale    float64 // by which figures are multiplied for show
	Identity []any   // the data and the model's shape
	Figure   Figure

	// train trains with opts, and returns the function that gives the figure on the test data.
	Train func(opts lstm.Options[float32]) (test func() (float64, error), history lstm.History, err error)
}

// measure runs one trial.
func (task Task) measure(opts lstm.Options[float32], t compare.Trial) (m compare.Measurement, err error) {
	opts.Seed, opts.Optimizer.Lambda = t.Seed, t.Lambda
	opts.MeasureRank = t.Final
	if opts.Optimizer.Penalty, err = rival.ByName[float32](t.Method); err != nil {
		return m, err
	}
	began := time.Now()
	test, history, err := task.Train(opts)
	if err != nil {
		return m, err
	}
	validation := history.Epochs[history.Best-1].Validation
	if m.Score = -validation; !t.Final {
		return m, nil
	}
	m.Figures = map[string]float64{task.Figure.key(): task.Figure.of(validation), "seconds": time.Since(began).Seconds()}
	m.Figures["effective_rank"] = history.Epochs[history.Best-1].EffectiveRank
	m.Curves = map[string][]float64{}
	for _, epoch := range history.Epochs {
		m.Curves["losses"] = append(m.Curves["losses"], epoch.Loss)
		m.Curves["effective_rank"] = append(m.Curves["effective_rank"], epoch.EffectiveRank)
		m.Curves[task.Figure.key()] = append(m.Curves[task.Figure.key()], task.Figure.of(epoch.Validation))
	}
	m.Figures[task.Figure.name], err = test()
	return m, err
}

func Compare(ctx context.Context, env *cli.Env, f *comparison.Flags, opts lstm.Options[float32], task Task) (err error) {
	methods := make([]compare.Method, len(f.Methods))
	for i, name := range f.Methods {
		if methods[i], err = compare.ByName(name); err != nil {
			return err
		}
	}
	opts.Checkpoint, opts.Optimizer.Penalty = "", nil
	study, err := f.Study.Open(task.Identity, fmt.Sprintf("%+v", opts))
	if err != nil {
		return err
	}
	// The bar counts in thousandths of a run, so that it moves during one.
	bar := term.NewProgress(env.Stderr, "comparing")
	plan := compare.Plan{Trials: f.Trials, Seeds: f.Seeds, Seed: opts.Seed, Progress: func(done, total int, method string) {
		opts.Progress = func(p lstm.Progress) {
			bar.Update(1000*done+int(1000*float64(p.Step)/float64(p.Steps)), 1000*total, method)
		}
	}}
	rows, err := compare.Run(ctx, study, methods, plan, func(_ context.Context, t compare.Trial) (compare.Measurement, error) {
		return task.measure(opts, t)
	})
	switch bar.Clear(); {
	case errors.Is(err, tune.ErrPending):
		return f.Study.Pending(env, study)
	case errors.Is(err, lstm.ErrOptions):
		return cli.Usagef("%v", err)
	case err != nil:
		return err
	}
	p := task.page(rows)
	p.Notes = []string{comparison.ProtocolNote(f.Trials, f.Seeds, "seeds")}
	result := struct {
		Trials int           `json:"trials_per_method"`
		Seeds  int           `json:"seeds"`
		Rows   []sequenceRow `json:"methods"`
	}{f.Trials, f.Seeds, task.describe(rows)}
	if err := f.Print(env, result, rows, p); err != nil || f.HTML == "" {
		return err
	}
	return comparison.WritePage(env, f.HTML, p)
}
