package dml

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
	Labels  bool // and at least two classes
	Counts  bool // text must give counts of words, not tf-idf
	Centred bool // see [Training.Mean]

	// Members says that the components are whole models, not directions among the
	// features, so that the size of the data does not limit their number.
	Members bool
}

// An Encoder maps rows to codes. It never changes, and is safe for concurrent use.
type Encoder interface {
	// Width returns the length of a code.
	Width() int

	// Encode sets each row of z to the code of that row of x.
	Encode(z *mat.Dense[float32], x *data.Batch[float32])

	// Components returns the vectors that the penalty kept diverse, as columns.
	// Each feature has the same number of consecutive rows, usually one.
	Components() *mat.Dense[float32]

	// Store adds the encoder to a model file.
	Store(f *modelfile.File)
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
	Record func(loss float64)
}

var families = map[string]Family{}

// Register lets [Load] and [Read] open a family's models. A family's package
// calls it from an init function, so importing that package is enough.
func Register(f Family) { families[f.Name()] = f }

// Families returns the registered families, ordered by name.
func Families() []Family {
	return slices.SortedFunc(maps.Values(families), func(a, b Family) int { return cmp.Compare(a.Name(), b.Name()) })
}

// Encoder returns the model's encoder, or nil if it is a linear map.
func (m *Model) Encoder() Encoder { return m.encoder }

// fitFamily is Fit for a Family, once the settings are known.
func (t *trainer) fitFamily(ctx context.Context, family Family, rows data.Rows) (*Model, error) {
	training := Training{Settings: t.Settings, Rows: rows, Similarity: t.similarity, Penalty: t.penalty, Record: t.record}
	if family.Needs().Centred {
		training.Rows, training.Mean, training.Scale = standardRows{t.x}, t.x.mean, t.x.scale
		if t.x.sparse {
			training.Mean = make([]float32, len(t.x.mean))
		}
	}
	encoder, err := family.Train(ctx, training)
	if err != nil {
		return nil, t.failed(len(t.losses), err)
	}
	n, d := rows.Dims()
	model := &Model{encoder: encoder, bias: make([]float32, encoder.Width()), pipeline: feature.Identity(d), settings: t.Settings}
	some := sample(n, sampleRows, t.Seed)
	codes := mat.New[float32](len(some), encoder.Width())
	if err := model.WithBlend(0).embedInto(ctx, codes, rows, some); err != nil {
		return nil, err
	}
	mat.ColumnSums(model.bias, codes)
	asm.Scale(-1/float32(len(some)), model.bias)
	model.normalize = true
	return model, t.describe(ctx, model)
}

// familyDefaults is the part of resolve that is a Family's.
func (o *Options) familyDefaults(n, limit int) (Settings, error) {
	if o.Learner != nil || o.Init != nil || o.Paper || o.Loss != "" || o.Temperature != 0 {
		return Settings{}, fmt.Errorf("%w: %s has a loss and an algorithm of its own, and always starts afresh", ErrOptions, o.Family.Name())
	}
	def := o.Family.Defaults(n)
	def.Method, def.Components = o.Family.Name(), min(def.Components, limit)
	return def, nil
}

// standardRows are a source's rows, without a sparse batch's extra one.
type standardRows struct{ *source }

func (s standardRows) Dims() (rows, cols int) { return s.rows.Dims() }

func (s standardRows) Read(b *data.Batch[float32], rows []int) error { return s.prepare(b, rows, nil) }
