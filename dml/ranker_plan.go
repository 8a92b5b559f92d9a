package dml

// This file holds a ranker's settings and their defaults.

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/evenness/evenness/data"
)

// A plan is the settings of a ranker, with the further choices that its check can make.
type plan struct {
	Settings
	lengths bool // documents are weighted by their length
	aligned bool // under QueryOnly, the map starts as the rotation that fits the pairs best
	classes bool // pairs of one table's rows are learned as classes are, by [descent]
}

// defaultPlan returns the settings that the options give, with defaults for the rest.
func (r *ranker) defaultPlan(topics int) (p plan, err error) {
	o := r.options
	rows, d := r.x.rows.Dims()
	most := o.MostComponents(rows, d)
	def := Settings{
		Method: "dml", Components: min(DefaultComponents, most), Hidden: o.Hidden, Loss: NCA, Lambda: 0.1,
		Steps: max(60, min(topics/12, 300), topics/32), Batch: 128, Rate: 0.02, Temperature: 0.1,
	}
	switch {
	case o.Init != nil:
		def.Components, def.Loss = len(o.Init.bias), EuclideanNCA
		def.Hidden = cmp.Or(o.Hidden, o.Init.ForQueries().hiddenUnits())
		if o.Init.normalize {
			def.Loss = NCA
		}
	case r.keepsVectors():
		def.Components, def.Loss, most = d, EuclideanNCA, d
		if d > MaxComponents || cmp.Or(o.Components, d) != d {
			return p, fmt.Errorf("%w: a map for the queries alone has the documents' %d components, and at most %d",
				ErrOptions, d, MaxComponents)
		}
	case !r.x.sparse && r.hasQueries():
		def.Components = min(d, most, 4*DefaultComponents)
	}
	if o.Components > most && o.Init == nil {
		return p, tooManyComponents(o.Components, rows, d, most)
	}
	if r.x.sparse {
		def.Dropout = 0.3
	} else { // there are fewer weights, and each has further to go
		def.Steps, def.Rate = max(def.Steps, 150), 0.03
	}
	if !o.QueryOnly || !r.keepsVectors() && o.Init == nil {
		def.Loss = cmp.Or(o.Loss, def.Loss)
	}
	p.Settings = o.withDefaults(def)
	p.Balance, p.Negatives, p.QueryOnly = 0, max(0, cmp.Or(o.Negatives, defaultNegatives)), o.QueryOnly
	features, width := int64(d), int64(p.Components+p.Hidden)
	if r.inputs != nil {
		features = int64(r.pipeline.Width())
	}
	if features*width > maxExpandedWeights || int64(d)*int64(p.Hidden) > maxHiddenWeights {
		return p, fmt.Errorf("%w: %d components and hidden units are too many for %d features",
			ErrOptions, width, features)
	}
	switch {
	case r.keepsVectors():
		p.Blend = 0
	case o.QueryOnly && o.Init != nil:
		p.Blend = o.Init.settings.Blend
	case o.Blend == 0 && r.hasQueries() && r.hasText():
		p.Blend = uncheckedBlend
	}
	otherLoss := o.Loss != "" && o.Loss != p.Loss
	otherBlend := o.Blend > 0 && o.Blend != p.Blend
	otherLengths := o.Normalize && p.Loss != NCA
	if o.QueryOnly && (otherLoss || otherBlend || otherLengths) {
		return p, fmt.Errorf("%w: a map for the queries alone keeps the documents' loss, blend and lengths", ErrOptions)
	}
	p.lengths, p.aligned = r.mayWeighLengths(), r.keepsVectors() && topics >= d
	return p, nil
}

// asClasses returns the plan that learns the listed pairs as it would classes. That suits
// pairs which are a sample from a few large classes, where the nearest rows are not negatives.
func (r *ranker) asClasses(p plan) (_ plan, err error) {
	o := *r.options
	if slices.ContainsFunc(r.table.Pairs, func(pair data.Pair) bool { return !pair.Similar }) {
		o.Loss = cmp.Or(o.Loss, Pair)
	}
	p.Settings, err = o.Settings(r.n, len(r.x.mean))
	p.classes = true
	return p, err
}

// keepsVectors reports whether the documents' embeddings are their own numbers.
func (r *ranker) keepsVectors() bool {
	return r.options.QueryOnly && r.options.Init == nil && !r.hasText()
}

func (r *ranker) learnsTerms() bool { return r.hasText() && !r.options.QueryOnly }

func (r *ranker) mayWeighLengths() bool {
	return r.learnsTerms() && r.hasQueries() && !r.options.Symmetric
}
