package compare

import (
	"context"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/eig"
	"github.com/evenness/evenness/mat"
)

// betweenClassScatter returns the scatter of the classes' mean embeddings. A little
// of the total scatter is added, to order the directions in which the means do not differ.
// The total alone would say little, since a direction of noise can vary as much as any.
func betweenClassScatter(model *dml.Model) *mat.Dense[float64] {
	scatter := model.Covariance()
	mat.Scale(0.1, scatter)
	labels, means := model.ClassMeans()
	_, m := model.Dims()
	counts, total, centre, mean := model.ClassCounts(), 0.0, mat.New[float64](1, m), mat.New[float64](1, m)
	for _, label := range labels {
		total += float64(counts[label])
	}
	for c, label := range labels {
		share := float64(counts[label]) / total
		mat.Convert(mean, means.Slice(c, c+1, 0, m))
		mat.MulAdd(scatter, share, mean.T(), mean)
		mat.AddScaled(centre, share, mean)
	}
	mat.MulAdd(scatter, -1, centre.T(), centre)
	return scatter
}

// Shortened is the score of a model that keeps only some of its components.
type Shortened struct {
	Components int     `json:"components"`
	Precision  float64 `json:"precision_at_k"`
	Tail       float64 `json:"tail"`
}

// Shorten scores a model with all its components, half of them, and so on down to
// one, and returns the scores in ascending order of size. Nothing is trained again.
// It keeps the directions along which the training classes' means differ most,
// and leaves out any blend. The other arguments are feature vectors, and are
// otherwise those of [retrieval.Evaluate].
func Shorten(
	ctx context.Context, model *dml.Model, queries retrieval.Set, gallery *retrieval.Set, opts retrieval.Options,
) ([]Shortened, error) {
	_, m := model.Dims()
	_, vectors, err := eig.Sym(betweenClassScatter(model))
	if err != nil {
		return nil, err
	}
	axes := mat.New[float32](m, m)
	mat.Convert(axes, vectors)

	opts.Shallow = true
	test := dml.Test{Queries: queries, Gallery: gallery, Options: opts, Untrained: new(dml.Scores)}
	var scores []Shortened
	for size := m; size > 0; size /= 2 {
		var metric dml.Embedder = model.WithBlend(0)
		if size < m {
			metric = projected{metric, axes.Slice(0, m, m-size, m)}
		}
		e, err := dml.Evaluate(ctx, metric, test)
		if err != nil {
			return nil, err
		}
		scores = append(scores, Shortened{size, e.Learned.All.Precision, e.Learned.Tail.Precision})
	}
	slices.Reverse(scores)
	return scores, nil
}

// projected is a metric cut down to the directions that are the columns of axes.
type projected struct {
	dml.Embedder
	axes *mat.Dense[float32]
}

func (p projected) EmbedRows(ctx context.Context, rows data.Rows) (*mat.Dense[float32], error) {
	z, err := p.Embedder.EmbedRows(ctx, rows)
	if err != nil {
		return nil, err
	}
	n, _ := z.Dims()
	_, size := p.axes.Dims()
	short := mat.New[float32](n, size)
	mat.Mul(short, z, p.axes)
	return short, nil
}
