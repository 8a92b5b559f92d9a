package learn

// This file turns the user's options, and a search's changes to them, into settings.

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/internal/layers"
	"github.com/evenness/evenness/dml/internal/objective"
	"github.com/evenness/evenness/dml/internal/rowview"
	"github.com/evenness/evenness/dml/internal/scaled"
	"github.com/evenness/evenness/dml/internal/validate"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/internal/fault"
	"github.com/evenness/evenness/uer"
)

// Defaults and limits of the settings.
const (
	DefaultComponents = 100
	MaxComponents     = 4096

	// maxHiddenWeights bounds features × hidden units: 2 GiB with the optimizer's state.
	maxHiddenWeights = 1 << 27
)

// These are values of [Settings.Method].
const (
	ownMethod       = "dml"
	untrainedMethod = "untrained" // the raw features, which is what 0 steps on labels come to
)

// Settings records how a model was trained, with every default filled in.
type Settings struct {
	Method      string  `json:"method"` // "dml", "untrained", or a learner's or a family's name
	Components  int     `json:"components"`
	Hidden      int     `json:"hidden,omitempty"`
	Bins        int     `json:"bins,omitempty"`
	Loss        Loss    `json:"loss"`
	Penalty     string  `json:"penalty"`
	Lambda      float64 `json:"lambda"`
	Project     bool    `json:"project"`
	Paper       bool    `json:"paper"`
	Steps       int     `json:"steps"` // the number actually taken
	Batch       int     `json:"batch"`
	Rate        float64 `json:"rate"`
	Dropout     float64 `json:"dropout"`
	Balance     float64 `json:"balance"`
	Temperature float64 `json:"temperature"`
	Seed        uint64  `json:"seed"`
	Blend       float64 `json:"blend"`

	// Sketch, if not 0, is the length of the sketch that a blend holds in place of the raw features.
	Sketch int `json:"sketch,omitempty"`

	// Meaning is the share of the features' variance that a pretrained encoder's vector has, beside others.
	Meaning float64 `json:"meaning,omitempty"`

	Negatives int  `json:"negatives,omitempty"`
	QueryOnly bool `json:"query_only,omitempty"`
}

// Loss names the function that training minimizes.
type Loss string

func (l Loss) kind() objective.Loss { return objective.Named(string(l)) }

// A plan is all that decides one run. Its JSON keys are the names in a [tune.Point]. The settings
// that it adds show elsewhere in a model.
type plan struct {
	Settings
	Normalize bool `json:"normalize"`
	Symmetric bool `json:"symmetric"` // documents are not weighted by their length
	Rotate    bool `json:"rotate"`    // a map for the queries alone starts as the best rotation

	// Contrastive keeps listed pairs from being learned as classes. Only a checkpoint of format 2 sets it.
	Contrastive bool `json:"contrastive"`

	Tokens     string `json:"tokens"`
	Vocabulary int    `json:"vocabulary"`
	NGrams     int    `json:"ngrams"`
}

// with returns s with the settings of a point in place of its own.
func (s plan) with(settings tune.Point) (plan, error) {
	text, err := json.Marshal(settings)
	if err == nil {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.DisallowUnknownFields()
		err = decoder.Decode(&s)
	}
	if err != nil {
		return s, fmt.Errorf("%w: %v", fault.ErrOptions, err)
	}
	return s, nil
}

// applies reports whether a setting means anything to the problem's method.
func (p *Problem) applies(name string) bool {
	switch name {
	case "bins":
		return p.config.Learner == nil && p.config.Family == nil && !p.data.Table.HasPairs() && p.config.Init == nil
	case "hidden":
		return p.config.Learner == nil && p.config.Family == nil
	case "loss", "temperature":
		return p.needs().Objective
	case "steps", "batch", "rate", "dropout", "project", "paper":
		return p.config.Learner == nil
	case "sketch":
		_, hasLabels := p.data.Similarity.(validate.Classes)
		return hasLabels
	case "negatives":
		return p.ranks()
	case "balance":
		return !p.ranks() || p.data.Table.Queries == nil
	}
	return true
}

// resolve returns the plan of a fit, and its features. A search's changes come before the
// settings that the user gave, and those before the defaults.
func (p *Problem) resolve(ctx context.Context, changes tune.Point) (plan, *features, error) {
	chosen := p.config.Given.With(changes)
	maps.DeleteFunc(chosen, func(name string, _ any) bool { return !p.applies(name) })
	asked, err := plan{}.with(chosen)
	if err != nil {
		return plan{}, nil, err
	}
	f, err := p.featuresFor(ctx, asked, p.needs().Counts)
	if err != nil {
		return plan{}, nil, err
	}
	s, err := p.supervision.defaults(f, asked)
	if err != nil {
		return plan{}, nil, err
	}
	s.Tokens, s.Vocabulary = string(f.options.Tokens), f.options.VocabularySize()
	s.Penalty, s.Project = "none", asked.Paper
	if p.config.Learner == nil {
		s.Penalty = p.config.Penalty.Name()
		if _, uniform := p.config.Penalty.(uer.Uniform[float32]); !uniform {
			s.Lambda = p.config.Penalty.DefaultLambda()
		}
	}
	if s, err = s.with(chosen); err != nil {
		return plan{}, nil, err
	}
	if s.Steps == 0 && p.needs().Objective && !p.ranks() {
		s.Settings = Settings{Method: untrainedMethod, Components: s.Components, Penalty: "none", Seed: s.Seed,
			Blend: s.Blend}
	}
	return s, f, p.checkSize(s, f)
}

