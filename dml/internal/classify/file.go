package classify

// This file saves and loads classifiers.

import (
	"fmt"
	"slices"

	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/dml/internal/embedding"
	"github.com/evenness/evenness/mat"
)

type savedVotes struct {
	Rule
	Ends []int `json:"ends"` // as in prototypes
}

// Store adds c to a model file.
func (c *Classifier) Store(f *modelfile.File) {
	classes, width := c.Means.Dims()
	f.Set("labels", c.Labels)
	modelfile.SetFloats(f, "class_means", c.Means.Data(), classes, width)
	if !c.Calibrated() {
		return
	}
	f.Set("classifier", savedVotes{c.rule, c.voters.ends})
	modelfile.SetFloats(f, "classifier.prototypes", c.voters.points.Data(), len(c.voters.counts), width)
	modelfile.SetFloats(f, "classifier.counts", c.voters.counts)
}

// Restore reads what [Classifier.Store] saved for a map. It returns nil if the file has no classes.
func Restore(f *modelfile.File, metric *embedding.Map) (*Classifier, error) {
	c, width := new(Classifier), metric.Components()
	if !f.Has("labels") {
		return nil, nil
	}
	if err := f.Get("labels", &c.Labels); err != nil || len(c.Labels) == 0 {
		return nil, err
	}
	means, err := modelfile.Floats[float32](f, "class_means", len(c.Labels), width)
	if err != nil {
		return nil, err
	}
	c.Means = mat.FromSlice(len(c.Labels), width, means)
	if f.Has("classifier") {
		return c, c.restoreVotes(f, width)
	}
	c.voteByMeans(metric.Variance())
	return c, nil
}

func (c *Classifier) restoreVotes(f *modelfile.File, width int) error {
	var saved savedVotes
	if err := f.Get("classifier", &saved); err != nil {
		return err
	}
	counts, err := modelfile.Floats[float32](f, "classifier.counts", -1)
	if err != nil {
		return err
	}
	points, err := modelfile.Floats[float32](f, "classifier.prototypes", len(counts), width)
	if err != nil {
		return err
	}
	valid := len(saved.Ends) == len(c.Labels) && saved.Bandwidth > 0 && saved.Sharpness > 0 && saved.Quantiles != nil
	end := 0
	for _, next := range saved.Ends {
		valid = valid && next > end
		end = next
	}
	if !valid || end != len(counts) || slices.Min(counts) <= 0 {
		return fmt.Errorf("%w: its prototypes do not fit its classes", modelfile.ErrDamaged)
	}
	c.rule = saved.Rule
	c.voters = newPrototypes(mat.FromSlice(len(counts), width, points), counts, saved.Ends)
	return nil
}
