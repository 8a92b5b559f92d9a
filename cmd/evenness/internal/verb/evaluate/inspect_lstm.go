package evaluate

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/dml/match"
	"github.com/evenness/evenness/lstm"
	"github.com/evenness/evenness/uer/train"
)

// gateMeans holds the means of some gates' diagnoses.
type gateMeans struct {
	UER           float64 `json:"uer"`
	EffectiveRank float64 `json:"effective_rank"`
	MeanAbsCosine float64 `json:"mean_abs_cosine"`
}

func meanOverGates(layers ...*lstm.Layer[float32]) (gateMeans, error) {
	d, err := lstm.Diagnose(layers...)
	return gateMeans{d.UER, d.EffectiveRank, d.MeanAbsCosine}, err
}

type inspectedLSTM struct {
	Name string `json:"name"`
	lstm.Config
	gateMeans
}

type inspectedSequenceModel struct {
	Kind     string         `json:"kind"`
	Settings train.Settings `json:"settings"`
	gateMeans
	LSTMs []inspectedLSTM `json:"lstms"`
}

// inspectSequenceModel describes a model that train.Run trained, or one of its checkpoints.
func inspectSequenceModel(env *cli.Env, path string) error {
	f, err := modelfile.Load(path, "")
	if err != nil {
		return err
	}
	if f.Kind() == match.FileKind {
		return fmt.Errorf("%s: %w: it is a matcher; match --model FILE --explain shows how it judges",
			path, modelfile.ErrKind)
	}
	r, err := describeSequenceModel(f)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return env.Result(r, r.print)
}

func describeSequenceModel(f *modelfile.File) (*inspectedSequenceModel, error) {
	undefined := gateMeans{math.NaN(), math.NaN(), math.NaN()} // a checkpoint holds no layers
	r := &inspectedSequenceModel{Kind: f.Kind(), gateMeans: undefined}
	err := f.Get("settings", &r.Settings)
	if err != nil {
		return nil, err
	}
	layers, err := lstm.StoredLayers(f)
	if err != nil {
		return nil, err
	}
	var all []*lstm.Layer[float32]
	for _, prefix := range slices.Sorted(maps.Keys(layers)) {
		layer := layers[prefix]
		means, err := meanOverGates(layer)
		if err != nil {
			return nil, err
		}
		r.LSTMs = append(r.LSTMs, inspectedLSTM{strings.TrimSuffix(prefix, "."), layer.Config(), means})
		all = append(all, layer)
	}
	if all != nil {
		r.gateMeans, err = meanOverGates(all...)
	}
	return r, err
}

func (r *inspectedSequenceModel) print(w io.Writer) {
	fmt.Fprintf(w, "A file of the kind %q.\n\n", r.Kind)
	settings := term.NewTable("ll", "setting", "value")
	for _, key := range slices.Sorted(maps.Keys(r.Settings)) {
		settings.Add(key, strings.Trim(string(r.Settings[key]), `"`))
	}
	settings.Print(w)
	if r.LSTMs == nil {
		return
	}
	fmt.Fprintln(w)
	table := term.NewTable("l", "mean over the gates of", "layers", "hidden", "uer", "effective rank", "mean |cosine|")
	for _, l := range r.LSTMs {
		table.Add(l.Name, strconv.Itoa(l.Layers), strconv.Itoa(l.Hidden),
			fmt.Sprintf("%.3f", l.UER), fmt.Sprintf("%.1f", l.EffectiveRank), fmt.Sprintf("%.3f", l.MeanAbsCosine))
	}
	table.Print(w)
}
