package delimited

import (
	"strings"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/tabletest"
)

var (
	filmModel = &data.Schema{Label: "genres", Texts: []string{"overview"}}
	bareModel = &data.Schema{Label: "1", Texts: []string{"text"}}
)

func queries(model *data.Schema) data.ReadOptions {
	return data.ReadOptions{Schema: model, Labels: data.LabelsOptional}
}

const (
	heart    = "age,sex,target\n38,M,0\n37,F,1\n40,M,1\n"
	greeting = "greeting\thello\na\tb c\na\td e\na\tf g\na\th i\na\tj k\n"
	spectra  = "class,400,410\na,1,2\na,3,4\n"
)

// Each case gives the start of the table, and its only note, if it has one.
func TestGuessesAreNoted(t *testing.T) {
	for _, c := range []struct {
		name, text string
		opts       data.ReadOptions
		want, note string
	}{
		{"the only words", heart, data.ReadOptions{}, `y["M" "F" "M"]`, `"sex" is taken for the labels; Options.Label`},
		{"labelled elsewhere", heart, data.ReadOptions{Labels: data.LabelsIfNamed},
			`[age target][[38 0] [37 1] [40 1]] sex=`, ""},
		{"a label and a text", "a\tb c\nd\te f\n", data.ReadOptions{Labels: data.LabelsIfNamed}, `y["a" "d"] text:`,
			""},
		{"a text by another name", "genres,title\na,b c\n",
			data.ReadOptions{Schema: filmModel, Text: []string{"title"}}, `y["a"] overview:["b c"]`, ""},
		{"a column named label", "label,overview\na,b c\n", data.ReadOptions{Schema: filmModel}, `y["a"] overview:`,
			""},
		{"a spare column", "keywords,overview\na,b c\n", queries(filmModel), `overview:["b c"]`, ""},
		{"one column", "title\nb c\n", data.ReadOptions{Schema: filmModel, Labels: data.LabelsOptional,
			Header: data.WithHeader}, `overview:["b c"]`, ""},

		{"a word over texts", greeting, data.ReadOptions{Label: "1", Text: []string{"2"}}, `y["a" `,
			`Options.Header = "no"`},
		{"no header", greeting, data.ReadOptions{Header: data.WithoutHeader}, `y["greeting" `, ""},
		{"a model without one", greeting, queries(bareModel), `y["greeting" `, `Options.Header = "yes"`},
		{"numbers for names", spectra, data.ReadOptions{Label: "1"}, `y["class" `, `Options.Header = "yes"`},
		{"a header", spectra, data.ReadOptions{Label: "1", Header: data.WithHeader}, `y["a" "a"] [400 410]`, ""},
		{"the model's numbers", "410,400\n1,2\n", queries(&data.Schema{Numbers: 2, Columns: []string{"400", "410"}}),
			"[400 410][[2 1]]", ""},
		{"a header from R", "label,u\n1,a,2\n2,b,3\n", data.ReadOptions{Header: data.WithHeader, ID: "1"},
			`id["1" "2"] y["a" "b"] [u]`, ""},

		{"endings that repeat", "b c, thanks\nd e, thanks\n", queries(bareModel), `text:["b c, thanks"`, "one text"},
		{"openings that repeat", "hi,b c\nhi,d e\n", queries(nil), `text:["hi,b c"`, "one text"},
		{"numbers after commas", "b c 1,200\nd e 2,500\n", queries(filmModel), `overview:["b c 1,200"`, "one text"},
		{"a word before a comma", "hello, there\n" + strings.Repeat("so, b c\n", 2) + "a, d e\na, f g\na, h i\n",
			queries(filmModel), `overview:["hello, there"`, "one text"},
		{"a numbered text", "a, b, c d\ne, f, g h\n", queries(&data.Schema{Label: "2", Texts: []string{"3"}}),
			`3:["a, b, c d"`, "one text"},
		{"tabs in texts", "b c d\tok\ne f g\tok\n", queries(bareModel), `text:["b c d\tok"`, ""},
		{"a name in a sentence", "my card, id, and pin\nb, c, d e\n", queries(filmModel), `overview:["my card, id,`,
			"one text"},
		{"a header of other names", "shop_id,body\n1,b c\n2,d e\n", queries(bareModel), `text:["b c"`, "the text"},
		{"a header from pandas", ",body\n0,b c\n1,d e\n", queries(bareModel), `text:["b c"`, "the text"},
		{"commas in texts", "oil up, gold down\ncorn up, tin down\n", queries(bareModel), `text:["oil up, gold down"`,
			"one text"},
		{"said to be texts", "text\nso, b c\nso, d e\n", queries(bareModel), `text:["so, b c"`, ""},
		{"said to be columns", "a,b c\nd,e f\n", data.ReadOptions{Schema: bareModel, Labels: data.LabelsOptional,
			Text: []string{"2"}}, `y["a" "d"] text:["b c"`, ""},

		{"perhaps thousands", "label;n\na;950\nb;1.200\na;2.400\n", data.ReadOptions{},
			`y["a" "b" "a"] [n][[950] [1.2] [2.4]]`, `line 3, column "n": "1.200"`},
		{"surely decimals", "label;n\na;0.950\nb;1.200\n", data.ReadOptions{}, `y["a" "b"] [n][[0.95] [1.2]]`, ""},
		{"empty rows", "u,v\n,\n1,2\n,\n,\n\n3,4\n,\n", queries(&data.Schema{Numbers: 2}), "[u v][[1 2] [3 4]]",
			"results: 2"},
		{"empty texts", "b c\n\nd e\n\n", queries(bareModel), `text:["b c" "d e"]`, "results: 1"},
		{"comments", "# 9 9 a\n1 2 a\n# 900 900 a\n3 4 b\n", data.ReadOptions{Label: "3"}, `y["a" "b"] [[1 2] [3 4]]`,
			"# are skipped: 2"},
	} {
		for _, source := range []string{"in.csv", "in.txt"} {
			table, err := Read(strings.NewReader(c.text), source, c.opts)
			if err != nil {
				t.Errorf("%s: %v", c.name, err)
			} else if got := tabletest.Describe(table); !strings.HasPrefix(got, c.want) ||
				len(table.Notes) != min(len(c.note), 1) || !strings.Contains(strings.Join(table.Notes, ""), c.note) {
				t.Errorf("%s: got %s with the notes %q, want %s and %q", c.name, got, table.Notes, c.want, c.note)
			}
		}
	}
}

func TestNoColumnStandsIn(t *testing.T) {
	_, err := readString("genres,title\na,b c\n", queries(filmModel))
	tabletest.CheckError(t, "no text", err, data.ErrColumns, `"overview"`, "Options.Text")
	_, err = readString("keywords,overview\na,b c\n", data.ReadOptions{Schema: filmModel})
	tabletest.CheckError(t, "no labels", err, data.ErrColumns, "Options.Label")
	_, err = readString(greeting, queries(filmModel))
	tabletest.CheckError(t, "a doubtful header", err, data.ErrColumns, "Options.Text", `Options.Header = "no"`)
	_, err = readString(heart, data.ReadOptions{Label: "taget", Labels: data.LabelsIfNamed})
	tabletest.CheckError(t, "a mistyped label", err, data.ErrColumns, `Options.Label = "taget"`)
}
