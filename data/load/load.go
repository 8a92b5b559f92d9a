// Package load reads a table from a file in any supported format, which it
// tells from the file's first bytes: CSV and other delimited text, JSON,
// fastText, LIBSVM, npy, npz, safetensors, IDX and fvecs, any of them compressed with gzip
// or bzip2, or a folder of text files or of images, or one image. It
// also reads queries with their documents: from
// separate files, from a folder in BEIR's layout, or from one table of paired texts.
//
// Unless a model dictates the columns, it then leaves out any that only counts
// or names the rows, and warns of any that leaks the labels.
package load

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/data/internal/column"
	"github.com/evenness/evenness/data/internal/delimited"
	"github.com/evenness/evenness/data/internal/fasttext"
	"github.com/evenness/evenness/data/internal/folder"
	"github.com/evenness/evenness/data/internal/idx"
	"github.com/evenness/evenness/data/internal/jsonl"
	"github.com/evenness/evenness/data/internal/libsvm"
	"github.com/evenness/evenness/data/internal/vecs"
	"github.com/evenness/evenness/data/npy"
	"github.com/evenness/evenness/data/picture"
	"github.com/evenness/evenness/data/safetensors"
)

// Options says how to read a file. The zero value reads a labelled one.
// Without a LabelSeparator or a Schema, labels that look like tags are cut at "|".
type Options struct {
	data.ReadOptions

	// LabelsFile is the path of an npy or IDX array, or a text of one label a
	// line, that has a label for each row. They replace any in the file itself.
	LabelsFile string

	// PairsFile is the path of a text of similar and dissimilar pairs, with which
	// the rows need no labels. A line names two rows, by [data.Table.RowNames], and may give a
	// verdict. If PairsBase is set, or the rows have no names, it gives their numbers instead.
	PairsFile string
	PairsBase data.Base

	// QueriesFile is the path of a table of queries, for which the rows are the
	// documents. PairsFile must then pair the two, and may be qrels of TREC or BEIR.
	QueriesFile string

	// QuerySchema, if set, is what a model expects of queries, as Schema is of documents.
	QuerySchema *data.Schema

	// Split names the judgements to read from a folder in BEIR's layout, unless there
	// is a PairsFile. The default is "train", for qrels/train.tsv.
	Split string

	// Documents reads a folder as documents to search, unless labels are required. Its own files then count
	// as well as those of its subfolders, and files that are not text are passed over. With OnlyProse, so are
	// those whose names say that they are code or data. A Schema that asks for [data.AnyText] implies both.
	Documents, OnlyProse bool

	// OnDiskAbove, if not 0, is the size in bytes above which [File] leaves the
	// rows of an npy file on disk, as [npy.Open] does. Close the table when done.
	OnDiskAbove int64

	anyText bool // the table is read without a Schema for one that asks for [data.AnyText]
}

