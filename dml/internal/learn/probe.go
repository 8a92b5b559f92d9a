package learn

// This file trains a linear probe: a classifier's head on a pretrained encoder's vectors.
//
// It errs on other rows than the vote among the learned embeddings does, so with few rows a class the two
// together are about a point more accurate than either.
//
// A label such as "card_arrival" is itself a text about its class. So the probe takes each label's name as one
// more row, which matters most to the classes that have fewest. A name that says nothing of its rows is left out.

import (
	"context"
	"strings"
	"unicode"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/internal/classify"
	"github.com/evenness/evenness/dml/internal/objective"
	"github.com/evenness/evenness/dml/transformer"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

// A name describes its class if their centred vectors have this cosine. Unrelated ones are within about 0.1 of 0.
const nameAgreement = 0.2

// probe trains a head on the encoder's vectors of some rows. It returns nil if there is to be none.
func (p *Problem) probe(
	ctx context.Context, rows data.Rows, classes classify.Classes, seed uint64,
) (*objective.Head, error) {
	if p.data.encoder == nil || p.config.Init != nil {
		return nil, nil
	}
	e := p.data.encoder.Original() // whose vector comes last, and which has not memorized these rows
	in := &probeInputs{rows: rows, mean: make([]float32, e.Width())}
	some := slice.Sample(classes.Len(), 2048, seed)
	sample := mat.New[float32](len(some), len(in.mean))
	if err := in.read(sample, some); err != nil {
		return nil, err
	}
	mat.ColumnSums(in.mean, sample)
	asm.Scale(1/float32(len(some)), in.mean)
	mat.AddToRows(sample, -1, in.mean)

	labels, err := in.addNames(ctx, e, classes)
	if err != nil {
		return nil, err
	}
	goal := objective.Classes{Similarity: data.NewClasses(labels), Balance: 0.5, Seed: seed}
	head, err := trainHead(ctx, in.read, sample, goal, 0.2)
	if err != nil {
		return nil, err
	}
	for j, m := range in.mean {
		asm.Axpy(-m, head.Weights.Row(j), head.Bias)
	}
	head.Probe = true
	return head, nil
}

// probeInputs are the centred vectors of some rows, and after them those of some labels' names.
type probeInputs struct {
	rows  data.Rows
	mean  []float32
	names [][]float32
	batch data.Batch[float32]
}

// read sets each row of z to one of the inputs.
func (in *probeInputs) read(z *mat.Dense[float32], inputs []int) error {
	n, d := in.rows.Dims()
	rows := make([]int, len(inputs))
	for i, input := range inputs {
		rows[i] = min(input, n-1)
	}
	if err := in.rows.Read(&in.batch, rows); err != nil {
		return err
	}
	for i, input := range inputs {
		if input >= n {
			copy(z.Row(i), in.names[input-n])
			continue
		}
		classify.FeaturesOf(&in.batch, i).Last(z.Row(i), d)
		asm.Axpy(-1, in.mean, z.Row(i))
	}
	return nil
}

// addNames adds the names that describe their classes, and returns every input's label.
func (in *probeInputs) addNames(
	ctx context.Context, e *transformer.Encoder, classes classify.Classes,
) (labels []string, err error) {
	labels, names := make([]string, classes.Len()), classes.Names()
	texts := make([]string, len(names))
	for k, group := range classes.Groups() {
		texts[k] = spaced(names[k])
		for _, row := range group {
			labels[row] = names[k]
		}
	}
	if e.ReadsImages() {
		return labels, nil
	}
	vectors, err := e.Embed(ctx, texts, nil)
	if err != nil {
		return nil, err
	}

	// Names are unlike sentences, all in the same way, so they are centred on their own mean.
	vectors, centre := vectors.Clone(), make([]float32, len(in.mean))
	mat.ColumnSums(centre, vectors)
	mat.AddToRows(vectors, -1/float32(len(names)), centre)
	var z mat.Dense[float32]
	for k, group := range classes.Groups() {
		some := group[:min(len(group), 64)]
		z.Resize(len(some), len(centre))
		if err := in.read(&z, some); err != nil {
			return nil, err
		}
		name := vectors.Row(k)
		mat.ColumnSums(centre, &z)
		asm.Normalize(centre, centre)
		asm.Normalize(name, name)
		if asm.Dot(name, centre) > nameAgreement {
			in.names, labels = append(in.names, name), append(labels, names[k])
		}
	}
	return labels, nil
}

// spaced returns the words of a name such as card_arrival or CardArrival.
func spaced(name string) string {
	var text strings.Builder
	var last rune
	for _, r := range name {
		if r == '_' || r == '-' {
			r = ' '
		} else if unicode.IsUpper(r) && unicode.IsLower(last) {
			text.WriteByte(' ')
		}
		text.WriteRune(r)
		last = r
	}
	return text.String()
}
