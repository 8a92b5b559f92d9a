// Package load reads a table from a file in any supported format, which it
// tells from the file's first bytes: CSV and other delimited text, JSON Lines,
// LIBSVM, npy, npz, safetensors, IDX and fvecs, any of them compressed with gzip
// or bzip2, or a folder of text files.
package load

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/delimited"
	"github.com/evenness/evenness/data/folder"
	"github.com/evenness/evenness/data/idx"
	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/data/jsonl"
	"github.com/evenness/evenness/data/libsvm"
	"github.com/evenness/evenness/data/npy"
	"github.com/evenness/evenness/data/safetensors"
	"github.com/evenness/evenness/data/vecs"
)

// Options says how to read a file. The zero value reads a labelled one.
// Without a LabelSeparator or a Schema, labels that look like tags are cut at "|".
type Options struct {
	data.ReadOptions

	// LabelsFile is the path of an npy or IDX array, or a text of one label a
	// line, that has a label for each row. They replace any in the file itself.
	LabelsFile string

	// PairsFile is the path of a text of similar and dissimilar pairs, with which
	// the rows need no labels. See [delimited.ReadPairs], which takes PairsBase.
	PairsFile string
	PairsBase data.Base

	// OnDiskAbove, if not 0, is the size in bytes above which [File] leaves the
	// rows of an npy file on disk, as [npy.Open] does. Close the table when done.
	OnDiskAbove int64
}

// File reads the table in the file or folder at path. A table with no rows is an error.
func File(path string, opts Options) (*data.Table, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	if err == nil && opts.OnDiskAbove > 0 && info.Size() > opts.OnDiskAbove && isNPY(f) {
		return opts.onDisk(f, info.Size())
	}
	defer f.Close()
	if err == nil && info.IsDir() {
		t, err := folder.Read(os.DirFS(path), path, opts.own())
		if err != nil {
			return nil, err
		}
		return opts.finish(t)
	}
	return Read(f, path, opts)
}

func isNPY(f *os.File) bool {
	start := make([]byte, 8)
	_, err := f.ReadAt(start, 0)
	return err == nil && npy.Detect(start)
}

// onDisk opens an npy file, which it closes unless the table reads from it.
func (opts Options) onDisk(f *os.File, size int64) (*data.Table, error) {
	t, err := npy.Open(f, size, f.Name(), opts.own())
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
	in, err := newInput(r, source)
	if err != nil {
		return nil, err
	}
	t, err := in.table(opts.own())
	if err != nil {
		return nil, err
	}
	return opts.finish(t)
}

// own returns the options for the table's own file.
func (opts Options) own() data.ReadOptions {
	if opts.LabelsFile != "" || opts.PairsFile != "" {
		if opts.Labels = data.LabelsIfNamed; opts.Schema != nil {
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
	if opts.LabelsFile != "" {
		if err := relabel(t, opts.LabelsFile); err != nil {
			return nil, err
		}
	}
	if opts.PairsFile != "" {
		if err := opts.readPairs(t); err != nil {
			return nil, err
		}
	}
	opts.chooseSeparator(t)
	noteNearLabels(t)
	return t, nil
}

func relabel(t *data.Table, path string) error {
	labels, err := readLabels(path)
	if err != nil {
		return err
	}
	if len(labels) != t.Len() {
		return fmt.Errorf(`%s: %w: it has %d labels, but %s has %d rows; give one label a row, with no header or the header "label"`,
			path, data.ErrFormat, len(labels), t.Source, t.Len())
	}
	if t.LabelColumn != "" {
		t.Notes = append(t.Notes, fmt.Sprintf("its labels, in %.60q, are replaced by those of %s", t.LabelColumn, path))
	}
	t.Labels, t.LabelSeparator = labels, ""
	return nil
}

// noteNearLabels points out the first two labels that may be one class typed in
// two ways. It cannot merge them, since "a" and "A" may well be two classes.
func noteNearLabels(t *data.Table) {
	spellings := map[string]string{}
	for _, label := range t.Labels {
		key := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(label), ".0"), ".")
		first, ok := spellings[key]
		if !ok {
			spellings[key] = label
		} else if first != label {
			t.Notes = append(t.Notes, fmt.Sprintf("the labels %.40q and %.40q are different classes; spell them alike if they are one", first, label))
			return
		}
	}
}

// foreign tells how the formats that cannot be read begin, and what to do.
var foreign = []struct{ magic, remedy string }{
	{"PAR1\x15", "it is a Parquet file; save it as CSV or npz"},
	{"ARROW1\x00", "it is an Arrow file; save it as CSV or npz"},
	{"\x89HDF", "it is an HDF5 file; save its arrays with numpy.savez"},
	{"\xd0\xcf\x11\xe0", "it is an Excel workbook; save it as CSV"},
	{"\x80", "it is a Python pickle, or other binary data; save it as CSV or npz"},
	{"\xfd7zXZ", "it is compressed with xz; unpack it"},
	{"\x28\xb5\x2f\xfd", "it is compressed with zstd; unpack it"},
	{gzipMagic, "it is compressed twice; unpack it"},
}

func (in *input) table(opts data.ReadOptions) (*data.Table, error) {
	switch {
	case npy.Detect(in.start):
		return readBinary(in, func(r *io.SectionReader) (*data.Table, error) { return npy.Read(r, r.Size(), in.source, opts) })
	case vecs.Detect(in.source, in.start) && !safetensors.Detect(in.start), vecs.Detect(in.source, nil):
		return readBinary(in, func(r *io.SectionReader) (*data.Table, error) { return vecs.Read(r, r.Size(), in.source, opts) })
	case in.begins("PK\x03\x04"), in.begins("PK\x05\x06"):
		return readBinary(in, func(r *io.SectionReader) (*data.Table, error) { return npy.ReadArchive(r, r.Size(), in.source, opts) })
	case safetensors.Detect(in.start):
		b, err := in.bytes()
		if err != nil {
			return nil, err
		}
		return safetensors.ReadTable(b, in.source, opts)
	case idx.Detect(in.start):
		return readBinary(in, func(r *io.SectionReader) (*data.Table, error) { return idx.Read(r, r.Size(), in.source, opts) })
	case jsonl.Detect(in.start), strings.HasSuffix(in.source, ".jsonl"):
		return jsonl.Read(in, in.source, opts)
	case libsvm.Detect(in.start) && (opts.Schema == nil || opts.Schema.Texts == nil), strings.HasSuffix(in.source, ".svm"):
		return libsvm.Read(in, in.source, opts)
	}
	for _, format := range foreign {
		if in.begins(format.magic) {
			return check.In(in.source, nil, check.Malformed("%s", format.remedy))
		}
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
