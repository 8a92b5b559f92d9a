package input

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/load"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/dml/retrieval/gallery"
	"github.com/evenness/evenness/internal/slice"
)

// GalleryFlags are the flags of the verbs that look for queries' neighbours.
type GalleryFlags struct {
	*Flags
	Model         *string
	Gallery       string
	GalleryLabels string
	Embedded      string
	K             int
	OwnGallery    bool // whether the gallery is the queries' own file; Check sets it

	ownEmbedded string // what --embedded names, if so
}

// AddGalleryFlags declares the flags of [AddFlags], with --model, --gallery, --gallery-labels and
// -k.
func AddGalleryFlags(flags *flag.FlagSet) *GalleryFlags {
	f := &GalleryFlags{Flags: AddFlags(flags), Model: AddModelFlag(flags)}
	flags.StringVar(&f.Gallery, "gallery", "", "the `FILE` of rows among which to look for neighbours")
	flags.StringVar(&f.GalleryLabels, "gallery-labels", "", "a `FILE` like that of --labels, for the gallery")
	flags.IntVar(&f.K, "k", retrieval.DefaultK, "the `NUMBER` of neighbours")
	return f
}

// AddEmbeddedFlag declares --embedded, which names a file of the gallery's embeddings.
func (f *GalleryFlags) AddEmbeddedFlag(flags *flag.FlagSet) {
	flags.StringVar(&f.Embedded, "embedded", "",
		"the `FILE` that embed wrote for the gallery, to use instead of embedding it again")
}

// HasGallery reports whether the flags name a gallery apart from the queries.
func (f *GalleryFlags) HasGallery() bool { return f.Gallery != "" || f.Embedded != "" }

// QueryEmbedder returns the embedder of the queries. If they are their own gallery, that is e
// itself.
func (f *GalleryFlags) QueryEmbedder(e Embedder) Embedder {
	if f.OwnGallery {
		return e
	}
	return e.ForQueries()
}

// Check refuses flags that do not fit together. A gallery that is the queries'
// own file is dropped, so that no row counts as its own neighbour.
func (f *GalleryFlags) Check(env *cli.Env, queries string) error {
	switch {
	case f.K < 1:
		return cli.Usagef("-k must be at least 1, not %d", f.K)
	case f.GalleryLabels != "" && !f.HasGallery():
		return cli.Usagef("--gallery-labels needs --gallery; the labels of %s go in --labels", queries)
	}
	if SameFile(queries, f.Gallery) {
		env.Notef("the gallery is the file of queries, so each row is left out of its own list")
		if f.LabelsFile == "" {
			f.LabelsFile = f.GalleryLabels
		}
		f.Gallery, f.Embedded, f.ownEmbedded, f.OwnGallery = "", "", f.Embedded, true
	}
	return nil
}

// ReadGallery reads the gallery's table, with its own file of labels if it has one.
func (f *GalleryFlags) ReadGallery(env *cli.Env, schema *data.Schema, use data.LabelUse) (*data.Table, error) {
	in := *f.Flags
	in.LabelsFile = f.GalleryLabels
	t, err := in.Read(env, f.Gallery, schema, use)
	if errors.Is(err, data.ErrColumns) && use == data.LabelsRequired && f.GalleryLabels == "" {
		err = fmt.Errorf("%w\nA gallery's file of labels goes in --gallery-labels", err)
	}
	return t, err
}

// ReadQueries reads the table at path as the model expects it, and embeds it in memory.
func (f *GalleryFlags) ReadQueries(ctx context.Context, env *cli.Env, e Embedder, path string) (*StreamedTable, error) {
	t, err := f.Read(env, path, e.Pipeline.Schema(), data.LabelsOptional)
	mayLackColumns := e.Pipeline.Schema().ReadsAnyText() && !f.OwnGallery && path != "-" && f.LabelsFile == ""
	if errors.Is(err, data.ErrColumns) && mayLackColumns {
		t, err = load.Queries(path, nil, load.Options{ReadOptions: f.Roles, QuerySchema: e.Pipeline.Schema()})
	}
	if err != nil {
		return nil, err
	}
	defer t.Close()
	queries, err := e.StreamSparsely(ctx, env, t)
	if err != nil {
		return nil, err
	}
	var b data.Batch[float32]
	if err := queries.Embeddings.Read(&b, slice.UpTo(t.Len())); err != nil {
		return nil, err
	}
	queries.Embeddings = data.Dense(&b.Dense)
	if b.IsSparse {
		queries.Embeddings = data.Sparse(&b.Sparse)
	}
	return queries, ctx.Err()
}

