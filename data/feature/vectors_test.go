package feature

import (
	"fmt"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/data/wordvec"
	"github.com/evenness/evenness/mat"
)

func TestTagsCountsAndVectorsSurviveSaving(t *testing.T) {
	table := &data.Table{Texts: []data.TextColumn{{Name: "text", Values: []string{"New York|war", "war| IT "}}}}
	vectors := &wordvec.Vectors{Words: []string{"War", "york"}, Values: mat.FromSlice(2, 2, []float32{1.5, 0, 0, 4})}
	for want, opts := range map[string]Options{
		"[it new york war] [1 2] [1.0 2.0]":                                    {TextSeparator: "|", Counts: true},
		"[new war york vector[1] vector[2]] [0 1 2 3 4] [1.0 2.0 1.0 0.6 0.8]": {Vectors: vectors, Counts: true},
	} {
		opts.KeepRare = true
		fitted, err := Fit(table, opts)
		if err != nil {
			t.Fatal(err)
		}
		file := modelfile.New("test")
		fitted.Store(file)
		p, err := Restore(file)
		if err != nil {
			t.Fatal(err)
		}
		columns, values, _ := p.Text("war|new york|WAR", nil)
		if got := fmt.Sprintf("%v %v %.1f", p.Names(), columns, values); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
