package gallery

// This file writes embeddings in the text format of PostgreSQL's COPY, for a pgvector column.
//
// A line is a row's id, label, text and embedding, between tabs. \N is NULL, which stands for a label or a
// text that the table lacks. COPY reads only data, and a backslash escapes whatever would end a value.

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/evenness/evenness/data"
)

// maxVector is the most numbers that pgvector's type holds.
const maxVector = 16000

var copyEscaper = strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\n", `\n`, "\r", `\r`)

// withIDs returns t with ids, which are its rows' names, or else their numbers from 1.
func withIDs(t *data.Table) *data.Table {
	named := *t
	named.IDs = t.RowNames()
	for i := len(named.IDs); i < t.Len(); i++ {
		named.IDs = append(named.IDs, strconv.Itoa(i+1))
	}
	return &named
}

func writeCopy(ctx context.Context, w io.Writer, t *data.Table, z data.Rows) error {
	if _, width := z.Dims(); width > maxVector {
		return fmt.Errorf("an embedding of %d numbers is %w for pgvector, which holds %d; use a model with no blend",
			width, data.ErrLimit, maxVector)
	}
	for i := range t.Len() {
		if text := t.IDs[i] + cell(t.Labels, i) + t.Text(i); strings.Contains(text, "\x00") || !utf8.ValidString(text) {
			return fmt.Errorf("%s: %w: PostgreSQL's text cannot hold a zero byte, or what is not UTF-8",
				t.Where(i), data.ErrFormat)
		}
	}
	var line []byte
	add := func(text string, isNull bool) {
		if isNull {
			line = append(line, `\N`...)
		}
		line = append(append(line, copyEscaper.Replace(text)...), '\t')
	}
	return each(ctx, z, func(i int, z []float32) error {
		line = line[:0]
		add(t.IDs[i], false)
		add(cell(t.Labels, i), cell(t.Labels, i) == "")
		add(t.Text(i), t.Texts == nil)
		line = append(line, '[')
		for _, v := range z {
			line = append(strconv.AppendFloat(line, float64(v), 'g', -1, 32), ',')
		}
		line = append(line[:len(line)-1], "]\n"...)
		_, err := w.Write(line)
		return err
	})
}
