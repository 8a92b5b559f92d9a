package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/mat"
)

// galleryFlags are the flags of the verbs that look for queries' neighbours.
type galleryFlags struct {
	*inputFlags
	model         *string
	gallery       string
	galleryLabels string
	embedded      string
	k             int
	self          bool // the gallery was the queries' own file
}

func addGalleryFlags(flags *flag.FlagSet) *galleryFlags {
	f := &galleryFlags{inputFlags: addInputFlags(flags), model: addModelFlag(flags)}
	flags.StringVar(&f.gallery, "gallery", "", "the `FILE` of rows among which to look for neighbours")
	flags.StringVar(&f.galleryLabels, "gallery-labels", "", "a `FILE` like that of --labels, for the gallery")
	flags.IntVar(&f.k, "k", retrieval.DefaultK, "the `NUMBER` of neighbours")
	return f
}

func (f *galleryFlags) addEmbeddedFlag(flags *flag.FlagSet) {
	flags.StringVar(&f.embedded, "embedded", "", "the `FILE` that embed wrote for the gallery, to use instead of embedding it again; only with --gallery is it verified to be this model's")
}

func (f *galleryFlags) hasGallery() bool { return f.gallery != "" || f.embedded != "" }

// check refuses flags that do not fit together. A gallery that is the queries'
// own file is dropped, so that no row counts as its own neighbour.
func (f *galleryFlags) check(env *cli.Env, queries string) error {
	switch {
	case f.k < 1:
		return cli.Usagef("-k must be at least 1, not %d", f.k)
	case f.galleryLabels != "" && !f.hasGallery():
		return cli.Usagef("--gallery-labels needs --gallery; the labels of %s go in --labels", queries)
	}
	a, errA := os.Stat(queries)
	b, errB := os.Stat(f.gallery)
	if errA == nil && errB == nil && os.SameFile(a, b) {
		env.Notef("the gallery is the file of queries, so each row is left out of its own list")
		if f.labelsFile == "" {
			f.labelsFile = f.galleryLabels
		}
		f.gallery, f.embedded, f.self = "", "", true
	}
	return nil
}

// readGallery reads the gallery's table, with its own file of labels if it has one.
func (f *galleryFlags) readGallery(env *cli.Env, schema *data.Schema, use data.LabelUse) (*data.Table, error) {
	input := *f.inputFlags
	input.labelsFile = f.galleryLabels
	t, err := input.read(env, f.gallery, schema, use)
	if errors.Is(err, data.ErrColumns) && use == data.LabelsRequired && f.galleryLabels == "" {
		err = fmt.Errorf("%w\nA gallery's file of labels goes in --gallery-labels", err)
	}
	return t, err
}

// embeddedTable is a table with an embedding for each row.
type embeddedTable struct {
	*data.Table
	z *mat.Dense[float32]
}

// readAndEmbed reads the table at path as the model expects it, and embeds it.
func (f *inputFlags) readAndEmbed(ctx context.Context, env *cli.Env, e embedder, path string, use data.LabelUse) (*embeddedTable, error) {
	t, err := f.read(env, path, e.pipeline.Schema(), use)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	z, err := e.embed(ctx, env, t)
	return &embeddedTable{t, z}, err
}

// embedGallery returns the gallery with its embeddings, or nil if there is none.
// The caller closes it.
func (f *galleryFlags) embedGallery(ctx context.Context, env *cli.Env, e embedder, use data.LabelUse) (g *streamedTable, err error) {
	switch {
	case !f.hasGallery():
		return nil, nil
	case f.gallery == "":
		if g, err = readEmbeddings(env, e, f.embedded, f.galleryLabels); err == nil {
			g.LabelSeparator = cmp.Or(f.roles.LabelSeparator, e.pipeline.Schema().LabelSeparator)
			e.matchLabels(env, g.Table)
		}
		return g, err
	}
	t, err := f.readGallery(env, e.pipeline.Schema(), use)
	if err == nil {
		if f.embedded != "" {
			return withEmbeddings(ctx, env, e, t, f.embedded)
		}
		g, err = e.stream(env, t)
	}
	if errors.Is(err, data.ErrColumns) && f.embedded == "" {
		return nil, fmt.Errorf("%w\nA gallery that embed wrote goes in --embedded", err)
	}
	if err == nil && e.model.Normalized() && e.mayBeEmbeddings(t) {
		env.Warnf("%s has rows of unit length, as embeddings do; if embed wrote it, give it as --embedded, not --gallery", g.Source)
	}
	return g, err
}

