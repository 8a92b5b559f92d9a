package dml

// This file finds the mean embedding of each class, and saves and loads the classifier.

import (
	"context"
	"fmt"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

// meanRows is how many rows of a class, at most, go into its mean embedding.
// The mean then has an error of about a twentieth of the class's spread.
const meanRows = 512

// ClassMeans returns the labels of the latest training rows, sorted, and the
// mean embedding of each, so that the nearest mean can label a new row. They
// leave out any blend: compare them with the embeddings of m.WithBlend(0). Both
// are nil if the model was learned without labels.
func (m *Model) ClassMeans() (labels []string, means *mat.Dense[float32]) {
	if m.means == nil {
		return nil, nil
	}
	return slices.Clone(m.labels), m.means.Clone()
}

// findMeans gives a model its class means.
func (f *fitting) findMeans(ctx context.Context, model *Model) error {
	named, ok := f.similarity.(interface{ Names() []string })
	if !ok {
		return nil
	}
	groups := f.similarity.Groups()
	var rows, classOf []int
	for class, group := range groups {
		for _, k := range sample(len(group), meanRows, f.Seed) {
			rows, classOf = append(rows, group[k]), append(classOf, class)
		}
	}
	d, m := model.Dims()
	model.labels, model.means = named.Names(), mat.New[float32](len(groups), m)
	var z mat.Dense[float32]
	err := inChunks(ctx, len(rows), false, d, func(first, end int) error {
		z.Resize(end-first, m)
		err := model.WithBlend(0).embedInto(ctx, &z, f.x.rows, rows[first:end])
		for i, class := range classOf[first:end] {
			asm.Axpy(1/float32(min(len(groups[class]), meanRows)), z.Row(i), model.means.Row(class))
		}
		return err
	})
	model.voteByMeans()
	return err
}

// voteByMeans makes the class means the model's prototypes.
func (m *Model) voteByMeans() {
	m.voters = newPrototypes(m.means, slices.Repeat([]float32{1}, len(m.labels)), slice.UpTo(len(m.labels) + 1)[1:])
	m.rule = meanRule(mat.Trace(m.covariance))
}

func (m *Model) saveClasses(f *modelfile.File) {
	if m.means == nil {
		return
	}
	f.Set("labels", m.labels)
	modelfile.SetFloats(f, "class_means", m.means.Data(), len(m.labels), len(m.bias))
	if m.check == nil {
		return
	}
	f.Set("classifier", savedClassifier{m.rule, m.voters.ends})
	modelfile.SetFloats(f, "classifier.prototypes", m.voters.points.Data(), len(m.voters.counts), len(m.bias))
	modelfile.SetFloats(f, "classifier.counts", m.voters.counts)
}

type savedClassifier struct {
	votingRule
	Ends []int `json:"ends"` // as in prototypes
}

func (m *Model) loadClasses(f *modelfile.File) error {
	if !f.Has("labels") {
		return nil
	}
	if err := f.Get("labels", &m.labels); err != nil || len(m.labels) == 0 {
		return err
	}
	means, err := modelfile.Floats[float32](f, "class_means", len(m.labels), len(m.bias))
	if err != nil {
		return err
	}
	m.means = mat.FromSlice(len(m.labels), len(m.bias), means)
	m.voteByMeans()
	if f.Has("classifier") {
		return m.loadClassifier(f)
	}
	return nil
}

func (m *Model) loadClassifier(f *modelfile.File) error {
	var saved savedClassifier
	if err := f.Get("classifier", &saved); err != nil {
		return err
	}
	counts, err := modelfile.Floats[float32](f, "classifier.counts", -1)
	if err != nil {
		return err
	}
	points, err := modelfile.Floats[float32](f, "classifier.prototypes", len(counts), len(m.bias))
	if err != nil {
		return err
	}
	valid := len(saved.Ends) == len(m.labels) && saved.Bandwidth > 0 && saved.Sharpness > 0 && m.check != nil
	end := 0
	for _, next := range saved.Ends {
		valid = valid && next > end
		end = next
	}
	if !valid || end != len(counts) || slices.Min(counts) <= 0 {
		return fmt.Errorf("%w: its prototypes do not fit its classes", modelfile.ErrDamaged)
	}
	m.rule = saved.votingRule
	m.voters = newPrototypes(mat.FromSlice(len(counts), len(m.bias), points), counts, saved.Ends)
	return nil
}
