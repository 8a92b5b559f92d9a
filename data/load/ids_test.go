package load

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/tabletest"
)

func TestOnlyANamedColumnOrIDGivesIDs(t *testing.T) {
	const texts = `text:["b c" "d e"]`
	for _, c := range []struct{ text, id, want string }{
		{",text\n0,b c\n1,d e\n", "", texts},
		{"Unnamed: 0,text\n0,b c\n1,d e\n", "", texts},
		{"customer_id,text\n17,b c\n42,d e\n", "", texts},
		{"customer_id,label,text\n17,x,b c\n17,y,d e\n", "", `y["x" "y"] ` + texts},
		{`{"customer_id":17,"u":1}` + "\n" + `{"customer_id":17,"u":2}`, "", "[u][[1] [2]]"},
		{"customer_id,id,text\n17,1,b c\n42,2,d e\n", "customer_id", `id["17" "42"] ` + texts},
		{",ID,text\n0,17,b c\n1,42,d e\n", "", `id["17" "42"] ` + texts},
		{"_Id,text\n17,b c\n42,d e\n", "", `id["17" "42"] ` + texts},
		{`{"_id":17,"text":"b c"}` + "\n" + `{"_id":42,"text":"d e"}`, "", `id["17" "42"] ` + texts},
		{`{"_id":{"$oid":"a1"},"text":"b c"}`, "", `id["a1"] text:["b c"]`},
	} {
		opts := Options{ReadOptions: data.ReadOptions{ID: c.id, Labels: data.LabelsOptional}}
		table, err := Read(strings.NewReader(c.text), "in", opts)
		tabletest.Check(t, c.text, table, err, c.want)
	}
}

// readJudged reads documents, queries and pairs from the given contents.
func readJudged(t *testing.T, documents, queries, pairs string) (*data.Table, error) {
	t.Helper()
	opts := Options{QueriesFile: filepath.Join(t.TempDir(), "queries"), PairsFile: filepath.Join(t.TempDir(), "pairs")}
	for path, text := range map[string]string{opts.QueriesFile: queries, opts.PairsFile: pairs} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Read(strings.NewReader(documents), "documents", opts)
}

func TestPairsNameRowsByKeys(t *testing.T) {
	table, err := readJudged(t, ",doc_id,text\n0,2,b c\n1,1,d e\n", "query_id,text\n7,b f\n1,d g\n", "7,2\n1,1\n")
	if err != nil || table.IDs != nil || fmt.Sprint(table.Judgements) != "[{0 0 1} {1 1 1}]" {
		t.Errorf("%+v, %v", table, err)
	}
}

func TestPairsGoByNumberBesideAKeyThatRepeats(t *testing.T) {
	for _, documents := range []string{
		"shop_id,text\n2,b c\n2,d e\n", `{"shop_id":2,"text":"b c"}` + "\n" + `{"shop_id":2,"text":"d e"}`,
	} {
		table, err := readJudged(t, documents, "b f\nd g\n", "1,1\n2,2\n")
		if err != nil || fmt.Sprint(table.Judgements) != "[{0 0 1} {1 1 1}]" {
			t.Errorf("%+v, %v", table, err)
		}
	}
}

func TestSchemaRemembersGroupAndTime(t *testing.T) {
	const named, bare = "label,who,when,u\na,p,1,5\nb,q,2,6\n", "a,p,1,5\nb,q,2,6\n"
	byName := data.ReadOptions{Group: "who", Time: "when"}
	byNumber := data.ReadOptions{Label: "1", Group: "2", Time: "3"}
	for _, c := range []struct {
		train string
		roles data.ReadOptions
		later string
		opts  data.ReadOptions
		want  string
	}{
		{named, byName, "u,When,WHO\n7,3,r\n", data.ReadOptions{}, "[r] [3] [[7]]"},
		{named, byName, `{"u":7,"who":"r","when":3}`, data.ReadOptions{}, "[r] [3] [[7]]"},
		{named, byName, "u\n7\n", data.ReadOptions{}, "[] [] [[7]]"},
		{named, byName, "u,who,when\n7,r,soon\n", data.ReadOptions{}, "[r] [] [[7]]"},
		{named, byName, "u,who,when\n7,r,3\n", data.ReadOptions{Ignore: []string{"who"}}, "[] [3] [[7]]"},
		{bare, byNumber, "a,r,3,7\n", data.ReadOptions{}, "[r] [3] [[7]]"},
		{bare, byNumber, "a,7\n", data.ReadOptions{}, "[] [] [[7]]"},
	} {
		train, err := Read(strings.NewReader(c.train), "train", Options{ReadOptions: c.roles})
		if err != nil {
			t.Fatal(err)
		}
		schema := train.Schema()
		c.opts.Schema, c.opts.Labels = &schema, data.LabelsOptional
		later, err := Read(strings.NewReader(c.later), "later", Options{ReadOptions: c.opts})
		if err != nil {
			t.Errorf("%q: %v", c.later, err)
		} else if got := fmt.Sprint(later.Groups, later.Times, tabletest.Numbers(later)); got != c.want {
			t.Errorf("%q gives %s, want %s", c.later, got, c.want)
		}
	}
}

func TestAccentsHaveOneEncoding(t *testing.T) {
	const composed, decomposed = "caf\u00e9", "cafe\u0301"
	text := fmt.Sprintf("%[2]s,kind,u\n%[1]s,%[2]s,1\n%[2]s,%[1]s,2\n", composed, decomposed)
	table, err := Read(strings.NewReader(text), "in", Options{ReadOptions: data.ReadOptions{Label: composed}})
	tabletest.Check(t, "a file", table, err, fmt.Sprintf(`y[%[1]q %[1]q] [u][[1] [2]] kind=[%[1]q %[1]q]`, composed))
	classes, tags := data.NewClasses([]string{decomposed, composed}), data.NewTags([][]string{{decomposed}, {composed}})
	if classes.Counts()[composed] != 2 || tags.Counts()[composed] != 2 {
		t.Errorf("the classes are %v, and the tags %v", classes.Counts(), tags.Counts())
	}
}
