package dml

// This file lets other packages supply latent space models, which Fit then trains as it does a
// metric.

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/train"
)

// A Family is a kind of latent space model, such as those under uer/lsm. Given
// as [Options.Family], it trains an [Encoder] in place of the linear map. The
// result is still a [Model], whose embeddings are the encoder's codes, centred
// and scaled to unit length.
type Family interface {
	// Name returns the name that the command line and model files use.
	Name() string

	// Needs says what the family asks of its data.
	Needs() Needs

	// Defaults returns the defaults of Components, Steps, Batch, Rate, Dropout
	// and Balance for n rows, and that of Lambda for [uer.Uniform].
	Defaults(n int) Settings

	// Train fits an encoder. Its result must not depend on the number of threads.
	Train(ctx context.Context, t Training) (Encoder, error)

	// Restore reads what [Encoder.Store] saved, for rows of the given width.
	Restore(f *modelfile.File, features int) (Encoder, error)
}

// Needs is what a [Family] asks of its data.
type Needs struct {
	Labels  bool // The rows must have labels, of at least two classes.
	Counts  bool // Text must give counts of words, not tf-idf.
	Centred bool // The rows must be centred and scaled. See [Training.Mean].

	// Members says that the components are whole models, not directions among the
	// features, so that the size of the data does not limit their number.
	Members bool
}

// Training is what a [Family] learns from.
type Training struct {
	Settings   Settings
	Rows       data.Rows
	Similarity data.Similarity // nil if the rows have no labels
	Penalty    uer.Penalty[float32]

	// If the family needs centred rows, feature j of Rows is (x − Mean[j])·Scale[j],
	// and the encoder must fold that in. Sparse rows are only scaled, and their Mean is 0.
	Mean, Scale []float32

	// Record is to be called after each step, with its objective.
	// [Training.Run] does so.
	Record func(loss float64)

	fitting *fitting // nil unless [Fit] made this
}

// Run trains a task for Settings.Steps steps, which are the batches of its one
// epoch. It uses Adam with cosine decay, and applies a penalty on the weights at
// every fourth step. It also writes the fit's checkpoints, and resumes from them.
func (t Training) Run(ctx context.Context, task train.Task[float32]) error {
	task.Batches = t.Settings.Steps
	opts := adam(t.Settings, t.Penalty)
	if t.fitting != nil {
		return t.fitting.run(ctx, task, opts)
	}
	opts.Progress = func(p train.Progress) { t.Record(p.Objective) }
	_, err := train.Run(ctx, task, opts)
	return err
}

var families = map[string]Family{}

// Register lets [Load] and [Read] open a family's models. A family's package
// calls it from an init function, so importing that package is enough.
func Register(f Family) { families[f.Name()], restorers[f.Name()] = f, f.Restore }

// Families returns the registered families, ordered by name.
func Families() []Family {
	byName := func(a, b Family) int { return cmp.Compare(a.Name(), b.Name()) }
	return slices.SortedFunc(maps.Values(families), byName)
}

// familyMethod is the method that has a Family train the encoder.
type familyMethod struct{ Family }

func (l familyMethod) needs() Needs { return l.Needs() }

func (l familyMethod) settings(o *Options, n, d int) (Settings, error) {
	if o.Learner != nil || o.Init != nil || o.Paper || o.Loss != "" || o.Temperature != 0 {
		return Settings{}, fmt.Errorf("%w: %s has a loss and an algorithm of its own, and always starts afresh",
			ErrOptions, l.Name())
	}
	def := l.Defaults(n)
	def.Method, def.Components = l.Name(), min(def.Components, o.MostComponents(n, d))
	return o.withDefaults(def), nil
}

func (l familyMethod) fit(ctx context.Context, f *fitting) (*Model, error) {
	training := Training{Settings: f.Settings, Rows: f.x.rows, Similarity: f.similarity, Penalty: f.penalty, fitting: f}
	training.Record = func(loss float64) {
		f.losses = append(f.losses, loss)
		f.report(len(f.losses), loss)
	}
	if l.Needs().Centred {
		training.Rows, training.Mean, training.Scale = standardRows{f.x}, f.x.mean, f.x.scale
		if f.x.sparse {
			training.Mean = make([]float32, len(f.x.mean))
		}
	}
	encoder, err := l.Train(ctx, training)
	if err != nil {
		return nil, err
	}
	bias := make([]float32, encoder.Width())
	model := &Model{kind: l.Name(), encoder: encoder, bias: bias, pipeline: feature.Identity(len(f.x.mean))}
	codes, err := f.embedSample(ctx, model)
	if err != nil {
		return nil, err
	}
	rows, _ := codes.Dims()
	mat.ColumnSums(model.bias, codes)
	asm.Scale(-1/float32(rows), model.bias)
	model.normalize = true
	return model, nil
}

// standardRows are a source's rows, without a sparse batch's extra one.
type standardRows struct{ *source }

func (s standardRows) Dims() (rows, cols int) { return s.rows.Dims() }

func (s standardRows) Read(b *data.Batch[float32], rows []int) error {
	return s.prepare(b, rows, nil, 0)
}
