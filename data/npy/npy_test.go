package npy

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"slices"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/tabletest"
)

var (
	npy        = tabletest.NPY
	unlabelled = data.ReadOptions{Labels: data.LabelsOptional}
)

func read(b []byte) (*data.Table, error) {
	return Read(bytes.NewReader(b), int64(len(b)), "x.npy", unlabelled)
}

func readArchive(b []byte, opts data.ReadOptions) (*data.Table, error) {
	return ReadArchive(bytes.NewReader(b), int64(len(b)), "x.npz", opts)
}

func TestArrays(t *testing.T) {
	v1 := npy("<f4", "2, 2", []float32{1, 2, 3, 4})
	v3 := slices.Concat([]byte("\x93NUMPY\x03\x00"), v1[8:10], []byte{0, 0}, v1[10:])
	for _, c := range []struct {
		name string
		file []byte
		want string
	}{
		{"version 3", v3, "[[1 2] [3 4]]"},
		{"big-endian", npy(">f8", "1, 2", []float64{1.5, -2}), "[[1.5 -2]]"},
		{"Fortran", tabletest.Fortran(npy("<i2", "2, 3", []int16{1, 4, 2, 5, 3, -6})), "[[1 2 3] [4 5 -6]]"},
		{"Fortran in three dimensions", tabletest.Fortran(npy("|u1", "2, 2, 2", []uint8{0, 4, 2, 6, 1, 5, 3, 7})),
			"[[0 1 2 3] [4 5 6 7]]"},
		{"float16", npy("<f2", "1, 7", []uint16{0x3c00, 0xc100, 0x7bff, 0x0001, 0x0400, 0x7c00, 0x7e00}),
			"[[1 -2.5 65504 5.9604645e-08 6.1035156e-05 +Inf NaN]]"},
		{"Python 2", npy("|i1", "3L, 1L", []int8{-1, 0, 1}), "[[-1] [0] [1]]"},
		{"unsigned", npy("<u8", "1,", []uint64{1 << 63}), "[[9.223372e+18]]"},
		{"bool", npy("|b1", "1, 2", []bool{true, false}), "[[1 0]]"},
		{"empty", npy("<f8", "0,", []float64{}), ""},
		{"texts", npy(">U2", "2,", []rune("é\x00ココ")), `text:["é" "ココ"]`},
	} {
		table, err := read(c.file)
		tabletest.Check(t, c.name, table, err, c.want)
	}
	b := npy("<f4", "3,", []float32{1, 2, 3})
	table, err := Read(bytes.NewReader(b), int64(len(b)), "q.npy",
		data.ReadOptions{Labels: data.LabelsOptional, Schema: &data.Schema{Numbers: 3}})
	tabletest.Check(t, "one query", table, err, "[[1 2 3]]")
}

func TestLabels(t *testing.T) {
	for want, b := range map[string][]byte{
		"[16777217 -9007199254740993]": npy("<i8", "2, 1", []int64{1<<24 + 1, -1<<53 - 1}),
		"[1 0 0.1]":                    npy("<f4", "3,", []float32{1, float32(math.Copysign(0, -1)), 0.1}),
		"[a bc]":                       npy("|S2", "2,", []byte("a\x00bc")),
	} {
		if got, err := ReadLabels(bytes.NewReader(b), int64(len(b)), "y.npy"); err != nil || fmt.Sprint(got) != want {
			t.Errorf("got %v, %v, want %s", got, err, want)
		}
	}
	for says, b := range map[string][]byte{
		"argmax":      npy("|u1", "1, 2", []byte{0, 2}),
		"row 2":       npy("<f8", "2,", []float64{1, math.NaN()}),
		"astype(str)": npy("|O", "2,", []byte("\x80\x04")),
	} {
		_, err := ReadLabels(bytes.NewReader(b), int64(len(b)), "y.npy")
		tabletest.CheckError(t, says, err, data.ErrFormat, "y.npy", says)
	}
}

