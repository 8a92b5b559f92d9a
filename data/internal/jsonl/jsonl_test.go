package jsonl

import (
	"strings"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/tabletest"
)

func TestRead(t *testing.T) {
	const record = `{"label": "a", "v": [1, 2], "age": 3, "ward": 4, "body": "NaN, \"x\"", "meta": {"k": [5]}}`
	for _, c := range []struct {
		name, text string
		opts       data.ReadOptions
		want       string
	}{
		{"embedding", "\ufeff{\"id\": 9007199254740993, \"Label\": 1, \"text\": \"t\", \"e\": [1, -2e1]}\r\n\r\n" +
			"{\"e\": [null, NaN], \"Label\": \"caf\\u00e9\"}",
			data.ReadOptions{}, `id["9007199254740993" ""] y["1" "café"] [[1 -20] [NaN NaN]]`},
		{"text", `{"label": ["a", "b"], "text": "hot tea", "year": 1999}`, data.ReadOptions{},
			`y["a|b"] text:["hot tea"]`},
		{"records", `{"z": 1, "a": null, "kind": "x"}` + "\n" + `{"a": true, "kind": "y"}`, data.ReadOptions{},
			`y["x" "y"] [z a][[1 NaN] [NaN 1]]`},
		{"bare lists", "[1, 2]\n[3, 4]\n", data.ReadOptions{Labels: data.LabelsOptional}, "[[1 2] [3 4]]"},
		{"named", record,
			data.ReadOptions{Columns: []string{"age", "v"}, Categorical: []string{"ward"}, Text: []string{"body"}},
			`y["a"] [age v[0] v[1]][[3 1 2]] ward=["4"] body:["NaN, \"x\""]`},
		{"ignored", record, data.ReadOptions{Ignore: []string{"v", "ward", "body"}}, `y["a"] [age][[3]]`},
		{"from a model", record, data.ReadOptions{
			Schema: &data.Schema{Numbers: 3, Columns: []string{"age", "v[0]", "v[1]"}, Texts: []string{"body"}},
		},
			`y["a"] [age v[0] v[1]][[3 1 2]] body:["NaN, \"x\""]`},
		{"a model of a CSV file", record,
			data.ReadOptions{Schema: &data.Schema{Numbers: 2, Columns: []string{"p", "q"}}}, `y["a"] [[1 2]]`},
	} {
		table, err := Read(strings.NewReader(c.text), "a.jsonl", c.opts)
		tabletest.Check(t, c.name, table, err, c.want)
		if !Detect([]byte(c.text)) {
			t.Errorf("%s is not detected", c.name)
		}
	}
}

func TestLineOver64KiB(t *testing.T) {
	line := `{"label": "a", "embedding": [` + strings.Repeat("-0.012345678901234567, ", 4095) + "7]}\n"
	table, err := Read(strings.NewReader(line+line), "a.jsonl", data.ReadOptions{})
	if err != nil || table.Schema().Numbers != 4096 || table.Numbers.At(1, 4095) != 7 {
		t.Fatal(err)
	}
}

func TestBadFiles(t *testing.T) {
	for line, says := range map[string]string{
		`{"label": "b", "e": [1]}`:      "list of 2 numbers",
		`{"label": "b"}`:                "list of 2 numbers",
		`{"label": "b", "e": [1, "2"]}`: "without quotes",
		`{"e": [1, 2]}`:                 "no label",
		`{"label": "b",`:                "not a whole JSON object",
		"{\"label\": \"\xe9\"}":         "UTF-8",
	} {
		_, err := Read(strings.NewReader(`{"label": "a", "e": [1, 2]}`+"\n"+line), "a.jsonl", data.ReadOptions{})
		tabletest.CheckError(t, line, err, data.ErrFormat, "a.jsonl: line 2", says)
	}
	_, err := Read(strings.NewReader(`{"label": "a", "e": ["1", "2"]}`), "a.jsonl", data.ReadOptions{})
	tabletest.CheckError(t, "quoted numbers", err, data.ErrFormat, "without quotes")
	_, err = Read(strings.NewReader(`{"data": [{"label": "a"}]}`), "a.json", data.ReadOptions{})
	tabletest.CheckError(t, "one nested value", err, data.ErrFormat, "jq")
	_, err = Read(strings.NewReader(`{"p": "a", "q": "b", "e": [1]}`), "a.jsonl", data.ReadOptions{})
	tabletest.CheckError(t, "ambiguous", err, data.ErrColumns, `Options.Label`, `"p", "q", "e"`)
}

func TestListsUseTheSeparators(t *testing.T) {
	const line = `{"label": ["a", "b"], "text": ["new york", "war"]}`
	for name, opts := range map[string]data.ReadOptions{
		"options": {LabelSeparator: ";", TextSeparator: "|"},
		"model":   {Schema: &data.Schema{Texts: []string{"text"}, LabelSeparator: ";", TextSeparator: "|"}},
	} {
		table, err := Read(strings.NewReader(line), "a.jsonl", opts)
		tabletest.Check(t, name, table, err, `y["a;b"] text:["new york|war"]`)
		if err == nil && len(table.LabelSets()[0]) != 2 {
			t.Errorf("%s: the labels are %q", name, table.LabelSets())
		}
	}
}

func TestModelsFieldsAreKept(t *testing.T) {
	const both = `{"kind": "a", "title": [1, 2], "body": [3, 4]}`
	train, err := Read(strings.NewReader(both), "a.jsonl", data.ReadOptions{Columns: []string{"body"}})
	if err != nil || !strings.Contains(train.Notes[0], `"kind" is taken for the labels; Options.Label`) {
		t.Fatal(train, err)
	}
	model := train.Schema()
	table, err := Read(strings.NewReader(both), "a.jsonl", data.ReadOptions{Schema: &model})
	tabletest.Check(t, "both", table, err, `y["a"] [[3 4]]`)
	table, err = Read(strings.NewReader(both), "a.jsonl", data.ReadOptions{Schema: &model, Columns: []string{"title"}})
	tabletest.Check(t, "chosen", table, err, `y["a"] [[1 2]]`)
	for line, c := range map[string]struct {
		model *data.Schema
		says  string
	}{
		`{"kind": "a", "title": [1, 2]}`: {&model, "Options.Columns"},
		`{"site": "a", "body": [1, 2]}`:  {&model, "Options.Label"},
		`{"kind": "a", "title": "b c"}`:  {&data.Schema{Label: "kind", Texts: []string{"overview"}}, "Options.Text"},
	} {
		_, err = Read(strings.NewReader(line), "a.jsonl", data.ReadOptions{Schema: c.model})
		tabletest.CheckError(t, line, err, data.ErrColumns, c.says)
	}
}

func TestLateFieldIsNoted(t *testing.T) {
	text := strings.Repeat(`{"label": "a", "x": 1}`+"\n", 1000) +
		strings.Repeat(`{"label": "a", "x": 1, "z": 2}`+"\n", 2)
	table, err := Read(strings.NewReader(text), "a.jsonl", data.ReadOptions{})
	if err != nil || len(table.Notes) != 1 || !strings.Contains(table.Notes[0], `line 1001 is the first with "z"`) {
		t.Fatal(table.Notes, err)
	}
}
