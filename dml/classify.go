package dml

// This file labels new rows. The rule by which it does so is in vote.go.

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

// Errors of classification.
var (
	ErrNoClasses    = errors.New("the model was learned without labels")
	ErrUncalibrated = errors.New("the model was learned without holding rows out, " +
		"so it has no thresholds for rejecting")
)

// Input is one row to classify. A model reads only the fields for the columns that it was trained on.
type Input struct {
	Text   string
	Vector []float32 // the numeric columns, in order; beside text or categories, nil means their training means

	// Categories gives the value of each categorical column, by the column's name.
	Categories map[string]string
}

// ClassifyOptions controls [Model.Classify]. The zero value works.
type ClassifyOptions struct {
	// Top is the number of labels to rank. The default is 1.
	Top int

	// Reject is the share of rows to reject, such as 0.05, among rows like those of training. The
	// rows farthest from the training data are rejected, and rows from no known class are mostly
	// among them. By default none is rejected.
	Reject float64
}

// Guess is one label that a row may have.
type Guess struct {
	Label string

	// Confidence is the probability that the label is right. It is calibrated on
	// held-out rows if the model has a [Model.Check].
	Confidence float64

	// Distance is the distance from the row's embedding to the class's mean.
	Distance float32
}

// Prediction is a model's classification of a row.
type Prediction struct {
	Guess          // the likeliest label, which a rejected row has too
	Others []Guess // the runners-up, likeliest first

	// Rejected says that the answer is "none of these". Unknown says that this is
	// because a text has no feature that the model knows; it is then always rejected.
	Rejected, Unknown bool

	// Familiarity is the share of held-out rows that were less like the training rows
	// than this one, or NaN if the model has no [Model.Check].
	Familiarity float64
}

// Classify ranks the labels for a text, a vector, or a row of mixed columns.
func (m *Model) Classify(in Input, opts ClassifyOptions) (Prediction, error) {
	if err := m.canClassify(opts); err != nil {
		return Prediction{}, err
	}
	columns, values, err := m.pipeline.Row(in.Text, in.Vector, in.Categories)
	if err != nil {
		return Prediction{}, err
	}
	z := make([]float32, len(m.bias))
	if err := m.encodeRow(z, columns, values); err != nil {
		return Prediction{}, err
	}
	var own []float32
	if classifier, ok := m.encoder.(Classifier); ok {
		own = make([]float32, len(m.labels))
		classifier.Probabilities(mat.FromSlice(1, len(own), own), m.batchOf(columns, values))
	}
	return m.predict(z, own, m.pipeline.HasText() && !m.pipeline.Recognizes(columns), opts), nil
}

// ClassifyRows is [Model.Classify] for feature vectors, such as the model's pipeline gives.
func (m *Model) ClassifyRows(ctx context.Context, rows data.Rows, opts ClassifyOptions) ([]Prediction, error) {
	n, d := rows.Dims()
	if err := errors.Join(m.canClassify(opts), m.checkWidth(d)); err != nil {
		return nil, err
	}
	predictions, all := make([]Prediction, n), slice.UpTo(n)
	var b data.Batch[float32]
	var z, own mat.Dense[float32]
	classifier, hasOwn := m.encoder.(Classifier)
	err := inChunks(ctx, n, false, d, func(first, end int) error {
		if err := rows.Read(&b, all[first:end]); err != nil {
			return err
		}
		z.Resize(end-first, len(m.bias))
		m.encoder.Encode(&z, &b)
		for i := range end - first {
			if err := m.finish(z.Row(i)); err != nil {
				return fmt.Errorf("row %d: %w", first+i+1, err)
			}
		}
		if hasOwn {
			own.Resize(end-first, len(m.labels))
			classifier.Probabilities(&own, &b)
		}
		parallel.For(end-first, parallel.Func(func(i int) {
			var probabilities []float32
			if hasOwn {
				probabilities = own.Row(i)
			}
			unknown := false
			if b.IsSparse && m.pipeline.HasText() {
				columns, _ := b.Sparse.Row(i)
				unknown = !m.pipeline.Recognizes(columns)
			}
			predictions[first+i] = m.predict(z.Row(i), probabilities, unknown, opts)
		}))
		return nil
	})
	return predictions, err
}

func (m *Model) canClassify(opts ClassifyOptions) error {
	switch {
	case opts.Top < 0 || !(opts.Reject >= 0 && opts.Reject < 1):
		return fmt.Errorf("%w: the number of labels cannot be negative, "+
			"and the share to reject must be at least 0 and below 1", ErrOptions)
	case m.means == nil:
		return ErrNoClasses
	case opts.Reject > 0 && m.rule.Quantiles == nil:
		return ErrUncalibrated
	}
	return nil
}

type voteScratch struct{ closeness, scores, confidences []float32 }

// predict classifies an embedding. own holds the encoder's own probabilities, if it has any.
func (m *Model) predict(z, own []float32, unknown bool, opts ClassifyOptions) Prediction {
	s := parallel.Get[voteScratch]()
	defer parallel.Put(s)
	s.closeness = slice.Resize(s.closeness, len(m.voters.counts))
	s.scores, s.confidences = slice.Resize(s.scores, len(m.labels)), slice.Resize(s.confidences, len(m.labels))
	familiarity := m.rule.familiarity(m.voters.closeness(s.closeness, z))
	if own != nil {
		copy(s.scores, own)
		copy(s.confidences, own)
	} else {
		m.voters.score(s.scores, s.closeness, &m.rule)
		m.rule.setConfidences(s.confidences, s.scores)
	}
	guesses := make([]Guess, min(max(opts.Top, 1), len(m.labels)))
	for k := range guesses {
		class := max(0, slices.Index(s.scores, asm.Max(s.scores)))
		s.scores[class] = float32(math.Inf(-1))
		distance := math.Sqrt(float64(asm.SquaredDistance(z, m.means.Row(class))))
		guesses[k] = Guess{m.labels[class], float64(s.confidences[class]), float32(distance)}
	}
	rejected := unknown || familiarity < opts.Reject
	return Prediction{
		Guess: guesses[0], Others: guesses[1:],
		Rejected: rejected, Unknown: unknown, Familiarity: familiarity,
	}
}
