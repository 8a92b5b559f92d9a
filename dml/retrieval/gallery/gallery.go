// Package gallery saves a table's embeddings in a file that other programs can
// read, and loads them again only for the model and the rows that they came from.
//
// Beside the file goes a record, which has digests of the model, of the rows and
// of the embeddings themselves. For rows that change, use package collection.
package gallery

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/load"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/internal/atomicfile"
	"github.com/evenness/evenness/internal/fault"
)

// Errors that the package's functions wrap.
var (
	ErrExtension     = errors.New("must end in .npy, .csv, .jsonl or .copy to say its format")
	ErrNotEmbeddings = errors.New("does not hold this model's embeddings") // its rows have another shape
	ErrMismatch      = fault.ErrMismatch                                   // they are of another model or other rows
)

// errEmbedAgain is an [ErrMismatch] that reads as its remedy.
var errEmbedAgain = fault.Errorf(ErrMismatch, "embed the rows again")

// CheckPath returns the error that [Save] would for a file's name.
func CheckPath(path string) error {
	if writers[extension(path)] == nil {
		return fmt.Errorf("the name of the output, %s, %w", path, ErrExtension)
	}
	return nil
}

// Save writes z, which [dml.Model.Embeddings] gave for t's features, to the file
// at path, and its record to [RecordPath]. The rows are written as they are made.
// If some other file has the record's name, nothing is written, and the error wraps [fs.ErrExist].
//
// The extension chooses the format. A .npy file is one float32 array. In .csv and
// .jsonl files, rows keep their ids and labels. CSV is meant for spreadsheets, so
// an apostrophe goes before any text that they would run as a formula. A .copy file is for
// PostgreSQL's COPY, into the columns (id text, label text, body text, embedding vector).
func Save(ctx context.Context, path string, model *dml.Model, t *data.Table, z data.Rows) error {
	return SaveShard(ctx, path, model, t, z, Shard{})
}

// SaveShard is [Save] for a shard's rows, and reads no others of z. In order, the shards' files have the rows
// of the whole. It refuses, with [fs.ErrExist], to replace the file of another of the same shards.
func SaveShard(ctx context.Context, path string, model *dml.Model, t *data.Table, z data.Rows, shard Shard) error {
	if err := CheckPath(path); err != nil {
		return err
	}
	if err := checkRecordPath(RecordPath(path)); err != nil {
		return err
	}
	if n, width := z.Dims(); n != t.Len() || width != model.Width() {
		panic(fmt.Sprintf("gallery: %d×%d embeddings of %d rows, by a model of width %d",
			n, width, t.Len(), model.Width()))
	}
	if err := shard.checkOutput(path); err != nil {
		return err
	}
	if extension(path) == ".copy" {
		t = withIDs(t)
	}
	if shard != (Shard{}) {
		rows := rowsBetween(shard.Rows(t.Len()))
		t, z = t.Subset(rows), data.Subset(z, rows)
	}
	r, err := newRecord(ctx, model, t)
	if err != nil {
		return err
	}
	r.Shard = shard
	written := digestingRows{z, newDigest()}
	write := func(w io.Writer) error {
		if err := writers[extension(path)](ctx, w, t, written); err != nil {
			return err
		}
		return shard.checkOutput(path) // Another may have finished meanwhile.
	}
	if err := atomicfile.Write(path, write); err != nil {
		return err
	}
	r.Embeddings = written.digest.String()
	for i := range t.Len() {
		if t.IsBlank(i) {
			r.Blank = append(r.Blank, i)
		}
	}
	return r.save(RecordPath(path))
}

// Options controls [Load].
type Options struct {
	// Rows, if not nil, is the table that the file must be the embeddings of. It
	// also gives the gallery its ids, labels and texts.
	Rows *data.Table

	// LabelsFile and OnDiskAbove are as in [load.Options].
	LabelsFile  string
	OnDiskAbove int64
}

// A Gallery is some embeddings, with a table that says what they are of.
type Gallery struct {
	Table      *data.Table // which the caller must close
	Embeddings data.Rows

	// Verified says that the file has a record. Without one, only a sample of
	// [Options.Rows] has been compared, and without those, only the shape.
	Verified bool

	// Blank lists the rows that the record says were blank, and so should match nothing.
	Blank []int
}

