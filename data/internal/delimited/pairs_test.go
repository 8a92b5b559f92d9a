package delimited

import (
	"fmt"
	"strings"
	"testing"

	"github.com/evenness/evenness/data"
)

func fiveRows(ids ...string) *data.Table {
	return &data.Table{Source: "rows.csv", Labels: make([]string, 5), IDs: ids}
}

func readPairs(text string, rows *data.Table, base data.Base) ([]data.Pair, []string, error) {
	t := *rows
	err := AddPairs(strings.NewReader(text), "pairs.csv", &t, base)
	return t.Pairs, t.Notes, err
}

func TestPairsAsPeopleWriteThem(t *testing.T) {
	const want = "[{0 1 true} {2 4 false}]"
	letters, numbers := fiveRows("p", "q", "r s", "t", "#u"), fiveRows("50", "40", "30", "20", "10")
	for _, c := range []struct {
		text  string
		table *data.Table
		base  data.Base
	}{
		{"1,2,1\n3,5,0\n", fiveRows(), ""},
		{"0 1 +1\n4  2 -1", fiveRows(), ""},
		{"# a b y\n1.000e+00 2.000e+00 1.000e+00\n3.000e+00 5.000e+00 0.000e+00\n", fiveRows(), ""},
		{"1.0,2.0,1.0\n3.0,5.0,0.0\n", fiveRows(), ""},
		{"\ufeffMy pairs\r\n\r\nLeft;Right;Same;\r\n2;1;Yes;\r\n;;;\r\n3;5;NO;\r\n", fiveRows(), ""},
		{",a,b,y\n0,1,2,True\n1,3,5,False\n", fiveRows(), ""},
		{"\"a\" \"b\" \"y\"\n\"1\" 1 2 TRUE\n\"2\" 3 5 FALSE\n", fiveRows(), ""},
		{"label,a,b\n1,1,2\n0,3,5\n", fiveRows(), ""},
		{"same\tp\tq\ndifferent\tr s\t#u\n", letters, ""},
		{"# checked twice\np, q, similar\nq, p, similar\nt,t,1\n# more\n#u, \"r s\", dissimilar\n", letters, ""},
		{"id,qid1,qid2,why,is_duplicate\n10,50,40,\"a, b\",1\n20,30,10,c,0\n", numbers, ""},
		{"1,2,1\n3,5,0\n", letters, ""},
		{"1,2,1\n3,5,0\n", numbers, data.OneBased},
	} {
		got, _, err := readPairs(c.text, c.table, c.base)
		if err != nil || fmt.Sprint(got) != want {
			t.Errorf("%q: %v, %v", c.text, got, err)
		}
	}
}

func TestPairsPointOutAnUnknownBase(t *testing.T) {
	for base, want := range map[data.Base]string{
		"": "[{0 1 true}] true", data.OneBased: "[{0 1 true}] false", data.ZeroBased: "[{1 2 true}] false",
	} {
		pairs, notes, err := readPairs("1,2\n", fiveRows(), base)
		got := fmt.Sprint(pairs, strings.Contains(fmt.Sprint(notes), `Options.PairsBase = "zero"`))
		if err != nil || got != want {
			t.Errorf("base %q: %s, %v", base, got, err)
		}
	}
}

func TestBadPairs(t *testing.T) {
	for text, want := range map[string]string{
		"":                           "no line names two rows",
		"a,b,same\n":                 "no line names two rows",
		"p,x,1\np,q,1\n":             `line 1: malformed data: no row of rows.csv has the id "x"`,
		"p,q,1\np,s,1\n":             `line 2: malformed data: several rows of rows.csv have the id "s"`,
		"p,q,1\nq,p,0\n":             `every pair is contradicted, such as "q" and "p", on line 2`,
		"p,q,1\np,p,0\n":             "differs from itself",
		"p,q,0.7\n":                  `"0.7" does not say`,
		"p,q,1\n#N/A,q,1\n":          "line 2",
		"p,q,r\n":                    `"r" does not say`,
		"p,q,1\np,r\n":               "line 2: malformed data: it has 2 cells",
		"a,b,same\np,q,\np,r,\n":     "does not say",
		"1,2,1\n1,6,1\n":             "there is no row 6",
		"0,2,1\n1,5,1\n":             "rows 0 and 5 are both named",
		"a,b,is_different\np,q,1\n":  "not clear what a yes means",
		"a,b,position\np,q,0\n":      `column "position"`,
		"a,b,clicks\n1,2,1\n":        `column "clicks"`,
		"a,b,c,same\np,q,r,1\n":      "and 3 do",
		"p,q,1\n\xff,q,1\n":          "not UTF-8",
		strings.Repeat("p,", 100000): "64 columns",
	} {
		_, _, err := readPairs(text, fiveRows("p", "q", "r", "s", "s"), "")
		if err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "pairs.csv: ") {
			t.Errorf("%.40q: %v, want %q", text, err, want)
		}
	}
}
