package gallery

// This file writes embeddings as .npy, CSV or JSON Lines.

import (
	"bufio"
	"context"
	"encoding/csv"
	"encoding/json"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/npy"
	"github.com/evenness/evenness/internal/formula"
)

// writers holds the formats, by extension.
var writers = map[string]func(ctx context.Context, w io.Writer, t *data.Table, z data.Rows) error{
	".npy":    writeNPY,
	".csv":    writeCSV,
	".jsonl":  writeJSON,
	".ndjson": writeJSON,
	".copy":   writeCopy,
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

func writeNPY(ctx context.Context, w io.Writer, _ *data.Table, z data.Rows) error {
	return npy.WriteRows(ctx, w, z)
}

// each calls use with every row's index and embedding, in order.
func each(ctx context.Context, z data.Rows, use func(i int, z []float32) error) error {
	return data.EachBatch(ctx, z, func(first int, b *data.Batch[float32]) (err error) {
		n, _ := b.Dims()
		for k := 0; k < n && err == nil; k++ {
			err = use(first+k, b.Dense.Row(k))
		}
		return err
	})
}

// componentNames returns the headings of an embedding's m columns.
func componentNames(m int) []string {
	names := make([]string, m)
	for j := range names {
		names[j] = "z" + strconv.Itoa(j+1)
	}
	return names
}

func writeCSV(ctx context.Context, w io.Writer, t *data.Table, z data.Rows) error {
	var record []string
	var columns [][]string
	if t.IDs != nil {
		record, columns = append(record, "id"), append(columns, t.IDs)
	}
	if t.Labels != nil {
		record, columns = append(record, "label"), append(columns, t.Labels)
	}
	_, m := z.Dims()
	record = append(record, componentNames(m)...)
	out := csv.NewWriter(w)
	if err := out.Write(record); err != nil {
		return err
	}
	err := each(ctx, z, func(i int, z []float32) error {
		record = record[:0]
		for _, column := range columns {
			record = append(record, formula.Guard(column[i]))
		}
		for _, v := range z {
			record = append(record, strconv.FormatFloat(float64(v), 'g', -1, 32))
		}
		return out.Write(record)
	})
	if err != nil {
		return err
	}
	out.Flush()
	return out.Error()
}

func writeJSON(ctx context.Context, w io.Writer, t *data.Table, z data.Rows) error {
	out := bufio.NewWriter(w)
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	err := each(ctx, z, func(i int, z []float32) error {
		return encoder.Encode(struct {
			ID        string    `json:"id,omitempty"`
			Label     string    `json:"label,omitempty"`
			Embedding []float32 `json:"embedding"`
		}{cell(t.IDs, i), cell(t.Labels, i), z})
	})
	if err != nil {
		return err
	}
	return out.Flush()
}

// cell returns row i of a column that a table may lack.
func cell(column []string, i int) string {
	if column == nil {
		return ""
	}
	return column[i]
}

// restore undoes two changes that t may have had since it was written to path: a spreadsheet
// may have reordered its columns, and its ids and labels may be guarded against being run as
// formulas.
func restore(t *data.Table, path string, hasOwnLabels bool) {
	at := data.MatchColumns(t.Columns, componentNames(len(t.Columns)))
	if !slices.Contains(at, -1) && !slices.IsSorted(at) {
		for i := range t.Len() {
			moved := slices.Clone(t.Numbers.Row(i))
			for j, from := range at {
				t.Numbers.Set(i, j, moved[from])
			}
		}
	}
	if extension(path) != ".csv" {
		return
	}
	guarded := [][]string{t.IDs}
	if hasOwnLabels {
		guarded = append(guarded, t.Labels)
	}
	for _, column := range guarded {
		for i, text := range column {
			column[i] = formula.Unguard(text)
		}
	}
}
