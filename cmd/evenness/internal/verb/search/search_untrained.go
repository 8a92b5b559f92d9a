package search

import (
	"context"
	"io"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/input"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/data/load"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/internal/atomicfile"
)

// searchUntrained ranks texts by BM25, and anything else by the distance between the raw features.
func searchUntrained(ctx context.Context, env *cli.Env, f *input.GalleryFlags, q *queryFlags) (*findings, error) {
	if env.Given("embedded") {
		return nil, cli.Usagef("--embedded needs --model or --encoder, to embed the queries")
	}
	in := *f
	if f.OwnGallery {
		in.Gallery, in.GalleryLabels = q.path, f.LabelsFile
	}
	gallery, err := in.ReadGallery(env, nil, data.LabelsOptional)
	if err != nil {
		return nil, err
	}
	defer gallery.Close()
	queries, schema := gallery, gallery.Schema()
	switch {
	case q.path == "":
		queries = typedTable(q.typed)
	case q.path == "-":
		queries, err = f.Read(env, q.path, &schema, data.LabelsOptional)
	case !f.OwnGallery:
		queries, err = load.Queries(q.path, gallery, load.Options{ReadOptions: f.Roles})
		if err == nil && f.LabelsFile != "" {
			err = load.Relabel(queries, f.LabelsFile)
		}
		if err == nil {
			input.PrintNotes(env, queries)
		}
	}
	if err != nil {
		return nil, suggestTyping(err)
	}
	switch {
	case gallery.Texts == nil:
		return findByRawDistance(ctx, env, f, q, queries, gallery)
	case q.maxDistance > 0:
		return nil, cli.Usagef("without --model, texts have BM25's scores and no distances, " +
			"so --threshold does not apply")
	case f.FillMissing:
		return nil, cli.Usagef("without --model, only the texts are searched, so --fill-missing does not apply")
	}
	return findByBM25(ctx, env, queries, gallery, f.K)
}

// findByRawDistance ranks the gallery by the Euclidean distance between feature vectors.
func findByRawDistance(
	ctx context.Context, env *cli.Env, f *input.GalleryFlags, q *queryFlags, queries, gallery *data.Table,
) (*findings, error) {
	everything := feature.Options{FillMissing: f.FillMissing, KeepRare: true}
	pipeline, galleryRows, err := feature.FitTransform(gallery, everything)
	if err != nil {
		return nil, err
	}
	var queryRows data.Rows
	if q.path == "" {
		_, x, err := parseQuery(env, pipeline, q.typed)
		if err == nil {
			x, err = pipeline.Vector(x)
		}
		if err != nil {
			return nil, cli.Usagef("--query: %v", err)
		}
		queryRows = oneRow(x)
	} else if queryRows, err = pipeline.Transform(queries); err != nil {
		return nil, err
	}
	return findNearest(ctx, env,
		&input.StreamedTable{Table: queries, Embeddings: queryRows},
		&input.StreamedTable{Table: gallery}, retrieval.Documents{Embeddings: galleryRows},
		retrieval.SearchOptions{K: f.K, MaxDistance: q.maxDistance})
}

func findByBM25(ctx context.Context, env *cli.Env, queries, gallery *data.Table, k int) (*findings, error) {
	index, err := retrieval.NewBM25(gallery)
	if err != nil {
		return nil, err
	}
	bar := term.NewProgress(env.Stderr, "searching")
	defer bar.Clear()
	lists, err := newFilter(env, queries, gallery).Search(ctx, index, retrieval.SearchOptions{
		K: k, Progress: bar.Count,
	})
	found := &findings{queries, gallery, make([][]searchHit, len(lists)), true}
	for i, list := range lists {
		for _, match := range list {
			hit := searchHit{Row: namedRow(gallery, match.Row), Distance: -match.Score, Score: match.Score}
			found.hits[i] = append(found.hits[i], hit)
		}
	}
	return found, err
}

// writeRun writes a TREC run, in which a distance becomes a score by changing its sign.
func (f *findings) writeRun(path string) error {
	lists := make([][]retrieval.Match, len(f.hits))
	for i, hits := range f.hits {
		for _, hit := range hits {
			if !f.areScored {
				hit.Score = -hit.Distance
			}
			lists[i] = append(lists[i], retrieval.Match{Row: hit.Index, Score: hit.Score})
		}
	}
	return atomicfile.Write(path, func(w io.Writer) error { return retrieval.WriteRun(w, lists, f.queries, f.gallery) })
}
