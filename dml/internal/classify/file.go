package classify

// This file saves and loads classifiers.

import (
	"errors"
	"fmt"
	"slices"

	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/dml/internal/embedding"
	"github.com/evenness/evenness/dml/internal/objective"
	"github.com/evenness/evenness/internal/nn"
	"github.com/evenness/evenness/internal/unitext"
	"github.com/evenness/evenness/mat"
)

type savedVotes struct {
	Rule
	Ends []int `json:"ends"` // as in prototypes
}

const offsetsTensor = "classifier.offsets"

func headName(h *objective.Head) string {
	if h.Probe {
		return "probe"
	}
	return "head"
}

// Store adds c to a model file.
func (c *Classifier) Store(f *modelfile.File) {
	classes, width := c.Means.Dims()
	f.Set("labels", c.Labels)
	modelfile.SetFloats(f, "class_means", c.Means.Data(), classes, width)
	if c.offsets != nil {
		modelfile.SetFloats(f, offsetsTensor, c.offsets)
	}
	if c.head != nil {
		nn.StoreColumns(f, headName(c.head)+".weight", c.head.Weights)
		modelfile.SetFloats(f, headName(c.head)+".bias", c.head.Bias)
	} else if !c.Calibrated() {
		return
	}
	modelfile.SetFloats(f, "classifier.log_sizes", c.logSizes)
	f.Set("classifier", savedVotes{c.rule, c.voters.ends})
	modelfile.SetFloats(f, "classifier.prototypes", c.voters.points.Data(), len(c.voters.counts), width)
	modelfile.SetFloats(f, "classifier.counts", c.voters.counts)
}

// Restore reads what [Classifier.Store] saved for a map. It returns nil if the file has no classes.
func Restore(f *modelfile.File, metric *embedding.Map) (*Classifier, error) {
	c, width := &Classifier{features: metric.Features, normalize: metric.Normalize}, metric.Components()
	if !f.Has("labels") {
		return nil, nil
	}
	if err := f.Get("labels", &c.Labels); err != nil || len(c.Labels) == 0 {
		return nil, err
	}
	for k, label := range c.Labels { // Files are read so, and a model of format 1 or 2 may not have been.
		c.Labels[k] = unitext.NFC(label)
	}
	means, err := modelfile.Floats[float32](f, "class_means", len(c.Labels), width)
	if err != nil {
		return nil, err
	}
	c.Means = mat.FromSlice(len(c.Labels), width, means)
	c.logSizes = make([]float32, len(c.Labels))
	if _, ok := f.Tensor(offsetsTensor); ok {
		if c.offsets, err = modelfile.Floats[float32](f, offsetsTensor, len(c.Labels)); err != nil {
			return nil, err
		}
	}
	if f.Has("classifier") {
		return c, errors.Join(c.restoreVotes(f, width), c.restoreEvidence(f, width))
	}
	c.voteByMeans(metric.Variance())
	return c, nil
}

// restoreEvidence reads the labels' sizes and the head, if the file has them.
func (c *Classifier) restoreEvidence(f *modelfile.File, width int) (err error) {
	if _, ok := f.Tensor("classifier.log_sizes"); ok {
		c.logSizes, err = modelfile.Floats[float32](f, "classifier.log_sizes", len(c.Labels))
	}
	head := new(objective.Head)
	if t, ok := f.Tensor("probe.weight"); ok && len(t.Shape) == 2 {
		head.Probe, width = true, min(max(t.Shape[1], 1), c.features)
	}
	if _, ok := f.Tensor(headName(head) + ".weight"); !ok || err != nil {
		return err
	}
	if head.Weights, err = nn.RestoreColumns(f, headName(head)+".weight", width, len(c.Labels)); err != nil {
		return err
	}
	c.head = head
	head.Bias, err = modelfile.Floats[float32](f, headName(head)+".bias", len(c.Labels))
	return err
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
	valid := len(saved.Ends) == len(c.Labels) && saved.Bandwidth > 0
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
