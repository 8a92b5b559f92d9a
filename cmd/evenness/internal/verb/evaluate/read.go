package evaluate

import (
	"cmp"
	"flag"
	"fmt"
	"slices"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/input"
	"github.com/evenness/evenness/cmd/evenness/internal/scoring"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/internal/slice"
)

// testFlags are the flags that eval and report share.
type testFlags struct {
	*input.GalleryFlags
	sample *int
}

func addTestFlags(flags *flag.FlagSet) testFlags {
	f := testFlags{input.AddGalleryFlags(flags), scoring.AddSampleFlag(flags)}
	f.AddPairsFlags(flags)
	return f
}

// testData is what eval and report read.
type testData struct {
	scorer scoring.Scorer

	// rows holds the queries. For a search that pairs judge, it holds the documents
	// instead, with the queries as its Queries.
	rows *data.Table

	// gallery is nil if the rows are ranked against each other, and for such a search.
	gallery *data.Table
}

// readTest is readTestFor the model that --model names.
func (f testFlags) readTest(env *cli.Env, path string, labels data.LabelUse) (testData, error) {
	e, err := f.LoadModel(*f.Model)
	if err != nil {
		return testData{}, err
	}
	return f.readTestFor(env, e, path, labels)
}

// readTestFor reads the test file at path, and the gallery, for a model, which may be nil. labels
// applies only to a model that has scores which need none. Otherwise labels are required.
func (f testFlags) readTestFor(
	env *cli.Env, e input.Embedder, path string, labels data.LabelUse,
) (t testData, err error) {
	if err := f.Check(env, path); err != nil {
		return t, err
	}
	t.scorer.Sample = *f.sample
	var schema *data.Schema
	if e.Model != nil {
		t.scorer.Embedder, f.OnlyProse = e.Remembering(), e.Model.ReadsPassages()
		schema, f.QuerySchema = t.scorer.Pipeline.Schema(), t.scorer.Model.ForQueries().Pipeline().Schema()
	}
	f.Split = "test"
	if f.PairsFile != "" && (f.HasGallery() || f.OwnGallery) {
		if t.rows, err = f.readSearch(env, path, schema); err != nil {
			return t, err
		}
		return t, refuseLabelFlags(env, t.rows)
	}
	if f.HasGallery() {
		if t.gallery, err = f.ReadGallery(env, schema, data.LabelsRequired); err != nil {
			return t, err
		}
		if schema == nil {
			own := t.gallery.Schema()
			schema = &own
		}
	}
	if !t.scorer.ScoresWithoutLabels() || t.gallery != nil {
		labels = data.LabelsRequired
	}
	if t.rows, err = f.Read(env, path, schema, labels); err != nil {
		return t, err
	}
	if err := refuseLabelFlags(env, t.rows); err != nil {
		return t, err
	}
	if !t.rows.HasPairs() {
		t.rows = withoutBlanks(env, t.rows)
	}
	if t.gallery != nil {
		t.gallery = withoutBlanks(env, t.gallery)
	}
	for _, table := range []*data.Table{t.rows, t.gallery} {
		if table != nil && table.Len() == 0 {
			return t, fmt.Errorf("%s: every row is blank", table.Source)
		}
	}
	if env.Given("encoder") && t.rows.Queries == nil {
		// Nothing was learned, so its vectors are the raw features. As in fit, all texts are read as queries.
		t.scorer.Model, t.scorer.Pipeline = nil, t.scorer.Pipeline.ForQueries()
	}
	if e.Model == nil && t.rows.Queries == nil {
		// The raw features are those that fit would start from.
		defaults := dml.Options{Features: feature.Options{FillMissing: f.FillMissing, KeepRare: true}}
		t.scorer.Pipeline, err = feature.Fit(cmp.Or(t.gallery, t.rows), defaults.FeatureOptions())
	}
	return t, err
}

// refuseLabelFlags refuses the flags that only a test by labels uses, if t has pairs.
func refuseLabelFlags(env *cli.Env, t *data.Table) error {
	hasModel := env.Given("model") || env.Given("encoder")
	return env.RefuseIgnored(
		cli.Ignored(t.HasPairs(), "to a test by pairs", "sample", "per-class", "labels", "gallery-labels"),
		cli.Ignored(t.HasPairs() && hasModel, "to a test by pairs", "group", "label"),
		cli.Ignored(t.HasPairs(), "to a test by pairs", "label-separator"),
		cli.Ignored(hasModel, "to a test of a model, which holds no rows out", "time"))
}

// withoutBlanks leaves out the blank rows, which would otherwise be each other's nearest neighbours.
func withoutBlanks(env *cli.Env, t *data.Table) *data.Table {
	kept := slices.DeleteFunc(slice.UpTo(t.Len()), t.IsBlank)
	if len(kept) == t.Len() {
		return t
	}
	env.Notef("%s: blank rows match nothing, and are left out: %d", t.Source, t.Len()-len(kept))
	return t.Subset(kept)
}

// readSearch reads the gallery as documents, with the queries at path and the pairs that
// judge them. If the gallery is the queries' own file, each row looks for its partners.
func (f testFlags) readSearch(env *cli.Env, path string, schema *data.Schema) (*data.Table, error) {
	in := *f.Flags
	in.Documents = true
	if !f.OwnGallery {
		in.QueriesFile, path = path, f.Gallery
	}
	t, err := in.Read(env, path, schema, data.LabelsRequired)
	if err == nil && t.Queries == nil {
		_, t = t.SplitPairs(0, 1, 0)
	}
	return t, err
}
