package dml

// This file labels new rows.

import (
	"context"
	"errors"
	"fmt"
	"image"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/dml/internal/classify"
	"github.com/evenness/evenness/dml/internal/rowview"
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
	Text   string      // for a model of images, the path of one
	Image  image.Image // in place of that path
	Vector []float32   // the numeric columns, in order; beside text or categories, nil means their training means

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

// These are the results of classifying, and of scoring that.
type (
	Prediction  = classify.Prediction // a row's likeliest label, the runners-up, and whether it is rejected
	Guess       = classify.Guess      // a label, with its confidence
	ClassScores = classify.Scores     // accuracy, F1, calibration and coverage
)

// ClassMeans returns the labels of the latest training rows, sorted, and the
// mean embedding of each, so that the nearest mean can label a new row. They
// leave out any blend: compare them with the embeddings of m.WithBlend(0). Both
// are nil if the model was learned without labels.
func (m *Model) ClassMeans() (labels []string, means *mat.Dense[float32]) {
	if c := m.core.Classifier; c != nil {
		return slices.Clone(c.Labels), c.Means.Clone()
	}
	return nil, nil
}

// Classify ranks the labels for a text, an image, a vector, or a row of mixed columns.
func (m *Model) Classify(in Input, opts ClassifyOptions) (Prediction, error) {
	if err := m.canClassify(opts); err != nil {
		return Prediction{}, err
	}
	columns, values, err := m.features(in)
	if err != nil {
		return Prediction{}, err
	}
	z, err := m.core.Map.Codes().EmbedRow(columns, values)
	if err != nil {
		return Prediction{}, err
	}
	row := classify.Row{Code: z, Features: classify.Features{Columns: columns, Values: values}}
	if classifier, ok := m.core.Map.Encoder.(Classifier); ok {
		row.Own = make([]float32, len(m.core.Classifier.Labels))
		classifier.Probabilities(mat.FromSlice(1, len(row.Own), row.Own), m.core.Map.BatchOf(columns, values))
	}
	return m.predict(row, &in.Text, opts), nil
}

// ClassifyRows is [Model.Classify] for feature vectors, such as the model's pipeline gives. Rows of
// text should be just as it gave them, since they then also tell how much of each text was unknown.
func (m *Model) ClassifyRows(ctx context.Context, rows data.Rows, opts ClassifyOptions) ([]Prediction, error) {
	n, d := rows.Dims()
	if err := errors.Join(m.canClassify(opts), m.core.CheckWidth(d)); err != nil {
		return nil, err
	}
	predictions, all := make([]Prediction, n), slice.UpTo(n)
	var b data.Batch[float32]
	var z, own mat.Dense[float32]
	metric, texts := m.core.Map.Codes(), feature.TextsOf(rows)
	classifier, hasOwn := metric.Encoder.(Classifier)
	err := rowview.InChunks(ctx, n, false, d, func(first, end int) error {
		if err := rows.Read(&b, all[first:end]); err != nil {
			return err
		}
		z.Resize(end-first, metric.Components())
		if err := metric.EmbedBatch(&z, &b, all[first:end]); err != nil {
			return err
		}
		if hasOwn {
			own.Resize(end-first, len(m.core.Classifier.Labels))
			classifier.Probabilities(&own, &b)
		}
		var nonzeros *mat.CSR[float32]
		if m.core.Pipeline.HasText() && !b.IsSparse {
			nonzeros = b.Nonzeros()
		}
		parallel.For(end-first, parallel.Func(func(i int) {
			row := classify.Row{Code: z.Row(i), Features: classify.FeaturesOf(&b, i)}
			if hasOwn {
				row.Own = own.Row(i)
			}
			if nonzeros != nil {
				row.Columns, row.Values = nonzeros.Row(i)
			}
			var text *string
			if texts != nil {
				text = new(string)
				*text = texts(first + i)
			}
			predictions[first+i] = m.predict(row, text, opts)
		}))
		return nil
	})
	return predictions, err
}

// features returns the features of one row, as [feature.Pipeline.Row] does.
func (m *Model) features(in Input) (columns []int32, values []float32, err error) {
	if in.Image != nil {
		return m.core.Pipeline.ImageRow(in.Image, in.Vector, in.Categories)
	}
	return m.core.Pipeline.Row(in.Text, in.Vector, in.Categories)
}

func (m *Model) canClassify(opts ClassifyOptions) error {
	switch {
	case opts.Top < 0 || !(opts.Reject >= 0 && opts.Reject < 1):
		return fmt.Errorf("%w: the number of labels cannot be negative, "+
			"and the share to reject must be at least 0 and below 1", ErrOptions)
	case m.core.Classifier == nil:
		return ErrNoClasses
	case opts.Reject > 0 && !m.core.Classifier.Calibrated():
		return ErrUncalibrated
	}
	return nil
}

// predict classifies a row, whose features are sparse if the model reads text. text is nil unless it is known.
func (m *Model) predict(row classify.Row, text *string, opts ClassifyOptions) Prediction {
	pipeline := m.core.Pipeline
	row.Coverage = classify.NoCoverage
	if pipeline.HasText() && text != nil {
		row.Coverage = pipeline.Coverage(*text)
	}
	p := m.core.Classifier.Predict(row, opts.Top)
	p.Unknown = pipeline.HasText() && !pipeline.Recognizes(row.Columns)
	p.Rejected = p.Unknown || p.Familiarity < opts.Reject
	return p
}

// ScorePredictions scores predictions against each row's labels. It ignores rejection. counts, as from
// [Model.ClassCounts], tells the head classes from the tail, and may be nil.
func ScorePredictions(predictions []Prediction, labels [][]string, counts map[string]int) ClassScores {
	return classify.Score(predictions, labels, counts)
}
