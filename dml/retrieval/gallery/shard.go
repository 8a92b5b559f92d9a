package gallery

// This file lets several programs share the embedding of one table.

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/load"
	"github.com/evenness/evenness/data/npy"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/internal/atomicfile"
	"github.com/evenness/evenness/internal/fault"
)

// A Shard is part Index, from 1, of Count nearly equal runs of rows. The zero value is all the rows.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

// Rows returns the first of n rows that s has, and the one after its last. It panics if Index is out of range.
func (s Shard) Rows(n int) (from, to int) {
	if s == (Shard{}) {
		return 0, n
	}
	if s.Index < 1 || s.Index > s.Count {
		panic(fmt.Sprintf("gallery: shard %d of %d", s.Index, s.Count))
	}
	return int(int64(n) * int64(s.Index-1) / int64(s.Count)), int(int64(n) * int64(s.Index) / int64(s.Count))
}

func rowsBetween(from, to int) []int {
	rows := make([]int, to-from)
	for i := range rows {
		rows[i] = from + i
	}
	return rows
}

// checkOutput refuses a path that another of the same shards has written.
func (s Shard) checkOutput(path string) error {
	r, err := loadRecord(RecordPath(path))
	if _, missing := os.Stat(path); err != nil || missing != nil || r.Shard.Count != s.Count || r.Shard == s {
		return nil
	}
	return fault.Errorf(fs.ErrExist, "%s holds shard %d/%d; give each shard its own output, or all a folder to share",
		path, r.Shard.Index, r.Shard.Count)
}

// Parts are the runs of a table's embeddings that shards have left in a folder. Any number of programs may
// share the folder. A part is named for its model and its table, so it is never taken for another's.
//
// As [data.Rows] they are all the embeddings, of which those that no part has are made when they are read.
// They are not safe for concurrent use.
type Parts struct {
	data.Rows // the embeddings to make
	prefix    string
	saved     []part
	open      *data.Table // the file of the part that was read last, or nil
	batch     data.Batch[float32]
}

type part struct{ from, to int }

// OpenParts finds the parts that dir has of z, which are the model's embeddings of t, and should be made as
// they are read: see [dml.Model.StreamTable]. It makes dir if need be. The caller must close the result.
func OpenParts(ctx context.Context, dir string, model *dml.Model, t *data.Table, z data.Rows) (*Parts, error) {
	r, err := newRecord(ctx, model, t)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	name := r.Model[:16] + "-" + r.Rows[:16]
	p := &Parts{Rows: z, prefix: filepath.Join(dir, name)}
	for _, entry := range entries {
		var found part
		if _, err := fmt.Sscanf(entry.Name(), name+"-%d-%d.npy", &found.from, &found.to); err == nil {
			if filepath.Base(p.path(found)) == entry.Name() {
				p.saved = append(p.saved, found)
			}
		}
	}
	return p, nil
}

func (p *Parts) path(of part) string { return fmt.Sprintf("%s-%d-%d.npy", p.prefix, of.from, of.to) }

// Save adds a shard's part to the folder, unless it is there already, and returns the number of rows that it added.
func (p *Parts) Save(ctx context.Context, shard Shard) (rows int, err error) {
	n, _ := p.Dims()
	from, to := shard.Rows(n)
	if from == to || slices.Contains(p.saved, part{from, to}) {
		return 0, nil
	}
	return to - from, atomicfile.Write(p.path(part{from, to}), func(w io.Writer) error {
		return npy.WriteRows(ctx, w, data.Subset(p, rowsBetween(from, to)))
	})
}

// find returns the index of a part that has a row, or -1.
func (p *Parts) find(row int) int {
	return slices.IndexFunc(p.saved, func(s part) bool { return s.from <= row && row < s.to })
}

// Missing returns the number of rows that no part had when the folder was opened.
func (p *Parts) Missing() (missing int) {
	n, _ := p.Dims()
	for row := 0; row < n; row++ {
		if i := p.find(row); i >= 0 {
			row = p.saved[i].to - 1
		} else {
			missing++
		}
	}
	return missing
}

// Read sets b to the embeddings of some rows.
func (p *Parts) Read(b *data.Batch[float32], rows []int) error {
	_, width := p.Dims()
	b.IsSparse = false
	b.Dense.Resize(len(rows), width)
	for start, end := 0, 0; start < len(rows); start = end {
		i := p.find(rows[start])
		for end < len(rows) && p.find(rows[end]) == i {
			end++
		}
		if err := p.readRun(i, rows[start:end]); err != nil {
			return err
		}
		for k := start; k < end; k++ {
			copy(b.Dense.Row(k), p.batch.Dense.Row(k-start))
		}
	}
	return nil
}

// readRun sets p.batch to some rows of the part that find gave.
func (p *Parts) readRun(i int, rows []int) (err error) {
	if i < 0 {
		return p.Rows.Read(&p.batch, rows)
	}
	s, path := p.saved[i], p.path(p.saved[i])
	if p.open == nil || p.open.Source != path {
		if err := p.Close(); err != nil {
			return err
		}
		reading := load.Options{OnDiskAbove: 1}
		reading.Labels = data.LabelsOptional
		if p.open, err = load.File(path, reading); err != nil {
			return fmt.Errorf("%w; remove that part, and it is made again", err)
		}
	}
	if _, width := p.Dims(); p.open.Len() != s.to-s.from || p.open.Schema().Numbers != width {
		return errors.New(path + " has another shape than its name says; remove it, and it is made again")
	}
	within := make([]int, len(rows))
	for k, row := range rows {
		within[k] = row - s.from
	}
	return numbers(p.open).Read(&p.batch, within)
}

// Close closes the file that p last read.
func (p *Parts) Close() error {
	open := p.open
	p.open = nil
	if open == nil {
		return nil
	}
	return open.Close()
}
