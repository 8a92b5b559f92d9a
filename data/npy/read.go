package npy

// This file reads npy files and npz archives into memory.

import (
	"archive/zip"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/array"
	"github.com/evenness/evenness/data/internal/check"
)

// Read reads an npy file of size bytes as a table without labels. Each first
// index is a row, and further dimensions are flattened. An array of strings is
// a column of text. source names the file in errors.
func Read(r io.Reader, size int64, source string, opts data.ReadOptions) (t *data.Table, err error) {
	a, err := open(r, size)
	if err == nil {
		t, err = a.Table(opts)
	}
	return check.In(source, t, err)
}

// ReadLabels reads an npy file of size bytes that holds a string or a number
// for each row. source names the file in errors.
func ReadLabels(r io.Reader, size int64, source string) ([]string, error) {
	a, err := open(r, size)
	return array.Labels(source, a, err)
}

// ReadArchive reads an npz file of size bytes. The features are the array that
// opts.Columns names, or the model's, or X or arr_0, or else the only one beside the
// labels. Those are opts.Label, or else y, label, labels or arr_1. A matrix that
// scipy.sparse.save_npz wrote stays sparse. source names the file in errors.
func ReadArchive(r io.ReaderAt, size int64, source string, opts data.ReadOptions) (t *data.Table, err error) {
	archive, err := openArchive(r, size)
	switch {
	case err != nil:
	case isSparse(archive):
		t, err = readSparse(archive, opts)
	default:
		t, err = archive.Table(opts)
	}
	return check.In(source, t, err)
}

func openArchive(r io.ReaderAt, size int64) (archive array.Archive, err error) {
	z, err := zip.NewReader(r, size)
	if err != nil {
		return archive, check.CutShort(err)
	}
	var members []*zip.File
	for _, f := range z.File {
		if name, ok := strings.CutSuffix(f.Name, ".npy"); ok {
			archive.Names, members = append(archive.Names, name), append(members, f)
		}
	}
	isPickle := func(f *zip.File) bool { return strings.HasSuffix(f.Name, "data.pkl") }
	if members == nil && slices.ContainsFunc(z.File, isPickle) {
		return archive, check.Malformed("it is a PyTorch file; " +
			"load it with torch.load, and save tensor.float().numpy() with numpy.save")
	}
	if members == nil {
		return archive, check.Malformed("it is a zip archive with no NumPy array in it; " +
			"unpack it, or if it is a spreadsheet, save it as CSV")
	}
	archive.Open = func(i int) (*array.Array, error) { return openMember(members[i], size) }
	return archive, nil
}

// deflateRatio is the most that deflate can shrink anything.
const deflateRatio = 1032

// openMember opens an array in an archive of archiveSize bytes. It caps the member's stated
// size at what such an archive could hold.
func openMember(f *zip.File, archiveSize int64) (*array.Array, error) {
	packed := int64(min(f.CompressedSize64, uint64(archiveSize)))
	most := packed
	if f.Method != zip.Store {
		most *= deflateRatio
	}
	size := min(int64(min(f.UncompressedSize64, math.MaxInt64)), most)
	// The limit is relative to the whole archive, since labels can shrink far more than features.
	if err := check.Unpacked(archiveSize, size); err != nil {
		return nil, err
	}
	r, err := f.Open() // it holds only memory, so it need not be closed
	if err != nil {
		return nil, fmt.Errorf("%w: %v", data.ErrFormat, err)
	}
	return open(r, size)
}
