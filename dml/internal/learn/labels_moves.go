package learn

// This file holds the moves of a search on labels: the models and the settings that a check tries, and
// those with which tuning goes on.

import (
	"context"
	"math"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/dml/internal/objective"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/uer"
)

const (
	// A hidden layer is tried on at least leastDeepRows rows. It has deepUnits, or headUnits under a head.
	leastDeepRows, deepUnits, headUnits = 400, 512, 128

	// A head and bins are tried on up to mostColumns dense features, or mostLevels sparse ones. More are
	// likely to be pixels or embeddings, of which no single one says much.
	mostColumns, mostLevels = 100, 1000

	defaultBins = 32
)

// isLinear reports whether the user asked for a linear map, which other programs can load.
func (p *Problem) isLinear() bool { return p.config.Given["hidden"] == 0 }

// choosesModel reports whether the check may try other models, which suit numbers and categories, but not texts.
func (c *labelCheck) choosesModel() bool {
	return c.config.Init == nil && c.config.Family == nil && !c.features.pipeline.HasText() && !usesTable(c.x, c.first)
}

// models returns the moves to other models, the cheapest first.
func (c *labelCheck) models(ctx context.Context) (moves []tune.Move) {
	if c.data.tags && c.config.Init == nil {
		moves = append(moves, c.set(ctx, "loss", objective.NCAHinge, func(s plan) bool { return s == c.first }))
	}
	if !c.choosesModel() {
		return moves
	}
	add := func(loss Loss, bins, hidden int) {
		if hidden > 0 && c.rowCount() < leastDeepRows || bins > 0 && c.isLinear() && !c.gave("bins") {
			return
		}
		model := tune.Point{"loss": string(loss), "bins": bins, "hidden": hidden}
		moves = append(moves, c.move(ctx, func(s plan) tune.Point {
			if s != c.first { // Another model has already won.
				return nil
			}
			return model.With(nil)
		}))
	}
	d := len(c.x.Mean)
	mayDropNCA := c.Free("loss") && !c.gave("temperature") // A head has no temperature.
	if (d <= mostColumns || c.x.Sparse && d <= mostLevels) && mayDropNCA {
		add(objective.Softmax, 0, 0)
		add(objective.Softmax, defaultBins, 0)
		add(objective.Softmax, defaultBins, headUnits)
	}
	add(c.first.Loss, 0, deepUnits)
	return moves
}

// stages returns the changes to try, those that may gain most first. The moves of one stage go in
// opposite directions. opening will hold the chosen model's precision.
func (c *labelCheck) stages(ctx context.Context, opening *float64) [][]tune.Move {
	euclidean := c.set(ctx, "loss", objective.EuclideanNCA, func(s plan) bool {
		return s.Loss == objective.NCA && s.Hidden == 0 && c.config.Init == nil && !s.Normalize && !usesTable(c.x, s)
	})
	neighboursToo := c.set(ctx, "loss", objective.NCASoftmax, func(s plan) bool { return s.Loss == objective.Softmax })

	// A higher temperature and more dropout both keep the model from overfitting. The budget may
	// allow only the first move. If the classes are already well separated, the reverse is the
	// likelier to gain.
	soften := func(first bool) tune.Move {
		return c.move(ctx, func(s plan) (change tune.Point) {
			factor, step := 1.6, 0.1
			if first == (*opening > 0.8) {
				factor, step = 1/1.5, -0.1
			}
			if hasTemperature(s) {
				change = times("temperature", s.Temperature, factor, 0.025, 1)
			}
			if s.Dropout > 0 {
				change = change.With(plus("dropout", s.Dropout, step, 0.01, 0.8))
			}
			return change
		})
	}
	steps := func(numerator, denominator int) tune.Move {
		return func(from tune.Point) tune.Point {
			s, err := c.shortened(ctx, from)
			if err != nil || !c.Free("steps") {
				return nil
			}
			return within("steps", s.Steps*numerator/denominator, 10, 9*c.first.Steps)
		}
	}
	stages := [][]tune.Move{
		{c.meaningTimes(ctx, 1/4.0), c.meaningTimes(ctx, 3)},
		{euclidean}, {soften(true), soften(false)}, {steps(1, 3), steps(3, 1)},
	}
	if _, uniform := c.config.Penalty.(uer.Uniform[float32]); uniform {
		stages = append(stages, []tune.Move{c.lambdaTimes(ctx, 0.1, 0.003, 10), c.lambdaTimes(ctx, 10.0/3, 0.003, 10)})
	}
	return append(stages, []tune.Move{neighboursToo})
}