// Load reads a file that [Save] wrote. It returns [ErrMismatch] if the record is of
// another model or other rows, or if the embeddings have changed since.
func Load(ctx context.Context, path string, model *dml.Model, opts Options) (*Gallery, error) {
	if extension(path) == ".copy" {
		return nil, fmt.Errorf("%s %w in a form that is read back, but in one for PostgreSQL", path, ErrNotEmbeddings)
	}
	reading := load.Options{LabelsFile: opts.LabelsFile, OnDiskAbove: opts.OnDiskAbove}
	reading.Labels = data.LabelsOptional
	t, err := load.File(path, reading)
	if err != nil {
		return nil, err
	}
	g := &Gallery{Table: t, Embeddings: numbers(t)}
	if !MayBeEmbeddings(model, t) {
		err = fmt.Errorf("%s %w, which are %d numbers each", path, ErrNotEmbeddings, model.Width())
		return nil, errors.Join(err, t.Close())
	}
	restore(t, path, opts.LabelsFile == "")
	if err := g.verify(ctx, path, model, opts.Rows); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	if rows := opts.Rows; rows != nil {
		t.IDs, t.Texts, t.HasImages, t.Source = rows.IDs, rows.Texts, rows.HasImages, rows.Source
		t.Labels, t.LabelSeparator = rows.Labels, rows.LabelSeparator
	}
	return g, nil
}

func (g *Gallery) verify(ctx context.Context, path string, model *dml.Model, rows *data.Table) error {
	if rows != nil && rows.Len() != g.Table.Len() {
		return fmt.Errorf("%s has %d embeddings, but %s has %d rows; %w",
			path, g.Table.Len(), rows.Source, rows.Len(), errEmbedAgain)
	}
	saved, err := loadRecord(RecordPath(path))
	if errors.Is(err, fs.ErrNotExist) {
		return g.compareSample(ctx, model, rows)
	}
	if err != nil {
		return err
	}
	now, err := newRecord(ctx, model, rows)
	if err != nil {
		return err
	}
	embeddings := newDigest()
	if err := embeddings.addRows(ctx, g.Embeddings); err != nil {
		return err
	}
	switch {
	case saved.Embeddings != embeddings.String():
		return fmt.Errorf("%s has changed since it was written; %w, or remove %s to use it as it is",
			path, errEmbedAgain, RecordPath(path))
	case saved.Model != now.Model && !isOlderDigest(saved.Model, model):
		return fmt.Errorf("%s holds the embeddings of another model; %w", path, errEmbedAgain)
	case rows != nil && saved.Rows != now.Rows:
		return fmt.Errorf("%s is not this model's embedding of %s, but of other rows; %w",
			path, rows.Source, errEmbedAgain)
	}
	g.Verified, g.Blank = true, saved.Blank
	return nil
}

// evenlySpaced returns up to count of n rows, from the first to the last.
func evenlySpaced(n, count int) []int {
	rows := make([]int, min(n, count))
	for k := range rows {
		rows[k] = int(int64(k) * int64(n-1) / int64(max(1, len(rows)-1)))
	}
	return rows
}

// compareSample embeds some of the rows afresh, if there are any, and compares them with the gallery's.
func (g *Gallery) compareSample(ctx context.Context, model *dml.Model, rows *data.Table) error {
	if rows == nil {
		return nil
	}
	sample := evenlySpaced(rows.Len(), 256)
	features, err := model.Pipeline().WithFillMissing().TransformContext(ctx, rows.Subset(sample), nil)
	if err != nil {
		return err
	}
	fresh, err := model.EmbedRows(ctx, features)
	if err != nil {
		return fmt.Errorf("%s: %w", rows.Source, err)
	}
	var old data.Batch[float32]
	if err := g.Embeddings.Read(&old, sample); err != nil {
		return err
	}
	for k, i := range sample {
		if z := fresh.Row(k); !(asm.SquaredDistance(z, old.Dense.Row(k)) <= 1e-4*asm.Dot(z, z)) {
			return fmt.Errorf("%s is not this model's embedding of %s; %w",
				g.Table.Where(i), rows.Where(i), errEmbedAgain)
		}
	}
	return nil
}

// numbers returns the numbers of a dense table as they are, or nil if it has none.
func numbers(t *data.Table) data.Rows {
	if t.Numbers != nil {
		return data.Dense(t.Numbers)
	}
	return t.OnDisk
}

// MayBeEmbeddings reports whether t's numbers have the width of the model's
// output, and unit length if that does. The tolerance allows half precision.
func MayBeEmbeddings(model *dml.Model, t *data.Table) bool {
	own, rows := t.Schema(), numbers(t)
	if rows == nil || own.Numbers != model.Width() || own.Texts != nil ||
		own.Columns != nil && slices.Equal(own.Columns, model.Pipeline().Schema().Columns) {
		return false
	}
	if !model.Normalized() || model.Settings().Blend > 0 {
		return true
	}
	var b data.Batch[float32]
	sample := evenlySpaced(t.Len(), 5)
	if err := rows.Read(&b, sample); err != nil {
		return true // a later read reports the error
	}
	for k := range sample {
		if square := asm.Dot(b.Dense.Row(k), b.Dense.Row(k)); square != 0 && math.Abs(float64(square)-1) > 0.01 {
			return false
		}
	}
	return true
}
