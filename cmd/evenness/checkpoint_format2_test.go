package main

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/load"
	"github.com/evenness/evenness/dml"
)

// Each checkpoint is from the same command line, interrupted in a release that wrote model format 2.
// The model beside it is what that release made of the checkpoint.
func TestCommandsOfFormat2Resume(t *testing.T) {
	t.Chdir(filepath.Join("..", "..", "internal", "compat", "testdata", "checkpoint2"))
	const text = " --components 3 --tokens words --dropout 0" // That release drew other masks.
	for _, line := range []string{
		"roles.csv --categorical price" + text, // dates, constants, ids, names and decomposed accents
		"fields.jsonl --check=false",           // ids and strings
		"total.csv",                            // a row of totals, and a column of \N
		"blank.tsv --holdout 0.25" + text,      // blank rows

		// The check chose the contrastive loss without hard negatives, with them, and the loss of classes.
		"pairs.csv --pairs pairs-list.csv --batch 16",
		"negatives.csv --pairs negatives-list.csv --batch 16",
		"classes.csv --pairs classes-list.csv --batch 16",
	} {
		table := strings.Fields(line)[0]
		name := strings.TrimSuffix(table, filepath.Ext(table))
		t.Run(name, func(t *testing.T) {
			model := filepath.Join(t.TempDir(), "model")
			if err := os.WriteFile(model+".checkpoint", lmBytes(t, name+"-checkpoint.safetensors"), 0o600); err != nil {
				t.Fatal(err)
			}
			resume := append(strings.Fields("fit --resume "+line), "-o", model)
			mustFail(t, 1, "rate was", append(resume, "--rate", "0.0123")...)
			mustRun(t, resume...)

			got, want := embeddingsOf(t, model, table), embeddingsOf(t, name+".safetensors", table)
			// Hundreds of steps magnify the differences in rounding between processors.
			if !slices.EqualFunc(got, want, func(a, b float32) bool { return math.Abs(float64(a-b)) < 0.02 }) {
				t.Errorf("the embeddings are\n%v, and were\n%v", got, want)
			}
		})
	}
}

// embeddingsOf returns the embeddings that the model in one file gives the table in another.
func embeddingsOf(t *testing.T, modelPath, tablePath string) []float32 {
	t.Helper()
	model, err := dml.Load(modelPath)
	if err != nil {
		t.Fatal(err)
	}
	reading := data.ReadOptions{Schema: model.Pipeline().Schema(), Labels: data.LabelsOptional}
	table, err := load.File(tablePath, load.Options{ReadOptions: reading})
	if err != nil {
		t.Fatal(err)
	}
	embeddings, err := model.EmbedTable(t.Context(), table)
	if err != nil {
		t.Fatal(err)
	}
	return embeddings.Data()
}
