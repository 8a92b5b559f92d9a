package input

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/internal/fault"
)

// AddModelFlag declares --model, and returns where its value is kept.
func AddModelFlag(flags *flag.FlagSet) *string {
	return flags.String("model", "", "the `MODEL` that fit saved")
}

// Embedder is a metric, with its pipeline as the flags have changed it.
type Embedder struct {
	Model    *dml.Model
	Pipeline *feature.Pipeline
}

// LoadModel loads a metric, and applies --fill-missing to its pipeline.
func (f *Flags) LoadModel(path string) (Embedder, error) {
	model, err := dml.Load(path)
	if err != nil {
		return Embedder{}, err
	}
	if f.FillMissing {
		return Embedder{Model: model, Pipeline: model.Pipeline().WithFillMissing()}, nil
	}
	return Embedder{Model: model, Pipeline: model.Pipeline()}, nil
}

// ForQueries returns the embedder of queries, where e is that of the gallery.
func (e Embedder) ForQueries() Embedder {
	e.Model = e.Model.ForQueries()
	e.Pipeline = e.Pipeline.WithTexts(e.Model.Pipeline().Schema().Texts).ForQueries()
	return e
}

// Stream returns the embeddings of t's rows. Each is computed when it is read.
func (e Embedder) Stream(ctx context.Context, env *cli.Env, t *data.Table) (*StreamedTable, error) {
	return e.stream(ctx, env, t, e.Model.Embeddings)
}

// StreamSparsely is like [Embedder.Stream], except that a blend of sparse features stays sparse.
func (e Embedder) StreamSparsely(ctx context.Context, env *cli.Env, t *data.Table) (*StreamedTable, error) {
	return e.stream(ctx, env, t, e.Model.SparseEmbeddings)
}

func (e Embedder) stream(
	ctx context.Context, env *cli.Env, t *data.Table, embed func(data.Rows) (data.Rows, error),
) (*StreamedTable, error) {
	features, err := e.Features(ctx, env, t)
	if err != nil {
		return nil, err
	}
	embeddings, err := embed(features)
	if err != nil {
		return nil, err
	}
	return NewStreamedTable(t, embeddings), nil
}

// StreamedTable is a table whose embeddings are made, or fetched, as they are read.
type StreamedTable struct {
	*data.Table
	Embeddings data.Rows

	// These two are set if the embeddings come from a file that embed wrote.
	Blank []int       // the rows that were blank
	file  *data.Table // that file
}

// Close closes the files that t reads from.
func (t *StreamedTable) Close() error { return cmp.Or(t.file, t.Table).Close() }

// NewStreamedTable joins t to its embeddings, whose errors will then name t's file.
func NewStreamedTable(t *data.Table, embeddings data.Rows) *StreamedTable {
	return &StreamedTable{Table: t, Embeddings: namedRows{embeddings, t}}
}

// namedRows adds the name of a table's file to the errors from reading its embeddings.
type namedRows struct {
	data.Rows
	table *data.Table
}

func (r namedRows) Read(b *data.Batch[float32], rows []int) error {
	return NameSource(r.Rows.Read(b, rows), r.table)
}

// NameSource adds t's file to the error for an embedding that overflowed. The error
// for a bad value in a row already says which row it is.
func NameSource(err error, t *data.Table) error {
	if fault.Overflowed(err) {
		return WithSource(err, t)
	}
	return err
}

// WithSource puts the name of t's file before an error that does not start with it,
// or with the name of its queries' file.
func WithSource(err error, t *data.Table) error {
	message := err.Error()
	namesQueries := t.Queries != nil && strings.HasPrefix(message, t.Queries.Source+":")
	if namesQueries || strings.HasPrefix(message, t.Source+":") {
		return err
	}
	return fmt.Errorf("%s: %w", t.Source, err)
}

// Check warns of what the model does not know of t: its labels, or its categories.
func (e Embedder) Check(env *cli.Env, t *data.Table) {
	e.matchLabels(env, t)
	for _, name := range e.Pipeline.UnknownCategories(t) {
		env.Warnf("%s: most values of column %.60q were not seen in training, and count for nothing; "+
			"are they spelled alike?", t.Source, name)
	}
}

// matchLabels spells t's labels as the model does, and warns if it knows none of them.
func (e Embedder) matchLabels(env *cli.Env, t *data.Table) {
	first := slices.IndexFunc(t.Labels, func(label string) bool { return label != "" })
	if e.Model == nil || first < 0 {
		return
	}
	if known := slices.Sorted(maps.Keys(e.Model.ClassCounts())); len(known) > 0 && !t.MatchLabels(known) {
		env.Warnf("%s: the model knows none of its labels, such as %.40q; "+
			"unless they are new classes, spell them as in training, such as %.40q",
			t.Source, t.Labels[first], known[0])
	}
}

// Features returns t's feature vectors, and warns of what the model does not
// know: t's labels, its categories, or every word of a text. It says if an encoder cuts texts short.
func (e Embedder) Features(ctx context.Context, env *cli.Env, t *data.Table) (data.Rows, error) {
	bar := term.NewProgress(env.Stderr, "embed")
	rows, err := e.Pipeline.TransformContext(ctx, t, bar.Count)
	bar.Clear()
	if err != nil {
		return nil, err
	}
	e.Check(env, t)
	if _, err := NoteCut(ctx, env, e.Encoder(), t, ""); err != nil {
		return nil, err
	}
	if !e.Pipeline.HasText() {
		return rows, nil
	}
	var b data.Batch[float32]
	var empty []int
	for i := range t.Len() {
		if err := rows.Read(&b, []int{i}); err != nil {
			return nil, err
		}
		if columns, _ := b.Sparse.Row(0); !e.Pipeline.Recognizes(columns) {
			empty = append(empty, i)
		}
	}
	if len(empty) > 0 {
		env.Warnf("%s: the text has no known word, so its neighbours mean nothing (%d of %d rows are like this)",
			t.Where(empty[0]), len(empty), t.Len())
	}
	return rows, nil
}

// Locate rewrites an error about a row to say where that row is in its file.
func Locate(err error, queries, gallery *data.Table) error {
	var bad *retrieval.RowError
	if !errors.As(err, &bad) {
		return err
	}
	t := gallery
	if bad.IsQuery || gallery == nil {
		t = queries
	}
	return fmt.Errorf("%s: %w; correct or rescale it", t.Where(bad.Row), bad.Err)
}

// HasEncoder reports whether there is a model, and its encoder is an I.
func HasEncoder[I any](e Embedder) bool {
	if e.Model == nil {
		return false
	}
	_, ok := e.Model.Encoder().(I)
	return ok
}

// Suggests reports whether the model can suggest words or tags.
func (e Embedder) Suggests() bool { return HasEncoder[dml.Suggester](e) && e.Pipeline.HasText() }
