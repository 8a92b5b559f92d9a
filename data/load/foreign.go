package load

// This file recognizes common formats that cannot be read, so that the error can say how to
// convert them.

import (
	"regexp"

	"github.com/evenness/evenness/data/internal/unpack"
	"github.com/evenness/evenness/data/internal/vecs"
	"github.com/evenness/evenness/data/picture"
	"github.com/evenness/evenness/data/safetensors"
)

const saveArrays = "save its vectors with numpy.save"

// magics holds the magic number of each format that cannot be read, with the remedy.
var magics = []struct{ magic, remedy string }{
	{"PAR1\x15", "it is a Parquet file; save it as CSV or npz"},
	{"ARROW1\x00", "it is an Arrow file; save it as CSV or npz"},
	{"\x89HDF", "it is an HDF5 file; save its arrays with numpy.savez"},
	{"\xd0\xcf\x11\xe0", "it is an Excel workbook; save it as CSV"},
	{"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46", "it is a PyTorch file; load it with torch.load, and " + saveArrays},
	{"\xfd7zXZ", "it is compressed with xz; unpack it"},
	{"\x28\xb5\x2f\xfd", "it is compressed with zstd; unpack it"},
	{unpack.GzipMagic, "it is compressed twice; unpack it"},
}

var (
	// faissIndex matches the four-letter code of a kind of index, and then a dimension below 65,536.
	faissIndex = regexp.MustCompile(`(?s)^I\w{3}.{1,2}\x00\x00`)

	// bigANN matches the names of the files of the big-ann-benchmarks, which have no magic number.
	bigANN = regexp.MustCompile(`(?i)\.(fbin|ibin|u8bin|i8bin|f16bin)(\.gz|\.bz2)?$`)
)

// unsupportedFormat names the input's format, and says what to do, if it is one that cannot be read.
func (in *input) unsupportedFormat() (remedy string) {
	if match := bigANN.FindStringSubmatch(in.source); match != nil {
		return "it is a big-ann ." + match[1] + " file; read it with numpy.fromfile, " +
			"after two uint32 that give its shape, and " + saveArrays
	}
	if safetensors.Detect(in.start) || vecs.Detect(in.source, in.start) {
		return "" // these begin with a length, which may look like anything
	}
	for _, format := range magics {
		if in.begins(format.magic) {
			return format.remedy
		}
	}
	switch {
	case picture.Detect(in.start):
		return "it is an image, which is read only from a file of its own; give that file's path"
	case faissIndex.Match(in.start):
		return "it is a FAISS index; take index.reconstruct_n(0, index.ntotal), and " + saveArrays
	case in.begins("\x80"):
		return "it is a Python pickle, or other binary data; save it as CSV or npz"
	}
	return ""
}
