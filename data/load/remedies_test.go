package load

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
)

func TestErrorsNameTheOptionsToChange(t *testing.T) {
	for _, c := range []struct {
		text    string
		roles   data.ReadOptions
		kind    error
		options []string
	}{
		{"u,v\n1,2\n3,4\n", data.ReadOptions{}, data.ErrColumns, []string{"Label", "LabelsFile"}},
		{"Options.Text,v\n1,2\n3,4\n", data.ReadOptions{}, data.ErrColumns, []string{"Label", "LabelsFile"}},
		{"label,v\na,2\nb,4\n", data.ReadOptions{ID: `" Options.Text`}, data.ErrColumns, []string{"ID"}},
		{"label,u\na,1\nb,2\nb,two\n", data.ReadOptions{}, data.ErrFormat, []string{"Categorical"}},
		{`{"label": "a", "v": 1}`, data.ReadOptions{Text: []string{"body"}}, data.ErrColumns, []string{"Text"}},
		{"1 1:2 2:3\n1:2 2:3\n", data.ReadOptions{}, data.ErrFormat, []string{"LabelsFile"}},
		{"label,v\na,[1. 2.]\nb,[nan 4.]\n", data.ReadOptions{}, feature.ErrMissing, []string{"FillMissing"}},
		{"label,v\na,[1. nan]\nb,[2. nan]\n", data.ReadOptions{}, feature.ErrMissing, []string{"Ignore"}},
		{"label,v,v\na,1,2\nb,3,4\n", data.ReadOptions{}, data.ErrColumns, nil},
	} {
		table, err := Read(strings.NewReader(c.text), "Options.csv", Options{ReadOptions: c.roles})
		if err == nil {
			_, _, err = feature.FitTransform(table, feature.Options{})
		}
		named := new(data.OptionError)
		found := errors.As(err, &named)
		if !errors.Is(err, c.kind) || found != (c.options != nil) || !slices.Equal(named.Options, c.options) {
			t.Errorf("%q: %v, with the options %q; want %q with %q", c.text, err, named.Options, c.kind, c.options)
		}
	}
}
