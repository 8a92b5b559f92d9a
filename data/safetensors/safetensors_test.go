package safetensors

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/tabletest"
)

func TestEncodeFollowsTheFormat(t *testing.T) {
	got, err := Encode(&File{
		Metadata: map[string]string{"k": "v"},
		Tensors: map[string]Tensor{
			"a": NewTensor([]uint8{7}), "b": NewTensor([]float64{1, 2}, 2), "c": NewTensor([]int32{}, 0, 3),
		},
	})
	header := `{"__metadata__":{"k":"v"},"a":{"dtype":"U8","shape":[],"data_offsets":[16,17]},` +
		`"b":{"dtype":"F64","shape":[2],"data_offsets":[0,16]},` +
		`"c":{"dtype":"I32","shape":[0,3],"data_offsets":[16,16]}}`
	want := tabletest.Safetensors(fmt.Sprintf("%-*s", (len(header)+7)/8*8, header), []float64{1, 2}, uint8(7))
	if err != nil || !bytes.Equal(got, want) {
		t.Fatalf("got %q, %v\nwant %q", got, err, want)
	}
	f, err := Decode(want)
	if err != nil || len(f.Tensors) != 3 || f.Metadata["k"] != "v" {
		t.Fatal(f, err)
	}
	if _, err := Values[float32](f.Tensors["b"]); err == nil {
		t.Error("F64 is read as float32")
	}
	for n := range want {
		_, err := Decode(want[:n])
		tabletest.CheckError(t, fmt.Sprint(n, " bytes"), err, data.ErrFormat)
	}
}

func TestDecodeRefuses(t *testing.T) {
	entry := func(name, dtype, shape, offsets string) string {
		return fmt.Sprintf(`%q:{"dtype":%q,"shape":[%s],"data_offsets":[%s]}`, name, dtype, shape, offsets)
	}
	a := entry("a", "U8", "4", "0,4")
	for says, entries := range map[string]string{
		"twice":        a + "," + a,
		"not start":    a + "," + entry("b", "U8", "2", "2,4"),
		"follow":       entry("a", "U8", "2", "0,2"),
		"cut short":    entry("a", "U8", "4", "0,1000000000000"),
		"takes 8":      entry("a", "F32", "2", "0,4"),
		"impossible":   entry("a", "F32", "2000000000,2000000000,2000000000", "0,4"),
		"unknown":      entry("a", "F31", "1", "0,4"),
		"__metadata__": `"__metadata__":{"k":1},` + a,
	} {
		_, err := Decode(tabletest.Safetensors("{"+entries+"}", int32(0)))
		tabletest.CheckError(t, says, err, data.ErrFormat, says)
	}
}

func TestReadTable(t *testing.T) {
	for dtype, values := range map[DType]any{
		"F16": []uint16{0x3e00, 0xc000}, "BF16": []uint16{0x3fc0, 0xc000}, F32: []float32{1.5, -2},
	} {
		header := fmt.Sprintf(`{"y":{"dtype":"I8","shape":[1],"data_offsets":[0,1]},`+
			`"e":{"dtype":%q,"shape":[1,2],"data_offsets":[1,%d]}}`, dtype, 1+2*sizes[dtype])
		table, err := ReadTable(tabletest.Safetensors(header, int8(-1), values), "x", data.ReadOptions{})
		tabletest.Check(t, string(dtype), table, err, `y["-1"] [[1.5 -2]]`)
	}
}
