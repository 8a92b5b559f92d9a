package delimited

import (
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/tabletest"
)

const (
	records = "case,label,age,ward,sex,note\nk1,flu,34,1,m,dry cough\nk2,cold,51,2,f,runny nose\n" +
		"k3,flu,23,1,f,high fever\n"
	labels = `y["flu" "cold" "flu"] `
	sex    = `sex=["m" "f" "f"]`
	note   = `note:["dry cough" "runny nose" "high fever"]`
)

func TestOptionsGiveRoles(t *testing.T) {
	for _, c := range []struct {
		name string
		opts data.ReadOptions
		want string
	}{
		{"id", data.ReadOptions{ID: "CASE"},
			`id["k1" "k2" "k3"] ` + labels + "[age ward][[34 1] [51 2] [23 1]] " + sex + " " + note},
		{"ignore", data.ReadOptions{Ignore: []string{"case", "4", "note"}}, labels + "[age][[34] [51] [23]] " + sex},
		{"categorical", data.ReadOptions{Text: []string{"note"}, Categorical: []string{"ward"}},
			labels + `[age][[34] [51] [23]] ward=["1" "2" "1"] ` + sex + " " + note},
		{"columns", data.ReadOptions{Columns: []string{"ward", "age", "note"}},
			labels + "[ward age][[1 34] [2 51] [1 23]] " + note},
		{"label", data.ReadOptions{Label: "ward", Columns: []string{"age"}}, `y["1" "2" "1"] [age][[34] [51] [23]]`},
	} {
		table, err := readString(records, c.opts)
		tabletest.Check(t, c.name, table, err, c.want)
	}
	for _, opts := range []data.ReadOptions{
		{Label: "typo"}, {ID: "typo"}, {Text: []string{"typo"}}, {Ignore: []string{"typo"}},
		{Columns: []string{"typo"}},
	} {
		_, err := readString(records, opts)
		tabletest.CheckError(t, "a wrong name", err, data.ErrColumns, `"typo" names no column`, `"ward"`)
	}
}

func TestModelGivesRoles(t *testing.T) {
	for _, c := range []struct {
		name, train string
		opts        data.ReadOptions
		test, want  string
	}{
		{"reordered, with extra columns", "label,u,v\na,1,2\n", data.ReadOptions{},
			"V,id,remark,Label,u\n2,7,fine,b,1\n", `id["7"] y["b"] [u V][[1 2]]`},
		{"the label's name", "u,kind\n1,3\n", data.ReadOptions{Label: "kind"}, "kind,u\n4,5\n", `y["4"] [u][[5]]`},
		{"no header", "label,u,v\na,1,2\n", data.ReadOptions{}, "b,3,4\n", `y["b"] [[3 4]]`},
		{"a numbered label", "1,2,3\n", data.ReadOptions{Label: "3"}, "4,5,6\n", `y["6"] [[4 5]]`},
		{"the same without it", "1,2,3\n", data.ReadOptions{Label: "1"}, "5,6\n", `[[5 6]]`},
		{"mixed", records, data.ReadOptions{ID: "case"}, "note,sex,ward,age\nsore throat,x,3,40\n",
			`[age ward][[40 3]] sex=["x"] note:["sore throat"]`},
		{"numbered text", "k1\ta\tgood food\nk2\tb\tbad wine\n", data.ReadOptions{Label: "2", Text: []string{"3"}},
			"k3\ta\tfine dish\n", `y["a"] 3:["fine dish"]`},
		{"numbered categories", "a,1,m\nb,2,m\n", data.ReadOptions{Label: "1"}, "3,f\n4,m\n", `[[3] [4]] 3=["f" "m"]`},
		{"one query a line", "a\tgood food\nb\tbad wine\n", data.ReadOptions{},
			"soup, salad, bread\n\"tea\" or coffee\n", `text:["soup, salad, bread" "\"tea\" or coffee"]`},
		{"queries with a header", "a\tgood food\nb\tbad wine\n", data.ReadOptions{}, "id,text\n7,hot soup\n",
			`id["7"] text:["hot soup"]`},
	} {
		train, err := readString(c.train, c.opts)
		if err != nil {
			t.Fatalf("%s: %v", c.name, err)
		}
		schema := train.Schema()
		table, err := readString(c.test, data.ReadOptions{Schema: &schema, Labels: data.LabelsOptional})
		tabletest.Check(t, c.name, table, err, c.want)
	}
	_, err := readString("label,u\na,1\n",
		data.ReadOptions{Schema: &data.Schema{Numbers: 2, Columns: []string{"u", "v"}}})
	tabletest.CheckError(t, "a missing column", err, data.ErrColumns, `needs a column "v"`)
	_, err = readString("a,1,2,3\n", data.ReadOptions{Schema: &data.Schema{Numbers: 2}})
	tabletest.CheckError(t, "another width", err, data.ErrColumns, "needs 2 numeric columns and the file has 3")
}
