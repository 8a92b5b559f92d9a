// Package tabletest helps to test the readers: it prints a table on one line,
// and writes small files byte by byte, without the packages under test.
package tabletest

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/evenness/evenness/data"
)

// Numbers returns t's numbers, whether it is dense or sparse.
func Numbers(t *data.Table) (rows [][]float32) {
	for i := range t.Len() {
		if t.Numbers != nil {
			rows = append(rows, t.Numbers.Row(i))
		} else if t.Sparse != nil {
			rows = append(rows, make([]float32, t.Schema().Numbers))
			columns, values := t.Sparse.Row(i)
			for k, j := range columns {
				rows[i][j] = values[k]
			}
		}
	}
	return rows
}

// Describe spells out the parts that t has, such as `y["a"] [u v][[1 2]]`.
func Describe(t *data.Table) string {
	var parts []string
	add := func(format string, args ...any) { parts = append(parts, fmt.Sprintf(format, args...)) }
	if t.IDs != nil {
		add("id%q", t.IDs)
	}
	if t.Labels != nil {
		add("y%q", t.Labels)
	}
	if t.Columns != nil {
		add("%v%v", t.Columns, Numbers(t))
	} else if Numbers(t) != nil {
		add("%v", Numbers(t))
	}
	for _, column := range t.Categories {
		add("%s=%q", column.Name, column.Values)
	}
	for _, column := range t.Texts {
		add("%s:%q", column.Name, column.Values)
	}
	return strings.Join(parts, " ")
}

// Check fails the test unless a reader gave the table that want describes.
func Check(t *testing.T, name string, table *data.Table, err error, want string) {
	t.Helper()
	if err != nil {
		t.Errorf("%s: %v", name, err)
	} else if got := Describe(table); got != want {
		t.Errorf("%s:\n got %.300s\nwant %.300s", name, got, want)
	}
}

// CheckError fails the test unless err is of the given kind and says each of parts.
func CheckError(t *testing.T, name string, err, kind error, parts ...string) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Errorf("%s: got %v, want %q", name, err, kind)
		return
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("%s: %q does not say %q", name, err, part)
		}
	}
}

// Allocated returns the bytes that f allocates.
func Allocated(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// Bytes encodes values one after another.
func Bytes(order binary.ByteOrder, values ...any) (b []byte) {
	for _, v := range values {
		var err error
		if b, err = binary.Append(b, order, v); err != nil {
			panic(err)
		}
	}
	return b
}

// NPY returns a version 1 npy file in C order, with a type such as "<f4" and a shape such as "2, 3".
func NPY(descr, shape string, values any) []byte {
	var order binary.ByteOrder = binary.LittleEndian
	if descr[0] == '>' {
		order = binary.BigEndian
	}
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }\n", descr, shape)
	start := Bytes(binary.LittleEndian, []byte("\x93NUMPY\x01\x00"), uint16(len(header)), []byte(header))
	return append(start, Bytes(order, values)...)
}

// Fortran marks a file that NPY returned as being in Fortran order.
func Fortran(npy []byte) []byte { return bytes.Replace(npy, []byte("False"), []byte("True "), 1) }

// Zip returns a compressed archive of the given members.
func Zip(members map[string][]byte) []byte {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for name, contents := range members {
		f, _ := w.Create(name) // writing to memory cannot fail
		f.Write(contents)
	}
	w.Close()
	return b.Bytes()
}

// Safetensors returns a file with the given header and elements.
func Safetensors(header string, values ...any) []byte {
	return Bytes(binary.LittleEndian, append([]any{uint64(len(header)), []byte(header)}, values...)...)
}
