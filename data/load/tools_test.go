package load

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/tabletest"
)

// rows joins what line makes of 0 to n−1, under a header.
func rows(header string, n int, line func(i int) string) []byte {
	text := header
	for i := range n {
		text += line(i) + "\n"
	}
	return []byte(text)
}

var unlabelled = data.ReadOptions{Labels: data.LabelsOptional}

func mustRead(t *testing.T, contents []byte, opts data.ReadOptions) *data.Table {
	t.Helper()
	table, err := readBytes(contents, opts)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func TestVectorsAsToolsWriteThem(t *testing.T) {
	const want = `y["a" "b"] [[0.5 -1] [2 30]]`
	for name, text := range map[string]string{
		"pandas":     "label,embedding\na,\"[0.5, -1.0]\"\nb,\"[2.0, 30.0]\"\n",
		"pgvector":   "label,v\na,\"[0.5,-1]\"\nb,\"[2,3e1]\"\n",
		"PostgreSQL": "v;kind\n{0.5,-1};a\n{2,30};b\n",
		"NumPy":      "label,v\na,\"[ 0.5\n -1. ]\"\nb,[ 2. 30.]\n",
		"NumPy scalars": "label,v\na,\"[np.float32(0.5), np.float32(-1.0)]\"\n" +
			"b,\"[np.float32(2.0), np.float32(30.0)]\"\n",
		"PyTorch": "label,v\na,\"tensor([0.5, -1.], device='cuda:0')\"\n" +
			"b,\"tensor([2., 30.], device='cuda:0')\"\n",
		"tabs":          "a\t[0.5, -1]\nb\t[2, 30]\n",
		"beside a text": "text,label,tokens,v\nhot tea,a,2,\"[0.5, -1]\"\ncold milk,b,2,\"[2, 30]\"\n",
		"JSON strings":  `{"label": "a", "v": "[0.5,-1]"}` + "\n" + `{"label": "b", "v": "[2,30]"}`,
		"tokenized": `{"label": "a", "input_ids": [7, 8, 9], "embedding": [0.5, -1]}` + "\n" +
			`{"label": "b", "input_ids": [7, 8], "embedding": [2, 30]}`,
		"a JSON list": "\ufeff[\r\n  {\"label\": \"a\", \"note\": \"],\\\"\", \"v\": [\r\n0.5,\r\n-1]}," +
			"\r\n  {\"label\": \"b\", \"v\": [2, 30]}\r\n]\r\n",
	} {
		table, err := readBytes([]byte(text), data.ReadOptions{})
		tabletest.Check(t, name, table, err, want)
		if err == nil {
			model := table.Schema()
			table, err = readBytes([]byte(text), data.ReadOptions{Schema: &model})
			tabletest.Check(t, name+" with its model", table, err, want)
		}
	}
	table, err := readBytes([]byte("[[0.5, -1], [NaN, 30]]"), unlabelled)
	tabletest.Check(t, "a list of lists", table, err, "[[0.5 -1] [NaN 30]]")

	table, err = readBytes([]byte("label,v\na,0.5 -1.5 0\nb,\"2.0,3.5,0\"\n"), data.ReadOptions{})
	tabletest.Check(t, "no brackets", table, err, `y["a" "b"] [[0.5 -1.5 0] [2 3.5 0]]`)

	const mixed = "label,age,v\na,3,\"[1.5, 2]\"\n"
	model := mustRead(t, []byte(mixed), data.ReadOptions{Columns: []string{"age", "v"}}).Schema()
	table, err = readBytes([]byte(mixed), data.ReadOptions{Schema: &model})
	tabletest.Check(t, "beside a number", table, err, `y["a"] [age v[0] v[1]][[3 1.5 2]]`)
	if got := model.DescribeFeatures(); got != `3 numbers ("age", "v")` {
		t.Errorf("the features are described as %s", got)
	}
}

func TestNestedFields(t *testing.T) {
	const path = "response.data.0.embedding"
	text := []byte(`{"id": "r1", "meta": {"kind": "a"}, "response": {"data": [{"index": 0, "embedding": [1, 2]}]}}`)
	_, err := readBytes(text, unlabelled)
	tabletest.CheckError(t, "no path", err, data.ErrColumns, `Options.Columns = "`+path+`"`)
	model := mustRead(t, text, data.ReadOptions{Label: "meta.kind", Columns: []string{path}}).Schema()
	table, err := readBytes(text, data.ReadOptions{Schema: &model})
	tabletest.Check(t, "the model's path", table, err, `id["r1"] y["a"] [[1 2]]`)
}

func TestSkippedItemsAreNoted(t *testing.T) {
	opts := data.ReadOptions{Labels: data.LabelsOptional, Columns: []string{"data.0.v"}}
	notes := mustRead(t, []byte(`{"data": [{"v": [1, 2]}, {"v": [3, 4]}]}`), opts).Notes
	if !strings.Contains(strings.Join(notes, ""), `first item of the list "data" is read; `+
		`to make a row of each, use jq -c '.data[]'`) {
		t.Errorf("the notes are %q", notes)
	}
}

func TestListsThatAreCategories(t *testing.T) {
	for _, cell := range []string{"(0.5, 9.5]", "[1, 2]"} {
		table, err := readBytes(fmt.Appendf(nil, "label,u,c\na,1,%q\nb,2,%[1]q\n", cell), data.ReadOptions{})
		tabletest.Check(t, cell, table, err, fmt.Sprintf(`y["a" "b"] [u][[1] [2]] c=[%q %[1]q]`, cell))
	}
}

func TestLabelsAsToolsWriteThem(t *testing.T) {
	flags := tabletest.NPY("|u1", "3, 3", []byte{0, 1, 1, 1, 0, 0, 0, 0, 0})
	for _, c := range []struct{ name, text, want string }{
		{"multi-hot CSV", "text,label\na b,\"[0, 1, 1]\"\nc d,[1. 0. 0.]\ne f,\"[False, False, False]\"\n",
			"[[1 2] [0] []]"},
		{"multi-hot by another name", "text,tags\na b,\"[0, 1, 1]\"\nc d,\"[1, 0, 0]\"\n", "[[1 2] [0]]"},
		{"multi-hot JSON", `[{"text": "a", "label": [0, 1.0, 1]}, {"text": "b", "label": [true, false, false]}]`,
			"[[1 2] [0]]"},
		{"multi-hot npz", string(tabletest.Zip(map[string][]byte{"X.npy": flags, "y.npy": flags})), "[[1 2] [0] []]"},
		{"multi-hot without brackets", "label,u\n0 1 1,1\n1;0;0,2\n", "[[1 2] [0]]"},
		{"one-hot", `[{"text": "a", "label": [0, 1]}, {"text": "b", "label": [1, 0]}]`, "[[1] [0]]"},
		{"the tags 0 and 1",
			`[{"text": "a", "label": [0, 1]}, {"text": "b", "label": [1]}, {"text": "c", "label": []}]`,
			"[[0 1] [1] []]"},
		{"NA among words", "label,u\nNA,1\nEU,2\n", "[[NA] [EU]]"},
		{"fastText", "__label__a hot, sweet tea\n__label__a __label__b\tmilk\nsoup __label__b\n",
			"[[__label__a] [__label__a __label__b] [__label__b]]"},
		{"fastText's labels in a table", "__label__a __label__b,hot tea\n__label__b,cold milk\n",
			"[[__label__a __label__b] [__label__b]]"},
		{"a row without tags", "1,2 1:5\n 2:3\n2 1:1\n", "[[1 2] [] [2]]"},
		{"a line of counts", "2 4 3\n1,2 1:5\n0 2:3\n", "[[1 2] [0]]"},
	} {
		table, err := readBytes([]byte(c.text), data.ReadOptions{})
		if err != nil {
			t.Errorf("%s: %v", c.name, err)
		} else if got := fmt.Sprint(table.LabelSets()); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
	table, err := readBytes([]byte("label,u\n1,1\nNA,2\n"), unlabelled)
	tabletest.Check(t, "NA among numbers", table, err, `y["1" ""] [u][[1] [2]]`)
	table, err = readBytes([]byte("2 4 3\n1 1:5\n0 2:3\n"), data.ReadOptions{})
	tabletest.Check(t, "the counts give the base and width", table, err, `y["1" "0"] [[0 5 0 0] [0 0 3 0]]`)
	table, err = readBytes([]byte("__label__a hot, sweet tea\r\n\r\nsoup __label__b\r\n"), data.ReadOptions{})
	tabletest.Check(t, "fastText's text", table, err, `y["__label__a" "__label__b"] text:["hot, sweet tea" "soup"]`)
}

func TestHeadersThatCountFromZero(t *testing.T) {
	for text, want := range map[string]int{
		"0,1,2,3,4\n7,-3,2,9,1\n": 1, "0,1,target\n7,8,1\n": 1, "target,0,1,2\n1,0.5,2,3\n": 1, "0,1,2\n0.5,1,2\n": 1,
		"0,1,2\n7,8,9\n": 2, "a,0,1,2,3,4\na,5,6,7,8,9\n": 2,
	} {
		if got := mustRead(t, []byte(text), unlabelled).Len(); got != want {
			t.Errorf("%q has %d rows, want %d", text, got, want)
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	encoded := base64.StdEncoding.EncodeToString(tabletest.Bytes(binary.LittleEndian,
		[]float32{0.1, -0.2, 0.3, 0.4, 0.5}))
	offset := tabletest.NPY("<f8", "2, 1", []float64{1.7e9 + 1, 1.7e9 + 5})
	for _, c := range []struct {
		name, text string
		kind       error
		says       string
	}{
		{"in", `{"label": "a", "embedding": "` + encoded + `"}`, data.ErrColumns, "base64"},
		{"in", "label,embedding\na," + encoded, data.ErrColumns, "base64"},
		{"in", "label,u,embedding\na,1," + encoded, data.ErrColumns, "base64"},
		{"in", "label,v\na,[0.1 0.2 ... 0.9]\n", data.ErrFormat, "tolist"},
		{"in", "label,v\na,[0.1 0.2]\nb,[0.1 0.2 0.3]\n", data.ErrFormat, `line 3: column "v"`},
		{"in", `[{"label": "a", "v": [1, 2]}, {"label": "b", "v": [1`, data.ErrFormat,
			"row 2: malformed data: it is cut short"},
		{"in", `[{"label": "a", "v": [1, 2]}] [{}]`, data.ErrFormat, "more follows"},
		{"in", "label,u\n1,1\nNA,2\n", data.ErrFormat, "line 3: malformed data: it has no label"},
		{"in", "__label__a tea\nmilk\n", data.ErrFormat, "line 2"},
		{"in", "3 4 3\n1 1:5\n", data.ErrFormat, "promises 3 rows"},
		{"in", "1 4 3\n1 9:5\n", data.ErrFormat, "promises 4 columns"},
		{"in", "label,t\na,1700000001.5\nb,1700000004\n", data.ErrLimit, "float32's rounding"},
		{"in", `[{"label": "a", "t": 1700000001.5}, {"label": "b", "t": 1700000004}]`, data.ErrLimit,
			"float32's rounding"},
		{"in", string(tabletest.Zip(map[string][]byte{"X.npy": offset, "y.npy": offset})), data.ErrLimit,
			"float32's rounding"},
		{"in", string(tabletest.Zip(map[string][]byte{"archive/data.pkl": nil})), data.ErrFormat, "PyTorch"},
		{"in", "\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20", data.ErrFormat, "PyTorch"},
		{"in", "IxF2\x10\x00\x00\x00\x02\x00\x00\x00\x00\x00\x00\x00", data.ErrFormat, "FAISS"},
		{"in", "IHNf\x00\x03\x00\x00\x02\x00\x00\x00\x00\x00\x00\x00", data.ErrFormat, "FAISS"},
		{"in.fbin", "\x01\x00\x00\x00\x01\x00\x00\x00\x00\x00\x80\x3f", data.ErrFormat, ".fbin file"},
		{"in", string(tabletest.NPY("<V2", "1, 1", []uint16{0x3f80})), data.ErrFormat, "bfloat16"},
		{"in", string(tabletest.Safetensors(`{"X":{"dtype":"F8_E4M3","shape":[1,1],"data_offsets":[0,1]},`+
			`"y":{"dtype":"U8","shape":[1],"data_offsets":[1,2]}}`, []byte{1, 1})), data.ErrFormat, "F8_E4M3"},
	} {
		_, err := Read(strings.NewReader(c.text), c.name, Options{})
		tabletest.CheckError(t, strconv.Quote(c.text), err, c.kind, c.says)
	}
}

func TestRoundingBesideOtherFeatures(t *testing.T) {
	for text, want := range map[string]int{
		"label,t,u\na,1700000001,1\nb,1700000004,2\n": 1,
		"label,t,u\na,1700000001,1\nb,1700090004,2\n": 0,
		"label,t,u\na,1700000001,1\nb,1700000001,2\n": 0,
	} {
		if got := mustRead(t, []byte(text), data.ReadOptions{}).Warnings; len(got) != want {
			t.Errorf("%q gives the warnings %q", text, got)
		}
	}
}

func TestPickledIDsAreNoted(t *testing.T) {
	x := tabletest.NPY("<f4", "1, 1", []float32{1})
	file := tabletest.Zip(map[string][]byte{
		"X.npy": x, "y.npy": x, "ids.npy": tabletest.NPY("|O", "1,", []byte("\x80\x04")),
	})
	notes := mustRead(t, file, data.ReadOptions{}).Notes
	if len(notes) != 1 || !strings.Contains(notes[0], "astype(str)") {
		t.Errorf("the notes are %q", notes)
	}
}

func TestCompressedNameKeepsItsType(t *testing.T) {
	for _, name := range []string{"a.ivecs.gz", "a.ivecs.bz2"} {
		file := gzipped(tabletest.Bytes(binary.LittleEndian, []int32{2, 7, -3}))
		table, err := Read(bytes.NewReader(file), name, Options{ReadOptions: unlabelled})
		tabletest.Check(t, name, table, err, "[[7 -3]]")
	}
}

func TestGroupsAndTimes(t *testing.T) {
	opts := data.ReadOptions{Group: "ward", Time: "day"}
	column := func(values ...int64) []byte { return tabletest.NPY("<i8", "2, 1", values) }
	for name, file := range map[string][]byte{
		"CSV": []byte("label,Ward,day,u\n0,7,1970-01-03,1\n1,8.0,2 Jan 1970,2\n"),
		"JSON": []byte(`[{"label": 0, "ward": 7, "day": "1970-01-03T00:00:00Z", "u": 1},
			{"label": 1, "ward": "8", "day": "1970-01-02", "u": 2}]`),
		"npz": tabletest.Zip(map[string][]byte{"y.npy": column(0, 1), "ward.npy": column(7, 8),
			"day.npy": column(2, 1), "u.npy": column(1, 2)}),
	} {
		table := mustRead(t, file, opts).Subset([]int{1, 0})
		got := fmt.Sprint(table.Groups, table.Times, tabletest.Numbers(table), table.Categories)
		if got != "[8 7] [1 2] [[2] [1]] []" {
			t.Errorf("%s: got %s", name, got)
		}
		_, err := readBytes(file, data.ReadOptions{Group: "typo", Columns: []string{"u"}})
		tabletest.CheckError(t, name, err, data.ErrColumns, `Options.Group = "typo"`)
	}
	opts.Schema = &data.Schema{Numbers: 1, Columns: []string{"u"}}
	_, err := readBytes([]byte("label,u\na,1\n"), opts)
	tabletest.CheckError(t, "a test file without them", err, data.ErrColumns, "Options.Group")
	opts.Labels = data.LabelsOptional
	mustRead(t, []byte("u\n1\n"), opts)

	for text, says := range map[string]string{
		"a,7,01/02/2021,1": "2021-03-04", "a,7,,1": "not a time", "a,,5,1": "no group",
	} {
		_, err := readBytes([]byte("label,ward,day,u\n"+text), data.ReadOptions{Group: "ward", Time: "day"})
		tabletest.CheckError(t, text, err, data.ErrFormat, "in: line 2", says)
	}
}

func TestPairsOfTextsLoadAsColumns(t *testing.T) {
	opts := data.ReadOptions{Labels: data.LabelsIfNamed, Text: []string{"anchor", "positive"}}
	for _, text := range []string{
		"anchor,positive\na b,c d\n", "anchor\tpositive\na b\tc d\n", `{"anchor": "a b", "positive": "c d"}`,
	} {
		table, err := readBytes([]byte(text), opts)
		tabletest.Check(t, text, table, err, `anchor:["a b"] positive:["c d"]`)
	}
}
