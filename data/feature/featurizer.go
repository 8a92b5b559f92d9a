package feature

// This file holds the interface that every kind of feature has, and the loop that joins the kinds
// into rows. To add a kind, implement featurizer in a new file, fit it in FitTransformContext,
// restore it in Restore, and list it in Pipeline.featurizers.

import (
	"context"
	"fmt"
	"sync"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/mat"
)

// A featurizer turns some of a table's columns into consecutive features. It is fitted once, and
// never changes.
type featurizer interface {
	width() int
	appendNames(names []string) []string

	// prepare does what is best done for a whole table at once. A slow kind, such as a pretrained
	// network, does its work here in batches, obeys ctx and calls j.report.
	prepare(ctx context.Context, j *job) error

	// appendRow appends the nonzero features of row i of the job's table to r, in ascending order.
	// Several threads call it at once, each with its own r.
	appendRow(r *row, j *job, i int) error

	// store adds the featurizer to a model file and its settings.
	store(f *modelfile.File, s *settings)
}

// quick is embedded by the kinds that work row by row, and have nothing to prepare.
type quick struct{}

func (quick) prepare(context.Context, *job) error { return nil }

// A job is one table that is being turned into features. Its columns match the pipeline's.
type job struct {
	table *data.Table
	bags  []bag // each row's terms, if fitting has already counted them

	vectors *mat.Dense[float32] // each row's, once an encoder has prepared

	progress Progress // or nil
	mutex    sync.Mutex
	done     int
}

// report adds to the rows that are done, up to all of them.
func (j *job) report(rows int) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if total := j.table.Len(); j.progress != nil && j.done < total {
		j.done = min(j.done+rows, total)
		j.progress(j.done, total)
	}
}

// A row is a sparse feature vector in the making, with the scratch space of the thread that makes it.
type row struct {
	columns []int32
	values  []float32
	offset  int // the first feature of the featurizer that is appending

	dense   []float32
	counter counter
	terms   bag // those of this row, once the vocabulary has appended
}

// add appends a value for the given feature of the current featurizer.
func (r *row) add(feature int, value float32) {
	r.columns, r.values = append(r.columns, int32(r.offset+feature)), append(r.values, value)
}

// fill sets r to the features of row i.
func (r *row) fill(featurizers []featurizer, j *job, i int) error {
	r.columns, r.values, r.offset = r.columns[:0], r.values[:0], 0
	for _, f := range featurizers {
		if err := f.appendRow(r, j, i); err != nil {
			return err
		}
		r.offset += f.width()
	}
	return nil
}

func prepare(ctx context.Context, featurizers []featurizer, j *job) error {
	for _, f := range featurizers {
		if err := f.prepare(ctx, j); err != nil {
			return err
		}
	}
	return nil
}

// shards returns how many shards to divide rows into, one for each thread. What
// is computed from them does not depend on the division.
func shards(rows int) int { return max(1, min(parallel.Threads(), 8, rows/64)) }

// eachChunk divides rows into shards, and has a thread for each call visit with the shard's
// consecutive chunks of rows, until one fails or ctx is done.
func eachChunk(ctx context.Context, rows, shards int, visit func(shard, from, to int) error) error {
	const chunk = 256
	return parallel.Try(shards, func(k int) error {
		for from, end := k*rows/shards, (k+1)*rows/shards; from < end; from += chunk {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := visit(k, from, min(from+chunk, end)); err != nil {
				return err
			}
		}
		return nil
	})
}

// mixedRows returns the features of a table that has text or categories.
func (p *Pipeline) mixedRows(ctx context.Context, j *job) (data.Rows, error) {
	featurizers, t := p.featurizers(), j.table
	if err := prepare(ctx, featurizers, j); err != nil {
		return nil, err
	}
	n := shards(t.Len())
	parts, scratch := make([]*mat.CSR[float32], n), make([]*row, n)
	for k := range parts {
		parts[k], scratch[k] = mat.NewCSR[float32](p.Width()), &row{counter: newCachingCounter()}
		if j.bags != nil && k > 0 {
			parts[k].Grow(countOccurrences(j.bags[k*t.Len()/n : (k+1)*t.Len()/n]))
		}
	}
	parts[0].Grow(countOccurrences(j.bags)) // the others will be appended to it
	err := eachChunk(ctx, t.Len(), n, func(k, from, to int) error {
		r := scratch[k]
		for i := from; i < to; i++ {
			if err := r.fill(featurizers, j, i); err != nil {
				return fmt.Errorf("%s: %w", t.Where(i), err)
			}
			parts[k].AppendRow(r.columns, r.values)
		}
		j.report(to - from)
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, part := range parts[1:] {
		rows, _ := part.Dims()
		for i := range rows {
			parts[0].AppendRow(part.Row(i))
		}
	}
	if p.HasText() {
		return textRows{data.Sparse(parts[0]), t}, nil
	}
	return data.Sparse(parts[0]), nil
}

func countOccurrences(bags []bag) (n int) {
	for _, b := range bags {
		n += len(b)
	}
	return n
}
