package fuzz

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"math"
	"os"
	"path/filepath"
	"runtime/metrics"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/data/load"
	"github.com/evenness/evenness/data/npy"
	"github.com/evenness/evenness/data/safetensors"
)

// checkAllocation fails the test if read allocates out of proportion to its input.
func checkAllocation(t *testing.T, input []byte, read func()) {
	allowed := uint64(8<<20 + 4096*len(input))
	if bytes.HasPrefix(input, []byte("BZh")) { // a few bytes of bzip2 can fill the allowance
		allowed += 32 * data.UnpackAllowance
	}
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	before := sample[0].Value.Uint64()
	read()
	metrics.Read(sample)
	if sample[0].Value.Uint64()-before > allowed {
		t.Fatalf("%d bytes of input took %d", len(input), sample[0].Value.Uint64()-before)
	}
}

func npyOf[T npy.Element](values []T, shape ...int) []byte {
	var b bytes.Buffer
	npy.Write(&b, values, shape...)
	return b.Bytes()
}

// npzOf packs input, which is names and contents in turn with "//" between
// them, so that mutations reach the members instead of failing their checksums.
func npzOf(input []byte) []byte {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for parts := bytes.SplitN(input, []byte("//"), 16); len(parts) >= 2; parts = parts[2:] {
		if f, err := w.CreateHeader(&zip.FileHeader{Name: string(parts[0]) + ".npy"}); err == nil {
			f.Write(parts[1])
		}
	}
	w.Close()
	return b.Bytes()
}

// The ways in which FuzzTables presents its input.
const (
	asStream = iota
	asMembers
	asLIBSVM
	asJSONLines
	asBvecs
	asFolder
	asLabels
	presentations
)

var readOptions = []data.ReadOptions{
	{},
	{Labels: data.LabelsOptional},
	{Label: "1", Text: []string{"2"}},
	{ID: "id", Categorical: []string{"u"}, Ignore: []string{"v"}},
	{Columns: []string{"v", "text"}},
	{Labels: data.LabelsOptional, Schema: &data.Schema{Label: "1", Numbers: 2, Base: data.OneBased}},
	{Labels: data.LabelsOptional, Schema: &data.Schema{Label: "1", Texts: []string{"text"}}},
	{Schema: &data.Schema{
		Numbers: 2, Columns: []string{"v", "u"}, Categories: []string{"kind"}, Texts: []string{"text"},
	}},
	{Labels: data.LabelsIfNamed, Header: data.WithHeader, LabelSeparator: ";", TextSeparator: "|"},
	{Header: data.WithoutHeader, Schema: &data.Schema{Numbers: 2, Array: "v"}},
	{Group: "kind", Time: "u"},
	{Labels: data.LabelsOptional, Columns: []string{"a.0.v"}},
	{Schema: &data.Schema{Label: "1", Numbers: 1, Counters: []int{0}}},
}

func addTableSeeds(f *testing.F) {
	const csv = "id,label,u,v,kind,text\n1,a,1,2.5,x,\"green, \"\"hot\"\"\ntea\"\n2,b,,4,x,緑茶 cup\n"
	x, y := npyOf([]float32{1, 2, 3, 4}, 2, 2), npyOf([]int64{0, 1}, 2)
	members := func(parts ...string) []byte { return []byte(strings.Join(parts, "//")) }
	format := strings.Replace(string(npyOf([]uint8("c"))), "|u1", "|S3", 1)
	sparse := func(rest string, parts ...string) []byte {
		shape := string(npyOf([]int64{2, 2}, 2))
		return members(append(parts, "format", format+rest, "shape", shape, "data", string(y))...)
	}
	tensors, _ := safetensors.Encode(&safetensors.File{Tensors: map[string]safetensors.Tensor{
		"X": {DType: "BF16", Shape: []int{1, 2}, Data: []byte{0, 64, 128, 63}},
		"y": safetensors.NewTensor([]int32{7}, 1),
	}})
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	w.Write([]byte(csv))
	w.Close()
	images := []byte{0, 0, 8, 2, 0, 0, 0, 2, 0, 0, 0, 1, 5, 6}
	for way, inputs := range [presentations][][]byte{
		asStream: {
			[]byte(csv), []byte("\ufeffTitle\r\n;u;v\r\na;1,5;2\r\n"), []byte("a\tgreen tea\nb\tblack tea\n"),
			packed.Bytes(), x, tensors, images,
			npzOf(members("X", string(x), "y", string(y))), {1, 0, 0, 0, 0, 0, 128, 63},
			[]byte("__label__a __label__b\tgreen tea\nmilk __label__b\n"),
			[]byte("label,u,v\n[0 1 1],1,\"[0.5, 1]\"\n[1 0 0],2,{2 3}\n"),
			[]byte(`[{"label": [0, 1], "a": [{"v": [1, NaN]}], "v": "[1,2]", "kind": "\"]", "u": "2021-03-04"}]`),
			[]byte("[[1,2],[3,4]]"),
			[]byte("a,0,1\nb,1,1\na,2,3\nb,3,1\na,4,1\nb,5,1\na,6,1\nb,7,1\na,8,1\nb,9,1\n"),
		},
		asMembers: {
			members("X", string(x), "y", string(y), "id", string(y)), sparse("oo", "row", string(y), "col", string(y)),
			sparse("sr", "indices", string(y), "indptr", string(npyOf([]int64{0, 1, 2}, 3))),
		},
		asLIBSVM: {[]byte("+1 qid:2 2:0.5 1:1 # c\n2,3 0:nan\n"), []byte("2 3 4\n1,2 0:1\n 2:1\n")},
		asJSONLines: {
			[]byte(`{"id":1,"label":["a"],"u":NaN,"v":[1,2],"kind":null,"text":"tea"}`),
			[]byte("[1,2]\n[3,4]"),
		},
		asBvecs:  {{2, 0, 0, 0, 1, 2}},
		asFolder: {[]byte("green\r\ntea")},
		asLabels: {y, images, []byte(",label\n0,a\n")},
	} {
		for _, input := range inputs {
			for options := range readOptions {
				f.Add(input, uint8(way), uint8(options))
			}
		}
	}
}

