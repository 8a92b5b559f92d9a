package main

import (
	"encoding/csv"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/load"
	"github.com/evenness/evenness/dml"
)

// embedAndLoad runs embed with an output of the given name, and reads that back.
func embedAndLoad(t *testing.T, path, model, name string) (table *data.Table, stderr string) {
	t.Helper()
	output := filepath.Join(t.TempDir(), name)
	_, stderr = mustRun(t, "embed", path, "--model", model, "-o", output)
	table, err := load.File(output, load.Options{ReadOptions: data.ReadOptions{Labels: data.LabelsOptional}})
	if err != nil {
		t.Fatal(err)
	}
	return table, stderr
}

func TestEmbedWritesTheSameNumbersInEveryFormat(t *testing.T) {
	train, model := metricFor(t, signalCSV(1, 0, "a", "b", "c"), 3)
	table, _ := load.File(train, load.Options{})
	m, _ := dml.Load(model)
	want, err := m.EmbedTable(t.Context(), table)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"z.npy", "z.CSV", "z.jsonl"} {
		got, _ := embedAndLoad(t, train, model, name)
		if got.Len() != table.Len() || !slices.Equal(got.Numbers.Data(), want.Data()) {
			t.Errorf("%s differs from the library's embeddings", name)
		}
		if name != "z.npy" && !(slices.Equal(got.IDs, table.IDs) && slices.Equal(got.Labels, table.Labels)) {
			t.Errorf("%s has ids %q and labels %q", name, got.IDs, got.Labels)
		}
	}
}

func TestEmbedGivesEmptyRowsAFiniteEmbedding(t *testing.T) {
	for _, c := range []struct{ train, rows, warning string }{
		{signalCSV(1, 0, "a", "b"), "w,x,y,z\n0,0,0,0\n", ""},
		{drinksTSV, "tea\tgreen leaves\ntea\txylophone\n", "line 2: the text has no known word"},
	} {
		_, model := metricFor(t, c.train, 2)
		got, stderr := embedAndLoad(t, writeFile(t, "rows", c.rows), model, "z.npy")
		z := got.Numbers.Row(got.Len() - 1)
		if !(math.Abs(float64(asm.Dot(z, z))-1) < 1e-5) || !strings.Contains(stderr, c.warning) {
			t.Errorf("%q: embedding %v, and %q", c.rows, z, stderr)
		}
	}
}

func TestEmbedKeepsFormulasAsText(t *testing.T) {
	labels := []string{"=1+1", "@SUM(A1)", "-1", "+1", "-1+2", "'=x", "'tis"}
	want := []string{"'=1+1", "'@SUM(A1)", "-1", "+1", "'-1+2", "''=x", "'tis"}
	train, model := metricFor(t, strings.Replace(signalCSV(1, 0, labels...), "r0", "=A1", 1), 3)
	output := train + ".csv"
	mustRun(t, "embed", train, "--model", model, "-o", output)
	written, _ := os.ReadFile(output)
	records, err := csv.NewReader(strings.NewReader(string(written))).ReadAll()
	if err != nil || records[1][0] != "'=A1" {
		t.Fatalf("%v in\n%s", err, written)
	}
	var found searchJSON
	runJSON(t, &found, "search", train, "--model", model, "--embedded", output, "-k", "1")
	for i := range labels {
		if back := found.Queries[i].Neighbours[0].Label; records[i+1][1] != want[i] || back != labels[i] {
			t.Errorf("%s is written as %s and read back as %s", labels[i], records[i+1][1], back)
		}
	}
}

func TestEmbedLosesNothing(t *testing.T) {
	contents := signalCSV(1, 0, "a", "b")
	_, model := metricFor(t, contents, 2)
	path := writeFile(t, "rows.csv", contents)
	mustFail(t, 2, "would overwrite the input", "embed", path, "--model", model, "-o", path)
	mustFail(t, 2, "would overwrite the input", "embed", path, "--model", model, "-o", model)
	mustFail(t, 2, "must end in .npy", "embed", path, "--model", model, "-o", path+".xlsx")
	mustFail(t, 1, "no folder", "embed", path, "--model", model, "-o", filepath.Join(path+".d", "z.npy"))
	mustFail(t, 1, "needs a column", "embed", writeFile(t, "t.csv", pointsCSV), "--model", model, "-o", path)
	if after, _ := os.ReadFile(path); string(after) != contents {
		t.Error("a failed command changed a file")
	}
}
