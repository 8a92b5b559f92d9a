package npy

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/tabletest"
)

var withoutLabels = data.ReadOptions{Labels: data.LabelsOptional}

func TestOpenReadsRowsOnDemand(t *testing.T) {
	const rows, cols = 40, 2 * 2500 // several runs
	values := make([]float64, rows*cols)
	for k := range values {
		values[k] = float64(k)
	}
	file := tabletest.NPY(">f8", "40, 2, 2500", values)
	table, err := Open(bytes.NewReader(file), int64(len(file)), "x.npy", withoutLabels)
	if err != nil || table.Numbers != nil || table.Len() != rows {
		t.Fatal(table, err)
	}
	wanted := []int{39, 3, 3}
	for i := range 30 {
		wanted = append(wanted, i)
	}
	var b data.Batch[float32]
	if err := table.OnDisk.Read(&b, wanted); err != nil {
		t.Fatal(err)
	}
	for k, i := range wanted {
		for j, v := range b.Dense.Row(k) {
			if v != float32(i*cols+j) {
				t.Fatalf("row %d, column %d is %v", i, j, v)
			}
		}
	}

	var copied bytes.Buffer
	if err := WriteRows(t.Context(), &copied, table.OnDisk); err != nil {
		t.Fatal(err)
	}
	again, err := Read(&copied, int64(copied.Len()), "copy.npy", withoutLabels)
	if err != nil ||
		!slices.EqualFunc(again.Numbers.Data(), values, func(a float32, b float64) bool { return float64(a) == b }) {
		t.Errorf("WriteRows did not copy the rows: %v", err)
	}
}

func TestOpenChecksTheSize(t *testing.T) {
	file := tabletest.NPY("<f4", "3, 2", []float32{1, 2, 3, 4, 5})
	_, err := Open(bytes.NewReader(file), int64(len(file)), "x.npy", withoutLabels)
	tabletest.CheckError(t, "short", err, data.ErrFormat, "x.npy", "cut short")

	// Far more numbers than a table in memory may have, in a file that then turns out to be shorter.
	file = tabletest.NPY("<f4", "90000000, 1000", make([]float32, 1000))
	table, err := Open(bytes.NewReader(file), 1<<40, "x.npy", withoutLabels)
	if err != nil {
		t.Fatal(err)
	}
	tabletest.CheckError(t, "shrunk",
		table.OnDisk.Read(new(data.Batch[float32]), []int{0, 1}), data.ErrFormat, "x.npy: row 2")

	file = tabletest.NPY("<f4", "900000000, 1", []float32{})
	if _, err := Open(bytes.NewReader(file), 1<<40, "x.npy", withoutLabels); !errors.Is(err, data.ErrLimit) {
		t.Errorf("too many rows: %v", err)
	}
}

func TestOpenReadsFortranOrderAtOnce(t *testing.T) {
	file := tabletest.Fortran(tabletest.NPY("<f4", "2, 2", []float32{1, 2, 3, 4}))
	table, err := Open(bytes.NewReader(file), int64(len(file)), "x.npy", withoutLabels)
	tabletest.Check(t, "Fortran", table, err, "[[1 3] [2 4]]")
	if err == nil && len(table.Notes) != 1 {
		t.Errorf("notes: %q", table.Notes)
	}
}
