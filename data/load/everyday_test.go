package load

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/data/modelfile"
)

// everyday returns 200 rows of a label, a number u, and a column of the given name and cells.
func everyday(name string, cell func(i int) any) []byte {
	return rows("label,u,"+name+"\n", 200, func(i int) string {
		return fmt.Sprintf("k%d,%d.5,%q", i%2, i*7%11, fmt.Sprint(cell(i)))
	})
}

func among(values ...string) func(int) any {
	return func(i int) any { return values[i/2%len(values)] }
}

func TestColumnsGetSensibleRoles(t *testing.T) {
	const category, text, number = `the categories "c"`, `the text "c"`, `2 numbers ("u", "c")`
	const identifier = `left out: "c" (names or codes)`
	for name, c := range map[string]struct {
		cell func(i int) any
		want string
	}{
		"people":         {func(i int) any { return fmt.Sprintf("Smith%d, Mr. John Henry", i) }, identifier},
		"codes":          {func(i int) any { return fmt.Sprintf("A-%d", 31*i) }, identifier},
		"mostly numbers": {func(i int) any { return fmt.Sprint([]string{"", "", "", "PC "}[i%4], 977*i) }, identifier},
		"telling titles": {func(i int) any { return fmt.Sprint([]string{"Shoe X", "Lamp X"}[i%2], i) }, text},
		"sentences":      {func(i int) any { return fmt.Sprintf("it came on day %d of the year", i) }, text},
		"Chinese":        {func(i int) any { return fmt.Sprintf("这个包裹在第%d天才送到我家", i) }, text},
		"many values":    {func(i int) any { return fmt.Sprint("Land ", i/2%90) }, category},
		"booleans":       {among("True", "False", "NA"), category},
		"an open end":    {among("0", "1", "2", "3+"), category},
		"empty":          {among("", "NA"), `left out: "c" (empty)`},
		"constant":       {among("web"), `left out: "c" (constant)`},
		"prices":         {among("$1,200.50", "($3.00)", "-"), number + `; gaps filled in "c"`},
		"refusals":       {func(i int) any { return []any{i % 37, i % 41, "refused"}[i%3] }, number + "; gaps"},
		"dates":          {among("2021-03-04", "2021-04-05"), number + `; dates, as days, in "c"`},
		"doubtful dates": {among("3/4/2021", "4/5/2021"), category},
	} {
		got := mustRead(t, everyday("c", c.cell), data.ReadOptions{}).DescribeColumns()
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
	for want, cell := range map[string]func(int) any{
		`the categories "StoreID"`: among("1", "2", "7"),
		`left out: "StoreID" (nam`: func(i int) any { return i / 2 },
		`left out: "StoreID"`:      func(i int) any { return i % 2 }, // it is the label
	} {
		got := mustRead(t, everyday("StoreID", cell), data.ReadOptions{}).DescribeColumns()
		if !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	constant := mustRead(t, everyday("c", among("0")), data.ReadOptions{})
	if !slices.Equal(constant.Columns, []string{"u", "c"}) {
		t.Errorf("of a table of plain numbers, %q are left", constant.Columns)
	}
}

func TestALateValueCounts(t *testing.T) {
	file := rows("label,c,u\n", 1200, func(i int) string {
		return fmt.Sprintf("k%d,%s,0.%d", i%2, []string{"", "7"}[i/1100], i)
	})
	if table := mustRead(t, file, data.ReadOptions{}); table.Columns[0] != "c" || table.Numbers.At(1199, 0) != 7 {
		t.Error(table.DescribeColumns())
	}
}

// Each case gives a training file, a later file, and the last number of the last row of each.
func TestALaterFileIsReadAsInTraining(t *testing.T) {
	for _, c := range []struct {
		train, later string
		first, then  float32
	}{
		{"label,n\na,950\nb,\"77,516\"\n", "n,x\n\"1,200\",y\n", 77516, 1200},
		{"label;n\na;1.484.705\nb;77.516\n", "n;x\n1.200;y\n", 77516, 1200},
		{"label;n\na;1,484,705\nb;77,516\n", "n;x\n1,200;y\n", 77516, 1200},
		{"label;n\na;1 484,5 €\nb;-3,25 €\n", "n;x\n1,250 €;y\n", -3.25, 1.25},
		{"label,n\na,5%\nb,12.5%\n", "n,x\n7%,y\n", 12.5, 7},
		{"label,u,n\na,1,13/01/1970\nb,2,02/01/1970\n", "n,u\n01/02/1970,1\n", 1, 31},
		{`{"label": "a", "u": 1, "n": "1970-01-03"}`, `{"u": 1, "n": "1970-01-05"}`, 2, 4},
		{"a,1.5,,2\nb,2.5,,3\n", "a,1.5,,4\n", 3, 4},
		{"a,1.5,,2\nb,2.5,,3\n", "1.5,,4\n", 3, 4},
	} {
		last := func(table *data.Table) float32 { return table.Numbers.At(table.Len()-1, table.Schema().Numbers-1) }
		train := mustRead(t, []byte(c.train), data.ReadOptions{})
		schema := train.Schema()
		later := mustRead(t, []byte(c.later), data.ReadOptions{Schema: &schema, Labels: data.LabelsOptional})
		if last(train) != c.first || last(later) != c.then {
			t.Errorf("%q gives %v, and then %v", c.train, last(train), last(later))
		}
	}
}

func TestBeingMissingIsAFeature(t *testing.T) {
	const third = 0.57735 // the weight of each of three columns
	for _, c := range []struct {
		train, later, names string
		want                []float32
	}{
		{"label,u,v\na,1,2\na,?,4\nb,5,6\n", "u,v\nNA,\n", "u v u=?", []float32{3, 4, 1}},
		{"a,1,2\na,?,4\nb,5,6\n", "b,7,?\n", "1 2 1=?", []float32{7, 4, 0}},
		{"label,u,v\na,1,2\nb,5,6\n", "u,v\n,1\n", "u v", []float32{3, 1}},
		{"label,u,c,d\na,1,x,y\na,,x,y\nb,5,?,y\nb,3,?,z\n", "u,c,d\n,NA,new\n", "u c=x d=y u=? c=?",
			[]float32{0, 0, 0, third, third}},
	} {
		fitted, err := feature.Fit(mustRead(t, []byte(c.train), data.ReadOptions{}), feature.Options{})
		if err != nil {
			t.Fatal(err)
		}
		p := savedAndRestored(t, fitted)
		later := mustRead(t, []byte(c.later), data.ReadOptions{Schema: p.Schema(), Labels: data.LabelsOptional})
		features, err := p.Transform(later)
		var b data.Batch[float32]
		if err != nil || features.Read(&b, []int{0}) != nil {
			t.Fatal(err)
		}
		got := make([]float32, p.Width())
		columns, values := b.Nonzeros().Row(0)
		for k, j := range columns {
			got[j] = values[k]
		}
		isNear := func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-5 }
		if strings.Join(p.Names(), " ") != c.names || !slices.EqualFunc(got, c.want, isNear) {
			t.Errorf("%q: %q are %v, want %v", c.train, p.Names(), got, c.want)
		}
	}
}

func savedAndRestored(t *testing.T, p *feature.Pipeline) *feature.Pipeline {
	f := modelfile.New("metric")
	p.Store(f)
	restored, err := feature.Restore(f)
	if err != nil {
		t.Fatal(err)
	}
	return restored
}

func TestHoldOutLeavesOutBlankRows(t *testing.T) {
	file := rows("label,text\n", 24, func(i int) string {
		return fmt.Sprintf("k%d,%s", i%2, []string{fmt.Sprint("word ", i), ""}[i/20])
	})
	h, err := mustRead(t, file, data.ReadOptions{}).HoldOut(t.Context(), 0.5, 1)
	if err != nil || h.Blank != 4 || h.Train.Len()+h.Test.Len() != 20 {
		t.Errorf("%+v, %v", h, err)
	}
}

func TestFoldersOfOneNameShareNoGlobalID(t *testing.T) {
	t.Chdir(t.TempDir())
	idOf := func(folder string) string {
		table, err := File(folder, Options{})
		if err != nil || table.IDs[0] != "a/1.txt" {
			t.Fatalf("%+v, %v", table, err)
		}
		return table.GlobalIDs()[0]
	}
	for _, folder := range []string{"old/docs", "new/docs"} {
		if err := os.CopyFS(folder, fstest.MapFS{"a/1.txt": {Data: []byte("tea")}}); err != nil {
			t.Fatal(err)
		}
	}
	old, other := idOf("old/docs"), idOf("new/docs")
	t.Chdir("old/docs")
	if again := idOf("."); old == other || again != old || !strings.HasSuffix(old, "/old/docs/a/1.txt") {
		t.Errorf("the ids are %q, %q and %q", old, other, again)
	}
}