func TestBadArraysAreRefusedCheaply(t *testing.T) {
	for _, c := range []struct {
		file []byte
		kind error
		says string
	}{
		{npy("<f4", "250000000, 1000", []byte{}), data.ErrLimit, "may have"},
		{npy("<f4", "99999999999999999999,", []byte{}), data.ErrLimit, "shape"},
		{npy("<f4", "2, 4294967296, 4294967296", []byte{}), data.ErrLimit, "shape"},
		{npy("<f4", "100000, 1000", []byte{1}), data.ErrFormat, "cut short"},
		{npy("<f4", "3, 0", []byte{}), data.ErrFormat, "not rows"},
		{npy("<f4", "", []float32{1}), data.ErrFormat, "single value"},
		{npy("<c8", "1,", []float32{1, 2}), data.ErrFormat, "astype"},
		{[]byte("\x93NUMPY\x02\x00\xff\xff\xff\x7f"), data.ErrLimit, "header"},
		{[]byte("\x93NUMPY\x09\x00\x00\x00\x00\x00"), data.ErrFormat, "version 9"},
	} {
		var err error
		if n := tabletest.Allocated(func() { _, err = read(c.file) }); n > 1<<20 {
			t.Errorf("%q takes %d bytes", c.file, n)
		}
		tabletest.CheckError(t, string(c.file), err, c.kind, c.says)
	}
	whole := npy("<f4", "2, 2", []float32{1, 2, 3, 4})
	for n := range whole {
		_, err := read(whole[:n])
		tabletest.CheckError(t, fmt.Sprint(n, " bytes"), err, data.ErrFormat)
	}
}

func TestWriteAlignsTheElements(t *testing.T) {
	var b bytes.Buffer
	if err := Write(&b, []int64{7, 8}, 2); err != nil {
		t.Fatal(err)
	}
	want := fmt.Sprintf("\x93NUMPY\x01\x00\x76\x00%-117s\n",
		"{'descr': '<i8', 'fortran_order': False, 'shape': (2,), }")
	want += string(tabletest.Bytes(binary.LittleEndian, []int64{7, 8}))
	if b.String() != want {
		t.Errorf("got %q", b.String())
	}
}

func TestArchives(t *testing.T) {
	x, y := npy("<f4", "2, 1", []float32{1, 2}), npy("<i4", "2,", []int32{7, 8})
	const want = `y["7" "8"] [[1] [2]]`
	type files = map[string][]byte
	for name, members := range map[string]files{
		"unrelated members": {
			"X.npy": x, "y.npy": y, "notes.txt": {1}, "meta.npy": npy("|O", "", []byte{}), "ids.npy": {2},
		},
		"unnamed":        {"arr_0.npy": x, "arr_1.npy": y},
		"the only other": {"embeddings.npy": x, "Labels.npy": y},
	} {
		table, err := readArchive(tabletest.Zip(members), data.ReadOptions{})
		tabletest.Check(t, name, table, err, want)
	}
	several := tabletest.Zip(files{"a.npy": x, "b.npy": x, "c.npy": y, "id.npy": y})
	table, err := readArchive(several, data.ReadOptions{Label: "c", Columns: []string{"b"}})
	tabletest.Check(t, "named", table, err, `id["7" "8"] `+want)
	_, err = readArchive(several, data.ReadOptions{Label: "c"})
	tabletest.CheckError(t, "ambiguous", err, data.ErrColumns, "Options.Columns", `"b"`)
	_, err = readArchive(tabletest.Zip(files{"X.npy": x, "y.npy": npy("|u1", "1,", []byte{1})}), data.ReadOptions{})
	tabletest.CheckError(t, "too few labels", err, data.ErrFormat, "has 2 rows")

	table, err = readArchive(zip64(x, 0, uint64(len(x))), unlabelled)
	tabletest.Check(t, "zip64", table, err, "[[1] [2]]")
	damaged := zip64(x, 0, uint64(len(x)))
	damaged[30+len("X.npy")+len(x)-1] ^= 1
	_, err = readArchive(damaged, unlabelled)
	tabletest.CheckError(t, "a flipped bit", err, data.ErrFormat, "checksum")
	_, err = readArchive(zip64(make([]byte, 1<<17), 8, 1<<40), unlabelled)
	tabletest.CheckError(t, "a member that claims a terabyte", err, data.ErrLimit, "unpacks")
}

