package evaluate

import (
	"cmp"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/input"
	"github.com/evenness/evenness/cmd/evenness/internal/scoring"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/dml"
)

// readTest reads what eval needs, and sets e. The gallery is nil if there is none.
// For a search that pairs judge, there is only one table: the documents, with their queries.
// If unlabelled, the queries may lack labels where the model has scores that need none.
func readTest(env *cli.Env, f *input.GalleryFlags, e *scoring.Scorer, path string, unlabelled bool) (queries, gallery *data.Table, err error) {
	if err := f.Check(env, path); err != nil {
		return nil, nil, err
	}
	var schema *data.Schema
	if env.Given("model") {
		if e.Embedder, err = f.LoadModel(*f.Model); err != nil {
			return nil, nil, err
		}
		schema, f.QuerySchema = e.Pipeline.Schema(), e.Model.ForQueries().Pipeline().Schema()
	}
	f.Split = "test"
	if f.PairsFile != "" && (f.HasGallery() || f.OwnGallery) {
		queries, err = readSearch(env, f, path, schema)
		return queries, nil, err
	}
	if f.HasGallery() {
		if gallery, err = f.ReadGallery(env, schema, data.LabelsRequired); err != nil {
			return nil, nil, err
		}
		if schema == nil {
			own := gallery.Schema()
			schema = &own
		}
	}
	labels := data.LabelsRequired
	if e.ScoresWithoutLabels() && gallery == nil && unlabelled {
		labels = data.LabelsOptional
	}
	if queries, err = f.Read(env, path, schema, labels); err == nil && e.Model == nil && queries.Queries == nil {
		e.Pipeline, err = feature.Fit(cmp.Or(gallery, queries), dml.Options{Features: feature.Options{FillMissing: f.FillMissing}}.FeatureOptions())
	}
	return queries, gallery, err
}

// readSearch reads the gallery as documents, with the queries at path and the pairs that
// judge them. If the gallery is the queries' own file, each row looks for its partners.
func readSearch(env *cli.Env, f *input.GalleryFlags, path string, schema *data.Schema) (*data.Table, error) {
	in := *f.Flags
	if !f.OwnGallery {
		in.QueriesFile, path = path, f.Gallery
	}
	t, err := in.Read(env, path, schema, data.LabelsRequired)
	if err == nil && t.Queries == nil {
		_, t = t.SplitPairs(0, 1, 0)
	}
	return t, err
}
