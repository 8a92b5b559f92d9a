package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/evenness/evenness/mat"
)

// A side takes one turn and returns the seconds that one call took, or NaN if it cannot run.
type side func() float64

// timed returns the side that calls f once to warm up, and then for a turn. It
// gives the median call, as peer.py does.
func timed(f func()) side {
	return func() float64 {
		f()
		var calls []float64
		for start := time.Now(); len(calls) < 3 || time.Since(start) < *turn; {
			began := time.Now()
			f()
			calls = append(calls, time.Since(began).Seconds())
		}
		return median(calls)
	}
}

// alternate lets the sides take turns. It returns each one's median seconds,
// and the median of how many times longer it took than the first.
func alternate(sides ...side) (seconds, ratios []float64) {
	times, relative := make([][]float64, len(sides)), make([][]float64, len(sides))
	for round := range *turns {
		for i, s := range sides {
			times[i] = append(times[i], s())
			relative[i] = append(relative[i], times[i][round]/times[0][round])
		}
	}
	for i := range sides {
		seconds, ratios = append(seconds, median(times[i])), append(ratios, median(relative[i]))
	}
	return seconds, ratios
}

func median(x []float64) float64 {
	sorted := slices.Sorted(slices.Values(x))
	return (sorted[len(x)/2] + sorted[(len(x)-1)/2]) / 2
}

// figure formats a number in a column of nine, with a dash for NaN.
func figure(v float64, decimals int) string {
	if math.IsNaN(v) {
		return fmt.Sprintf("%9s", "-")
	}
	return fmt.Sprintf("%9.*f", decimals, v)
}

// versus lets our side and the peers' take turns. It prints a row of their times,
// in the given unit, and the ratio to each peer.
func versus(name string, unit time.Duration, ours side, theirs ...side) {
	seconds, ratios := alternate(append([]side{ours}, theirs...)...)
	fmt.Printf("%-36s%s", name, figure(seconds[0]/unit.Seconds(), 3))
	for i := 1; i < len(seconds); i++ {
		fmt.Printf("  %s%s", figure(seconds[i]/unit.Seconds(), 3), figure(ratios[i], 2))
	}
	fmt.Println()
}

func heading(title string, peers ...string) {
	fmt.Printf("%-36s%9s", title, "ours")
	for _, name := range peers {
		fmt.Printf("%11s%9s", name, "ratio")
	}
	fmt.Println()
}

var rng = rand.New(rand.NewPCG(1, 2))

func gaussian[T mat.Float](rows, cols int) *mat.Dense[T] {
	a := mat.New[T](rows, cols)
	for i := range a.Data() {
		a.Data()[i] = T(rng.NormFloat64())
	}
	return a
}
