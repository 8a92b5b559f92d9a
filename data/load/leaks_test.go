package load

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/tabletest"
)

// leakyCSV has 120 rows, sorted by label, of a feature u that says nothing and a column c.
func leakyCSV(header string, c func(i int) any) []byte {
	return rows(header, 120, func(i int) string { return fmt.Sprintf("k%d,%d.5,%v", i/40, i*7%11, c(i)) })
}

func TestCountersAreLeftOut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	shuffled := random.Perm(300)
	for name, c := range map[string]struct {
		value     func(i int) any
		isCounter bool
	}{
		"from 0":          {func(i int) any { return i }, true},
		"down by tens":    {func(i int) any { return 5000 - 10*i }, true},
		"as floats":       {func(i int) any { return fmt.Sprint(i+1, ".0") }, true},
		"a random sample": {func(i int) any { return shuffled[i] }, true},
		"hours":           {func(i int) any { return i % 24 }, false},
		"prices":          {func(int) any { return random.IntN(1e6) }, false},
		"fractions":       {func(i int) any { return float64(shuffled[i]) / 7 }, false},
	} {
		for _, header := range []string{"label,u,c\n", ""} {
			file := leakyCSV(header, c.value)
			table := mustRead(t, file, data.ReadOptions{})
			model := table.Schema()
			noted := strings.Contains(table.DescribeColumns(), "counts the rows")
			if noted != c.isCounter || (model.Numbers == 1) != c.isCounter || table.Numbers.At(119, 0) != 8.5 {
				t.Errorf("%s under %q: %d numbers, less %q", name, header, model.Numbers, table.LeftOut)
			}
			query := mustRead(t, []byte(header+"k0,3.5,9\n"), data.ReadOptions{Schema: &model})
			if query.Schema().Numbers != model.Numbers || query.Numbers.At(0, 0) != 3.5 {
				t.Errorf("%s under %q: a later row is %s", name, header, tabletest.Describe(query))
			}
		}
	}
	named := mustRead(t, leakyCSV("label,u,c\n", func(i int) any { return i }),
		data.ReadOptions{Columns: []string{"u", "c"}})
	if !slices.Equal(named.Columns, []string{"u", "c"}) {
		t.Errorf("of two named columns, %q are left", named.Columns)
	}
}

func TestCountersInJSON(t *testing.T) {
	for field, want := range map[string]string{`"body": "hot tea"`: `the text "body"`, `"u": 0.5`: `1 number ("u")`} {
		file := rows("", 30, func(i int) string { return fmt.Sprintf(`{%s, "label": %d, "n": %d}`, field, i%2, i) })
		table := mustRead(t, file, data.ReadOptions{})
		got := table.Schema().DescribeFeatures()
		if got != want || !strings.Contains(table.DescribeColumns(), `"n" (only counts`) {
			t.Errorf("the features are %s, and it says %q", got, table.DescribeColumns())
		}
	}
}

func TestCounterInAnArrayIsWarnedOf(t *testing.T) {
	var values []float32
	for i := range 20 {
		values = append(values, 0.5, float32(i))
	}
	table := mustRead(t, tabletest.NPY("<f4", "20, 2", values), unlabelled)
	if table.Schema().Numbers != 2 || len(table.Warnings) != 1 ||
		!strings.Contains(table.Warnings[0], "numeric column 2") {
		t.Errorf("the warnings are %q", table.Warnings)
	}
}

func TestLeaksAreWarnedOf(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, c := range map[string]struct {
		value func(i int) any
		want  int
	}{
		"a name":          {func(i int) any { return []string{"tea", "milk", "soup"}[i/40] }, 1},
		"a code":          {func(i int) any { return 7 * (i / 40) }, 1},
		"finer codes":     {func(i int) any { return i/40 + 3*(i%2) }, 1},
		"a slip":          {func(i int) any { return (i + 1) / 40 % 3 }, 1},
		"a score":         {func(i int) any { return float64(i/40) + random.Float64()/2 }, 1},
		"a good feature":  {func(i int) any { return float64(i/40) + random.NormFloat64()/2 }, 0},
		"a constant":      {func(int) any { return 1 }, 0},
		"part of a label": {func(i int) any { return i / 80 }, 0},
	} {
		warnings := mustRead(t, leakyCSV("label,u,c\n", c.value), data.ReadOptions{}).Warnings
		if len(warnings) != c.want || c.want > 0 && !strings.Contains(warnings[0], `column "c" alone`) {
			t.Errorf("%s: the warnings are %q", name, warnings)
		}
	}
}

func TestSparseColumnsAreChecked(t *testing.T) {
	file := rows("", 200, func(i int) string { return fmt.Sprintf("%d 1:%d 2:%d 3:0.%d", i%3, i, 5*(i%3), i%7) })
	got := strings.Join(mustRead(t, file, data.ReadOptions{}).Warnings, "\n")
	if !strings.Contains(got, "column 1 only counts") || !strings.Contains(got, "column 2 alone") ||
		strings.Contains(got, "column 3") {
		t.Errorf("the warnings are %s", got)
	}
}
