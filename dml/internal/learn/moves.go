package learn

// This file makes the moves by which a search changes settings.

import (
	"context"
	"maps"
	"math"

	"github.com/evenness/evenness/dml/internal/round"
	"github.com/evenness/evenness/dml/tune"
)

// Free reports whether a search may change a setting.
func (p *Problem) Free(name string) bool {
	switch {
	case p.gave(name) || !p.applies(name):
		return false
	case p.is("paper"):
		return name != "loss" && name != "steps" && name != "balance"
	case p.is("query_only"):
		return name != "loss" && name != "components"
	}
	return true
}

// move returns the move that makes whatever change a function finds for the current plan. It leaves
// out the settings that are not free.
func (p *Problem) move(ctx context.Context, change func(s plan) tune.Point) tune.Move {
	return func(from tune.Point) tune.Point {
		restored := tune.Point{}
		s, _, err := p.resolve(ctx, from)
		if err == nil && s.Method == untrainedMethod { // No setting matters without steps.
			trained := from.With(nil)
			delete(trained, "steps")
			s, _, err = p.resolve(ctx, trained)
			restored["steps"] = s.Steps
		}
		if err != nil { // The trial of this point has failed, and says why.
			return nil
		}
		changes := change(s)
		maps.DeleteFunc(changes, func(name string, _ any) bool { return !p.Free(name) })
		if next, err := s.with(changes); err == nil && next == s {
			return restored
		}
		return restored.With(changes)
	}
}

// set returns the move that gives a setting a value, if the current plan passes a test.
func (p *Problem) set(ctx context.Context, name string, value any, when func(plan) bool) tune.Move {
	return p.move(ctx, func(s plan) tune.Point {
		if !when(s) {
			return nil
		}
		return tune.Point{name: value}
	})
}

func always(plan) bool { return true }

func hasTemperature(s plan) bool { return s.Loss.kind().Neighbours }

// within returns the change that gives a setting a value, or nil if that is outside [low, high].
func within[N int | float64](name string, value, low, high N) tune.Point {
	if value < low || value > high {
		return nil
	}
	return tune.Point{name: value}
}

// times returns the change that multiplies a setting, to two digits, if it stays within [low, high].
func times(name string, value, factor, low, high float64) tune.Point {
	return within(name, round.TwoDigits(value*factor), low, high)
}

// plus returns the change that adds to a setting, to two decimals, if it stays within [low, high].
func plus(name string, value, step, low, high float64) tune.Point {
	return within(name, math.Round(100*(value+step))/100, low, high)
}

// temperatureTimes returns the move that multiplies a softmax's temperature.
func (p *Problem) temperatureTimes(ctx context.Context, factor float64) tune.Move {
	return p.move(ctx, func(s plan) tune.Point {
		if !hasTemperature(s) {
			return nil
		}
		return times("temperature", s.Temperature, factor, 0.025, 1)
	})
}

// lambdaTimes returns the move that multiplies the penalty's strength, within [low, high].
func (p *Problem) lambdaTimes(ctx context.Context, factor, low, high float64) tune.Move {
	return p.move(ctx, func(s plan) tune.Point {
		if !p.allowsLambda(s.Lambda * factor) {
			return nil
		}
		return times("lambda", s.Lambda, factor, low, high)
	})
}

// allowsLambda reports whether a strength means something to the method. For dropout, it is a
// probability, and has an upper limit.
func (p *Problem) allowsLambda(lambda float64) bool {
	if p.config.Learner != nil {
		return lambda > 0
	}
	share := p.config.Penalty.Dropout(lambda)
	return lambda > 0 && p.config.Penalty.DefaultLambda() > 0 && (share == 0 || share >= lambda)
}

// wider returns the change to the first of some numbers of components that is above the plan's.
func (p *Problem) wider(f *features, s plan, counts ...int) tune.Point {
	for _, m := range counts {
		m = min(m, p.mostComponents(f.x, s.Hidden))
		if m > s.Components {
			return tune.Point{"components": m}
		}
	}
	return nil
}

// Moves returns the moves of a long search, those with the largest gains first. If deep is set,
// some add a hidden layer.
func (p *Problem) Moves(ctx context.Context, deep bool) ([]tune.Move, error) {
	_, f, err := p.resolve(ctx, nil)
	if err != nil {
		return nil, err
	}
	moves := p.supervision.tuningMoves(ctx, f)
	if !deep {
		return moves, nil
	}
	larger := p.move(ctx, func(s plan) tune.Point { return within("hidden", max(512, 2*s.Hidden), 1, 2048) })
	return append([]tune.Move{larger, p.set(ctx, "hidden", 128, always)}, moves...), nil
}

// Smaller returns the changes that halve the components of some settings, again and again.
func (p *Problem) Smaller(ctx context.Context, from tune.Point) (halves []tune.Point) {
	s, _, err := p.resolve(ctx, from)
	for m := s.Components / 2; err == nil && m >= 2 && p.Free("components"); m /= 2 {
		halves = append(halves, tune.Point{"components": m})
	}
	return halves
}

// PaperGrid returns the grid of Xie, Singh and Xing, less what is fixed or too large for the data.
func (p *Problem) PaperGrid(ctx context.Context) ([]tune.Point, error) {
	s, f, err := p.resolve(ctx, nil)
	if err != nil {
		return nil, err
	}
	sizes, lambdas := []tune.Point{nil}, []tune.Point{nil}
	if p.Free("components") {
		sizes, s.Components = nil, 0
		for {
			size := p.wider(f, s, 50, 100, 200, 300, 400, 500)
			if size == nil {
				break
			}
			sizes, s.Components = append(sizes, size), size["components"].(int)
		}
	}
	if p.Free("lambda") && s.Lambda > 0 {
		lambdas = nil
		for power := -5; power <= 5; power++ {
			if lambda := math.Pow10(power); p.allowsLambda(lambda) {
				lambdas = append(lambdas, tune.Point{"lambda": lambda})
			}
		}
	}
	var grid []tune.Point
	for _, size := range sizes {
		for _, lambda := range lambdas {
			grid = append(grid, size.With(lambda))
		}
	}
	return grid, nil
}
