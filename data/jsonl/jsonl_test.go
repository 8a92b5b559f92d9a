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
		{"embedding", "\ufeff{\"id\": 9007199254740993, \"Label\": 1, \"text\": \"t\", \"e\": [1, -2e1]}\r\n\r\n{\"e\": [null, NaN], \"Label\": \"caf\\u00e9\"}",
			data.ReadOptions{}, `id["9007199254740993" ""] y["1" "café"] [[1 -20] [NaN NaN]]`},
		{"text", `{"label": ["a", "b"], "text": "hot tea", "year": 1999}`, data.ReadOptions{}, `y["a|b"] text:["hot tea"]`},
		{"records", `{"z": 1, "a": null, "kind": "x"}` + "\n" + `{"a": true, "kind": "y"}`, data.ReadOptions{}, `y["x" "y"] [z a][[1 NaN] [NaN 1]]`},
		{"bare lists", "[1, 2]\n[3, 4]\n", data.ReadOptions{Labels: data.LabelsOptional}, "[[1 2] [3 4]]"},
		{"named", record, data.ReadOptions{Columns: []string{"age", "v"}, Categorical: []string{"ward"}, Text: []string{"body"}},
			`y["a"] [age v[0] v[1]][[3 1 2]] ward=["4"] body:["NaN, \"x\""]`},
		{"ignored", record, data.ReadOptions{Ignore: []string{"v", "ward"}}, `y["a"] [age][[3]]`},
		{"from a model", record, data.ReadOptions{Schema: &data.Schema{Numbers: 3, Columns: []string{"age", "v[0]", "v[1]"}, Texts: []string{"body"}}},
			`y["a"] [age v[0] v[1]][[3 1 2]] body:["NaN, \"x\""]`},
		{"a model of a CSV file", record, data.ReadOptions{Schema: &data.Schema{Numbers: 2, Columns: []string{"p", "q"}}}, `y["a"] [[1 2]]`},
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
	_, err = Read(strings.NewReader(`[{"label": "a"}]`), "a.json", data.ReadOptions{})
	tabletest.CheckError(t, "a list", err, data.ErrFormat, "jq")
	_, err = Read(strings.NewReader(`{"p": "a", "q": "b", "e": [1]}`), "a.jsonl", data.ReadOptions{})
	tabletest.CheckError(t, "ambiguous", err, data.ErrColumns, `--label FIELD`, `"p", "q", "e"`)
}
