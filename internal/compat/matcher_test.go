package compat

import (
	"fmt"
	"io"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/load"
	"github.com/evenness/evenness/dml/match"
	"github.com/evenness/evenness/dml/transformer"
)

// matcher is the kind of a matcher that has learned weights, for its features and for words.
func matcher(name string, e *transformer.Encoder) kind {
	var tables [2]*data.Table
	var pairs []data.Pair
	for side := range tables {
		rows := "title,price,sold\n"
		for i := range 60 {
			rows += fmt.Sprintf("Café item%d x%d %s,%d.5,2020-03-%02d\n",
				i, i*i, []string{"", "", "new", "old"}[2*side+i%2],
				i+side*(i%3), 1+i%28)
			pairs = append(pairs[:i], data.Pair{A: i, B: i, Similar: i%2 == 0})
		}
		tables[side] = must(load.ReadRecords(strings.NewReader(rows), "rows", data.ReadOptions{})).Table
	}
	save := func(path string) {
		check(must(match.Find(ctx, tables[0], tables[1], match.Options{Pairs: pairs, Encoder: e})).Matcher.Save(path))
	}
	return kind{name, save, func(path string) (outputs []float64, write func(io.Writer) error) {
		m := must(match.Load(path))
		for _, pair := range must(match.Find(ctx, tables[0], tables[1], match.Options{Matcher: m})).Matches {
			outputs = append(outputs, float64(pair.Left), float64(pair.Right), pair.Probability)
		}
		return outputs, m.Write
	}}
}
