package lm

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/evenness/evenness/internal/identity"
	"github.com/evenness/evenness/lstm"
	"github.com/evenness/evenness/lstm/internal/memory"
	"github.com/evenness/evenness/uer/pgd"
	"github.com/evenness/evenness/uer/train"
)

// Options describes a model and how to train it. A size of 0 means that of
// [PTBSmall]. [Default] is a better start than the zero value.
type Options struct {
	Characters bool // predict characters, not words
	Vocabulary int  // most tokens to know, the commonest, with the line end and the unknown token
	Embedding  int  // numbers for each token; 0 means Hidden
	Hidden     int  // units in each layer
	Layers     int

	// KeepRare keeps the words that only one line has, which can then be read in the model's file.
	// The presets for the Penn Treebank set it, since that benchmark's vocabulary is fixed.
	KeepRare bool

	// TieEmbedding makes the softmax's matrix serve as the embedding too, which nearly halves
	// the weights of a model of words. Embedding must then equal Hidden.
	TieEmbedding bool

	Batch     int     // streams that are read side by side
	Unroll    int     // steps through which gradients flow
	Dropout   float64 // on the embedding, between the layers and on the output
	InitRange float64 // every weight starts uniform in ±InitRange; 0 means 0.1

	// VariationalDropout holds each stream's dropout masks for all the steps of a batch.
	VariationalDropout bool

	// PenaltyOn is what Training's penalty acts on. The default is [PartGates].
	PenaltyOn Part

	// Training's rate and clipping apply to the loss summed over the Unroll
	// steps and averaged over the Batch. Validation scores are perplexities.
	Training lstm.Options[float32]
}

// PTBSmall returns the small Penn Treebank model of Zaremba, Sutskever and
// Vinyals (2014), which has no dropout and no penalty.
func PTBSmall() Options {
	return Options{
		Vocabulary: 10000, KeepRare: true, Hidden: 200, Layers: 2, Batch: 20, Unroll: 20, InitRange: 0.1,
		Training: lstm.Options[float32]{
			Optimizer: pgd.Options[float32]{Method: pgd.SGD, Clip: 5},
			Rate:      1, Decay: 0.5, DecayAfter: 4, Epochs: 13,
		},
	}
}

// PTBTied returns a network of [PTBSmall]'s size with tied embeddings,
// variational dropout and averaged weights.
func PTBTied() Options {
	o := PTBSmall()
	o.TieEmbedding, o.VariationalDropout, o.Dropout, o.Unroll = true, true, 0.25, 35
	o.Training = lstm.Options[float32]{
		Optimizer: pgd.Options[float32]{Method: pgd.SGD, Clip: 5},
		Rate:      1, AverageSteps: 1500, Epochs: 14,
	}
	return o
}

// Default returns [PTBSmall]'s network with settings that suit words or characters
// of any text: some dropout, a slower decay of the rate, and early stopping.
func Default() Options {
	o := PTBSmall()
	o.KeepRare = false
	o.Unroll, o.Dropout = 35, 0.2
	o.Training = lstm.Options[float32]{
		Optimizer: pgd.Options[float32]{Method: pgd.SGD, Clip: 5},
		Rate:      1, Decay: 0.7, DecayAfter: 5, Epochs: 10, Patience: 2,
	}
	return o
}

// maxWeights bounds the weights of a model, in training and in a file.
const maxWeights = 1 << 29

// complete fills in the defaults and checks the ranges.
func (o *Options) complete() error {
	d := PTBSmall()
	o.Vocabulary = cmp.Or(o.Vocabulary, d.Vocabulary)
	o.Hidden = cmp.Or(o.Hidden, d.Hidden)
	o.Layers = cmp.Or(o.Layers, d.Layers)
	o.Embedding = cmp.Or(o.Embedding, o.Hidden)
	o.Batch = cmp.Or(o.Batch, d.Batch)
	o.Unroll = cmp.Or(o.Unroll, d.Unroll)
	o.InitRange = cmp.Or(o.InitRange, d.InitRange)
	o.PenaltyOn = cmp.Or(o.PenaltyOn, PartGates)
	switch {
	case min(o.Embedding, o.Hidden, o.Layers, o.Batch, o.Unroll) < 0:
		return fmt.Errorf("%w: a size is negative", lstm.ErrOptions)
	case o.Vocabulary < 3:
		return fmt.Errorf("%w: the vocabulary is %d, but must be at least 3", lstm.ErrOptions, o.Vocabulary)
	case !(o.Dropout >= 0 && o.Dropout < 1):
		return fmt.Errorf("%w: dropout is %v, but must be at least 0 and below 1", lstm.ErrOptions, o.Dropout)
	case o.TieEmbedding && o.Embedding != o.Hidden:
		return fmt.Errorf("%w: tying needs an embedding as large as the hidden layer, but they are %d and %d",
			lstm.ErrOptions, o.Embedding, o.Hidden)
	case !slices.Contains(Parts(), o.PenaltyOn):
		return fmt.Errorf("%w: the penalty is to act on %q, which is none of %v", lstm.ErrOptions, o.PenaltyOn, Parts())
	case !(o.InitRange > 0):
		return fmt.Errorf("%w: the range of the initial weights is %v, but must be positive",
			lstm.ErrOptions, o.InitRange)
	}
	return nil
}

// size returns about how many weights a network has, and how many activations for each token of a window.
func size(tokens int, c lstm.Config) (weights, activations float64) {
	v, e, h, l := float64(tokens), float64(c.Inputs), float64(c.Hidden), float64(c.Layers)
	return v*(e+h) + 4*h*(e+(2*l-1)*h), v + 2*e + 9*l*h
}

