package learn

import (
	"os"
	"slices"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/transformer"
	"github.com/evenness/evenness/mat"
)

func TestAProbeLearnsOnlyFromNamesThatDescribeTheirRows(t *testing.T) {
	e, err := transformer.Load(os.DirFS("../../transformer/testdata/bert"), "")
	if err != nil {
		t.Fatal(err)
	}
	vectors, err := e.Embed(t.Context(), []string{"lost card", "red sofa"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	mean := make([]float32, e.Width())
	mat.ColumnSums(mean, vectors)
	mat.AddToRows(vectors, -0.5, mean)
	for _, c := range []struct{ labels, want []string }{
		{[]string{"lost_card", "RedSofa"}, []string{"lost_card", "RedSofa", "RedSofa", "lost_card"}},
		{[]string{"RedSofa", "lost_card"}, []string{"RedSofa", "lost_card"}},
	} {
		in := &probeInputs{rows: data.Dense(vectors), mean: make([]float32, e.Width())}
		got, err := in.addNames(t.Context(), e, data.NewClasses(c.labels))
		if err != nil || !slices.Equal(got, c.want) || len(in.names) != len(got)-2 {
			t.Errorf("the inputs' labels are %q, with %v; want %q", got, err, c.want)
		}
	}
}
