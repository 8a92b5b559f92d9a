package gallery

// This file holds the record that ties saved embeddings to their model and rows.

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/internal/atomicfile"
	"github.com/evenness/evenness/internal/fromfile"
	"github.com/evenness/evenness/internal/identity"
)

// RecordPath returns where the record of the embeddings at path is.
func RecordPath(path string) string { return path + ".source.json" }

const recordVersion = 1

// A record says where some embeddings came from, by SHA-256 digests. Those of the
// rows and the embeddings are of values, not of files, so that a file may be saved
// again in another way. Ids and labels do not count, since no embedding depends on them.
type record struct {
	Version    int    `json:"format_version"`
	Model      string `json:"model"`
	Rows       string `json:"rows"`
	Embeddings string `json:"embeddings"`
	Blank      []int  `json:"blank,omitempty"` // the rows that have nothing to match
	Shard      Shard  `json:"shard,omitzero"`  // which part of some table the rows are
}

// newRecord returns the record of a model and a table, which may be nil.
func newRecord(ctx context.Context, model *dml.Model, t *data.Table) (*record, error) {
	rows := newDigest()
	if t != nil {
		if err := rows.addTable(ctx, t); err != nil {
			return nil, err
		}
	}
	return &record{Version: recordVersion, Model: model.Digest(), Rows: rows.String()}, nil
}

// isOlderDigest reports whether digest is that of model's file, by which earlier releases knew a model.
// They had no pretrained encoders.
func isOlderDigest(digest string, model *dml.Model) bool {
	var file bytes.Buffer
	return model.Pretrained() == nil && model.Write(&file) == nil &&
		slices.Contains(modelfile.Digests(file.Bytes()), digest)
}

// checkRecordPath refuses to replace anything but a record, since the user did not choose its name.
func checkRecordPath(path string) error {
	if info, err := os.Stat(path); err != nil || info.Size() == 0 {
		return nil
	}
	if r, err := loadRecord(path); err != nil || r.Embeddings == "" {
		return fmt.Errorf("%s: %w, and is not a record of embeddings; move it, or choose another output",
			path, fs.ErrExist)
	}
	return nil
}

func (r *record) save(path string) error {
	return atomicfile.Write(path, func(w io.Writer) error { return json.NewEncoder(w).Encode(r) })
}

func loadRecord(path string) (*record, error) {
	return fromfile.Read(path, func(file io.Reader) (*record, error) {
		r := new(record)
		if err := json.NewDecoder(io.LimitReader(file, data.MaxLine)).Decode(r); err != nil {
			return nil, fmt.Errorf("%w: it is not a record of embeddings (%v); remove it", data.ErrFormat, err)
		}
		if r.Version != recordVersion {
			return nil, fmt.Errorf("%w: the record has format %d, and this version reads %d",
				data.ErrFormat, r.Version, recordVersion)
		}
		return r, nil
	})
}

type digest struct {
	identity.Digest
	row []byte
}

func newDigest() *digest { return &digest{Digest: identity.NewDigest()} }

func (d *digest) addTable(ctx context.Context, t *data.Table) error {
	texts, err := t.Contents(ctx)
	if err != nil {
		return err
	}
	for _, column := range slices.Concat(texts, t.Categories) {
		for _, value := range column.Values {
			fmt.Fprintf(d, "%d:%s", len(value), value)
		}
	}
	rows := numbers(t)
	if t.Sparse != nil {
		rows = data.Sparse(t.Sparse)
	}
	if rows == nil {
		return nil
	}
	return d.addRows(ctx, rows)
}

func (d *digest) addRows(ctx context.Context, rows data.Rows) error {
	return data.EachBatch(ctx, rows, func(_ int, b *data.Batch[float32]) error {
		d.addBatch(b)
		return nil
	})
}

// addBatch adds each row's nonzeros with their columns, and then a mark, so that
// dense and sparse rows have the same digest. All NaNs count as one.
func (d *digest) addBatch(b *data.Batch[float32]) {
	const nan, endOfRow = 0x7fc00000, math.MaxUint64
	n, _ := b.Dims()
	for i := range n {
		var columns []int32
		var values []float32
		if b.IsSparse {
			columns, values = b.Sparse.Row(i)
		} else {
			values = b.Dense.Row(i)
		}
		d.row = d.row[:0]
		for j, v := range values {
			bits := math.Float32bits(v)
			if v != v {
				bits = nan
			}
			if b.IsSparse {
				j = int(columns[j])
			}
			if v != 0 {
				d.row = binary.LittleEndian.AppendUint64(d.row, uint64(j)<<32|uint64(bits))
			}
		}
		d.Write(binary.LittleEndian.AppendUint64(d.row, endOfRow))
	}
}

// digestingRows digests rows for one reader, which takes each once and in order.
type digestingRows struct {
	data.Rows
	digest *digest
}

func (r digestingRows) Read(b *data.Batch[float32], rows []int) error {
	err := r.Rows.Read(b, rows)
	if err == nil {
		r.digest.addBatch(b)
	}
	return err
}
