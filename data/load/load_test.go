package load

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/tabletest"
)

func write(t *testing.T, dir, name string, contents []byte) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, contents, 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func gzipped(contents []byte) []byte {
	var b bytes.Buffer
	w, _ := gzip.NewWriterLevel(&b, gzip.BestSpeed)
	w.Write(contents)
	w.Close()
	return b.Bytes()
}

// generate writes one table in every format. Files that begin with x hold only
// its features, and those that begin with y only its labels.
func generate(t *testing.T) (dir string) {
	npy, little, big := tabletest.NPY, binary.LittleEndian, binary.BigEndian
	x, y := []float32{1, 0, 0, 2, 0.5, 0}, []int64{0, 1, 0}
	xs, ys := npy("<f4", "3, 2", x), npy("<i8", "3, 1", y)
	dir = t.TempDir()
	for name, contents := range map[string][]byte{
		"table.csv": []byte("label,a,b\ncafé,1,0\ntea,0,2\ncafé,0.5,0\n"),
		"table.jsonl": []byte(`{"label":"c","e":[1,0]}` + "\n" + `{"label":"t","e":[0,2]}` + "\n" +
			`{"label":"c","e":[0.5,0]}`),
		"table-one-based.svm":  []byte("0 1:1\n1 2:2\n0 1:0.5\n"),
		"table-zero-based.svm": []byte("# zero-based\n0 0:1\n1 1:2\n0 0:0.5\n"),
		"table.npz":            tabletest.Zip(map[string][]byte{"X.npy": xs, "y.npy": ys}),
		"table.safetensors": tabletest.Safetensors(`{"y":{"dtype":"I64","shape":[3],"data_offsets":[0,24]},`+
			`"X":{"dtype":"BF16","shape":[3,2],"data_offsets":[24,36]}}`, y, []uint16{0x3f80, 0, 0, 0x4000, 0x3f00, 0}),
		"x-f16.safetensors": tabletest.Safetensors(`{"e":{"dtype":"F16","shape":[3,2],"data_offsets":[0,12]}}`,
			[]uint16{0x3c00, 0, 0, 0x4000, 0x3800, 0}),
		"x.npy": xs,
		"x-csr.npz": tabletest.Zip(map[string][]byte{
			"format.npy": npy("|S3", "", []byte("csr")), "shape.npy": npy("<i8", "2,", []int64{3, 2}),
			"data.npy":   npy("<f4", "3,", []float32{1, 2, 0.5}),
			"indptr.npy": npy("<i4", "4,", []int32{0, 1, 2, 3}), "indices.npy": npy("<i4", "3,", []int32{0, 1, 0}),
		}),
		"x.fvecs":       tabletest.Bytes(little, int32(2), x[:2], int32(2), x[2:4], int32(2), x[4:]),
		"x-idx2":        tabletest.Bytes(big, []byte{0, 0, 0x0d, 2}, []int32{3, 2}, x),
		"x.txt":         []byte("1.0e+00 0\n0 2\n0.5 0\n"),
		"y-unicode.npy": npy("<U1", "3,", []rune("コtコ")),
		"y-idx1.gz":     gzipped(tabletest.Bytes(big, []byte{0, 0, 8, 1}, int32(3), []byte{0, 1, 0})),
		"y.txt":         []byte("c\nt\nc\n"),
		"y-pickled.npy": npy("|O", "3,", []byte("\x80\x04")),
	} {
		write(t, dir, name, contents)
	}
	return dir
}

// essence is a table's numbers, and for each row the first row of its class.
func essence(t *data.Table) string {
	classes := make([]int, len(t.Labels))
	for i, label := range t.Labels {
		classes[i] = slices.Index(t.Labels, label)
	}
	return fmt.Sprint(tabletest.Numbers(t), classes)
}

// checkFormats reads each file of dir in every way, and compares it with table.csv.
func checkFormats(t *testing.T, dir string) {
	want, err := File(filepath.Join(dir, "table.csv"), Options{})
	if err != nil {
		t.Fatal(err)
	}
	schema := want.Schema()
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path, opts := filepath.Join(dir, entry.Name()), Options{}
		switch entry.Name()[0] {
		case 'x':
			opts.LabelsFile = filepath.Join(dir, "y-unicode.npy")
		case 'y':
			opts.LabelsFile, path = path, filepath.Join(dir, "x.fvecs")
		}
		contents, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		withModel := opts
		withModel.Schema = &schema
		for way, read := range map[string]func() (*data.Table, error){
			"as a file":    func() (*data.Table, error) { return File(path, opts) },
			"with a model": func() (*data.Table, error) { return File(path, withModel) },
			"in a pipe": func() (*data.Table, error) {
				return Read(bytes.NewReader(contents), "standard input", opts)
			},
			"compressed": func() (*data.Table, error) {
				return Read(bytes.NewReader(gzipped(contents)), "standard input", opts)
			},
		} {
			got, err := read()
			if name := entry.Name() + " " + way; strings.Contains(name, "pickled") {
				tabletest.CheckError(t, name, err, data.ErrFormat, "astype(str)")
			} else if err != nil {
				t.Errorf("%s: %v", name, err)
			} else if essence(got) != essence(want) {
				t.Errorf("%s gives %s, not %s", name, essence(got), essence(want))
			}
		}
	}
}

