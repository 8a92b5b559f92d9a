package train

import (
	"context"
	"encoding/json"
	"time"

	"github.com/evenness/evenness/internal/nn"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/pgd"
)

// Task is a model and its data, as [Run] sees them.
type Task[T mat.Float] struct {
	Weights, Grad []T                 // all of the model's weights, initialised, and room for their gradient
	Components    []uer.Components[T] // the views of both that a penalty acts on
	Batches       int                 // steps in an epoch

	// Table, if not nil, holds further weights, of which a batch touches few.
	// Gradient sets its Touched.
	Table *pgd.Table[T]

	// Gradient adds the gradient of one batch's loss to Grad, which is zero on
	// entry. It returns the mean loss, without any penalty, and the number of
	// items (tokens, questions) that it is the mean of. For a resumed run to equal
	// an unbroken one, it must depend only on step, Weights and Carried.
	Gradient func(step Step[T]) (loss float64, items int, err error)

	// Validate, if not nil, scores the current weights on held-out data, after
	// each epoch and at the end. Lower is better.
	Validate func(ctx context.Context) (float64, error)

	// Converged, if not nil, is asked before each step whether to stop, given the
	// objective of every step so far.
	Converged func(objectives []float64) bool

	// Carried is whatever else passes from step to step, such as the state of
	// truncated backpropagation. Checkpoints hold it.
	Carried [][]T

	// Identity names the settings and the data (by a digest) that determine this
	// run's result. Values are compared as JSON, and a checkpoint in which one
	// differs is refused with its key.
	Identity map[string]any
}

// Step tells [Task.Gradient] which batch is wanted, and gives it the two parts
// of the penalty that only a model can apply.
type Step[T mat.Float] struct {
	Epoch, Batch int    // both count from 0
	Seed         uint64 // different at every step: for dropout
	EpochSeed    uint64 // the same throughout an epoch: for the order of the data

	Penalty uer.Penalty[T] // the regularizer, or nil if there is none
	Lambda  float64        // its strength
}

// Dropout returns the rate at which to drop a layer's inputs: the model's own,
// compounded with any that the penalty asks for.
func (s Step[T]) Dropout(own float64) float64 {
	if s.Penalty == nil {
		return own
	}
	return own + (1-own)*s.Penalty.Dropout(s.Lambda)
}

// OnOutputs adds to grad the gradient of the penalty, if it is one on
// activations, for a layer's output z. It returns the penalty's value.
func (s Step[T]) OnOutputs(z, grad *mat.Dense[T]) (float64, error) {
	if s.Penalty == nil {
		return 0, nil
	}
	return s.Penalty.OnOutputs(z, grad, s.Lambda)
}

// Shuffle fills order with this epoch's permutation of 0 to len(order)-1.
func (s Step[T]) Shuffle(order []int) {
	for i := range order {
		j := nn.Mix(s.EpochSeed, i) % uint64(i+1)
		order[i] = order[j]
		order[j] = i
	}
}

// Options says how to train. The zero value is ten epochs of plain gradient descent.
type Options[T mat.Float] struct {
	// Optimizer has the method, the clipping and the penalty. A Lambda of 0 means
	// the penalty's own strength.
	Optimizer pgd.Options[T]

	// Rate is the learning rate. The default is 0.1 for SGD, 0.002 for Adam and 1
	// for AdaDelta.
	Rate float64

	// Decay multiplies the rate at each epoch after the first DecayAfter. The
	// default is 1, which keeps the rate constant.
	Decay      float64
	DecayAfter int

	// Cosine also lowers the rate along half a cosine, to reach 0 after the last step.
	Cosine bool

	// WarmUp is the number of steps over which the rate first rises from 0. Adam's early steps go by a
	// few noisy gradients, and at the full rate they can undo what a network has already learned.
	WarmUp int

	// AverageSteps, if positive, validates and keeps an average of the weights in place
	// of the latest ones: their mean over the first AverageSteps steps, and from then on
	// a moving average in which each step has a share of 1/AverageSteps. Averaging
	// removes the noise of a large rate. A Table is not averaged.
	AverageSteps int

	// MeasureRank fills in [Epoch.EffectiveRank].
	MeasureRank bool

	// Epochs is the number of passes over the data. The default is 10.
	Epochs int

	// Steps, if positive, stops the run after this many steps, even within an epoch.
	Steps int

	// Patience, if positive, stops the run after this many validations without a new best.
	Patience int

	// Seed determines the order of the data and the dropout masks.
	Seed uint64

	// Checkpoint, if not empty, is the file to which the whole state of the run is
	// written after each epoch, after each CheckpointEvery, and on cancellation.
	// Without Resume, a file that is already there is an [ErrCheckpointExists].
	Checkpoint string

	// SaveAtEnd also writes it after the last step of a cosine schedule, for a run that slow work follows.
	SaveAtEnd bool

	// CheckpointEvery is the time between checkpoints within an epoch. The default is
	// five minutes, and a negative value writes one after every step.
	CheckpointEvery time.Duration

	// Resume continues from Checkpoint, with the result of a run that never
	// stopped. Of the options above, only Epochs, Steps and Patience may differ,
	// and under Cosine only Patience.
	Resume bool

	Progress func(Progress) `json:"-"` // if not nil, called after each step
	OnEpoch  func(Epoch)    `json:"-"` // if not nil, called after each epoch and its validation
}

// Progress describes a run after one of its steps.
type Progress struct {
	Epoch       int           // counts from 1
	Step, Steps int           // steps done, and steps in all unless the run stops early
	Loss        float64       // the mean over this epoch so far
	Penalty     float64       // the latest value of the penalty on the weights
	Objective   float64       // the latest batch's loss, plus that penalty
	Speed       float64       // items a second, over this epoch's steps
	Left        time.Duration // the time left at that speed
}

// Epoch describes a finished epoch, or the part of one with which a run ended.
type Epoch struct {
	Number     int     `json:"number"` // counts from 1
	Rate       float64 `json:"rate"`
	Loss       float64 `json:"loss"`       // the mean over its batches
	Validation float64 `json:"validation"` // 0 if the task has no Validate

	// EffectiveRank is the mean of [uer.Diagnosis.EffectiveRank] over the task's
	// Components, if [Options.MeasureRank] is set. Square matrices are not centred for it.
	EffectiveRank float64 `json:"effective_rank,omitempty"`
}

// History describes a run.
type History struct {
	Steps  int     `json:"steps"`
	Epochs []Epoch `json:"epochs"`
	Best   int     `json:"best"` // the number of the epoch whose weights were kept

	// Objectives holds each step's loss plus the penalty on the weights. After
	// resuming from a checkpoint that lacks them, it holds only the later ones.
	Objectives []float64 `json:"-"`

	Settings Settings `json:"-"`
}

// Settings records how a model was trained: the options with every default filled
// in, the task's Identity, and the number of "steps" taken. Each value is JSON.
type Settings map[string]json.RawMessage
