// Package learn puts the five parts of a fit together: a featurizer (package feature), a network
// (package layers, or a family), an objective, a validator and the search (package tune).
//
// A [Problem] is some data with the user's options. Settings are chosen as a [tune.Point], in which
// a setting is given if it is present, and settings.go fills in the rest. run.go trains once, with
// such settings. trials.go does so on a validator's folds, and the check (check.go) searches briefly
// over those trials. What differs between labels and pairs is in labels.go and pairs.go.
package learn

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/dml/internal/embedding"
	"github.com/evenness/evenness/dml/internal/objective"
	"github.com/evenness/evenness/dml/internal/validate"
	"github.com/evenness/evenness/dml/transformer"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/internal/fault"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/network"
)

// Config is the user's options.
type Config struct {
	// Given holds the settings that the user gave, which no search changes.
	Given tune.Point

	Penalty             uer.Penalty[float32]
	DefaultPenalty      bool           // The user chose neither the penalty nor its strength.
	Learner             *Learner       // or nil
	Family              network.Family // or nil
	Init                *Model         // or nil
	Features            feature.Options
	Encoder             *transformer.Encoder // or nil
	FineTune, KeepTuned bool
	NoCheck             bool

	Checkpoint      string
	CheckpointEvery time.Duration
	Resume          bool
	Progress        func(Progress) // or nil

	split          *fixedSplit // or nil
	resumesFormat2 bool        // The checkpoint is from a release that wrote model format 2.
}

// Progress says how far a fit has come.
type Progress struct {
	Stage       Stage
	Step, Steps int     // the steps done so far, and the most that there will be; or the inputs embedded
	Loss        float64 // the objective on the latest batch, including the penalty

	// Left is about how long the whole fit may yet take, if it does not stop early. Only Tuning sets it.
	Left time.Duration
}

// A Stage is a part of a fit that may take long.
type Stage string

// The stages.
const (
	Learning  Stage = ""
	Embedding Stage = "embedding"
	Tuning    Stage = "fine-tuning"
)

// A Learner finds a linear map by some other means than the trainer.
type Learner struct {
	Name   string
	Lambda float64 // its default
	Learn  func(context.Context, *mat.Dense[float32], data.Similarity, Settings) (*mat.Dense[float32], error)
}

// Data is what a fit learns from.
type Data struct {
	// Table has the rows' groups and times, and any pairs or queries.
	Table *data.Table

	// Rows, if not nil, are the feature vectors. Otherwise they are made from the table's columns.
	Rows       data.Rows
	Similarity data.Similarity // nil if there are no labels, or there are queries

	tags     bool // Some row has several labels.
	features *memo[featureKey, *features]
	encoder  *transformer.Encoder // It remembers, so each text is embedded once. It may be nil.

	// These are nil unless some rows are synthetic. The model to start from then counts the real ones.
	synthetic map[string]int       // how many have each label
	texts     func(row int) string // gives a text for any row, if the real ones have text
}

// A Problem is some data, prepared for any number of fits.
type Problem struct {
	config      Config
	data        Data
	supervision supervision
}

// A supervision is what the data teaches: labels or pairs.
type supervision interface {
	// featureOptions returns the options of the featurizer, with their defaults.
	featureOptions(asked feature.Options) feature.Options

	featurize(ctx context.Context, opts feature.Options) (*features, error)

	// defaults returns the default settings, some of which depend on those that were asked for.
	defaults(f *features, asked plan) (plan, error)

	validator(ctx context.Context, f *features, plan validate.Plan) (*validate.Validator, error)

	// train returns the measured map that a run learns from a fold, or from everything if fold is nil.
	train(ctx context.Context, r *run, fold *validate.Fold) (*embedding.Map, error)

	// objective returns what a run learns from a fold, or from everything if fold is nil.
	objective(ctx context.Context, r *run, fold *validate.Fold) network.Objective[float32]

	// check holds data out, and searches for settings unless search is false.
	check(ctx context.Context, search bool) (outcome, error)

	// tuningMoves returns the moves of a long search, those with the largest gains first.
	tuningMoves(ctx context.Context, f *features) []tune.Move
}