// numbers returns the numbers of a dense table as they are.
func numbers(t *data.Table) data.Rows {
	if t.Numbers != nil {
		return data.Dense(t.Numbers)
	}
	return t.OnDisk
}

// spread returns a few of n rows, from the first to the last.
func spread(n int) []int { return []int{0, n / 4, n / 2, n - 1 - n/4, n - 1} }

// mayBeEmbeddings reports whether t's numbers have the width of the model's
// output, and unit length if that does. The tolerance allows half precision.
func (e embedder) mayBeEmbeddings(t *data.Table) bool {
	own, rows := t.Schema(), numbers(t)
	if rows == nil || own.Numbers != e.model.Width() || own.Texts != nil ||
		own.Columns != nil && slices.Equal(own.Columns, e.pipeline.Schema().Columns) {
		return false
	}
	var b data.Batch[float32]
	sample := spread(t.Len())
	if !e.model.Normalized() || e.model.Settings().Blend > 0 || rows.Read(&b, sample) != nil { // a later read reports the error
		return true
	}
	for k := range sample {
		if square := asm.Dot(b.Dense.Row(k), b.Dense.Row(k)); square != 0 && math.Abs(float64(square)-1) > 0.01 {
			return false
		}
	}
	return true
}

// withEmbeddings joins t to the embeddings saved at path. It embeds a few rows
// afresh, to catch a file that came from another table or another model.
func withEmbeddings(ctx context.Context, env *cli.Env, e embedder, t *data.Table, path string) (*streamedTable, error) {
	defer t.Close()
	saved, err := readEmbeddings(env, e, path, "")
	if err != nil {
		return nil, err
	}
	e.matchLabels(env, t)
	n := t.Len()
	if saved.Len() != n {
		return nil, fmt.Errorf("%s has %d embeddings, but %s has %d rows; run embed again", path, saved.Len(), t.Source, n)
	}
	sample := spread(n)
	rows, err := e.pipeline.Transform(t.Subset(sample))
	if err != nil {
		return nil, err
	}
	var old data.Batch[float32]
	fresh, err := e.embedFeatures(ctx, t, rows)
	if err = cmp.Or(err, saved.z.Read(&old, sample)); err != nil {
		return nil, err
	}
	for k, i := range sample {
		if z := fresh.Row(k); !(asm.SquaredDistance(z, old.Dense.Row(k)) <= 1e-4*asm.Dot(z, z)) {
			return nil, fmt.Errorf("%s is not this model's embedding of %s; run embed again", saved.Where(i), t.Where(i))
		}
	}
	saved.IDs, saved.Labels, saved.LabelSeparator, saved.Texts, saved.Source = t.IDs, t.Labels, t.LabelSeparator, t.Texts, t.Source
	return saved, nil
}

// inMemory returns t in the form of a gallery.
func (t *embeddedTable) inMemory() *streamedTable { return &streamedTable{t.Table, data.Dense(t.z)} }

// neighbours returns each query's k nearest rows of the gallery. If that is the
// queries' own table, each is left out of its own list.
func neighbours(ctx context.Context, env *cli.Env, queries *embeddedTable, gallery *streamedTable, k int) ([][]retrieval.Neighbour, error) {
	bar := term.NewProgress(env.Stderr, "searching")
	defer bar.Clear()
	lists, err := retrieval.Scan(ctx, data.Dense(queries.z), gallery.z, retrieval.SearchOptions{
		K: k, Self: queries.Table == gallery.Table, Progress: func(done, total int) { bar.Update(done, total, "") },
	})
	return lists, locate(err, queries.Table, gallery.Table)
}