// EmbedGallery returns the gallery with its embeddings, or nil if there is none.
// The caller closes it.
func (f *GalleryFlags) EmbedGallery(
	ctx context.Context, env *cli.Env, e Embedder, use data.LabelUse,
) (g *StreamedTable, err error) {
	switch {
	case !f.HasGallery():
		return nil, nil
	case f.Gallery == "":
		return f.loadEmbedded(ctx, env, e, gallery.Options{LabelsFile: f.GalleryLabels})
	}
	t, err := f.ReadGallery(env, e.Pipeline.Schema(), use)
	if err == nil {
		if f.Embedded != "" {
			defer t.Close()
			return f.loadEmbedded(ctx, env, e, gallery.Options{Rows: t})
		}
		g, err = e.StreamSparsely(ctx, env, t)
	}
	if errors.Is(err, data.ErrColumns) && f.Embedded == "" {
		return nil, fmt.Errorf("%w\nA gallery that embed wrote goes in --embedded", err)
	}
	if err == nil && e.Model.Normalized() && gallery.MayBeEmbeddings(e.Model, t) {
		env.Warnf("%s has rows of unit length, as embeddings do; "+
			"if embed wrote it, give it as --embedded, not --gallery", g.Source)
	}
	return g, err
}

// EmbedOwnGallery returns the queries as the rows of their own gallery. The caller closes it.
func (f *GalleryFlags) EmbedOwnGallery(
	ctx context.Context, env *cli.Env, e Embedder, queries *StreamedTable,
) (*StreamedTable, error) {
	switch {
	case f.ownEmbedded != "":
		own := *f
		own.Embedded = f.ownEmbedded
		return own.loadEmbedded(ctx, env, e, gallery.Options{Rows: queries.Table})
	case e.Model.Symmetric():
		return queries, nil
	}
	return e.StreamSparsely(ctx, env, queries.Table)
}

// ReadDocuments returns the gallery of a search, and its embeddings. For a model that reads passages, those
// are of its passages. The caller closes the gallery.
func (f *GalleryFlags) ReadDocuments(
	ctx context.Context, env *cli.Env, e Embedder, queries *StreamedTable,
) (g *StreamedTable, d retrieval.Documents, err error) {
	splits, isEmbedded := e.Model.ReadsPassages(), f.Embedded != "" || f.ownEmbedded != ""
	switch {
	case splits && !isEmbedded && f.OwnGallery:
		g = &StreamedTable{Table: queries.Table}
	case splits && !isEmbedded:
		g = new(StreamedTable)
		if g.Table, err = f.ReadGallery(env, e.Pipeline.Schema(), data.LabelsOptional); err == nil {
			e.Check(env, g.Table)
		}
	case f.OwnGallery:
		g, err = f.EmbedOwnGallery(ctx, env, e, queries)
	default:
		g, err = f.EmbedGallery(ctx, env, e, data.LabelsOptional)
	}
	if err != nil {
		return nil, d, err
	}
	if splits && g.Texts == nil {
		env.Notef("without --gallery there are no texts, so the search is by the saved vectors alone, " +
			"each of which is of only the start of a long text")
	}
	if !splits || g.Texts == nil {
		return g, retrieval.Documents{Embeddings: g.Embeddings}, nil
	}
	bar := term.NewProgress(env.Stderr, "embedding")
	defer bar.Clear()
	if d, err = f.Filling(e.Model).Documents(ctx, g.Table, g.Embeddings, bar.Count); err != nil {
		return nil, d, errors.Join(err, g.Close())
	}
	return g, d, nil
}

// loadEmbedded reads the file that embed wrote.
func (f *GalleryFlags) loadEmbedded(
	ctx context.Context, env *cli.Env, e Embedder, opts gallery.Options,
) (*StreamedTable, error) {
	opts.OnDiskAbove = OnDiskAbove
	g, err := gallery.Load(ctx, f.Embedded, e.Model, opts)
	if errors.Is(err, gallery.ErrNotEmbeddings) {
		err = fmt.Errorf("%w; make them with embed, or give raw rows as --gallery", err)
	}
	if err != nil {
		return nil, err
	}
	if !g.Verified {
		env.Notef("%s has no record beside it, so it may be of another model or other rows; "+
			"running embed again writes %s",
			f.Embedded, gallery.RecordPath(f.Embedded))
	}
	if opts.Rows == nil {
		g.Table.LabelSeparator = cmp.Or(f.Roles.LabelSeparator, e.Pipeline.Schema().LabelSeparator)
	}
	t := cmp.Or(opts.Rows, g.Table)
	e.matchLabels(env, t)
	return &StreamedTable{Table: t, Embeddings: g.Embeddings, Blank: g.Blank, file: g.Table}, nil
}