// zip64 returns an archive of one member, whose sizes are in a zip64 field.
func zip64(member []byte, method uint16, size uint64) []byte {
	name, sum, elsewhere := []byte("X.npy"), crc32.ChecksumIEEE(member), []uint32{math.MaxUint32, math.MaxUint32}
	local := tabletest.Bytes(binary.LittleEndian, []byte("PK\x03\x04"), []uint16{45, 0, method, 0, 0}, sum, elsewhere,
		[]uint16{5, 0}, name, member)
	directory := tabletest.Bytes(binary.LittleEndian, []byte("PK\x01\x02"), []uint16{45, 45, 0, method, 0, 0}, sum,
		elsewhere,
		[]uint16{5, 20, 0, 0, 0}, []uint32{0, 0}, name, []uint16{1, 16}, size, uint64(len(member)))
	end := tabletest.Bytes(binary.LittleEndian, []byte("PK\x05\x06"), []uint16{0, 0, 1, 1}, uint32(len(directory)),
		uint32(len(local)), uint16(0))
	return slices.Concat(local, directory, end)
}

func sparse(format string, shape []int64, values []float64, indices map[string][]int32) []byte {
	members := map[string][]byte{
		"format.npy": npy("|S3", "", []byte(format)),
		"shape.npy":  npy("<i8", "2,", shape),
		"data.npy":   npy("<f8", fmt.Sprint(len(values), ","), values),
	}
	for name, v := range indices {
		members[name+".npy"] = npy("<i4", fmt.Sprint(len(v), ","), v)
	}
	return tabletest.Zip(members)
}

func TestSparse(t *testing.T) {
	type at = map[string][]int32
	shape := []int64{3, 4}
	for name, b := range map[string][]byte{
		"csr, unsorted": sparse("csr", shape, []float64{2, 1, 3}, at{"indptr": {0, 2, 2, 3}, "indices": {2, 0, 1}}),
		"csc": sparse("csc",
			shape, []float64{1, 3, 2}, at{"indptr": {0, 1, 2, 3, 3}, "indices": {0, 2, 0}}),
		"coo, with repeats": sparse("coo", shape, []float64{1, 2, 1, 2}, at{"row": {2, 0, 0, 2}, "col": {1, 2, 0, 1}}),
		"coords":            sparse("coo", shape, []float64{1, 2, 3}, at{"coords": {0, 0, 2, 0, 2, 1}}),
	} {
		table, err := readArchive(b, unlabelled)
		tabletest.Check(t, name, table, err, "[[1 0 2 0] [0 0 0 0] [0 3 0 0]]")
		if err == nil && table.Sparse == nil {
			t.Errorf("%s is not sparse", name)
		}
	}
	for says, b := range map[string][]byte{
		"tocsr":    sparse("dia", shape, nil, nil),
		"no array": sparse("csr", shape, nil, nil),
		"-1":       sparse("coo", shape, []float64{1}, at{"row": {-1}, "col": {0}}),
		"shape":    sparse("coo", shape, []float64{1}, at{"row": {0}, "col": {4}}),
		"fit":      sparse("csr", shape, []float64{1}, at{"indptr": {0, 2, 0, 1}, "indices": {0}}),
	} {
		_, err := readArchive(b, unlabelled)
		tabletest.CheckError(t, says, err, data.ErrFormat, says)
	}
	for _, shape := range [][]int64{{data.MaxRows, 1}, {1, data.MaxSparseColumns + 1}} {
		_, err := readArchive(sparse("coo", shape, nil, at{"row": {}, "col": {}}), unlabelled)
		tabletest.CheckError(t, fmt.Sprint(shape), err, data.ErrLimit)
	}
}