func realData(t *testing.T, name string) string {
	if os.Getenv("EVENNESS_DATA") == "" {
		t.Skip("EVENNESS_DATA is not set")
	}
	return filepath.Join(os.Getenv("EVENNESS_DATA"), name)
}

func TestGeneratedFormatsAgree(t *testing.T) { checkFormats(t, generate(t)) }
func TestRealFormatsAgree(t *testing.T)      { checkFormats(t, realData(t, "formats")) }

func TestRealSetsNeedNoOptions(t *testing.T) {
	for name, want := range map[string][3]int{ // rows, numeric columns, classes
		"r52/train.tsv": {6532, 0, 52}, "ohsumed/train.tsv": {3357, 0, 23}, "godoc/train.tsv": {6572, 0, 327},
		"fashion/train.npz": {7443, 784, 10}, "office31/train.npz": {243, 2048, 31},
		"letter/train.csv": {16000, 16, 26},
	} {
		train, err := File(realData(t, name), Options{})
		if err != nil {
			t.Fatal(err)
		}
		schema := train.Schema()
		got := [3]int{train.Len(), schema.Numbers, len(slices.Compact(slices.Sorted(slices.Values(train.Labels))))}
		if got != want {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
		_, err = File(realData(t, strings.Replace(name, "train", "test", 1)),
			Options{ReadOptions: data.ReadOptions{Schema: &schema}})
		if err != nil {
			t.Error(err)
		}
	}
}

func TestFolder(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "tea/1.txt", []byte("green leaves"))
	table, err := File(dir, Options{})
	tabletest.Check(t, "folder", table, err, `id["tea/1.txt"] y["tea"] text:["green leaves"]`)
}

func TestNearLabelsAreReported(t *testing.T) {
	for other, notes := range map[string]int{"Tea": 1, "tea.": 1, "tea": 0, "teas": 0} {
		table, err := Read(strings.NewReader("label,u\ntea,1\n"+other+",2\n"), "in", Options{})
		if err != nil || len(table.Notes) != notes || table.Labels[1] != other {
			t.Errorf("%s: %+v, %v", other, table, err)
		}
	}
}

func TestBzip2(t *testing.T) {
	const file = "\x42\x5a\x68\x39\x31\x41\x59\x26\x53\x59\xe4\x54\x0e\xa9\x00\x00\x01\x58\x00\x00\x10\x40" +
		"\x00\x38\x10\x20\x00\x21\x80\x0c\x02\xc7\x36\xe2\xee\x48\xa7\x0a\x12\x1c\x8a\x81\xd5\x20" // "1 2:3\n"
	table, err := Read(strings.NewReader(file), "a.bz2", Options{})
	tabletest.Check(t, "bzip2", table, err, `y["1"] [[0 3]]`)
}

func TestBadFiles(t *testing.T) {
	dir := generate(t)
	x := filepath.Join(dir, "x.npy")
	_, err := File(x, Options{})
	tabletest.CheckError(t, "no labels", err, data.ErrColumns, x, "Options.LabelsFile")
	_, err = File(x, Options{LabelsFile: write(t, dir, "short", []byte("a\nb\n"))})
	tabletest.CheckError(t, "too few labels", err, data.ErrFormat, "2 labels", "3 rows")
	_, err = File(x, Options{ReadOptions: data.ReadOptions{Labels: data.LabelsOptional, Ignore: []string{"1"}}})
	tabletest.CheckError(t, "an option that cannot apply", err, data.ErrColumns, "Options.Ignore")
	_, err = File(filepath.Join(dir, "absent"), Options{})
	tabletest.CheckError(t, "no file", err, fs.ErrNotExist, "absent")

	long := gzipped(bytes.Repeat([]byte("a,1,2\n"), 30000))
	for says, contents := range map[string][]byte{
		"no rows":     tabletest.NPY("<f8", "0,", []byte{}),
		"Parquet":     []byte("PAR1\x15\x04"),
		"spreadsheet": tabletest.Zip(map[string][]byte{"xl/workbook.xml": nil}),
		"twice":       gzipped(long),
		"cut short":   long[:len(long)-9],
		"damaged":     long[:30],
		"a model":     tabletest.Safetensors(`{"__metadata__":{"format_version":"1","checksum":"0"}}`),
	} {
		_, err := Read(bytes.NewReader(contents), "in",
			Options{ReadOptions: data.ReadOptions{Labels: data.LabelsOptional}})
		tabletest.CheckError(t, says, err, data.ErrFormat, "in: ", says)
	}
}

func TestUnpackingStopsAtTheLimit(t *testing.T) {
	if testing.Short() {
		t.Skip("unpacks tens of megabytes")
	}
	var zeros bytes.Buffer
	w := gzip.NewWriter(&zeros)
	w.Write(make([]byte, 8<<20))
	w.Close()
	// Members of a gzip file follow one another: these make 8 GiB.
	in, err := newInput(bytes.NewReader(bytes.Repeat(zeros.Bytes(), 1024)), "in.gz")
	if err != nil {
		t.Fatal(err)
	}
	n, err := io.Copy(io.Discard, in)
	tabletest.CheckError(t, "8 GiB of zeros", err, data.ErrLimit, "unpack it first")
	if n > 3*data.UnpackAllowance {
		t.Errorf("it unpacked %d bytes first", n)
	}
}
