package dml

// This file defines the options of a fit, checks them, and fills in their defaults.

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/internal/fault"
	"github.com/evenness/evenness/internal/identity"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/pgd"
	"github.com/evenness/evenness/uer/train"
)

// The reasons for which a fit fails. Errors wrap them.
var (
	ErrOptions  = train.ErrOptions
	ErrData     = fault.ErrData
	ErrDiverged = pgd.ErrDiverged
)

// Defaults and limits of [Options].
const (
	DefaultComponents = 100
	MaxComponents     = 4096
	MaxHidden         = 16384
	MaxBatch          = 8192
)

// Options controls a fit. The zero value is the default recipe, and a zero in
// any field is that field's default.
type Options struct {
	// Components is the size of an embedding. The default is 100, or fewer if
	// the data has fewer features or rows.
	Components int

	// Hidden, if not 0, makes the metric deep: a hidden layer of this many units is
	// added to the linear map, z = x·A + relu(x·C + c)·B. It suits dense data with
	// thousands of rows. The defaults are then 64 components and at least
	// 1,000 steps, with a rate, a temperature and a lambda to suit.
	Hidden int

	// Loss is the function to minimize. The default is NCA, or Pair under Paper.
	Loss Loss

	// Penalty keeps the components diverse. The default is [uer.Uniform], and [uer.None] turns it
	// off. Lambda is its strength. For Uniform the default is 0.3 with NCA and 1 with Pair, and
	// any other penalty has its own default.
	Penalty uer.Penalty[float32]
	Lambda  float64

	// Project makes each component's weights sum to zero after every step. The
	// model is then blind to a change that all features share.
	Project bool

	// Paper selects the algorithm of Xie, Singh and Xing: a random
	// start, uniform batches, plain projected descent with the penalty at every
	// step, until the objective stops falling.
	Paper bool

	// Steps is the number of batches to train on. The default is 400, or four passes over larger
	// data. Under Paper it is a limit, and the default is 5,000.
	Steps int

	// Batch is the number of rows in each step. The default is 256.
	Batch int

	// Rate is the step size. For the default recipe it is 0.04, in units of the
	// start's root-mean-square weight. Under Paper it is 0.1, in units of one
	// over the features' greatest variance in any direction.
	Rate float64

	// Dropout is the share of the features that is hidden at each step. The default is 0.3 for NCA
	// on more than 100 features, and otherwise none. Negative means none.
	Dropout float64

	// Balance favours rare classes: a row is drawn with a probability proportional to its class's
	// size to the power −Balance. The default is 0.5, and negative means 0.
	Balance float64

	// Temperature divides the logits of NCA's softmax. The default is 0.15.
	Temperature float64

	// Seed determines every random choice.
	Seed uint64

	// Normalize scales embeddings to unit length, as NCA always does, so that
	// search is by cosine. It often suits a Learner's metric on text.
	Normalize bool

	// Blend is the share of the raw features' squared distance in the metric,
	// for queries from classes that training never saw. See [Model.WithBlend].
	// With a table of queries the check chooses it. Negative means none.
	Blend float64

	// Negatives is the number of hard negatives that each query adds to its batch, when learning
	// from pairs. The default is 2, and negative means none.
	Negatives int

	// Symmetric makes a model embed queries as it does documents. Otherwise the check may
	// choose to weigh a document's terms by its length. See [Model.ForQueries].
	Symmetric bool

	// QueryOnly learns a map for a table's queries, and leaves the documents' embeddings
	// as they are: those of Init if it is set, and otherwise their own numbers.
	// Texts without Init get embeddings that do not depend on the pairs, but for the blend.
	QueryOnly bool

	// Learner, if not nil, is the method to use in place of this package's own.
	// Of the options above it sees only Components, Lambda, Balance and Seed.
	Learner Learner

	// Family, if not nil, is the kind of model to train in place of a linear map.
	// It has its own defaults and loss, and Rate is then Adam's step size itself.
	Family Family

	// Init, if not nil, is a model to train further. Its features, their
	// scaling and its number of components are kept, and by default its loss. A
	// deep model keeps its hidden layer, and a linear one gains one if Hidden is set.
	Init *Model

	// NoCheck skips the fit's check of itself, which holds some rows out to choose the
	// steps, the loss, the temperature, the dropout and lambda where those are not
	// given, and to calibrate the classifier. See [Model.Check]. There is none under
	// Paper, for a Learner or a Family, or with very few rows.
	//
	// If the raw features beat every trial and no option here says how to train, the
	// model keeps the raw features.
	NoCheck bool

	// Checkpoint, if not empty, is the file to which the state of training is
	// written after each CheckpointEvery (five minutes if 0), and on cancellation.
	// Resume continues from it, and gives the model of a fit that never stopped.
	// A checkpoint from other data or settings is a [train.ErrOtherRun].
	Checkpoint      string
	CheckpointEvery time.Duration
	Resume          bool

	// Features says how [FitTable] turns a table's columns into features.
	Features feature.Options

	// Progress, if not nil, is called after each step.
	Progress func(Progress)
}

