package dml

// This file defines the options of a fit, checks them, and passes on those that were given.

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/dml/internal/layers"
	"github.com/evenness/evenness/dml/internal/learn"
	"github.com/evenness/evenness/dml/internal/objective"
	"github.com/evenness/evenness/dml/internal/rank"
	"github.com/evenness/evenness/dml/transformer"
	"github.com/evenness/evenness/dml/tune"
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
	DefaultComponents = learn.DefaultComponents

	maxHidden = 16384
	maxBins   = 256
	maxBatch  = 8192
)

// None, as the value of an option that can be turned off, turns it off. A 0 would ask for its default.
const None = -1

// Loss names the function that training minimizes.
type Loss = learn.Loss

const (
	// NCA is the loss of neighbourhood components analysis. Each row picks a
	// neighbour by a softmax of cosines, and the loss is −log of the probability
	// that it picks a similar one. Embeddings have unit length.
	NCA Loss = objective.NCA

	// EuclideanNCA is NCA with a softmax of −½ the squared distances, and
	// embeddings of any length. It suits data of few features, where the length
	// carries information that normalizing would lose.
	EuclideanNCA Loss = objective.EuclideanNCA

	// Pair is the loss of Xie, Singh and Xing: the mean squared distance of
	// similar pairs, plus the mean by which that of dissimilar pairs falls
	// short of 1.
	Pair Loss = objective.Pair

	// Softmax trains a head, which is a linear classifier on the embeddings, by its
	// cross-entropy. If rows have several labels, each label has a sigmoid of its own.
	// Embeddings have any length. It needs labels, and not pairs.
	Softmax Loss = objective.Softmax

	// NCASoftmax is the sum of NCA and Softmax. Embeddings have unit length.
	NCASoftmax Loss = objective.NCASoftmax

	// NCAHinge is NCASoftmax with the loss of a support vector machine for each label.
	NCAHinge Loss = objective.NCAHinge
)

// Losses returns the names of all the losses, sorted.
func Losses() []string { return objective.Names() }

// Options controls a fit. The zero value is the default recipe, and a zero in
// any field is that field's default.
type Options struct {
	// Components is the size of an embedding's learned part. The default is at most 100, and
	// fewer if the data has fewer features or rows. See also Blend.
	Components int

	// Hidden is the number of units in a hidden layer, which is added to the linear map:
	// z = x·A + relu(x·C + c)·B. It suits dense data with thousands of rows, and changes the
	// defaults of the components, steps, rate, temperature and lambda to suit. By default the
	// check may add one, if the rows have labels and no text. [None] keeps the model one linear
	// map, which other programs can load: a check on labels then adds no hidden layer, bins or blend.
	Hidden int

	// Bins is the most bins into which each feature is cut, so that its effect need not be linear.
	// By default the check may add them, if the rows have labels, no text and few features. It may
	// be [None]. Pairs have no bins, and Init keeps its own.
	Bins int

	// Loss is the function to minimize. The default is NCA; NCASoftmax if a row has several labels;
	// and Pair under Paper. If it is not given, the check may choose another.
	Loss Loss

	// Penalty keeps the components diverse. The default is [uer.Uniform], and [uer.None] turns it
	// off. Lambda is its strength. For Uniform the default is 0.3 with NCA and 1 with Pair, and
	// any other penalty has its own default. If neither is given, FineTune evens the encoder's
	// outputs instead, since only that stops their collapse.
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
	// on more than 100 features, and otherwise none. It may be [None].
	Dropout float64

	// Balance favours rare classes: a row is drawn with a probability proportional to its class's
	// size to the power −Balance. The default is 0.5, and it may be [None].
	Balance float64

	// Temperature divides the logits of NCA's softmax. The default is 0.15.
	Temperature float64

	// Seed determines every random choice.
	Seed uint64

	// Normalize scales embeddings to unit length, as NCA always does, so that
	// search is by cosine. It often suits a Learner's metric on text.
	Normalize bool

	// Blend is the share of the raw features' squared distance in the metric, for queries from
	// classes that training never saw. An embedding then holds every feature: see [Model.WithBlend].
	//
	// By default the check chooses it, and [None] keeps it at 0. From labels, the check keeps as much
	// as costs the held-out rows nothing, in a sketch that leaves an embedding at most 512 numbers
	// long. It adds no sketch if Components or Normalize is set, or Hidden is None.
	Blend float64

	// Negatives is the number of hard negatives that each query adds to its batch, when learning
	// from pairs. The default is 2, and it may be [None].
	Negatives int

	// Symmetric makes a model embed queries as it does documents. Otherwise the check may
	// choose to weigh a document's terms by its length. See [Model.ForQueries].
	Symmetric bool

	// QueryOnly learns a map for a table's queries, and leaves the documents' embeddings
	// as they are: those of Init if it is set, and otherwise their own numbers.
	// Texts without Init get embeddings that do not depend on the pairs, but for the blend.
	QueryOnly bool

	// Encoder, if not nil, is a pretrained network. The model learns from its vector of each text together
	// with the text's terms, and holds a copy of it. If it reads images, the text is an image's path.
	Encoder *transformer.Encoder

	// Meaning is the share, from 0 to 1, that the Encoder's vector has of the features at the start of
	// training. By default the check chooses it.
	Meaning float64

	// FineTune trains the Encoder's own weights first, by AdamW. The result is kept if it classifies held-out
	// rows better than the frozen encoder does, or ranks clearly better for held-out queries, or if KeepTuned
	// is set. Steps, Batch, Rate, Dropout and Temperature are then those of the fine-tuning. Steps is a
	// limit, and Rate is AdamW's own: by default 5e-5. See [Model.FineTuning].
	FineTune, KeepTuned bool

	// Learner, if not nil, is the method to use in place of this package's own.
	// Of the options above it sees only Components, Lambda, Balance and Seed.
	Learner Learner

	// Family, if not nil, is the kind of model to train in place of a linear map.
	// It has its own defaults and loss, and Rate is then Adam's step size itself.
	Family Family

	// Init, if not nil, is a model to train further. Its features, their
	// scaling and its number of components are kept, and by default its loss. A
	// deep model keeps its hidden layer, and a linear one gains one if Hidden is set.
	// If the rows lack some of its classes, synthetic rows stand in for them, so that they are kept.
	Init *Model

	// NoCheck skips the fit's check of itself, which holds some rows out to choose the
	// hidden layer, the bins, the loss, the steps, the temperature, the dropout, lambda and the blend
	// where those are not given, and to calibrate the classifier. See [Model.Check]. There is none
	// under Paper, for a Learner or a Family that has its own loss, or with very few rows.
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

	// Progress, if not nil, is called after each step, and as an Encoder embeds the rows.
	Progress func(Progress)
}