// Train learns a model of text. If valid is not nil, it is scored after each
// epoch, and the model that is returned is the one that did best on it.
//
// A run that needs over 4 GiB, or the Go runtime's memory limit if one is set, is refused.
func Train(ctx context.Context, text, valid *Text, opts Options) (*Model, train.History, error) {
	if err := opts.complete(); err != nil {
		return nil, train.History{}, err
	}
	// Characters are no secret, and a checkpoint of format 1 or 2 needs the words that it had.
	opts.KeepRare = opts.KeepRare || opts.Characters ||
		opts.Training.Resume && train.CheckpointLacks(opts.Training.Checkpoint, dropsRareKey)
	var except map[string]bool
	if !opts.KeepRare {
		except = rareWords(text.lines)
	}
	tokens := commonest(text.lines, opts.Characters, opts.Vocabulary, except)
	if len(except) > 0 && len(tokens) == len(reserved(false)) {
		return nil, train.History{}, fmt.Errorf("%w: no word is in two different lines, and a model keeps none "+
			"that only one line has; give it more text, or model the characters", lstm.ErrData)
	}
	m := &Model{vocabulary: newVocabulary(tokens, opts.Characters)}
	config := lstm.Config{Inputs: opts.Embedding, Hidden: opts.Hidden, Layers: opts.Layers}
	m.shape = shape{m.Vocabulary(), config, opts.TieEmbedding}
	ids, _ := m.vocabulary.encode(text.lines)
	opts.Batch, opts.Unroll = min(opts.Batch, len(ids)-1), min(opts.Unroll, len(ids)-1)
	weights, activations := size(m.Vocabulary(), config)
	activations *= min(float64(len(ids)), float64(opts.Batch)*float64(opts.Unroll))
	if err := memory.Check(weights, activations, opts.Training, valid != nil); err != nil {
		return nil, train.History{}, err
	}
	if weights > maxWeights {
		return nil, train.History{}, fmt.Errorf("%w: the model would have over %d weights; choose smaller sizes",
			lstm.ErrOptions, maxWeights)
	}
	m.weights = make([]float32, m.shape.weightCount())
	lstm.Randomize(m.weights, opts.InitRange, rand.New(rand.NewPCG(opts.Training.Seed, 1)))

	task := m.task(streams{ids, opts.Batch}, opts)
	task.Identity["training_data"] = text.digest()
	if valid != nil {
		task.Identity["validation_data"] = valid.digest()
		task.Validate = func(ctx context.Context) (float64, error) {
			score, err := m.Evaluate(ctx, valid, nil)
			return score.Perplexity, err
		}
	}
	history, err := train.Run(ctx, task, opts.Training)
	if err != nil {
		return nil, history, err
	}
	if err := m.checkLearned(ctx, text); err != nil {
		return nil, history, err
	}
	m.settings = history.Settings
	return m, history, nil
}

// checkLearned returns [lstm.ErrDiverged] for a model that predicts the start of its own training text
// far worse than a uniform guess does. Clipping can keep such a model's loss finite.
func (m *Model) checkLearned(ctx context.Context, text *Text) error {
	const sampleBytes, tolerance = 4096, 10
	start := strings.TrimSpace(text.lines)
	start = strings.ToValidUTF8(start[:min(len(start), sampleBytes)], "")
	score, err := m.Evaluate(ctx, &Text{start + "\n"}, nil)
	if err != nil || score.Perplexity <= tolerance*float64(m.Vocabulary()) {
		return err
	}
	return fmt.Errorf("the perplexity on the training text is %.3g, and guessing gives %d: %w",
		score.Perplexity, m.Vocabulary(), lstm.ErrDiverged)
}

// task returns the task of reading text from start to end in each epoch.
func (m *Model) task(text streams, opts Options) train.Task[float32] {
	n := newNetwork(m.shape, m.weights, make([]float32, len(m.weights)))
	n.tape.VariationalDropout = opts.VariationalDropout
	state, w := n.layer.NewState(text.count), new(window)
	return train.Task[float32]{
		Weights: n.weights, Grad: n.grad, Components: n.components(opts.PenaltyOn),
		Batches: text.windows(opts.Unroll),
		Carried: [][]float32{state.H.Data(), state.C.Data()},
		Gradient: func(step train.Step[float32]) (float64, int, error) {
			if step.Batch == 0 {
				state.Reset()
			}
			text.read(w, step.Batch*opts.Unroll, (step.Batch+1)*opts.Unroll)
			loss, _, err := n.gradient(w, state, opts.Dropout, step)
			return loss / float64(len(w.targets)), len(w.targets), err
		},
		Identity: opts.identity(m.Vocabulary()),
	}
}

const dropsRareKey = "drops_rare_words"

// identity returns the settings that a checkpoint must match.
func (o Options) identity(tokens int) map[string]any {
	settings := map[string]any{
		"characters": o.Characters, "vocabulary": tokens,
		"embedding": o.Embedding, "hidden": o.Hidden, "layers": o.Layers,
		"batch": o.Batch, "unroll": o.Unroll, "dropout": o.Dropout, "init_range": o.InitRange,
	}
	// A checkpoint may lack these keys, and then has their defaults.
	if !o.KeepRare {
		settings[dropsRareKey] = true
	}
	if o.TieEmbedding {
		settings["tie"] = true
	}
	if o.VariationalDropout {
		settings["variational"] = true
	}
	if o.PenaltyOn != PartGates {
		settings["penalty_on"] = o.PenaltyOn
	}
	return settings
}

func (t *Text) digest() string {
	digest := identity.NewDigest()
	fmt.Fprint(digest, t.lines)
	return digest.Labelled()
}