// Progress says how far a fit has come.
type Progress struct {
	Step, Steps int     // the steps done so far, and the most that there will be
	Loss        float64 // the objective on the latest batch, including the penalty
}

// Settings records how a model was trained, with every default filled in.
type Settings struct {
	Method      string  `json:"method"` // "dml", or a Learner's or Family's name
	Components  int     `json:"components"`
	Hidden      int     `json:"hidden,omitempty"`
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
	Negatives   int     `json:"negatives,omitempty"`
	QueryOnly   bool    `json:"query_only,omitempty"`
}

// FeatureOptions returns o.Features with its defaults for this kind of model. A
// metric has [feature.RichTokens], unless its texts are tags or it follows the
// paper. A Family has words, and counts of them if it asks.
func (o Options) FeatureOptions() feature.Options {
	features := o.Features
	features.DropUnused = true
	features.Counts = features.Counts || o.method().needs().Counts
	if features.Tokens == "" && o.Family == nil && !o.Paper && features.TextSeparator == "" {
		features.Tokens = feature.RichTokens
	}
	return features
}

// String describes every setting that can change a fit's result
// but Init, for telling one study's results from another's.
func (o Options) String() string {
	o.Init, o.Checkpoint, o.CheckpointEvery, o.Resume = nil, "", 0, false
	return identity.Describe(o)
}

// check reports an option that is invalid whatever the data.
func (o *Options) check() error {
	if o.Loss != "" && o.Loss != NCA && o.Loss != EuclideanNCA && o.Loss != Pair {
		return fmt.Errorf("%w: the loss is %q, but must be %q, %q or %q", ErrOptions, o.Loss, NCA, EuclideanNCA, Pair)
	}
	if o.Init != nil {
		if _, ok := o.Init.encoder.(trainable); !ok {
			return fmt.Errorf("%w: only a metric can be trained further, and this model is from %s",
				ErrOptions, o.Init.settings.Method)
		}
		if m := len(o.Init.bias); o.Learner != nil || cmp.Or(o.Components, m) != m {
			return fmt.Errorf("%w: a model is trained further only by gradient descent, and keeps its %d components",
				ErrOptions, m)
		}
		if h := o.Init.settings.Hidden; h > 0 && cmp.Or(o.Hidden, h) != h {
			return fmt.Errorf("%w: a model that is trained further keeps its %d hidden units", ErrOptions, h)
		}
	}
	if o.Hidden != 0 && (o.Learner != nil || o.Family != nil) {
		return fmt.Errorf("%w: only this package's own method has a hidden layer", ErrOptions)
	}
	for _, s := range []struct {
		name             string
		value, low, high float64
	}{
		{"the number of components", float64(o.Components), 1, MaxComponents},
		{"the number of hidden units", float64(o.Hidden), 1, MaxHidden},
		{"lambda", o.Lambda, 0, 1e12},
		{"the number of steps", float64(o.Steps), 1, math.MaxInt32},
		{"the batch size", float64(o.Batch), 4, MaxBatch},
		{"the rate", o.Rate, 0, math.MaxFloat32},
		{"dropout", max(o.Dropout, 0), 0, 0.95},
		{"balance", max(o.Balance, 0), 0, 1},
		{"the blend", max(o.Blend, 0), 0, 1},
		{"the number of hard negatives", float64(max(o.Negatives, 0)), 1, nearDocuments},
		{"the temperature", o.Temperature, 0.025, 100}, // Below 0.025, e^(−2/t) underflows.
	} {
		if s.value != 0 && !(s.value >= s.low && s.value <= s.high) {
			return fmt.Errorf("%w: %s is %v, but must be between %v and %v", ErrOptions, s.name, s.value, s.low, s.high)
		}
	}
	return nil
}

