package metric

import (
	"cmp"
	"math"
	"slices"

	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/internal/round"
	"github.com/evenness/evenness/dml/tune"
)

// apply returns o with a point's settings.
func apply(o dml.Options, p tune.Point) dml.Options {
	for name, field := range map[string]*int{
		"components": &o.Components, "hidden": &o.Hidden, "negatives": &o.Negatives,
		"ngrams": &o.Features.NGrams, "steps": &o.Steps, "vocabulary": &o.Features.Vocabulary,
	} {
		if value, ok := p[name].(int); ok {
			*field = value
		}
	}
	for name, field := range map[string]*float64{
		"lambda": &o.Lambda, "rate": &o.Rate, "temperature": &o.Temperature, "dropout": &o.Dropout,
		"balance": &o.Balance, "blend": &o.Blend,
	} {
		if value, ok := p[name].(float64); ok {
			*field = cmp.Or(value, -1) // To dml, 0 is the default and a negative number is none.
		}
	}
	if tokens, ok := p["tokens"].(feature.Tokens); ok {
		o.Features.Tokens = tokens
	}
	if loss, ok := p["loss"].(dml.Loss); ok {
		o.Loss = loss
	}
	return o
}

// A space is the settings that are worth trying on some data.
type space struct {
	given    dml.Options  // the user's options, of which any that is not zero is held fixed
	start    dml.Settings // the defaults on this data
	features int
	most     int  // the most components that every fold supports
	words    int  // the size of the vocabulary, or 0 if a larger one would hold no more
	rich     bool // the text has rich tokens
	uneven   bool // the classes differ in size
}

// space returns the space to search, given the default model. The model's own
// settings are not the start, since its check may have changed them.
func (v *validator) space(model *dml.Model) (space, error) {
	start, err := v.Fit.Settings(v.table.Len(), model.Pipeline().Width())
	if err != nil {
		return space{}, err
	}
	s := space{given: v.Fit, start: start}
	s.features, _ = model.Dims()
	s.most = dml.MaxComponents
	for _, f := range v.folds {
		s.most = min(s.most, v.Fit.MostComponents(len(f.train), s.features))
	}
	text := v.Fit.FeatureOptions()
	s.rich = model.Pipeline().HasText() && text.Tokens == feature.RichTokens
	if words := text.VocabularySize(); model.Pipeline().HasText() && s.features >= words {
		s.words = words
	}
	fewest, most := math.MaxInt, 0
	for _, count := range model.ClassCounts() {
		fewest, most = min(fewest, count), max(most, count)
	}
	s.uneven = 2*most > 3*fewest
	return s, nil
}

// vary returns the direction in which a setting takes the values in turn. It
// returns nil unless the setting is free to change.
func vary[T any](free bool, name string, values ...T) (direction tune.Ladder) {
	if !free {
		return nil
	}
	for _, value := range values {
		direction = append(direction, tune.Point{name: value})
	}
	return direction
}

// above returns the values that are greater than x.
func above(x float64, values ...float64) []float64 {
	return slices.DeleteFunc(values, func(value float64) bool { return value <= x })
}

// below returns the values that are less than x.
func below(x float64, values ...float64) []float64 {
	return slices.DeleteFunc(values, func(value float64) bool { return value >= x })
}

// times returns x times each factor, to two digits.
func times(x float64, factors ...float64) (values []float64) {
	for _, factor := range factors {
		values = append(values, round.TwoDigits(x*factor))
	}
	return values
}

