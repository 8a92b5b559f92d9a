package feature

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/tabletest"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/mat"
)

var keepRare = Options{KeepRare: true}

var nan = float32(math.NaN())

func texts(values ...string) *data.Table {
	return &data.Table{Texts: []data.TextColumn{{Name: "text", Values: values}}}
}

// all returns every row, as dense numbers.
func all(t *testing.T, rows data.Rows, err error) (x [][]float32, sparse bool) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	n, _ := rows.Dims()
	indices := make([]int, n)
	for i := range indices {
		indices[i] = i
	}
	var b data.Batch[float32]
	if err := rows.Read(&b, indices); err != nil {
		t.Fatal(err)
	}
	if b.IsSparse {
		return tabletest.Numbers(&data.Table{Sparse: &b.Sparse}), true
	}
	return tabletest.Numbers(&data.Table{Numbers: &b.Dense}), false
}

func fit(t *testing.T, table *data.Table, opts Options) (*Pipeline, [][]float32) {
	t.Helper()
	p, rows, err := FitTransform(table, opts)
	x, _ := all(t, rows, err)
	return p, x
}

func transform(t *testing.T, p *Pipeline, table *data.Table) [][]float32 {
	t.Helper()
	rows, err := p.Transform(table)
	x, _ := all(t, rows, err)
	return x
}

func TestWordsOfFormat2(t *testing.T) {
	for _, c := range []struct {
		text   string
		nGrams int
		want   string
	}{
		{"It's a Go_1.24 E-1042 test", 0, "it go_1 24 1042 test"},
		{"ÉCOLE Москва ＧＯ２", 0, "école москва go2"},
		{"हिन्दी भाषा", 0, "हिन्दी भाषा"},
		{"我爱茶。go語", 0, "我 我爱 爱 爱茶 茶 go 語"},
		{"コーヒーを", 0, "コー ーヒ ヒー ーを"},
		{"ชาดี 커피는", 0, "ชา าด ดี 커피 피는"},
		{"Thé ok", 3, "thé #<th #thé #hé> ok #<ok #ok>"},
		{"ok\xff", 5, "ok"},
	} {
		var got []string
		eachWord(c.text, c.nGrams, nil, func(word []byte) { got = append(got, string(word)) })
		if strings.Join(got, " ") != c.want {
			t.Errorf("%q gives %q, want %s", c.text, got, c.want)
		}
	}
}

// corpus returns texts whose words follow a long-tailed distribution.
func corpus(rows, length int) []string {
	zipf := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.2, 2, 20000)
	values := make([]string, rows)
	for i := range values {
		for range i % length {
			values[i] += fmt.Sprintf("w%d the ", zipf.Uint64())
		}
	}
	return values
}

func TestTfidfFollowsTheFormula(t *testing.T) {
	values := corpus(300, 20)
	total, having := map[string]int{}, map[string]int{}
	counts := make([]map[string]int, len(values))
	for i, text := range values {
		counts[i] = map[string]int{}
		for word := range strings.FieldsSeq(strings.ReplaceAll(text, "the", "")) {
			total[word]++
			counts[i][word]++
			if counts[i][word] == 1 {
				having[word]++
			}
		}
	}
	p, x := fit(t, texts(values...), Options{Vocabulary: 100, KeepRare: true})
	names := p.Names()
	for word, count := range total {
		if slices.Contains(names, word) {
			continue
		}
		k := slices.IndexFunc(names, func(kept string) bool {
			return total[kept] < count || total[kept] == count && kept > word
		})
		if k >= 0 || len(names) != 100 {
			t.Fatalf("%s is left out of %v", word, names)
		}
	}
	for i := range values {
		want, length := make([]float64, len(names)), 0.0
		for j, word := range names {
			if c := counts[i][word]; c > 0 {
				want[j] = (1 + math.Log(float64(c))) * (1 + math.Log(301/float64(1+having[word])))
				length = math.Hypot(length, want[j])
			}
		}
		for j := range want {
			if !(math.Abs(float64(x[i][j])-want[j]/max(length, 1)) < 2e-7) {
				t.Fatalf("row %d has %v for %s, want %v", i, x[i][j], names[j], want[j]/length)
			}
		}
	}

	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, threads := range []int{1, 3} {
		runtime.GOMAXPROCS(threads)
		_, again := fit(t, texts(values...), Options{Vocabulary: 100, KeepRare: true})
		if !slices.EqualFunc(x, again, slices.Equal) ||
			!slices.EqualFunc(x, transform(t, p, texts(values...)), slices.Equal) {
			t.Errorf("the features differ with %d threads", threads)
		}
	}
}

func TestNGramsMatchTypos(t *testing.T) {
	for nGrams, want := range map[int]bool{0: false, 3: true} {
		p, _ := fit(t, texts("connection refused", "connection lost"), Options{NGrams: nGrams})
		if columns, _, err := p.Text("conection", nil); err != nil || len(columns) > 0 != want {
			t.Errorf("with n = %d, a typo has the features %v, %v", nGrams, columns, err)
		}
	}
}

