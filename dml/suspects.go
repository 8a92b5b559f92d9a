package dml

// This file finds rows whose labels may be wrong.

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/internal/classify"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
)

// A Suspect is a row whose label may be wrong.
type Suspect = classify.Suspect

// suspectFolds is the number of cross-validation folds for a model's own training rows.
const suspectFolds = 3

// Suspects returns the n labelled rows that are most likely to be mislabelled,
// likeliest first. The set holds feature vectors.
//
// A metric may have memorized its training rows, wrong labels and all. So if
// the set has the model's own class sizes, each third of it is judged by a short fit
// to the other two, which together take about as long as a fit without its check.
func (m *Model) Suspects(ctx context.Context, set retrieval.Set, n int) ([]Suspect, error) {
	all, s := slice.UpTo(len(set.Labels)), m.core.Settings
	folds := []data.Fold{{Train: all, Held: all}}
	if tags := data.NewTags(set.Labels); s.Loss != "" && maps.Equal(tags.Counts(), m.core.Classes) && canRefit(tags) {
		strata := make([]string, len(all))
		for row, labels := range set.Labels {
			strata[row] = strings.Join(labels[:min(1, len(labels))], "")
		}
		var err error
		if folds, err = data.NewSplitter(strata, nil, nil, nil).Folds(suspectFolds, s.Seed); err != nil {
			return nil, err
		}
	}
	found := make([][]Suspect, len(folds))
	err := parallel.Try(len(folds), func(k int) (err error) {
		model, known := m, folds[k].Train
		if len(folds) > 1 {
			short := Options{
				Hidden: s.Hidden, Bins: s.Bins, Loss: s.Loss, Steps: 1 + s.Steps/suspectFolds,
				Temperature: s.Temperature, Seed: s.Seed, NoCheck: true,
			}
			model, err = Fit(ctx, data.Subset(set.Rows, known), data.NewTags(slice.Pick(set.Labels, known)), short)
			if err != nil {
				return err
			}
		}
		found[k], err = model.margins(ctx, set, folds[k].Held, known)
		return err
	})
	if err != nil {
		return nil, err
	}
	suspects := slices.Concat(found...)
	slices.SortFunc(suspects, func(a, b Suspect) int { return cmp.Or(cmp.Compare(b.Margin, a.Margin), a.Row-b.Row) })
	return suspects[:min(max(n, 0), len(suspects))], nil
}

// canRefit reports whether two classes are large enough to keep two rows each when a fold is held out.
func canRefit(tags *data.Tags) bool {
	small := func(rows []int) bool { return len(rows) < 2*suspectFolds }
	return len(slices.DeleteFunc(slices.Clone(tags.Groups()), small)) >= 2
}

// margins measures some of a set's rows against the known ones.
func (m *Model) margins(ctx context.Context, set retrieval.Set, rows, known []int) ([]Suspect, error) {
	predictions, err := m.ClassifyRows(ctx, data.Subset(set.Rows, rows), ClassifyOptions{Top: 2})
	if err != nil {
		return nil, err
	}
	z, err := m.WithBlend(0).EmbedRows(ctx, set.Rows)
	if err != nil {
		return nil, err
	}
	return classify.Margins(z, set.Labels, rows, known, predictions), nil
}
