package validate

// This file divides labelled rows into folds.

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/slice"
)

// Labelled is the rows to divide.
type Labelled struct {
	Classes      Classes
	Fingerprints []uint64  // as from [data.Fingerprints]
	Groups       []string  // as in a table
	Times        []float64 // as in a table
}

// ByRows returns the validator of labelled rows.
func ByRows(rows Labelled, plan Plan) (*Validator, error) {
	labels, strata := labelsOf(rows.Classes)
	splits, err := divide(data.NewSplitter(strata, rows.Fingerprints, rows.Groups, rows.Times), plan)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrTooFew, err)
	}
	unseen := make([][]int, len(splits))
	if plan.Unseen {
		if unseen, err = holdOutClasses(splits, rows.Classes.Groups(), plan.Seed); err != nil {
			return nil, err
		}
	}
	v, counts := new(Validator), countLabels(labels)
	var partners []int // for each held-out row, how many rows it can find
	for f, split := range splits {
		s := &rowScorer{validator: v, aim: plan.Aim, labels: labels, groups: rows.Groups, counts: counts}
		if plan.SearchTraining {
			s.searchTraining(split, plan)
		} else {
			s.held = subsample(strata, split.Held, plan.Gallery, plan.Seed)
			s.unseen = subsample(strata, unseen[f], plan.Gallery, plan.Seed)
		}
		fold := Fold{Rows: split.Train, Classes: classesOf(slice.Pick(labels, split.Train)), Held: s.held, scorer: s}
		if len(fold.Classes.Groups()) < 2 || len(s.held) == 0 {
			continue
		}
		fold.Gallery = s.gallery
		fold.Labels = knownLabels(slice.Pick(labels, s.held), fold.Classes.Names())
		v.Folds = append(v.Folds, fold)
		partners = slices.Concat(partners, s.partners(s.held), s.partners(s.unseen))
	}
	if len(v.Folds) == 0 {
		return nil, fmt.Errorf("%w: too little is left when rows are held out; two classes are needed", ErrTooFew)
	}
	slices.Sort(partners)
	v.K = min(plan.K, max(plan.LeastK, partners[len(partners)/2], 1))
	return v, nil
}

// labelsOf returns each row's labels, and the one by which a split is stratified, which is its commonest.
func labelsOf(classes Classes) (labels [][]string, strata []string) {
	labels, strata = make([][]string, classes.Len()), make([]string, classes.Len())
	names, largest := classes.Names(), make([]int, classes.Len())
	for class, group := range classes.Groups() {
		for _, row := range group {
			labels[row] = append(labels[row], names[class])
			if len(group) > largest[row] {
				strata[row], largest[row] = names[class], len(group)
			}
		}
	}
	return labels, strata
}

// classesOf returns the similarity of rows that have the given labels.
func classesOf(labels [][]string) Classes {
	if slices.ContainsFunc(labels, func(own []string) bool { return len(own) != 1 }) {
		return data.NewTags(labels)
	}
	return data.NewClasses(slices.Concat(labels...))
}

// knownLabels returns each row's labels, less those that are not among the sorted names.
func knownLabels(labels [][]string, names []string) [][]string {
	known := make([][]string, len(labels))
	for i, own := range labels {
		for _, label := range own {
			if _, found := slices.BinarySearch(names, label); found {
				known[i] = append(known[i], label)
			}
		}
	}
	return known
}

func countLabels(labels [][]string) map[string]int {
	counts := map[string]int{}
	for _, own := range labels {
		for _, label := range own {
			counts[label]++
		}
	}
	return counts
}

// divide returns the training rows and the held-out rows of each fold.
func divide(splitter *data.Splitter, plan Plan) (splits []data.Fold, err error) {
	for repeat := range uint64(max(plan.Repeats, 1)) {
		seed, folds := plan.Seed+repeat<<32, make([]data.Fold, 1)
		if plan.Folds > 0 {
			folds, err = splitter.Folds(plan.Folds, seed)
		} else {
			folds[0], err = splitter.Split(plan.Share, seed)
		}
		if err != nil {
			return nil, err
		}
		splits = append(splits, folds...)
	}
	return splits, nil
}

// holdOutClasses takes some whole classes out of each split, and returns their rows. Classes are
// dealt out in order of size, so every split loses large and small ones.
func holdOutClasses(splits []data.Fold, classes [][]int, seed uint64) (unseen [][]int, err error) {
	k := len(splits)
	if len(classes) < 2*k {
		return nil, fmt.Errorf("%w: each of %d folds needs two classes to hold out, and there are only %d classes; "+
			"use fewer folds", ErrTooFew, k, len(classes))
	}
	classes, unseen = slices.Clone(classes), make([][]int, k)
	random := rand.New(rand.NewPCG(seed, 0xc1a55))
	random.Shuffle(len(classes), func(i, j int) { classes[i], classes[j] = classes[j], classes[i] })
	slices.SortStableFunc(classes, func(a, b []int) int { return len(b) - len(a) })
	for similarInSize := range slices.Chunk(classes, k) {
		for i, f := range random.Perm(k)[:len(similarInSize)] {
			unseen[f] = append(unseen[f], similarInSize[i]...)
		}
	}
	for f := range splits {
		slices.Sort(unseen[f])
		isUnseen := func(row int) bool {
			_, found := slices.BinarySearch(unseen[f], row)
			return found
		}
		splits[f].Train = slices.DeleteFunc(splits[f].Train, isUnseen)
		splits[f].Held = slices.DeleteFunc(splits[f].Held, isUnseen)
	}
	return unseen, nil
}

// subsample returns about limit of the rows, if there are more and it is not 0.
// The sample is stratified. If there are many classes, some are first left out, so that
// the rest keep a few rows each.
func subsample(labels []string, rows []int, limit int, seed uint64) []int {
	if limit == 0 || len(rows) <= limit {
		return rows
	}
	own := make([]string, len(rows))
	for i, row := range rows {
		own[i] = labels[row]
	}
	groups := data.NewClasses(own).Groups()
	stride := min(8*len(groups)/limit+1, len(rows)/limit)
	var kept []int
	own = own[:0]
	for g := 0; g < len(groups); g += stride {
		for _, i := range groups[g] {
			kept, own = append(kept, rows[i]), append(own, labels[rows[i]])
		}
	}
	_, picked, err := data.Split(own, float64(limit)/float64(len(kept)), seed)
	if err != nil { // There are too few rows to split.
		return kept[:min(limit, len(kept))]
	}
	for i := range picked {
		picked[i] = kept[picked[i]]
	}
	return picked
}