// Progress says how far a fit has come.
type Progress = learn.Progress

// These are the stages of a fit that [Progress] names.
const (
	Learning  = learn.Learning
	Embedding = learn.Embedding // the training rows, by a pretrained encoder
	Tuning    = learn.Tuning    // that encoder's own weights
)

// Settings records how a model was trained, with every default filled in.
type Settings = learn.Settings

// FeatureOptions returns o.Features with its defaults for a labelled table: the options of the raw
// features with which a model is compared. A metric has [feature.RichTokens], unless its texts are
// tags or it follows the paper.
func (o Options) FeatureOptions() feature.Options {
	if o.Encoder != nil {
		o.Features.Encoder = o.Encoder
	}
	return learn.LabelFeatures(o.Features, o.Family == nil && !o.Paper)
}

// String describes every setting that can change a fit's result but Init, for telling one study's results
// from another's. A pointer within a Penalty, a Learner or a Family is described only by its address.
func (o Options) String() string {
	parts := fmt.Sprintf("%#v %#v %#v", o.Penalty, o.Learner, o.Family)
	if v := o.Features.Vectors; v != nil {
		digest := identity.NewDigest()
		fmt.Fprintf(digest, "%q", v.Words)
		identity.WriteNumbers(digest, v.Values.Clone().Data())
		parts += " " + digest.Labelled()
	}
	if o.Encoder != nil {
		parts += " " + learn.Digest(o.Encoder)
	}
	o.Penalty, o.Learner, o.Family, o.Features.Vectors, o.Progress, o.Encoder = nil, nil, nil, nil, nil, nil
	o.Init, o.Checkpoint, o.CheckpointEvery, o.Resume = nil, "", 0, false
	return fmt.Sprintf("%#v %s", o, parts)
}

// check reports an option that is invalid whatever the data.
func (o *Options) check() error {
	if o.Loss != "" && !slices.Contains(Losses(), string(o.Loss)) {
		return fmt.Errorf("%w: the loss is %q, but must be one of %q", ErrOptions, o.Loss, Losses())
	}
	if err := o.checkMethod(); err != nil {
		return err
	}
	for _, s := range []struct {
		name             string
		value, low, high float64
	}{
		{"the number of components", float64(o.Components), 1, learn.MaxComponents},
		{"the number of hidden units", float64(max(o.Hidden, 0)), 1, maxHidden},
		{"the number of bins", float64(max(o.Bins, 0)), 1, maxBins},
		{"lambda", o.Lambda, 0, 1e12},
		{"the number of steps", float64(o.Steps), 1, math.MaxInt32},
		{"the batch size", float64(o.Batch), 4, maxBatch},
		{"the rate", o.Rate, 0, math.MaxFloat32},
		{"dropout", max(o.Dropout, 0), 0, 0.95},
		{"balance", max(o.Balance, 0), 0, 1},
		{"the share of meaning", o.Meaning, 0, 1},
		{"the blend", max(o.Blend, 0), 0, 1},
		{"the number of hard negatives", float64(max(o.Negatives, 0)), 1, rank.NearDocuments},
		{"the temperature", o.Temperature, 0.025, 100}, // Below 0.025, e^(−2/t) underflows.
	} {
		if s.value != 0 && !(s.value >= s.low && s.value <= s.high) {
			return fmt.Errorf("%w: %s is %v, but must be between %v and %v", ErrOptions, s.name, s.value, s.low, s.high)
		}
	}
	return nil
}

