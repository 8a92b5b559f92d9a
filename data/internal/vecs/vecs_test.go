package vecs

import (
	"bytes"
	"encoding/binary"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/tabletest"
)

func readValues(name string, values ...any) (*data.Table, error) {
	b := tabletest.Bytes(binary.LittleEndian, values...)
	return Read(bytes.NewReader(b), int64(len(b)), name, data.ReadOptions{Labels: data.LabelsOptional})
}

func TestTypes(t *testing.T) {
	table, err := readValues("standard input", int32(2), []float32{1.5, 2}, int32(2), []float32{3, -4})
	tabletest.Check(t, "fvecs", table, err, "[[1.5 2] [3 -4]]")
	table, err = readValues("x.IVECS.gz", []int32{1, -7, 1, 8})
	tabletest.Check(t, "ivecs", table, err, "[[-7] [8]]")
}

func TestBadFiles(t *testing.T) {
	for says, values := range map[string][]int32{
		"cut short":           {},
		"whole rows of 2":     {2, 0, 0, 2, 0},
		"of 4294967295":       {-1, 0},
		"row 2 has 3 numbers": {1, 0, 3, 0, 0, 0},
		"not rows":            {0, 0},
	} {
		_, err := readValues("x.fvecs", values)
		tabletest.CheckError(t, says, err, data.ErrFormat, says)
	}
}
