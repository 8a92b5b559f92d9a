package dml_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/dml"
)

// A bucket with a weight of its own would show which rare terms the training rows had.
func TestSearchLearnsNothingAboutOneBucket(t *testing.T) {
	var documents, queries []string
	table := new(data.Table)
	for i := range 9 {
		documents = append(documents, fmt.Sprintf("%s kx%d", []string{"red pump", "blue valve"}[i%2], 100+37*i))
		queries = append(queries, "pump zqwxkvj")
		table.Judgements = append(table.Judgements, data.Judgement{Query: i, Document: i, Grade: 1})
	}
	table.Texts = []data.TextColumn{{Values: documents}}
	table.Queries = &data.Table{Texts: []data.TextColumn{{Values: queries}}}
	model, err := dml.FitTable(t.Context(), table, dml.Options{Components: 2, Steps: 3, NoCheck: true})
	if err != nil {
		t.Fatal(err)
	}
	f, err := modelfile.Read(bytes.NewReader(saved(t, model)), "")
	if err != nil {
		t.Fatal(err)
	}
	termWeights, err := modelfile.Floats[float32](f, "terms.weight", -1)
	if err != nil {
		t.Fatal(err)
	}
	weights, components := map[feature.Term]float32{}, model.Components()
	for j, weight := range termWeights {
		term, _ := model.Pipeline().Term(j)
		if other, ok := weights[term]; term.Hashed && (ok && other != weight || components.At(j, 0) != 0) {
			t.Fatalf("bucket %d has weights of its own", j)
		} else if term.Hashed {
			weights[term] = weight
		}
	}
	if len(weights) == 0 {
		t.Error("there are no buckets")
	}
}
