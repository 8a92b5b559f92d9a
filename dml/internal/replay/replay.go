// Package replay keeps a warm start from forgetting the classes that its new rows lack.
//
// The one reliable cure for catastrophic forgetting is to train on old rows along with the new. A model
// keeps none, but it keeps its classes' prototypes, its features' means, and an encoder. So synthetic
// rows are made that the encoder embeds near those prototypes, which is called pseudo-rehearsal, or model
// inversion. They then train the network, the head and the classifier as any rows do.
//
// Sparse features, such as a text's terms, are dealt out among the rows (terms.go). The others are
// then moved to where the embeddings fit (numbers.go, descent.go).
package replay

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/internal/classify"
	"github.com/evenness/evenness/dml/internal/embedding"
	"github.com/evenness/evenness/dml/internal/layers"
	"github.com/evenness/evenness/dml/internal/rowview"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

const (
	// maxRows and maxNumbers bound the synthetic rows, and the dense features in all of them.
	maxRows, maxNumbers = 1 << 14, 1 << 25

	// leastRows is the fewest synthetic rows of a class, unless it had fewer real ones.
	leastRows = 8

	// sampleRows is how many of the new rows lend their spread to the synthetic ones.
	sampleRows = 1024
)

// A Memory is what a model knows of the rows that it was trained on.
type Memory struct {
	Map         *embedding.Map // whose encoder is [layers.Resumable]
	Classifier  *classify.Classifier
	Counts      map[string]int // the rows of each label
	Frequencies []float64      // the share of the rows that had each term; 0 for other features
}

// A generator makes the synthetic rows of one model.
type generator struct {
	Memory
	rng    *rand.Rand
	mean   []float32           // of each feature in the old rows
	sample data.Batch[float32] // some of the new rows

	deviations *mat.Dense[float32] // of their dense features, from their own mean
	spreads    []float32           // their root mean square, about the old mean

	terms, numbers []int32 // the features that are dealt out, and the others

	prototypes *mat.Dense[float32]
	targets    []int // the prototype of each synthetic row
	ends       []int // where each class's rows end
}

// Extend returns some new rows followed by synthetic ones, and the labels of the latter. Those make up
// what each old class lacks of its former size, given how many of the new rows have each label.
func Extend(
	ctx context.Context, m Memory, rows data.Rows, have map[string]int, seed uint64,
) (all data.Rows, labels [][]string, err error) {
	m.Map = m.Map.WithBlend(0)
	g := &generator{Memory: m, rng: rand.New(rand.NewPCG(seed, 0x4e)), mean: layers.FeatureMeans(m.Map.Encoder)}
	n, _ := rows.Dims()
	if err := rows.Read(&g.sample, slice.Sample(n, sampleRows, seed)); err != nil {
		return nil, nil, err
	}
	g.divideFeatures()
	g.chooseTargets()
	terms, err := g.dealTerms(ctx)
	if err != nil {
		return nil, nil, err
	}
	made, start := mat.NewCSR[float32](m.Map.Features), 0
	for class, end := range g.ends {
		numbers, err := g.findNumbers(ctx, g.targets[start:end], terms[start:end])
		if err != nil {
			return nil, nil, err
		}
		for i := range end - start {
			g.appendRow(made, terms[start+i], numbers.Row(i))
			labels = append(labels, []string{m.Classifier.Labels[class]})
		}
		start = end
	}
	if m.Classifier.GivesTags() {
		if err := g.addTags(ctx, data.Sparse(made), labels); err != nil {
			return nil, nil, err
		}
	}
	kept := g.keep(labels, have)
	return joined{rows, data.Subset(data.Sparse(made), kept), g.sample.IsSparse}, slice.Pick(labels, kept), nil
}

// keep returns as many of the synthetic rows as their labels lack, given the counts of the new rows.
func (g *generator) keep(labels [][]string, have map[string]int) (kept []int) {
	lacking := map[string]float64{}
	for _, own := range labels {
		label := own[0]
		lacking[label] += 1 - float64(have[label])/float64(max(1, g.Counts[label]))
	}
	for _, row := range g.rng.Perm(len(labels)) {
		if lacking[labels[row][0]] > 0 {
			kept = append(kept, row)
			for _, label := range labels[row] {
				lacking[label]--
			}
		}
	}
	slices.Sort(kept)
	return kept
}