// MostComponents returns the most components that data of the given size supports.
func (o Options) MostComponents(rows, features int) int {
	if o.method().needs().Members {
		return MaxComponents
	}
	return min(features+o.Hidden, rows-1, MaxComponents)
}

// Settings returns o with every default filled in, for labelled data of the given size.
func (o Options) Settings(rows, features int) (Settings, error) {
	if err := o.check(); err != nil {
		return Settings{}, err
	}
	if limit := o.MostComponents(rows, features); o.Components > limit && o.Init == nil {
		return Settings{}, tooManyComponents(o.Components, rows, features, limit)
	}
	return o.method().settings(&o, rows, features)
}

func tooManyComponents(asked, rows, features, limit int) error {
	return fmt.Errorf("%w: %d components were asked for, but %d rows of %d features support at most %d",
		ErrOptions, asked, rows, features, limit)
}

// trainsByDefault reports whether every option that affects training has its default.
func (o *Options) trainsByDefault() bool {
	_, uniform := o.penalty().(uer.Uniform[float32])
	sizes := o.Hidden == 0 && o.Steps == 0 && o.Batch == 0
	numbers := o.Lambda == 0 && o.Rate == 0 && o.Dropout == 0 && o.Balance == 0 && o.Temperature == 0
	form := o.Blend <= 0 && o.Loss == "" && o.Init == nil && !o.Project && !o.Normalize
	return uniform && sizes && numbers && form
}

// forTrials returns a copy of o that reports no progress and uses no checkpoints.
func (o *Options) forTrials() *Options {
	quiet := *o
	quiet.Progress, quiet.Checkpoint, quiet.Resume = nil, "", false
	return &quiet
}

// penalty returns o.Penalty, or the default one.
func (o *Options) penalty() uer.Penalty[float32] {
	if o.Penalty == nil {
		return uer.Uniform[float32]{}
	}
	return o.Penalty
}

// withDefaults returns o's settings, with a method's defaults for those that o leaves at zero.
func (o *Options) withDefaults(def Settings) Settings {
	penalty := o.penalty()
	if _, uniform := penalty.(uer.Uniform[float32]); !uniform {
		def.Lambda = penalty.DefaultLambda()
	}
	return Settings{
		Method:      def.Method,
		Components:  cmp.Or(o.Components, def.Components),
		Hidden:      def.Hidden,
		Loss:        def.Loss,
		Penalty:     penalty.Name(),
		Lambda:      cmp.Or(o.Lambda, def.Lambda),
		Project:     o.Project || o.Paper,
		Paper:       o.Paper,
		Steps:       cmp.Or(o.Steps, def.Steps),
		Batch:       cmp.Or(o.Batch, def.Batch),
		Rate:        cmp.Or(o.Rate, def.Rate),
		Dropout:     max(0, cmp.Or(o.Dropout, def.Dropout)),
		Balance:     max(0, cmp.Or(o.Balance, def.Balance)),
		Temperature: cmp.Or(o.Temperature, def.Temperature),
		Seed:        o.Seed,
		Blend:       max(0, o.Blend),
	}
}