// Settings returns the settings of a fit, with some changes to the defaults.
func (p *Problem) Settings(ctx context.Context, changes tune.Point) (Settings, error) {
	s, _, err := p.resolve(ctx, changes)
	return s.Settings, err
}

// mostComponents returns the most components that some rows support, with so many hidden units.
func (p *Problem) mostComponents(x *scaled.Rows, hidden int) int {
	rows, features := x.Raw.Dims()
	if p.needs().Members {
		return MaxComponents
	}
	return min(features+hidden, rows-1, MaxComponents)
}

// keepsComponents reports whether the number of components is not the fit's to choose.
func (f *features) keepsComponents() bool {
	return f.init != nil || f.search != nil && f.search.vectors != nil
}

// checkSize reports a network that is too large for the data, or for memory.
func (p *Problem) checkSize(s plan, f *features) error {
	rows, d := f.x.Raw.Dims()
	if limit := p.mostComponents(f.x, s.Hidden); s.Components > limit && !f.keepsComponents() {
		return fmt.Errorf("%w: %d components were asked for, but %d rows of %d features support at most %d",
			fault.ErrOptions, s.Components, rows, d, limit)
	}
	if weights := int64(d) * int64(s.Hidden); weights > maxHiddenWeights {
		return fmt.Errorf("%w: %d hidden units for %d features have %d weights, and the limit is %d",
			fault.ErrOptions, s.Hidden, d, weights, maxHiddenWeights)
	}
	if width := s.Components + s.Hidden; p.ranks() &&
		int64(f.pipeline.Width())*int64(width) > layers.MaxExpandedWeights {
		return fmt.Errorf("%w: %d components and hidden units are too many for %d features",
			fault.ErrOptions, width, f.pipeline.Width())
	}
	return nil
}

// classDefaults returns the default settings for learning from classes, tags or listed pairs.
func (p *Problem) classDefaults(f *features, asked plan) plan {
	n, d := f.x.Raw.Dims()
	s := Settings{
		Method: ownMethod, Components: DefaultComponents, Hidden: asked.Hidden, Loss: objective.NCA, Lambda: 0.3,
		Steps: max(400, n/64), Batch: 256, Rate: 0.04, Balance: 0.5, Temperature: 0.15,
	}
	if f.init != nil {
		s.Bins = f.init.Settings.Bins
		s.Hidden = cmp.Or(s.Hidden, layers.HiddenUnits(f.init.Map.Encoder))
	}
	dropout := 0.3
	switch {
	case asked.Paper:
		s.Loss, s.Steps, s.Rate, s.Balance, dropout = objective.Pair, 5000, 0.1, 0, 0
	case d > rowview.WideFeatures: // There are enough weights to memorize every row.
		s.Steps, s.Lambda, dropout = max(100, min(n/16, 1000), n/64), 0.1, 0.5
	case s.Hidden > 0:
		s.Components, s.Steps, s.Rate, s.Temperature = 64, max(1000, n/16), 0.12, 0.12
		if d > 100 { // The hidden units then have enough weights to overfit.
			s.Steps, s.Rate, s.Lambda = max(800, n/16), 0.05, 3
		}
	}
	if f.encoded() > 0 && !asked.Paper && s.Hidden == 0 {
		s.Components, s.Lambda, s.Temperature = encoderComponents, 0.5, 0.12
	}
	if p.data.tags && !asked.Paper {
		s.Loss = objective.NCASoftmax
	}
	if f.init != nil && f.init.Settings.Method != untrainedMethod {
		s.Loss = cmp.Or(f.init.Settings.Loss, objective.Pair)
	}
	if p.data.Table.HasPairs() && s.Loss.kind().Head {
		s.Loss = objective.NCA
	}
	// A softmax learns nothing from a row unless it is in pairs of both kinds.
	if listed, ok := p.data.Similarity.(*data.Pairs); ok && len(listed.Dissimilar()) > 0 {
		s.Loss = objective.Pair
	}
	s.Loss = cmp.Or(asked.Loss, s.Loss)
	if s.Loss == objective.Pair {
		s.Lambda = 1
	} else if d > 100 {
		s.Dropout = dropout
	}
	if s.Loss.kind().Head && d <= rowview.WideFeatures {
		s.Components, s.Steps, s.Rate, s.Lambda, s.Dropout = 32, max(300, n/48), 0.08, 0.3, 0
	}
	if s.Loss == objective.NCAHinge {
		s.Steps *= 2
	}
	return p.forMethod(s, f)
}

// forMethod returns the defaults of the problem's learner or family, or else s. It fits the
// number of components to the data.
func (p *Problem) forMethod(s Settings, f *features) plan {
	meaning := s.Meaning
	if learner := p.config.Learner; learner != nil {
		s = Settings{Method: learner.Name, Components: DefaultComponents, Lambda: learner.Lambda, Balance: 0.5}
	}
	if family := p.config.Family; family != nil {
		n, _ := f.x.Raw.Dims()
		own := family.Defaults(n)
		s.Method, s.Components, s.Steps, s.Batch = family.Name(), own.Components, own.Steps, own.Batch
		s.Rate, s.Dropout, s.Balance, s.Lambda = own.Rate, own.Dropout, own.Balance, own.Lambda
		if !p.needs().Objective {
			s.Loss, s.Temperature = "", 0
		}
	}
	if f.encoded() > 0 {
		s.Meaning = cmp.Or(meaning, classMeaning)
	}
	s.Components = min(s.Components, p.mostComponents(f.x, s.Hidden))
	if f.init != nil {
		s.Components = f.init.Map.Components()
	}
	return plan{Settings: s}
}