func (l labels) tuningMoves(ctx context.Context, f *features) []tune.Move {
	first, _, _ := l.resolve(ctx, nil) // The caller has seen that this succeeds.
	d, hasText := len(f.x.Mean), f.pipeline.HasText()
	rich := func(s plan) bool { return hasText && s.Tokens == string(feature.RichTokens) }
	full := hasText && d >= first.Vocabulary // A larger vocabulary would hold more.
	moreWords := func(s plan) tune.Point {
		if !full {
			return nil
		} else if rich(s) {
			return within("vocabulary", 2*s.Vocabulary, 1, 2*first.Vocabulary)
		}
		return within("vocabulary", s.Vocabulary*12/5, 1, 6*first.Vocabulary)
	}
	wider := func(s plan) tune.Point {
		if l.config.Family != nil {
			return l.wider(f, s, 2*first.Components, 4*first.Components)
		}
		return l.wider(f, s, 256, 400)
	}
	dropout := func(step float64) tune.Move {
		return l.move(ctx, func(s plan) tune.Point {
			if first.Dropout == 0 {
				return nil
			}
			return plus("dropout", s.Dropout, step, 0, 0.8)
		})
	}
	rate := func(factor float64) tune.Move {
		return l.move(ctx, func(s plan) tune.Point {
			return times("rate", s.Rate, factor, first.Rate/10, 8*first.Rate)
		})
	}
	balance := func(step float64) tune.Move {
		return l.move(ctx, func(s plan) tune.Point {
			if !uneven(l.data.Similarity) {
				return nil
			}
			return plus("balance", s.Balance, step, 0, 1)
		})
	}
	lambda := func(factor float64) tune.Move { return l.lambdaTimes(ctx, factor, first.Lambda/120, 120*first.Lambda) }
	return []tune.Move{
		l.meaningTimes(ctx, 3),
		l.meaningTimes(ctx, 1.0/3),
		l.move(ctx, func(s plan) tune.Point { // More words need more components to carry them.
			if moreWords(s) == nil || wider(s) == nil {
				return nil
			}
			return moreWords(s).With(wider(s))
		}),
		l.set(ctx, "loss", objective.EuclideanNCA, func(plan) bool { return d <= 100 }),
		l.temperatureTimes(ctx, 1/1.5),
		l.temperatureTimes(ctx, 1.5),
		lambda(10.0 / 3),
		dropout(0.15),
		l.set(ctx, "tokens", string(feature.WordTokens), rich),
		l.move(ctx, func(s plan) tune.Point {
			return within("steps", s.Steps/3, max(1, first.Steps/9), math.MaxInt32)
		}),
		l.move(ctx, moreWords),
		l.move(ctx, wider),
		lambda(1.0 / 3),
		rate(2),
		l.move(ctx, func(s plan) tune.Point { return within("steps", 2*s.Steps, 1, 5*first.Steps) }),
		rate(0.5),
		balance(0.25),
		dropout(-0.15),
		l.set(ctx, "ngrams", 4, rich),
		l.set(ctx, "vocabulary", first.Vocabulary/3, func(s plan) bool { return full && rich(s) }),
		balance(-0.25),
		l.set(ctx, "loss", objective.EuclideanNCA, always), // It seldom helps on wide data.
		l.set(ctx, "loss", objective.NCA, always),
		l.set(ctx, "loss", objective.Pair, always),
	}
}

// uneven reports whether the largest class is over half as large again as the smallest.
func uneven(classes data.Similarity) bool {
	bySize := func(a, b []int) int { return len(a) - len(b) }
	return 2*len(slices.MaxFunc(classes.Groups(), bySize)) > 3*len(slices.MinFunc(classes.Groups(), bySize))
}
