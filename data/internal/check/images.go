package check

// This file holds the rules and errors that the readers of images share.

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/picture"
)

// NeedsImageEncoder is the error for images that are given where none can be read. model may be nil.
func NeedsImageEncoder(model *data.Schema) error {
	const example = `Options.Encoder = "facebook/dinov2-small"`
	if model != nil && !model.ReadsAnyText() {
		return Unmatched("it holds images, which this model does not read; "+
			"fit one with an encoder of images, such as %s", example)
	}
	return Unmatched("it holds images, which only an encoder of images can read, such as %s", example)
}

// ErrNoImages is the error for anything else that is given to an encoder of images.
var ErrNoImages = Unmatched("the encoder reads images, and it has none; give an image, a folder of them or " +
	"a table with a column of their paths, or for texts use an encoder of texts")

// AreImageNames reports whether most of the cells that are not blank end as the names of images do.
func AreImageNames(cells []string) bool {
	lead := 0
	for _, cell := range cells {
		cell = strings.TrimSpace(cell)
		if picture.HasExtension(cell) {
			lead++
		} else if cell != "" {
			lead--
		}
	}
	return lead > 0
}

// AreImageFiles reports whether the first cells name images, of which some exist.
func AreImageFiles(cells []string, folder string) bool {
	cells = cells[:min(len(cells), 100)]
	return AreImageNames(cells) && slices.ContainsFunc(cells, func(cell string) bool {
		return picture.HasExtension(strings.TrimSpace(cell)) && isFile(ImagePath(cell, folder))
	})
}

// ImagePath returns the path that a cell gives, starting from folder if it is relative. A backslash
// is a separator, as on Windows, unless a file has it in its name.
func ImagePath(cell, folder string) string {
	resolve := func(path string) string {
		if filepath.IsAbs(path) {
			return filepath.Clean(path)
		}
		return filepath.Join(folder, path)
	}
	cell = strings.TrimSpace(cell)
	if strings.Contains(cell, `\`) && !isFile(resolve(cell)) {
		cell = strings.ReplaceAll(cell, `\`, "/")
	}
	return resolve(cell)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
