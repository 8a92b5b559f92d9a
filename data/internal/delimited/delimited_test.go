package delimited

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/tabletest"
)

func readString(text string, opts data.ReadOptions) (*data.Table, error) {
	return Read(strings.NewReader(text), "in.csv", opts)
}

func TestAsPeopleSaveIt(t *testing.T) {
	const want = `y["a" "b" "a"] [u v][[1.5 2] [-3 0.25] [5 6]]`
	for name, text := range map[string]string{
		"clean":              "label,u,v\na,1.5,2\nb,-3,0.25\na,5,6\n",
		"no last newline":    "label,u,v\na,1.5,2\nb,-3,0.25\na,5,6",
		"mark before quote":  "\ufeff\"label\",\"u\",\"v\"\n\"a\",1.5,2\n\"b\",-3,0.25\n\"a\",5,6\n",
		"CRLF":               "label,u,v\r\na,1.5,2\r\nb,-3,0.25\r\na,5,6\r\n",
		"CR":                 "label,u,v\ra,1.5,2\rb,-3,0.25\ra,5,6\r",
		"CR CR LF":           "label,u,v\r\r\na,1.5,2\r\r\nb,-3,0.25\r\r\na,5,6\r\r\n",
		"decimal commas":     "label;u;v\na;1,5;2\nb;-3;0,25\na;5;6\n",
		"tabs":               "label\tu\tv\na\t1.5\t2\nb\t-3\t0.25\na\t5\t6\n",
		"bars":               "label|u|v\na|1.5|2\nb|-3|0.25\na|5|6\n",
		"spaces":             "label  u    v\n a     1.5  2\n b     -3   0.25\n a     5    6\n",
		"numpy.savetxt":      "# label u v\na 1.5 2\nb -3 0.25\na 5 6\n",
		"padded cells":       "Label , u, v\na , 1.5, 2\nb , -3, 0.25\na , 5, 6\n",
		"title":              "Survey, May\nlabel,u,v\na,1.5,2\nb,-3,0.25\na,5,6\n",
		"padded title":       "Survey,,\n,,\nlabel,u,v\na,1.5,2\nb,-3,0.25\na,5,6\n",
		"blank rows":         "\nlabel,u,v\n\na,1.5,2\n,,\nb,-3,0.25\n  \na,5,6\n\n",
		"trailing separator": "label,u,v,\na,1.5,2,\nb,-3,0.25,\na,5,6,\n",
		"label last":         "u,v,species\n1.5,2,a\n-3,0.25,b\n5,6,a\n",
		"exponents":          "# label,u,v\na,1.5e0,+2\nb,−3,2.5E-1\na,5.,6.000000000000000000e+00\n",
	} {
		table, err := readString(text, data.ReadOptions{})
		tabletest.Check(t, name, table, err, want)
		table, err = Read(iotest.OneByteReader(strings.NewReader(text)), "in.csv", data.ReadOptions{})
		tabletest.Check(t, name+" through a slow pipe", table, err, want)
	}
	for name, text := range map[string]string{
		"pandas":       ",label,u,v\n1,a,1.5,2\n2,b,-3,0.25\n3,a,5,6\n",
		"pandas twice": ",Unnamed: 0,label,u,v\n1,7,a,1.5,2\n2,8,b,-3,0.25\n3,9,a,5,6\n",
		"R":            "\"label\",\"u\",\"v\"\n\"1\",\"a\",1.5,2\n\"2\",\"b\",-3,0.25\n\"3\",\"a\",5,6\n",
		"patient_id":   "patient_id,label,u,v\n1,a,1.5,2\n2,b,-3,0.25\n3,a,5,6\n",
	} {
		table, err := readString(text, data.ReadOptions{})
		tabletest.Check(t, name, table, err, want)
		if err == nil && !slices.Equal(table.Keys, []string{"1", "2", "3"}) {
			t.Errorf("%s: the keys are %q", name, table.Keys)
		}
	}
}

func TestCells(t *testing.T) {
	long := strings.Repeat("word ", 20000) + "end"
	for _, c := range []struct{ name, text, want string }{
		{"labels as given", "label,u\n-1,1\n+1,2\n16777217,3\n16777216,4\n007,5\n=1+1,6\n",
			`y["-1" "+1" "16777217" "16777216" "007" "=1+1"] [u][[1] [2] [3] [4] [5] [6]]`},
		{"gaps", "label,u,v\na,,NaN\nb,NA,1\n", `y["a" "b"] [v][[NaN] [1]]`},
		{"no header", "a,1,2\nb,3,4\n", `y["a" "b"] [[1 2] [3 4]]`},
		{"quotes", "label,text\na,\"one, \"\"two\"\"\nthree\"\nb,5\" nail\n",
			`y["a" "b"] text:["one, \"two\"\nthree" "5\" nail"]`},
		{"quotes and tabs in a text", "a\t\"Hi\" he said\nb\t\"open\tto the end\na\tno more\n",
			`y["a" "b" "a"] text:["\"Hi\" he said" "\"open\tto the end" "no more"]`},
		{"numeric labels", "1\tgood food\n0\tbad wine\n", `y["1" "0"] text:["good food" "bad wine"]`},
		{"text first", "good food\t1\nbad wine\t0\n", `y["1" "0"] text:["good food" "bad wine"]`},
		{"title over texts", "Report\t\na\tgood food\nb\tbad wine\n", `y["a" "b"] text:["good food" "bad wine"]`},
		{"empty first text", "a\t\na\tgood food\nb\tbad wine\n", `y["a" "a" "b"] text:["" "good food" "bad wine"]`},
		{"line over 64 KiB", "a\t" + long + "\nb\tshort one\n", fmt.Sprintf(`y["a" "b"] text:[%q "short one"]`, long)},
	} {
		table, err := readString(c.text, data.ReadOptions{})
		tabletest.Check(t, c.name, table, err, c.want)
	}
}

