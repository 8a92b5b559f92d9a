package classify

// This file finds label noise: rows that lie nearer to another class than to their own.

import (
	"math"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

// A Suspect is a row whose label may be wrong.
type Suspect struct {
	Row    int    `json:"index"`  // from 0
	Likely string `json:"likely"` // the likeliest label that it does not have

	// Margin is how much nearer the row lies to the rows of that label than to those
	// of its own, as a share of the two distances' sum. It is negative if it is farther.
	Margin float64 `json:"margin"`
}

// Margins measures some rows against the known ones, given every row's embedding and labels, and the
// two likeliest labels of each row that is measured. It leaves out the rows that have no label, or no
// known row of their class to compare with.
func Margins(z *mat.Dense[float32], labels [][]string, rows, known []int, predictions []Prediction) []Suspect {
	members := map[string][]int{}
	for _, row := range known {
		for _, label := range labels[row] {
			members[label] = append(members[label], row)
		}
	}
	for label, rows := range members {
		members[label] = slice.Pick(rows, slice.Sample(len(rows), 128, 0))
	}
	// distance returns the mean distance from a row to the five nearest others that have a label.
	distance := func(row int, label string) float64 {
		distances := make([]float64, 0, len(members[label]))
		for _, other := range members[label] {
			if other != row {
				distances = append(distances, math.Sqrt(float64(asm.SquaredDistance(z.Row(row), z.Row(other)))))
			}
		}
		slices.Sort(distances)
		return slice.Mean(distances[:min(5, len(distances))])
	}
	suspects := make([]Suspect, len(rows))
	parallel.For(len(rows), parallel.Func(func(i int) {
		row, own := rows[i], labels[rows[i]]
		guesses := append([]Guess{predictions[i].Guess}, predictions[i].Others...)
		k := slices.IndexFunc(guesses, func(g Guess) bool { return !slices.Contains(own, g.Label) })
		if k < 0 || len(own) == 0 {
			suspects[i].Margin = math.NaN()
			return
		}
		toOther, toOwn := distance(row, guesses[k].Label), math.Inf(1)
		for _, label := range own {
			toOwn = min(toOwn, distance(row, label))
		}
		suspects[i] = Suspect{row, guesses[k].Label, (toOwn - toOther) / (toOwn + toOther)}
	}))
	return slices.DeleteFunc(suspects, func(s Suspect) bool { return math.IsNaN(s.Margin) })
}
