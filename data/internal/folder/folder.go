// Package folder reads a folder of text files as a table, with a row for each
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
)

// Read reads the files of root in the order of their paths, which become the
// rows' ids. A folder with no subfolders has no labels. Hidden files are
// skipped. source names the folder in errors.
func Read(root fs.FS, source string, opts data.ReadOptions) (*data.Table, error) {
	t, err := read(root, opts)
	return check.In(source, t, err)
}

func read(root fs.FS, opts data.ReadOptions) (*data.Table, error) {
	if err := check.Plain(opts); err != nil {
		return nil, err
	}
	paths, err := list(root, ".")
	if err != nil {
		return nil, err
	}
	t := &data.Table{}
	isTopLevel := func(name string) bool { return !strings.Contains(name, "/") }
	if inside := slices.DeleteFunc(slices.Clone(paths), isTopLevel); len(inside) > 0 {
		if n := len(paths) - len(inside); n > 0 {
			example := paths[slices.IndexFunc(paths, isTopLevel)]
			note := fmt.Sprintf("files that are in no class's folder are skipped: %d, such as %q", n, example)
			t.Notes = append(t.Notes, note)
		}
		paths = inside
		for _, name := range paths {
			class, _, _ := strings.Cut(name, "/")
			t.Labels = append(t.Labels, strings.ToValidUTF8(class, "\ufffd"))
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

// list returns the paths of the regular files below dir. It follows links to
// files, and links to folders only at the top, so that it cannot go in circles.
func list(root fs.FS, dir string) (paths []string, err error) {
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
		case err != nil:
			return nil, err
		case info.Mode().IsRegular():
			paths = append(paths, name)
		case entry.IsDir() || info.IsDir() && dir == ".":
			below, err := list(root, name)
			if err != nil {
				return nil, err
			}
			paths = append(paths, below...)
		}
	}
	return paths, check.Size(int64(len(paths)), 1)
}

// isHidden reports whether a file is hidden, or is one that macOS or Windows adds to folders.
func isHidden(name string) bool {
	return name[0] == '.' || slices.Contains([]string{"__macosx", "thumbs.db", "desktop.ini"}, strings.ToLower(name))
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