// File reads the table in the file or folder at path. A table with no rows is an error.
func File(path string, opts Options) (*data.Table, error) {
	if opts.Schema.ReadsAnyText() {
		return opts.fileOfAnyText(path)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	if err == nil && opts.OnDiskAbove > 0 && info.Size() > opts.OnDiskAbove && npy.Detect(startOf(f)) {
		return opts.onDisk(f, info.Size())
	}
	defer f.Close()
	if err == nil && info.IsDir() && isBEIR(path) {
		return opts.readBEIR(path)
	}
	if err == nil && info.IsDir() {
		return opts.readFolder(path)
	}
	if picture.HasExtension(path) || err == nil && info.Mode().IsRegular() && picture.Detect(startOf(f)) {
		return Images([]string{path}, opts)
	}
	opts.ImageFolder = cmp.Or(opts.ImageFolder, filepath.Dir(path))
	return Read(f, path, opts)
}

// readFolder reads a folder of text files or of images.
func (opts Options) readFolder(path string) (*data.Table, error) {
	which, reading := folder.Classes, opts.mainFileOptions()
	switch {
	case reading.Labels == data.LabelsRequired, opts.LabelsFile != "":
	case opts.anyText, opts.Documents && opts.OnlyProse:
		which = folder.Prose
	case opts.Documents:
		which = folder.Texts
	}
	t, err := folder.Read(os.DirFS(path), path, which, reading)
	if err == nil {
		t.Folder, err = filepath.Abs(path)
	}
	if err == nil {
		t.Folder, err = filepath.EvalSymlinks(t.Folder)
	}
	if err != nil {
		return nil, err
	}
	return opts.finish(t)
}

// startOf returns the first few bytes of a file that can seek.
func startOf(f *os.File) []byte {
	start := make([]byte, 8)
	n, _ := f.ReadAt(start, 0)
	return start[:n]
}

// onDisk opens an npy file, which it closes unless the table reads from it.
func (opts Options) onDisk(f *os.File, size int64) (*data.Table, error) {
	t, err := npy.Open(f, size, f.Name(), opts.mainFileOptions())
	if err == nil {
		t, err = opts.finish(t)
	}
	if err != nil || t.OnDisk == nil {
		f.Close()
		return t, err
	}
	t.OnDisk = struct {
		data.Rows
		io.Closer
	}{t.OnDisk, f}
	return t, nil
}

// Read is [File] for a stream, such as standard input. source names it in errors.
func Read(r io.Reader, source string, opts Options) (*data.Table, error) {
	if opts.Schema.ReadsAnyText() {
		return opts.withAnyText(func(opts Options) (*data.Table, error) { return Read(r, source, opts) })
	}
	in, err := newInput(r, source)
	if err != nil {
		return nil, err
	}
	if columns := opts.pairColumns(in); columns != nil && opts.ImageUse() != data.ImagesRequired {
		return opts.readTextPairs(in, columns)
	}
	t, err := in.table(opts.mainFileOptions())
	if err != nil {
		return nil, err
	}
	return opts.finish(t)
}

// mainFileOptions returns the options for the table's own file, which needs no labels if
// another file supplies them, or pairs.
func (opts Options) mainFileOptions() data.ReadOptions {
	if opts.LabelsFile != "" || opts.PairsFile != "" || opts.QueriesFile != "" {
		opts.Labels = data.LabelsIfNamed
		if opts.Schema != nil {
			opts.Labels = data.LabelsOptional // the model says which are the features
		}
	}
	return opts.ReadOptions
}

// finish checks that t has rows, and gives them what the other files say of them.
func (opts Options) finish(t *data.Table) (*data.Table, error) {
	if t.Len() == 0 {
		return check.In(t.Source, nil, check.ErrNoRows)
	}
	settleImages := opts.dropImages
	if t.HasImages {
		settleImages = opts.findImages
	} else if opts.ImageUse() == data.ImagesRequired {
		return check.In(t.Source, nil, check.ErrNoImages)
	}
	if err := settleImages(t); err != nil {
		return nil, err
	}
	if opts.LabelsFile != "" {
		if err := Relabel(t, opts.LabelsFile); err != nil {
			return nil, err
		}
	}
	if opts.QueriesFile != "" {
		if err := opts.readQueries(t); err != nil {
			return nil, err
		}
	}
	if opts.PairsFile != "" {
		if err := opts.readPairs(t); err != nil {
			return nil, err
		}
	}
	if err := opts.checkColumns(t); err != nil {
		return check.In(t.Source, nil, err)
	}
	t.Format2 = opts.Format2
	if !opts.Format2 {
		composeAccents(t)
	}
	if err := opts.clearMissingLabels(t); err != nil {
		return nil, err
	}
	opts.readMultiHot(t)
	opts.chooseSeparator(t)
	noteNearLabels(t)
	if opts.Schema == nil {
		opts.dropIdentifiers(t)
		opts.dropNumbers(t)
	}
	if opts.Schema == nil && !opts.anyText {
		warnOfLeaks(t)
	}
	return t, nil
}

// checkColumns refuses a table that lacks the groups or times that were asked for, or
// whose text is base64. Rows that a model only embeds or searches for need neither groups nor times.
func (opts Options) checkColumns(t *data.Table) error {
	needed := opts.Schema == nil || opts.Labels == data.LabelsRequired
	switch {
	case needed && opts.Group != "" && t.Groups == nil:
		return check.Unmatched("Options.Group = %q names no column", opts.Group)
	case needed && opts.Time != "" && t.Times == nil:
		return check.Unmatched("Options.Time = %q names no column", opts.Time)
	case opts.Schema != nil || len(opts.Text) > 0 || t.HasImages:
		return nil
	}
	for _, c := range t.Texts {
		first := c.Values[:min(len(c.Values), 20)]
		if !slices.ContainsFunc(first, func(s string) bool { return !column.IsBase64(s) || len(s) != len(first[0]) }) &&
			strings.ContainsAny(strings.Join(first, ""), "+/=") { // without those it is a column of ids
			return column.Base64Error(fmt.Sprintf("column %.60q", c.Name))
		}
	}
	return nil
}

// Relabel gives t the labels in the file at path, as [Options.LabelsFile] does.
func Relabel(t *data.Table, path string) error {
	labels, err := readLabels(path)
	if err != nil {
		return err
	}
	if len(labels) != t.Len() {
		return fmt.Errorf(`%s: %w: it has %d labels, but %s has %d rows; `+
			`give one label a row, with no header or the header "label"`,
			path, data.ErrFormat, len(labels), t.Source, t.Len())
	}
	if t.LabelColumn != "" {
		t.Notes = append(t.Notes, fmt.Sprintf("its labels, in %.60q, are replaced by those of %s", t.LabelColumn, path))
	}
	t.Labels, t.LabelSeparator = labels, ""
	return nil
}

// table detects the input's format, and reads it with that format's package.
func (in *input) table(opts data.ReadOptions) (*data.Table, error) {
	if remedy := in.unsupportedFormat(); remedy != "" {
		return check.In(in.source, nil, check.Malformed("%s", remedy))
	}
	readWith := func(read func(io.Reader, int64, string, data.ReadOptions) (*data.Table, error)) (*data.Table, error) {
		return readBinary(in, func(r *io.SectionReader) (*data.Table, error) {
			return read(r, r.Size(), in.source, opts)
		})
	}
	modelReadsText := opts.Schema != nil && opts.Schema.Texts != nil
	switch {
	case npy.Detect(in.start):
		return readWith(npy.Read)
	case vecs.Detect(in.source, in.start) && !safetensors.Detect(in.start), vecs.Detect(in.source, nil):
		return readWith(vecs.Read)
	case in.begins("PK\x03\x04"), in.begins("PK\x05\x06"): // a zip archive
		return readBinary(in, func(r *io.SectionReader) (*data.Table, error) {
			return npy.ReadArchive(r, r.Size(), in.source, opts)
		})
	case safetensors.Detect(in.start):
		b, err := in.bytes()
		if err != nil {
			return nil, err
		}
		return safetensors.ReadTable(b, in.source, opts)
	case idx.Detect(in.start):
		return readWith(idx.Read)
	case jsonl.Detect(in.start), strings.HasSuffix(in.source, ".jsonl"):
		return jsonl.Read(in, in.source, opts)
	case libsvm.Detect(in.start) && !modelReadsText, strings.HasSuffix(in.source, ".svm"):
		return libsvm.Read(in, in.source, opts)
	case fasttext.Detect(in.start) && !check.Picks(opts):
		return fasttext.Read(in, in.source, opts)
	}
	return delimited.Read(in, in.source, opts)
}

func readLabels(path string) ([]string, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	in, err := newInput(f, path)
	switch {
	case err != nil:
		return nil, err
	case npy.Detect(in.start):
		return readBinary(in, func(r *io.SectionReader) ([]string, error) { return npy.ReadLabels(r, r.Size(), path) })
	case idx.Detect(in.start):
		return readBinary(in, func(r *io.SectionReader) ([]string, error) { return idx.ReadLabels(r, r.Size(), path) })
	}
	return delimited.ReadLabels(in, path)
}