func TestBadFiles(t *testing.T) {
	for _, c := range []struct {
		text string
		kind error
		says string
	}{
		{"", data.ErrFormat, "no rows"},
		{"label,u,v\n", data.ErrFormat, "no rows"},
		{"label,u\na,1\ncaf\xe9,2\n", data.ErrFormat, "line 3: malformed data: it is not UTF-8"},
		{"\xff\xfel\x00a\x00", data.ErrFormat, "iconv"},
		{"label,u,v\na,1,2\nb,3\na,5,6\n", data.ErrFormat, "line 3: malformed data: it has 2 cells"},
		{"label,u\na,1\nb,oops\na,3\n", data.ErrFormat,
			`line 3: malformed data: column "u" should hold numbers, but here it has "oops"`},
		{"label,u\na,1.5\nb,\"1,23,4\"\n", data.ErrFormat, `"1,23,4"`},
		{"label,u\na,1\n,2\n", data.ErrFormat, "line 3: malformed data: column \"label\" has no label"},
		{"label,text\na,fine text\nb,\"never closed\na,more text\n", data.ErrFormat,
			"line 3: malformed data: a quote opens"},
		{"u,v\n1,2\n3,4\n", data.ErrColumns, `Options.Label, or give Options.LabelsFile. The columns are "u", "v"`},
		{"u,kind,site\n1,a,x\n2,b,y\n", data.ErrColumns, `"kind" (text), "site" (text)`},
		{"label,u,u\na,1,2\n", data.ErrColumns, `two columns are named "u"`},
		{"label,u\na,\nb,NA\n", data.ErrColumns, `no column of features; left out: "u" (empty)`},
	} {
		_, err := readString(c.text, data.ReadOptions{})
		tabletest.CheckError(t, strconv.Quote(c.text), err, c.kind, "in.csv: ", c.says)
	}
}

func TestNotes(t *testing.T) {
	table, err := readString("Sales\nlabel,u,v\na,1,2\nb,3,4\nTotal,4,6\n", data.ReadOptions{})
	if err != nil || table.Len() != 2 || len(table.Notes) != 2 || !strings.Contains(table.Notes[0], "line 1") ||
		!strings.Contains(table.Notes[1], "line 5") {
		t.Fatalf("%+v, %v", table, err)
	}
	if got := table.Where(1); got != "in.csv: line 4" {
		t.Error(got)
	}
}

// endless repeats a byte for ever.
type endless byte

func (e endless) Read(b []byte) (int, error) {
	for i := range b {
		b[i] = byte(e)
	}
	return len(b), nil
}

func TestLimits(t *testing.T) {
	if testing.Short() {
		t.Skip("reads tens of megabytes")
	}
	_, err := Read(endless('x'), "in.csv", data.ReadOptions{})
	tabletest.CheckError(t, "endless line", err, data.ErrLimit, "line 1")
	_, err = Read(strings.NewReader("a"+strings.Repeat(",1", data.MaxColumns)), "in.csv", data.ReadOptions{})
	tabletest.CheckError(t, "too many columns", err, data.ErrLimit, "columns")
}

func TestRowsBeyondTheSample(t *testing.T) {
	var text strings.Builder
	const rows, cols = 3000, 100 // more than one block
	for i := range rows {
		fmt.Fprintf(&text, "c%d%s\n", i%7, strings.Repeat(","+strconv.Itoa(i), cols))
	}
	table, err := readString(text.String(), data.ReadOptions{})
	if err != nil || table.Len() != rows {
		t.Fatal(err)
	}
	for i := range rows {
		if row := table.Numbers.Row(i); row[0] != float32(i) || row[cols-1] != float32(i) || table.Lines[i] != i+1 {
			t.Fatalf("row %d, on line %d, is %v", i, table.Lines[i], row)
		}
	}
}

func TestReadLabels(t *testing.T) {
	for _, text := range []string{"a, b\n2\n", "\ufeffLabel\r\na, b\r\n\r\n\"2\"", ",label\n0,\"a, b\"\n1,2\n"} {
		got, err := ReadLabels(strings.NewReader(text), "y.txt")
		if err != nil || !slices.Equal(got, []string{"a, b", "2"}) {
			t.Errorf("%q gives %q, %v", text, got, err)
		}
	}
}

func BenchmarkRead(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	var text []byte
	for i := range 2000 {
		text = fmt.Appendf(text, "\nc%d", i%10)
		for range 500 {
			text = fmt.Appendf(text, ",%.6f", random.NormFloat64())
		}
	}
	b.SetBytes(int64(len(text)))
	for s := string(text); b.Loop(); {
		if _, err := readString(s, data.ReadOptions{}); err != nil {
			b.Fatal(err)
		}
	}
}