// FuzzTables gives any bytes to every reader. Each must return one of the
// documented errors, or a consistent table whose features are finite.
func FuzzTables(f *testing.F) {
	addTableSeeds(f)
	f.Fuzz(func(t *testing.T, input []byte, way, options uint8) {
		opts := readOptions[int(options)%len(readOptions)]
		var table *data.Table
		var err error
		checkAllocation(t, input, func() { table, err = readAs(t, way%presentations, input, opts) })
		if err != nil && !errors.Is(err, data.ErrFormat) &&
			!errors.Is(err, data.ErrLimit) && !errors.Is(err, data.ErrColumns) {
			t.Fatalf("an error of no documented kind: %v", err)
		}
		if table != nil {
			checkTable(t, table, opts)
		}
	})
}

func readAs(t *testing.T, way uint8, input []byte, opts data.ReadOptions) (*data.Table, error) {
	switch way {
	case asMembers:
		input = npzOf(input)
	case asFolder:
		return load.File(filepath.Dir(filepath.Dir(fileOf(t, input))), load.Options{ReadOptions: opts})
	case asLabels:
		return nil, load.Relabel(&data.Table{Labels: make([]string, 2)}, fileOf(t, input))
	}
	name := map[uint8]string{asLIBSVM: ".svm", asJSONLines: ".jsonl", asBvecs: ".bvecs"}[way]
	return load.Read(bytes.NewReader(input), "in"+name, load.Options{ReadOptions: opts})
}

// fileOf writes input to the only file of a new folder's only subfolder, and returns its path.
func fileOf(t *testing.T, input []byte) string {
	path := filepath.Join(t.TempDir(), "a", "1")
	if err := errors.Join(os.Mkdir(filepath.Dir(path), 0o700), os.WriteFile(path, input, 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func checkTable(t *testing.T, table *data.Table, opts data.ReadOptions) {
	n, schema := table.Len(), table.Schema()
	lengths := []int{len(table.RowNames()), len(table.Labels), len(table.Lines), len(table.Groups), len(table.Times)}
	for _, column := range slices.Concat(table.Categories, table.Texts) {
		lengths = append(lengths, len(column.Values))
	}
	if slices.ContainsFunc(lengths, func(length int) bool { return length != 0 && length != n }) || n == 0 ||
		opts.Labels == data.LabelsRequired && table.Labels == nil ||
		schema.Columns != nil && len(schema.Columns) != schema.Numbers {
		t.Fatalf("%d rows, with columns of %v and the schema %+v", n, lengths, schema)
	}
	if schema.Numbers > 1<<12 {
		return // only slow
	}
	_, rows, err := feature.FitTransform(table.Subset([]int{0, n - 1}), feature.Options{FillMissing: true, NGrams: 3})
	if err != nil {
		return
	}
	var b data.Batch[float32]
	if err := rows.Read(&b, []int{1}); err != nil {
		t.Fatal(err)
	}
	if b.IsSparse {
		_, values := b.Sparse.Row(0)
		checkFinite32(t, values)
	} else {
		checkFinite32(t, b.Dense.Row(0))
	}
}

func checkFinite32(t *testing.T, values []float32) {
	if slices.ContainsFunc(values, func(v float32) bool { return math.IsNaN(float64(v - v)) }) {
		t.Fatalf("not finite: %v", values)
	}
}