// New returns the problem of learning from some data. It reports the faults that can be found
// without making any features.
func New(d Data, c Config) (*Problem, error) {
	if d.features == nil {
		d.features, d.tags = new(memo[featureKey, *features]), overlaps(d.Similarity)
		if e, err := c.encoderFor(d.Table); err != nil {
			return nil, err
		} else if e != nil {
			d.encoder = e.Remembering()
		}
	}
	p := &Problem{config: c.forCheckpoint(d.Table), data: d}
	p.supervision = labels{p}
	if d.Table.HasPairs() {
		p.supervision = pairs{p}
	}
	return p, p.checkData()
}

// overlaps reports whether some row has several labels.
func overlaps(similarity data.Similarity) bool {
	classes, ok := similarity.(validate.Classes)
	if !ok {
		return false
	}
	rows := slices.Concat(classes.Groups()...)
	slices.Sort(rows)
	return len(slices.Compact(rows)) < len(rows)
}

// Reconfigure returns the same data under other options. Features that were made for p are not made
// again, so the options must have the same Init, Encoder and word vectors.
func Reconfigure(p *Problem, c Config) (*Problem, error) { return New(p.data, c) }

// needs returns what the method asks of its data.
func (p *Problem) needs() network.Needs {
	if p.config.Family != nil {
		return p.config.Family.Needs()
	}
	return network.Needs{Labels: true, Objective: p.config.Learner == nil}
}

// gave reports whether the user gave any of the named settings.
func (p *Problem) gave(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return p.config.Given[name] != nil })
}

// is reports whether the user gave a setting the value true.
func (p *Problem) is(name string) bool { return p.config.Given[name] == true }

// ranks reports whether the problem is to learn a search from pairs, by the contrastive loss. The
// other methods treat pairs as they do classes.
func (p *Problem) ranks() bool {
	return p.data.Table.HasPairs() && p.needs().Objective && !p.is("paper") && p.config.Given["loss"] != objective.Pair
}

func (p *Problem) checkData() error {
	t, similarity := p.data.Table, p.data.Similarity
	listed, isPairs := similarity.(*data.Pairs)
	switch {
	case p.is("query_only") && t.Queries == nil:
		return fmt.Errorf("%w: a map for the queries alone needs a table of queries", fault.ErrOptions)
	case t.Queries != nil && !p.ranks():
		return fmt.Errorf("%w: queries are learned only by the default method, with the loss %q or %q",
			fault.ErrOptions, objective.NCA, objective.EuclideanNCA)
	case t.Queries != nil:
		return nil
	case p.rowCount() == 0:
		return fmt.Errorf("%w: there are no rows", fault.ErrData)
	case isPairs && p.config.Family != nil && !p.needs().Objective:
		return fmt.Errorf("%w: %s cannot learn from pairs", fault.ErrOptions, p.config.Family.Name())
	case !p.needs().Labels && !p.needs().Objective:
		return nil
	case similarity == nil:
		return fmt.Errorf("%w: the rows have no labels", fault.ErrData)
	}
	groups := similarity.Groups()
	switch {
	case isPairs && len(groups) == 0:
		return fmt.Errorf("%w: none of the pairs is similar", fault.ErrData)
	case isPairs && !hasDissimilar(listed):
		return fmt.Errorf("%w: the pairs join all their rows into one group; add some dissimilar pairs", fault.ErrData)
	case isPairs, p.lacksOldClasses():
	case !slices.ContainsFunc(groups, func(group []int) bool { return len(group) > 1 }):
		return fmt.Errorf("%w: no two rows share a label, so there are no similar pairs; "+
			"is the label column an id?", fault.ErrData)
	case len(groups) < 2:
		return fmt.Errorf("%w: all rows have the same label, so there are no dissimilar pairs; "+
			"at least two classes are needed", fault.ErrData)
	}
	return nil
}

func (p *Problem) rowCount() int {
	if p.data.Rows == nil {
		return p.data.Table.Len()
	}
	n, _ := p.data.Rows.Dims()
	return n
}

// hasDissimilar reports whether any two rows are dissimilar, either as listed or by being in
// separate groups.
func hasDissimilar(listed *data.Pairs) bool {
	if len(listed.Dissimilar()) > 0 {
		return true
	}
	rows := slices.Concat(listed.Groups()...)
	relations := make([]data.Relation, len(rows))
	listed.Relate(relations, rows[0], rows)
	return slices.Contains(relations, data.Dissimilar)
}