func TestGapsInVectors(t *testing.T) {
	sparse := mat.NewCSR[float32](2)
	sparse.AppendRow([]int32{0, 1}, []float32{1, 6})
	sparse.AppendRow([]int32{1}, []float32{nan})
	sparse.AppendRow(nil, nil)
	for _, table := range []*data.Table{
		{Sparse: sparse}, {Numbers: mat.FromSlice(3, 2, []float32{1, 6, 0, nan, 0, 0})},
	} {
		table.Source, table.Lines, table.Columns = "in.csv", []int{2, 3, 4}, []string{"v[0]", "v[1]"}
		_, err := Fit(table, Options{})
		tabletest.CheckError(t, "a gap", err, ErrMissing, `in.csv: line 3: column "v[1]"`, "Options.FillMissing")
		_, rows, err := FitTransform(table, Options{FillMissing: true})
		x, isSparse := all(t, rows, err)
		if fmt.Sprint(x) != "[[1 6] [0 3] [0 0]]" || isSparse != (table.Sparse != nil) {
			t.Errorf("got %v, sparse: %v", x, isSparse)
		}
		if isFinite(tabletest.Numbers(table)[1][1]) {
			t.Error("filling changed the table")
		}
	}
	_, err := Identity(1).WithFillMissing().Vector([]float32{float32(math.Inf(1))})
	tabletest.CheckError(t, "infinity", err, ErrNotFinite, "column 1")
}

func TestColumnsAreMatchedByName(t *testing.T) {
	p, _ := fit(t, &data.Table{Numbers: mat.New[float32](1, 2), Columns: []string{"u", "v"}}, Options{})
	test := &data.Table{Numbers: mat.FromSlice(1, 3, []float32{2, 9, 1}), Columns: []string{"V", "id", "u"}}
	if got := fmt.Sprint(transform(t, p, test)); got != "[[1 2]]" {
		t.Error(got)
	}
	for says, table := range map[string]*data.Table{
		`a column "v"`: {Numbers: mat.New[float32](1, 2), Columns: []string{"u", "w"}},
		"file has 3":   {Numbers: mat.New[float32](1, 3)},
		"file has 0":   texts("tea"),
	} {
		_, err := p.Transform(table)
		tabletest.CheckError(t, says, err, data.ErrColumns, says)
	}
}

func mixed(ages []float32, sexes []string, notes ...string) *data.Table {
	t := texts(notes...)
	t.Numbers, t.Columns = mat.FromSlice(len(notes), 3, ages), []string{"age", "constant", "huge"}
	t.Categories = []data.TextColumn{{Name: "sex", Values: sexes}}
	return t
}

func TestMixedTableSurvivesSaving(t *testing.T) {
	p, x := fit(t, mixed([]float32{20, 7, 1e6, 40, 7, 3e6}, []string{"M", "f"}, "cough", "fever"), keepRare)
	got := fmt.Sprint(p.Names(), x)
	if got != "[age constant huge sex=f sex=m cough fever] [[-0.5 0 -0.5 0 0.5 1 0] [0.5 0 0.5 0.5 0 0 1]]" {
		t.Error(got)
	}
	test := mixed([]float32{30, 9, 2e6, 50, 7, nan}, []string{"m", "other"}, "unknown words", "Fever!")
	p = reload(t, p.WithFillMissing())
	if got := fmt.Sprint(transform(t, p, test)); got != "[[0 0 0 0 0.5 0 0] [1 0 0 0 0 0 1]]" {
		t.Error(got)
	}
	columns, values, err := p.Text("fever", []float32{50, 7, 2e6})
	if fmt.Sprint(columns, values, err) != "[0 6] [1 1] <nil>" {
		t.Error(columns, values, err)
	}
	_, err = p.Vector(make([]float32, 3))
	tabletest.CheckError(t, "numbers alone", err, data.ErrColumns)

	p, x = fit(t, texts("green tea", "緑茶"), Options{NGrams: 3})
	if got := transform(t, reload(t, p), texts("green tea", "緑茶")); !slices.EqualFunc(got, x, slices.Equal) {
		t.Errorf("n-grams give %v after saving, and %v before", got, x)
	}
}

func reload(t *testing.T, p *Pipeline) *Pipeline {
	t.Helper()
	f := modelfile.New("test")
	p.Store(f)
	var b bytes.Buffer
	err := f.Write(&b)
	if err == nil {
		f, err = modelfile.Read(&b, "test")
	}
	if err == nil {
		p, err = Restore(f)
	}
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestLoadRefusesInconsistentSettings(t *testing.T) {
	for _, s := range []settings{
		{},
		{Schema: data.Schema{Numbers: 2}},
		{Schema: data.Schema{Numbers: 1, Columns: []string{"u", "v"}}},
		{Schema: data.Schema{Numbers: 1, Categories: []string{"c"}}},
	} {
		f := modelfile.New("test")
		Identity(1).Store(f)
		f.Set(settingsKey, s)
		_, err := Restore(f)
		tabletest.CheckError(t, fmt.Sprint(s), err, modelfile.ErrDamaged)
	}
}

func TestNothingToLearn(t *testing.T) {
	for says, table := range map[string]*data.Table{
		"no rows": {}, "no column": {Labels: []string{"a"}}, "stop words": texts("the a", "of"),
	} {
		if _, err := Fit(table, Options{}); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

func BenchmarkFitTransform(b *testing.B) {
	table := texts(corpus(6500, 140)...)
	for b.Loop() {
		if _, _, err := FitTransform(table, Options{}); err != nil {
			b.Fatal(err)
		}
	}
}