// divideFeatures decides which features are dealt out. Those are a vocabulary's terms, and else the
// features of wide sparse rows that are mostly zero, whose frequencies follow from their means.
func (g *generator) divideFeatures() {
	g.Frequencies = slices.Clone(g.Frequencies)
	others := 0
	for _, frequency := range g.Frequencies {
		if frequency == 0 {
			others++
		}
	}
	isWide := g.sample.IsSparse && others > rowview.WideFeatures
	var counts []float64
	var usual float64
	if isWide {
		counts, usual = countValues(&g.sample.Sparse)
	}
	n, _ := g.sample.Dims()
	for j, frequency := range g.Frequencies {
		if frequency == 0 && !(isWide && counts[j] < float64(n)/2) {
			g.numbers = append(g.numbers, int32(j))
			continue
		}
		if frequency == 0 {
			g.Frequencies[j] = min(1, max(float64(g.mean[j]), -float64(g.mean[j]))/usual)
		}
		g.terms = append(g.terms, int32(j))
	}
}

// countValues returns how many values each column has, and the median size of all the values.
func countValues(x *mat.CSR[float32]) (counts []float64, median float64) {
	n, d := x.Dims()
	counts = make([]float64, d)
	var sizes []float32
	for i := range n {
		columns, values := x.Row(i)
		for k, j := range columns {
			counts[j]++
			if values[k] != 0 {
				sizes = append(sizes, max(values[k], -values[k]))
			}
		}
	}
	if sizes == nil {
		return counts, 1
	}
	slices.Sort(sizes)
	return counts, float64(sizes[len(sizes)/2])
}

// chooseTargets gives each class as many rows as it had, if there is room, and divides them among its prototypes.
func (g *generator) chooseTargets() {
	total := 1
	for _, count := range g.Counts {
		total += count
	}
	share := min(1, float64(min(maxRows, maxNumbers/(1+len(g.numbers))))/float64(total))
	var weights [][]float32
	g.prototypes, weights = g.Classifier.Prototypes()
	first := 0
	for class, own := range weights {
		count := max(1, g.Counts[g.Classifier.Labels[class]])
		rows := max(min(count, leastRows), int(share*float64(count)))
		sums := slices.Clone(own)
		accumulate(sums)
		for i := range rows {
			g.targets = append(g.targets, first+pick(sums, (float32(i)+0.5)/float32(rows)))
		}
		first, g.ends = first+len(own), append(g.ends, len(g.targets))
	}
}

// accumulate replaces some weights by their running sums.
func accumulate(weights []float32) {
	for k := 1; k < len(weights); k++ {
		weights[k] += weights[k-1]
	}
}

// pick returns the index at which some running sums reach a share of their total.
func pick(sums []float32, share float32) int {
	k, _ := slices.BinarySearch(sums, share*sums[len(sums)-1])
	return min(k, len(sums)-1)
}

// An entry is one value in a sparse row.
type entry struct {
	feature int32
	value   float32
}

// appendRow adds to x the row that has the given terms, which are in order, and numbers.
func (g *generator) appendRow(x *mat.CSR[float32], terms []entry, numbers []float32) {
	size := len(terms) + len(numbers)
	columns, values := make([]int32, 0, size), make([]float32, 0, size)
	for k := 0; len(columns) < size; {
		if k < len(numbers) && (len(terms) == 0 || g.numbers[k] < terms[0].feature) {
			columns, values, k = append(columns, g.numbers[k]), append(values, numbers[k]), k+1
		} else {
			columns, values, terms = append(columns, terms[0].feature), append(values, terms[0].value), terms[1:]
		}
	}
	x.AppendRow(columns, values)
}

// addTags adds to each row's label the other tags that the model gives it.
func (g *generator) addTags(ctx context.Context, rows data.Rows, labels [][]string) error {
	codes, err := g.Map.Codes().Embed(ctx, rows, slice.UpTo(len(labels)))
	if err != nil {
		return err
	}
	for i := range labels {
		for _, tag := range g.Classifier.Predict(classify.Row{Code: codes.Row(i)}, 1).Tags {
			if tag.Label != labels[i][0] {
				labels[i] = append(labels[i], tag.Label)
			}
		}
	}
	return nil
}
