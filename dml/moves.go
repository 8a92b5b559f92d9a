package dml

// This file holds the check's coordinate search over the settings, and its budget (check.go).

import (
	"context"
	"math"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/internal/round"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/uer"
)

const (
	// Work is counted in multiplications, and quickWork of them take two cores about two seconds.
	// A check's budget is the greatest of half the fit's own work, two thirds of it (which pays
	// for two trials) up to quickWork, and whatever a small fit leaves of quickWork.
	quickWork = 1e11

	// Trials are shortened so that the budget pays for plannedTrials of them. They keep at least a
	// third of the steps, and at least shortestTrial, since fewer would say little about the final
	// fit.
	plannedTrials = 5
	shortestTrial = 60
)

// setBudget estimates the work of a step, and sets the budget from that.
func (c *checker) setBudget() error {
	n, d := c.x.rows.Dims()
	batch, width := float64(min(c.Batch, n)), float64(c.Components+c.Hidden)
	values := float64(d)
	if c.x.sparse {
		var b data.Batch[float32]
		rows := sample(n, 256, c.Seed)
		if err := c.x.rows.Read(&b, rows); err != nil {
			return err
		}
		// A sparse product waits for memory, and is several times as slow as a dense one.
		const sparseCost = 6
		values = 0
		for i := range rows {
			columns, _ := b.Sparse.Row(i)
			values += sparseCost * float64(len(columns)) / float64(len(rows))
		}
	}
	const weightCost, pairCost = 60, 200 // for updating a weight, and for the loss of a pair
	firstLayer := 2 * batch * values * width
	pairs := batch * batch * (pairCost + 3*float64(c.Components))
	outputLayer := 3 * batch * float64(c.Hidden*c.Components)
	c.stepWork = firstLayer + pairs + outputLayer
	if c.tableCentre() == nil {
		c.stepWork += weightCost * float64(d) * width
	}
	fit := float64(c.Steps) * c.stepWork
	c.budget = max(fit/2, min(0.67*fit, quickWork), quickWork-fit)
	return nil
}

// A move changes some settings, and reports whether the change is possible.
type move func(s *Settings) bool

// scaleSetting multiplies a setting by factor and rounds it to two digits. If the result is
// outside [low, high], it changes nothing and returns false.
func scaleSetting(setting *float64, factor, low, high float64) bool {
	scaled := round.TwoDigits(*setting * factor)
	if scaled < low || scaled > high {
		return false
	}
	*setting = scaled
	return true
}

// moves returns the changes to try, those that may gain most first. The moves of one
// group go in opposite directions. Whatever the user has set is left alone. precision
// is what the first trial scored.
func (c *checker) moves(precision float64) (groups [][]move) {
	o := c.options
	if o.Loss == "" && o.Init == nil && !o.Normalize && c.tableCentre() == nil {
		groups = append(groups, []move{func(s *Settings) bool {
			changed := s.Loss != EuclideanNCA
			s.Loss = EuclideanNCA
			return changed
		}})
	}

	// A higher temperature and more dropout both keep the model from fitting single rows.
	soften := func(factor, dropout float64) move {
		return func(s *Settings) bool {
			changed := false
			if o.Temperature == 0 && s.Loss != Pair {
				changed = scaleSetting(&s.Temperature, factor, 0.025, 1)
			}
			next := math.Round(100*(s.Dropout+dropout)) / 100
			if o.Dropout == 0 && s.Dropout > 0 && next > 0 && next <= 0.8 {
				s.Dropout, changed = next, true
			}
			return changed
		}
	}
	// The budget may allow only the first move. If the classes are already well separated, a lower
	// temperature is the likelier to gain.
	both := []move{soften(1.6, 0.1), soften(1/1.5, -0.1)}
	if precision > 0.8 {
		slices.Reverse(both)
	}
	groups = append(groups, both)

	if o.Steps == 0 {
		groups = append(groups, []move{
			func(s *Settings) bool {
				s.Steps /= 3
				return s.Steps >= 10
			},
			func(s *Settings) bool {
				s.Steps *= 3
				return s.Steps <= 9*c.Steps
			},
		})
	}
	if _, uniform := c.penalty.(uer.Uniform[float32]); uniform && o.Lambda == 0 {
		groups = append(groups, []move{
			func(s *Settings) bool { return scaleSetting(&s.Lambda, 0.1, 0.003, 10) },
			func(s *Settings) bool { return scaleSetting(&s.Lambda, 10.0/3, 0.003, 10) },
		})
	}
	return groups
}

// search returns the best trial, with the settings for the final fit.
func (c *checker) search(ctx context.Context) (*trial, error) {
	perStep := c.stepWork * float64(len(c.folds))
	best := &trial{Settings: c.Settings, by: descent{}}
	best.Steps = min(c.Steps, max(shortestTrial, c.Steps/3, int(min(c.budget/perStep/plannedTrials, math.MaxInt32))))
	planned := best.Steps
	c.budget -= float64(best.Steps) * perStep
	if err := c.run(ctx, best); err != nil {
		return nil, err
	}
	for _, moves := range c.moves(slice.Mean(best.precisions)) {
		for len(moves) > 0 {
			var trials []*trial
			var tried []move
			for _, change := range moves {
				t := &trial{Settings: best.Settings, by: descent{}}
				possible := change(&t.Settings)
				if possible && float64(t.Steps)*perStep <= c.budget {
					c.budget -= float64(t.Steps) * perStep
					trials, tried = append(trials, t), append(tried, change)
				}
			}
			if err := c.run(ctx, trials...); err != nil {
				return nil, err
			}
			moves = nil // Only a move that gains is repeated.
			for k, t := range trials {
				if c.beats(t.precisions, best.precisions) {
					best, moves = t, tried[k:k+1]
				}
			}
		}
	}
	if best.Steps >= planned {
		best.Steps = max(best.Steps, c.Steps)
	}
	return best, nil
}
