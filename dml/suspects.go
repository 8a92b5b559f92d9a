package dml

// This file finds rows whose labels may be wrong.

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
)

// A Suspect is a row whose label may be wrong.
type Suspect struct {
	Row    int    `json:"index"`  // from 0
	Likely string `json:"likely"` // the likeliest label that it does not have

	// Margin is how much nearer the row lies to the rows of that label than to those
	// of its own, as a share of the two distances' sum. It is negative if it is farther.
	Margin float64 `json:"margin"`
}

// suspectFolds is the number of cross-validation folds for a model's own training rows.
const suspectFolds = 3

// Suspects returns the n labelled rows that are most likely to be mislabelled,
// likeliest first. The set holds feature vectors.
//
// A metric may have memorized its training rows, wrong labels and all. So if
// the set has the model's own class sizes, each third of it is judged by a short fit
// to the other two, which together take about as long as a fit without its check.
func (m *Model) Suspects(ctx context.Context, set retrieval.Set, n int) ([]Suspect, error) {
	all, s := slice.UpTo(len(set.Labels)), m.settings
	parts := 1
	if s.Loss != "" && maps.Equal(data.NewTags(set.Labels).Counts(), m.classes) {
		parts = suspectFolds
	}
	order := rand.New(rand.NewPCG(s.Seed, 0x5c)).Perm(len(all))
	found := make([][]Suspect, parts)
	err := parallel.Try(parts, func(k int) (err error) {
		from, to := k*len(all)/parts, (k+1)*len(all)/parts
		model, known := m, all
		if parts > 1 {
			known = slices.Concat(order[:from], order[to:])
			short := Options{
				Hidden: s.Hidden, Loss: s.Loss, Steps: 1 + s.Steps/parts,
				Temperature: s.Temperature, Seed: s.Seed, NoCheck: true,
			}
			model, err = Fit(ctx, data.Subset(set.Rows, known), data.NewTags(slice.Pick(set.Labels, known)), short)
		}
		if errors.Is(err, ErrData) { // Too few rows are left.
			model = m
		} else if err != nil {
			return err
		}
		found[k], err = model.margins(ctx, set, order[from:to], known)
		return err
	})
	if err != nil {
		return nil, err
	}
	suspects := slices.Concat(found...)
	slices.SortFunc(suspects, func(a, b Suspect) int { return cmp.Or(cmp.Compare(b.Margin, a.Margin), a.Row-b.Row) })
	return suspects[:min(max(n, 0), len(suspects))], nil
}

// margins measures some of a set's rows against the known ones. It leaves out those
// that have no label, or no known row of their class to compare with.
func (m *Model) margins(ctx context.Context, set retrieval.Set, rows, known []int) ([]Suspect, error) {
	predictions, err := m.ClassifyRows(ctx, data.Subset(set.Rows, rows), ClassifyOptions{Top: 2})
	if err != nil {
		return nil, err
	}
	z, err := m.WithBlend(0).EmbedRows(ctx, set.Rows)
	if err != nil {
		return nil, err
	}
	members := map[string][]int{}
	for _, row := range known {
		for _, label := range set.Labels[row] {
			members[label] = append(members[label], row)
		}
	}
	for label, rows := range members {
		members[label] = slice.Pick(rows, sample(len(rows), 128, 0))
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
		row, own := rows[i], set.Labels[rows[i]]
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
	return slices.DeleteFunc(suspects, func(s Suspect) bool { return math.IsNaN(s.Margin) }), nil
}
