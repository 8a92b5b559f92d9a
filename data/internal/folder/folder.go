// Package folder reads a folder of text files or of images as a table, with a row for each
// file. The subfolder that a file is in, at any depth, gives its label:
//
//	reviews/good/1.txt
//	reviews/good/2024/2.txt
//	reviews/bad/3.txt
package folder

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/data/internal/lines"
	"github.com/evenness/evenness/data/picture"
)

// A Selection says which of a folder's files are rows. Hidden ones never are.
type Selection int

// The selections.
const (
	// Classes are the files in the subfolders, or else the folder's own. All must be text.
	Classes Selection = iota
	// Texts are all the files that are text, apart from editors' backups.
	Texts
	// Prose is those of Texts whose names do not say that they are something else, such as code or data.
	Prose
)

// Read reads the files of root in the order of their paths, which become the
// rows' ids. A folder with no subfolders has no labels. source names the folder in errors.
func Read(root fs.FS, source string, which Selection, opts data.ReadOptions) (*data.Table, error) {
	t, err := read(root, which, opts)
	return check.In(source, t, err)
}

func read(root fs.FS, which Selection, opts data.ReadOptions) (*data.Table, error) {
	if err := check.Plain(opts); err != nil {
		return nil, err
	}
	paths, err := list(root, ".", which, func(name string) bool {
		return opts.ImageUse() == data.ImagesRequired && picture.HasExtension(name)
	})
	if err != nil {
		return nil, err
	}
	switch use := opts.ImageUse(); {
	case use == data.ImagesRequired, use == data.ImagesIfFound && areImages(paths, which):
		return readImages(root, paths, opts.Labels)
	case areImages(paths, which):
		return nil, check.NeedsImageEncoder(opts.Schema)
	case which != Classes:
		return readDocuments(root, paths, which)
	}
	t := &data.Table{}
	if inside := slices.DeleteFunc(slices.Clone(paths), isTopLevel); len(inside) > 0 {
		if n := len(paths) - len(inside); n > 0 {
			example := paths[slices.IndexFunc(paths, isTopLevel)]
			note := fmt.Sprintf("files that are in no class's folder are skipped: %d, such as %q", n, example)
			t.Notes = append(t.Notes, note)
		}
		paths = inside
		for _, name := range paths {
			t.Labels = append(t.Labels, classOf(name))
		}
	} else if opts.Labels == data.LabelsRequired {
		return nil, check.Unmatched("it is a folder with no subfolder of text files for each class; " +
			"name a file in it, or sort its files by class")
	}
	texts := make([]string, len(paths))
	for i, name := range paths {
		if texts[i], err = readText(root, name); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	t.IDs, t.Texts = paths, []data.TextColumn{{Name: "text", Values: texts}}
	return t, nil
}

func isTopLevel(name string) bool { return !strings.Contains(name, "/") }

// classOf returns the subfolder that a path starts with, or "".
func classOf(name string) string {
	return strings.ToValidUTF8(name[:max(0, strings.IndexByte(name, '/'))], "\ufffd")
}

// list returns the paths of the regular files below dir. It follows links to
// files, and links to folders only at the top, so that it cannot go in circles. Among documents, a link to
// nothing is passed over unless it is wanted.
func list(root fs.FS, dir string, which Selection, wanted func(name string) bool) (paths []string, err error) {
	entries, err := fs.ReadDir(root, dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if isHidden(entry.Name()) {
			continue
		}
		name := path.Join(dir, entry.Name())
		info, err := fs.Stat(root, name)
		switch {
		case err != nil && which != Classes && !wanted(name) && entry.Type() == fs.ModeSymlink: // a link to nothing
		case err != nil:
			return nil, err
		case info.Mode().IsRegular():
			paths = append(paths, name)
		case entry.IsDir() || info.IsDir() && dir == ".":
			below, err := list(root, name, which, wanted)
			if err != nil {
				return nil, err
			}
			paths = append(paths, below...)
		}
	}
	return paths, check.Size(int64(len(paths)), 1)
}

// systemFiles are those that macOS, Windows or a file server adds to folders, and those of a collection.
var systemFiles = []string{
	"__macosx", "thumbs.db", "desktop.ini", "collection.data", "collection.draft", "collection.lock",
	"@eadir", "ehthumbs.db",
}

func isHidden(name string) bool {
	return name[0] == '.' || slices.Contains(systemFiles, strings.ToLower(name))
}

func readText(root fs.FS, name string) (string, error) {
	f, err := root.Open(name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	var text strings.Builder
	in := lines.New(f)
	for line, ok := in.Next(); ok; line, ok = in.Next() {
		text.WriteString(line)
		text.WriteByte('\n')
		if text.Len() > data.MaxLine {
			return "", fmt.Errorf("%w: a text may have %d MiB", data.ErrLimit, data.MaxLine>>20)
		}
	}
	return strings.TrimSpace(text.String()), in.Err
}
