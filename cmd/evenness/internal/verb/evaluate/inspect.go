package evaluate

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/show"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/lsm"
)

// Inspect is the verb "inspect".
var Inspect = &cli.Verb{
	Name:    "inspect",
	Summary: "Show how a model was trained, and how evenly its components work",
	Details: `The uer figure is 0 when the components are uncorrelated and equally strong, and
log(components) when they all point one way. The effective rank says how many
even components they are worth. Both are given for the weights, and for the
embeddings of the training rows, since even weights need not make even outputs.
The weights are those for the standardized features, so units do not count.

Words or tags are rare if they lie outside the commonest, which together make up
half of all occurrences. Components count from 1, and in JSON from 0.

For a language model or a reader, the figures are means over its LSTMs' gates.`,
	Example: "evenness inspect model.safetensors",
	Args:    []string{"MODEL"},
	Setup:   func(*flag.FlagSet) cli.Action { return runInspect },
}

type inspectResult struct {
	Kind       string       `json:"kind"`
	Features   int          `json:"features"`
	Components int          `json:"components"`
	Width      int          `json:"width"` // of an embedding, which a blend makes wider
	Classes    int          `json:"classes"`
	Normalize  bool         `json:"normalize"`
	Settings   dml.Settings `json:"settings"`
	show.Diversity
	Outputs  show.Diversity  `json:"outputs"`
	Hidden   *show.Diversity `json:"hidden,omitempty"` // of the weights from a hidden layer
	Evenness float64         `json:"evenness"`
	Losses   []float64       `json:"losses"`

	Check      *dml.Check      `json:"check,omitempty"`
	Encoder    *string         `json:"encoder,omitempty"` // its name
	FineTuning *dml.FineTuning `json:"fine_tuning,omitempty"`

	Top       [][]string `json:"top_features"`
	Redundant []overlap  `json:"redundant_pairs"`
	Rare      int        `json:"rare_features"`
	Covered   int        `json:"rare_features_covered"`
}

// overlap is a pair of components that are much alike.
type overlap struct {
	A      int     `json:"a"`
	B      int     `json:"b"`
	Cosine float64 `json:"cosine"`
}

func runInspect(_ context.Context, env *cli.Env, args []string) error {
	model, err := dml.Load(args[0])
	if errors.Is(err, modelfile.ErrKind) {
		return inspectSequenceModel(env, args[0])
	}
	if err != nil {
		return err
	}
	r, err := inspect(model)
	if err != nil {
		return fmt.Errorf("%s: %w: %w", args[0], modelfile.ErrDamaged, err)
	}
	if e := model.Pretrained(); e != nil {
		name := e.Name()
		r.Encoder = &name
	}
	if tuning, ok := model.FineTuning(); ok {
		r.FineTuning = &tuning
	}
	d := lsm.Describe(model)
	r.Top, r.Rare, r.Covered = d.Top, d.Rare, d.Covered
	for _, o := range d.Redundant {
		r.Redundant = append(r.Redundant, overlap(o))
	}
	return env.Result(r, func(w io.Writer) {
		r.print(w)
		r.printComponents(w, model.Pipeline().HasText() || model.Pipeline().Schema().Columns != nil)
	})
}

// inspect diagnoses a metric's weights and outputs.
func inspect(model *dml.Model) (*inspectResult, error) {
	covariance := model.Covariance()
	weights, weightsErr := uer.Diagnose(model.Components())
	outputs, outputsErr := uer.DiagnoseCovariance(covariance)
	r := &inspectResult{
		Kind: model.Kind(), Width: model.Width(), Classes: len(model.ClassCounts()),
		Normalize: model.Normalized(), Settings: model.Settings(),
		Diversity: show.Diversity(weights), Outputs: show.Diversity(outputs), Losses: model.Losses(),
	}
	r.Features, _ = model.Dims()
	if check, ok := model.Check(); ok {
		r.Check = &check
	}
	r.Components, r.Evenness = len(weights.Spectrum), uer.Evenness(covariance)
	var hiddenErr error
	if layered, ok := model.Encoder().(dml.Layered); ok {
		var hidden uer.Diagnosis
		hidden, hiddenErr = uer.Diagnose(layered.OutputWeights())
		r.Hidden = (*show.Diversity)(&hidden)
	}
	return r, errors.Join(weightsErr, outputsErr, hiddenErr)
}

func (r *inspectResult) print(w io.Writer) {
	source := "rows without labels"
	if r.Classes > 0 {
		source = term.Count(r.Classes, "class")
	} else if r.Settings.Method == "dml" {
		source = "pairs"
	}
	fmt.Fprintf(w, "A model of %s, learned from %s:\n%s.\n",
		term.Count(r.Features, "feature"), source, show.Settings(r.Settings))
	if r.Encoder != nil {
		fmt.Fprintf(w, "It holds the pretrained encoder %q.\n", *r.Encoder)
	}
	if r.FineTuning != nil {
		fmt.Fprintln(w, show.FineTuning(*r.FineTuning))
	}
	if r.Settings.Blend > 0 {
		fmt.Fprintf(w, "With the blend, an embedding has %d numbers. These figures are for the learned part.\n",
			r.Width)
	}
	fmt.Fprintln(w)
	table := term.NewTable("lrrrl", "", "uer", "effective rank", "mean |cosine|", "spectrum (log)")
	add := func(name string, d show.Diversity) {
		table.Add(name, fmt.Sprintf("%.3f", d.UER), fmt.Sprintf("%.1f", d.EffectiveRank),
			fmt.Sprintf("%.3f", d.MeanAbsCosine), show.Spectrum(d.Spectrum))
	}
	add("weights", r.Diversity)
	if r.Hidden != nil {
		add("from hidden units", *r.Hidden)
	}
	add("outputs", r.Outputs)
	table.Print(w)
	fmt.Fprintf(w, "\nEvenness of the outputs' variances: %.3f (0 is even)\n", r.Evenness)
	if n := len(r.Losses); n > 0 {
		fmt.Fprintf(w, "Training loss: %.3f %s %.3f\n",
			r.Losses[0], term.Sparkline(r.Losses, show.SpectrumColumns), r.Losses[n-1])
	}
}

func (r *inspectResult) printComponents(w io.Writer, withTop bool) {
	var pairs []string
	for _, o := range r.Redundant {
		pairs = append(pairs, fmt.Sprintf("%d and %d (%.2f)", o.A+1, o.B+1, o.Cosine))
	}
	if pairs != nil {
		fmt.Fprintf(w, "Most alike, by cosine: %s\n", strings.Join(pairs, ", "))
	}
	if r.Rare > 0 {
		fmt.Fprintf(w, "Rare features in some component's top %d: %d of %d\n", len(r.Top[0]), r.Covered, r.Rare)
	}
	if withTop {
		fmt.Fprintln(w)
		table := term.NewTable("rl", "", "features of greatest weight")
		for c, top := range r.Top {
			table.Add(strconv.Itoa(c+1), strings.Join(top, ", "))
		}
		table.Print(w)
	}
}
