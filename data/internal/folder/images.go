package folder

// This file reads a folder of images, among which there may be any other files.

import (
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/data/picture"
)

// isImage goes by a file's name, or by its first bytes if the name has no extension.
func isImage(root fs.FS, name string) bool {
	if path.Ext(name) != "" {
		return picture.HasExtension(name)
	}
	f, err := root.Open(name)
	if err != nil {
		return false
	}
	defer f.Close()
	start, _ := io.ReadAll(io.LimitReader(f, 16))
	return picture.Detect(start)
}

// areImages reports whether a folder is one of images, and not of texts with some illustrations.
func areImages(paths []string, which Selection) bool {
	if inside := slices.DeleteFunc(slices.Clone(paths), isTopLevel); which == Classes && len(inside) > 0 {
		paths = inside
	}
	others := len(slices.DeleteFunc(slices.Clone(paths), picture.HasExtension))
	images := len(paths) - others
	if which == Classes {
		return images > 0 && 2*images >= others // An image may have a file or two of notes.
	}
	return images > 0 && others <= 2 && images >= 3*others
}

// readImages lists the images, by their paths within the folder. One that is in no subfolder has no
// label, and is skipped if labels are required.
func readImages(root fs.FS, paths []string, labels data.LabelUse) (*data.Table, error) {
	t := &data.Table{HasImages: true}
	var others, unlabelled []string
	for _, name := range paths {
		switch {
		case !isImage(root, name):
			others = append(others, name)
		case isTopLevel(name) && labels == data.LabelsRequired:
			unlabelled = append(unlabelled, name)
		default:
			t.IDs, t.Labels = append(t.IDs, name), append(t.Labels, classOf(name))
		}
	}
	switch {
	case t.IDs == nil && unlabelled == nil:
		return nil, check.ErrNoImages
	case t.IDs == nil:
		return nil, check.Unmatched("its images have no labels; sort them into a subfolder for each class")
	case slices.Max(t.Labels) == "":
		t.Labels = nil
	}
	if others != nil {
		t.Notes = append(t.Notes,
			fmt.Sprintf("files that are not images are passed over: %d, such as %q", len(others), others[0]))
	}
	if unlabelled != nil {
		t.Notes = append(t.Notes, fmt.Sprintf("images that are in no class's folder are skipped: %d, such as %q",
			len(unlabelled), unlabelled[0]))
	}
	t.Texts = []data.TextColumn{{Name: data.ImageColumn, Values: slices.Clone(t.IDs)}}
	return t, nil
}
