package dml_test

import (
	"slices"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/retrieval"
)

func TestSampledPairsLeaveGroupsOut(t *testing.T) {
	test := dml.Test{Queries: retrieval.Set{Labels: [][]string{{"a"}, {"a"}, {"b"}}, Groups: []string{"x", "x", ""}}}
	if got, want := test.SamplePairs(10, 0), []data.Pair{{A: 0, B: 2}, {A: 1, B: 2}}; !slices.Equal(got, want) {
		t.Errorf("among the queries: %v, want %v", got, want)
	}
	test.Gallery = &retrieval.Set{Labels: [][]string{{"b"}}, Groups: []string{"x"}}
	if got, want := test.SamplePairs(10, 0), []data.Pair{{A: 2, B: 0, Similar: true}}; !slices.Equal(got, want) {
		t.Errorf("with a gallery: %v, want %v", got, want)
	}
}
