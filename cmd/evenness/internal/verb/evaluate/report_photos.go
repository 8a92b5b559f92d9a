package evaluate

import (
	"cmp"
	"context"
	"slices"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/page"
	"github.com/evenness/evenness/cmd/evenness/internal/plot"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/data"
)

// labelledPhotos returns the examples of a test of images by their labels.
func labelledPhotos(ctx context.Context, env *cli.Env, t testData, counts map[string]int) ([]page.PhotoExample, error) {
	test := plot.PhotoTest{Queries: t.rows, Gallery: cmp.Or(t.gallery, t.rows), Counts: counts}
	wanted, labels := test.Queries.LabelSets(), test.Gallery.LabelSets()
	test.Grade = func(query, row int) int {
		if slices.ContainsFunc(labels[row], func(label string) bool { return slices.Contains(wanted[query], label) }) {
			return 1
		}
		return 0
	}
	sizes := data.NewTags(labels).Counts()
	canBeFound := func(label string) bool { return sizes[label] > 1 || sizes[label] == 1 && t.gallery != nil }
	for query, own := range wanted {
		if slices.ContainsFunc(own, canBeFound) {
			test.Asked = append(test.Asked, query)
		}
	}
	return photos(ctx, env, t, test)
}

// judgedPhotos returns the examples of a test of images by pairs.
func judgedPhotos(ctx context.Context, env *cli.Env, t testData, documents *data.Table) ([]page.PhotoExample, error) {
	test, grades := plot.PhotoTest{Queries: documents.Queries, Gallery: documents}, map[[2]int]int{}
	for _, j := range documents.Judgements {
		grades[[2]int{j.Query, j.Document}] = int(j.Grade)
		if j.Grade > 0 {
			test.Asked = append(test.Asked, j.Query)
		}
	}
	test.Asked = slices.Compact(slices.Sorted(slices.Values(test.Asked)))
	test.Grade = func(query, row int) int { return grades[[2]int{query, row}] }
	return photos(ctx, env, t, test)
}

// photos completes a test with its features, which the encoder remembers, and returns its examples.
func photos(ctx context.Context, env *cli.Env, t testData, test plot.PhotoTest) (_ []page.PhotoExample, err error) {
	bar := term.NewProgress(env.Stderr, "drawing")
	defer bar.Clear()
	test.Progress = bar.Count
	if test.QueryRows, err = t.scorer.Pipeline.TransformContext(ctx, test.Queries, bar.Count); err != nil {
		return nil, err
	}
	if test.GalleryRows, err = t.scorer.Pipeline.TransformContext(ctx, test.Gallery, bar.Count); err != nil {
		return nil, err
	}
	return test.Photos(ctx, t.scorer.Model)
}
