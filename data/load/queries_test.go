package load_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/load"
)

// writeFolder writes names and their contents in turn, and makes their folder the working one.
func writeFolder(t *testing.T, files ...string) {
	t.Chdir(t.TempDir())
	for i := 0; i < len(files); i += 2 {
		if err := os.MkdirAll(filepath.Dir(files[i]), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(files[i], []byte(files[i+1]), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func describeSearch(t *data.Table, err error) string {
	if err != nil {
		return err.Error()
	}
	var words []string
	for _, j := range t.Judgements {
		words = append(words, fmt.Sprintf("%s>%s:%d", t.Queries.Text(j.Query), t.Text(j.Document), j.Grade))
	}
	return strings.Join(append(words, t.Warnings...), "; ")
}

func TestJudgementsAsTheyCome(t *testing.T) {
	const graded = "ask one>doc one:2; ask two>doc three:0"
	for pairs, want := range map[string]string{
		"query\tdocument\n1\t1\n2\t3\n":                         "ask one>doc one:1; ask two>doc three:1",
		"doc_id,query_id,relevance\n1,1,2\n3,2,0\n":             graded,
		"query-id\tcorpus-id\tscore\n1\t1\t2\n2\t3\t0\n":        graded,
		"1 0 1 2\n2  0  3 -2\n":                                 graded,
		"1\tQ0\t1\t2\n2\tQ0\t3\t0\n":                            graded,
		"1 0\t1 2\n2\t0  3\t0\n":                                graded,
		"# round 1\n1 0.5 1 2\n#a b\n# second round\n2 1 3 0\n": graded,
		"query,doc,why,rel\n1,1,same dish,2\n2,3,no,0\n":        graded,
		"query,document,why\n1,1,same dish\n2,3,the sauce\n":    "ask one>doc one:1; ask two>doc three:1",
		"query,document,position\n1,1,0\n2,3,3\n": `pairs: cannot match columns: ` +
			`it is not clear whether column "position"`,
		"1,1,1\n1,1,2\n2,3,no\n": graded,
		"1 0 1 2\n2 0 3 0\n2 0 9 1\n": graded + `; in pairs, ` +
			`pairs that name an unknown id teach nothing, and are scored as not found: 1; ` +
			`the first is "2" and "9", on line 3`,
		"1,1,2\n1,2,1\n2,3,0\n1,2,0\n1,2,1\n": graded + `; in pairs, contradictory pairs are dropped: ` +
			`1; the first is "1" and "2", on line 4`,
		"query,document\n1,1\n3,1\n": `pairs: line 3: malformed data: ` +
			`no row of queries.tsv has the id "3"`,
		"query-id\tcorpus-id\tscore\n1\t1\t2\n2\t3\t0.5\n": `pairs: line 3: malformed data: "0.5" is not a grade`,
	} {
		writeFolder(t, "documents.tsv", "id\ttext\n1\tdoc one\n2\tdoc two\n3\tdoc three\n",
			"queries.tsv", "id\tquestion\n1\task one\n2\task two\n", "pairs", pairs)
		got := describeSearch(load.File("documents.tsv", load.Options{QueriesFile: "queries.tsv", PairsFile: "pairs"}))
		if got != want && !(strings.HasPrefix(want, "pairs:") && strings.HasPrefix(got, want)) {
			t.Errorf("%q:\n got %s\nwant %s", pairs, got, want)
		}
	}
}

func TestBEIRFolder(t *testing.T) {
	writeFolder(t,
		"corpus.jsonl", `{"_id": "7", "title": "Wings", "text": "on lift", "metadata": {}}`+"\n"+
			`{"_id": "8", "title": "", "text": "on drag", "metadata": {}}`,
		"queries.jsonl", `{"_id": "7", "text": "drag", "metadata": {"year": 1962}}`+"\n"+
			`{"_id": "9", "text": "lift", "metadata": {}}`,
		"qrels/train.tsv", "query-id\tcorpus-id\tscore\n7\t8\t1\n",
		"qrels/test.tsv", "query-id\tcorpus-id\tscore\n9\t7\t2\n")
	for split, want := range map[string]string{
		"": "drag> on drag:1", "test": "lift>Wings on lift:2",
		"dev": "qrels has no dev.tsv, only [test.tsv train.tsv]; name the one to use with Options.PairsFile",
	} {
		if got := describeSearch(load.File(".", load.Options{Split: split})); got != want {
			t.Errorf("%q: %s, want %s", split, got, want)
		}
	}
}

func TestTablesOfPairedTexts(t *testing.T) {
	for text, want := range map[string]string{
		"anchor,positive\ncat,feline\ncat,kitten\n": "cat>feline:1; cat>kitten:1",
		"Positive;Anchor;negative_1;negative_2\r\nfeline;cat;dog;\r\nhound;dog;x;y\r\n": "cat>feline:1; cat>dog:0; " +
			"dog>hound:1; dog>x:0; dog>y:0; dog>dog:-1",
		`{"anchor": "cat", "positive": "feline", "negative": "fish"}`: "cat>feline:1; cat>fish:0",
		"sentence1\tsentence2\tlabel\na b\tc\t1\na b\td\t0\ne\tf\t1\ne\tf\t0\n": "a b>c:1; a b>d:0; " +
			"contradictory pairs are dropped: 1",
		"sentence1,sentence2,score\na,b,0.8\n": `line 2: malformed data: ` +
			`"0.8" does not say whether the two texts match`,
		"anchor,positive\ncat,feline\ndog,\n": "line 3: malformed data: it has no positive",
	} {
		got := describeSearch(load.Read(strings.NewReader(text), "t", load.Options{}))
		if got != want && !strings.HasPrefix(got, "t: "+want) {
			t.Errorf("%q:\n got %s\nwant %s", text, got, want)
		}
	}
	opts := load.Options{ReadOptions: data.ReadOptions{Text: []string{"sentence1", "sentence2"}}}
	classes, err := load.Read(strings.NewReader("sentence1,sentence2,label\na,b,2\n"), "t", opts)
	if err != nil || classes.Queries != nil {
		t.Errorf("named texts were not read as classes: %v", err)
	}
}