// checkMethod reports options that conflict with the method.
func (o *Options) checkMethod() error {
	switch {
	case o.Features.Encoder != nil:
		return fmt.Errorf("%w: give the encoder as Options.Encoder, and not among the Features", ErrOptions)
	case o.Init != nil && (o.Encoder != nil || o.Meaning != 0 || o.FineTune):
		return fmt.Errorf("%w: a model that is trained further keeps any encoder of its own, as it is", ErrOptions)
	case o.Encoder == nil && (o.Meaning != 0 || o.FineTune):
		return fmt.Errorf("%w: fine-tuning and a share of meaning need an encoder", ErrOptions)
	case o.KeepTuned && !o.FineTune:
		return fmt.Errorf("%w: there is no tuned encoder to keep without fine-tuning", ErrOptions)
	case o.FineTune && (o.Learner != nil || o.Family != nil || o.Paper || o.QueryOnly):
		return fmt.Errorf("%w: an encoder is fine-tuned only by the default method, for queries and documents alike",
			ErrOptions)
	case o.Encoder != nil && o.Family != nil && !o.Family.Needs().Centred && !o.Family.Needs().Objective:
		return fmt.Errorf("%w: %s reads words or tags, and no encoder's vectors", ErrOptions, o.Family.Name())
	case o.QueryOnly && o.Symmetric:
		return fmt.Errorf("%w: a map for the queries alone cannot be symmetric", ErrOptions)
	case (o.Hidden > 0 || o.Bins > 0) && (o.Learner != nil || o.Family != nil):
		return fmt.Errorf("%w: only this package's own method has a hidden layer or bins", ErrOptions)
	case o.Family != nil && (o.Learner != nil || o.Init != nil || o.Paper || o.QueryOnly):
		return fmt.Errorf("%w: %s has an algorithm of its own, and always starts afresh", ErrOptions, o.Family.Name())
	case o.Family != nil && !o.Family.Needs().Objective && (o.Loss != "" || o.Temperature != 0):
		return fmt.Errorf("%w: %s has a loss of its own", ErrOptions, o.Family.Name())
	case o.Init == nil:
		return nil
	}
	init := &o.Init.core
	if !layers.Resumable(init.Map.Encoder) {
		return fmt.Errorf("%w: only a metric can be trained further, and this model is from %s",
			ErrOptions, init.Settings.Method)
	}
	if m := init.Map.Components(); o.Learner != nil || cmp.Or(o.Components, m) != m {
		return fmt.Errorf("%w: a model is trained further only by gradient descent, and keeps its %d components",
			ErrOptions, m)
	}
	if h := init.Settings.Hidden; h > 0 && cmp.Or(o.Hidden, h) != h {
		return fmt.Errorf("%w: a model that is trained further keeps its %d hidden units", ErrOptions, h)
	}
	return nil
}

// config returns o as a fit takes it. This is the one place where 0 stands for a default, and
// [None] for zero: from here on, a setting is either present or absent.
func (o *Options) config() learn.Config {
	c := learn.Config{
		Penalty: o.Penalty, Learner: adaptLearner(o.Learner), Family: o.Family, Features: o.Features,
		NoCheck: o.NoCheck, Encoder: o.Encoder, FineTune: o.FineTune, KeepTuned: o.KeepTuned,
		Progress:   o.Progress,
		Checkpoint: o.Checkpoint, CheckpointEvery: o.CheckpointEvery, Resume: o.Resume,
		Given: tune.Point{
			"components": o.Components, "hidden": o.Hidden, "bins": o.Bins,
			"loss": string(o.Loss), "lambda": o.Lambda,
			"project": o.Project, "paper": o.Paper, "steps": o.Steps, "batch": o.Batch, "rate": o.Rate,
			"dropout": o.Dropout, "balance": o.Balance, "temperature": o.Temperature, "seed": o.Seed,
			"normalize": o.Normalize, "blend": o.Blend, "negatives": o.Negatives, "symmetric": o.Symmetric,
			"query_only": o.QueryOnly, "tokens": string(o.Features.Tokens), "vocabulary": o.Features.Vocabulary,
			"ngrams": o.Features.NGrams, "meaning": o.Meaning,
		},
	}
	maps.DeleteFunc(c.Given, func(_ string, value any) bool {
		return slices.Contains([]any{0, 0.0, uint64(0), "", false}, value)
	})
	for name, value := range map[string]float64{
		"dropout": o.Dropout, "balance": o.Balance, "blend": o.Blend, "negatives": float64(o.Negatives),
		"hidden": float64(o.Hidden), "bins": float64(o.Bins),
	} {
		if value < 0 {
			c.Given[name] = 0
		}
	}
	if c.Penalty == nil {
		c.Penalty, c.DefaultPenalty = uer.Uniform[float32]{}, o.Lambda == 0
	}
	if o.Init != nil {
		c.Init = &o.Init.core
	}
	return c
}

// ResumesFormat2 reports whether o resumes a checkpoint from a release that wrote model format 2.
// The table must then be read with [data.ReadOptions.Format2].
func (o Options) ResumesFormat2() bool { return o.Resume && learn.Format2Settings(o.Checkpoint) != nil }
