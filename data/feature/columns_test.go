package feature_test

import (
	"slices"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/mat"
)

func TestUnusedHashedColumnsAreNotFeatures(t *testing.T) {
	const width = 1 << 20
	train := mat.NewCSR[float32](width)
	train.AppendRow([]int32{3, 70000}, []float32{1, 2})
	train.AppendRow([]int32{70000, width - 1}, []float32{3, 4})
	fitted, err := feature.Fit(&data.Table{Sparse: train}, feature.Options{DropUnused: true})
	if err != nil {
		t.Fatal(err)
	}
	f := modelfile.New("test")
	fitted.Store(f)
	p, err := feature.Restore(f)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := p.Names(), []string{"4", "70001", "1048576"}; !slices.Equal(got, want) {
		t.Errorf("the features are %q, want %q", got, want)
	}

	x, sparse := make([]float32, width), mat.NewCSR[float32](width)
	x[3], x[500], x[width-1] = 5, 6, 7
	sparse.AppendRow([]int32{3, 500, width - 1}, []float32{5, 6, 7})
	if got, err := p.Vector(x); err != nil || !slices.Equal(got, []float32{5, 0, 7}) {
		t.Errorf("Vector = %v, %v", got, err)
	}
	for _, table := range []*data.Table{{Sparse: sparse}, {Numbers: mat.FromSlice(1, width, x)}} {
		rows, err := p.Transform(table)
		if err != nil {
			t.Fatal(err)
		}
		var b data.Batch[float32]
		if err := rows.Read(&b, []int{0}); err != nil {
			t.Fatal(err)
		}
		features, values := b.Sparse.Row(0)
		if !slices.Equal(features, []int32{0, 2}) || !slices.Equal(values, []float32{5, 7}) {
			t.Errorf("Transform gives %v at %v", values, features)
		}
	}
}