// directions returns the directions to search, those with the largest gains first.
func (s space) directions() []tune.Ladder {
	o, start := s.given, s.start
	descends := o.Learner == nil
	softmax := descends && start.Loss != dml.Pair && o.Family == nil
	words := vary(s.words > 0 && o.Features.Vocabulary == 0, "vocabulary", s.words*12/5, s.words*5)
	if s.rich {
		words = vary(s.words > 0 && o.Features.Vocabulary == 0, "vocabulary", s.words*2)
	}
	sizes := []int{256, 400}
	if o.Family != nil {
		sizes = []int{2 * start.Components, 4 * start.Components}
	}
	wider := vary(o.Components == 0, "components", s.components(start.Components+1, sizes...)...)

	// More words need more components to carry them, so the two also move together.
	var both tune.Ladder
	for i := range min(len(words), len(wider)) {
		both = append(both, words[i].With(wider[i]))
	}
	loss := descends && o.Loss == "" && !o.Paper && o.Family == nil
	balance := s.uneven && o.Balance == 0 && !o.Paper
	dropout := descends && o.Dropout == 0 && start.Dropout > 0
	return []tune.Ladder{
		both,
		vary(loss && s.features <= 100, "loss", dml.EuclideanNCA),
		vary(softmax && o.Temperature == 0, "temperature", 0.1, 0.06, 0.04, 0.025),
		vary(softmax && o.Temperature == 0, "temperature", 0.22, 0.33, 0.5),
		vary(o.Lambda == 0, "lambda", s.strengths(times(start.Lambda, 10.0/3, 10, 100.0/3, 100)...)...),
		vary(dropout, "dropout", above(start.Dropout, 0.5, 0.65, 0.8)...),
		vary(s.rich && o.Features.Tokens == "", "tokens", feature.WordTokens),
		vary(descends && o.Steps == 0 && !o.Paper && o.Family == nil, "steps", start.Steps/3, start.Steps/9),
		words,
		wider,
		vary(o.Lambda == 0, "lambda", s.strengths(times(start.Lambda, 1.0/3, 0.1, 0.01)...)...),
		vary(descends && o.Rate == 0, "rate", times(start.Rate, 2, 4, 8)...),
		vary(descends && o.Steps == 0 && !o.Paper, "steps", start.Steps*2, start.Steps*5),
		vary(descends && o.Rate == 0, "rate", times(start.Rate, 0.5, 0.25, 0.1)...),
		vary(balance, "balance", 0.75, 1),
		vary(dropout, "dropout", below(start.Dropout, 0.3, 0.15, 0)...),
		vary(s.rich && o.Features.NGrams == 0, "ngrams", 4, 3),
		vary(s.rich && s.words > 0 && o.Features.Vocabulary == 0, "vocabulary", s.words/3),
		vary(balance, "balance", 0.25, 0),
		vary(loss && s.features > 100, "loss", dml.EuclideanNCA), // It seldom helps on wide data.
		vary(loss, "loss", dml.Pair),
	}
}

// components caps each count at what the data supports, and leaves out any below least.
func (s space) components(least int, counts ...int) []int {
	for i := range counts {
		counts[i] = min(counts[i], s.most)
	}
	return slices.DeleteFunc(slices.Compact(counts), func(m int) bool { return m < least })
}

// strengths returns those values of λ that mean something to the penalty.
func (s space) strengths(values ...float64) []float64 {
	return slices.DeleteFunc(values, func(lambda float64) bool {
		if s.given.Learner != nil || s.given.Penalty == nil {
			return lambda == 0
		}
		share := s.given.Penalty.Dropout(lambda) // For dropout, λ is a probability, and has an upper limit.
		return s.start.Lambda == 0 || share > 0 && share < lambda
	})
}

// smaller returns the direction that halves a point's components repeatedly.
func (s space) smaller(p tune.Point) tune.Ladder {
	var halves []int
	for m := cmp.Or(apply(s.given, p).Components, s.start.Components) / 2; m >= 2; m /= 2 {
		halves = append(halves, m)
	}
	return vary(s.given.Components == 0, "components", halves...)
}

// paperGrid returns the paper's grid, less what is fixed or too large for the data.
func (s space) paperGrid() []tune.Point {
	points := []tune.Point{{}}
	for _, axis := range []tune.Ladder{
		vary(s.given.Components == 0, "components", s.components(1, 50, 100, 200, 300, 400, 500)...),
		vary(s.given.Lambda == 0, "lambda", s.strengths(1e-5, 1e-4, 1e-3, 0.01, 0.1, 1, 10, 100, 1e3, 1e4, 1e5)...),
	} {
		var crossed []tune.Point
		for _, p := range points {
			for _, change := range axis {
				crossed = append(crossed, p.With(change))
			}
		}
		if crossed != nil {
			points = crossed
		}
	}
	return points
}
