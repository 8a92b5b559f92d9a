package tune

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/evenness/evenness/data"
)

// Fold is one division of the rows, as ascending indices.
type Fold = data.Fold

// Folds is [data.Splitter.Folds] for rows of which only the labels are known.
func Folds(labels []string, k int, seed uint64) ([]Fold, error) {
	return data.NewSplitter(labels, nil, nil, nil).Folds(k, seed)
}

// ClassFolds returns k folds that each hold out a k-th of the classes, whole.
// Classes are assigned in order of size, so every fold gets large and small ones.
func ClassFolds(labels []string, k int, seed uint64) ([]Fold, error) {
	classes := slices.Clone(data.NewClasses(labels).Groups())
	if k < 2 || len(classes) < k {
		return nil, fmt.Errorf("cannot make %d folds from %d classes", k, len(classes))
	}
	random := rand.New(rand.NewPCG(seed, 0xc1a55))
	random.Shuffle(len(classes), func(i, j int) { classes[i], classes[j] = classes[j], classes[i] })
	slices.SortStableFunc(classes, func(a, b []int) int { return len(b) - len(a) })
	foldOf := slices.Repeat([]int{-1}, len(labels))
	for similarInSize := range slices.Chunk(classes, k) {
		folds := random.Perm(k)
		for i, class := range similarInSize {
			for _, row := range class {
				foldOf[row] = folds[i]
			}
		}
	}
	return divide(foldOf, k), nil
}

// divide makes k folds, given the one that holds out each row, or −1 for none.
func divide(foldOf []int, k int) []Fold {
	folds := make([]Fold, k)
	for f := range folds {
		for row, heldIn := range foldOf {
			if heldIn == f {
				folds[f].Held = append(folds[f].Held, row)
			} else {
				folds[f].Train = append(folds[f].Train, row)
			}
		}
	}
	return folds
}
