package folder

// This file reads a folder of documents, among which there may be any other files.

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/data/internal/lines"
)

var (
	proseExtensions  = strings.Fields(".txt .text .md .markdown .mdown .mdx .rst .adoc .asciidoc .org .eml")
	backupExtensions = strings.Fields(".bak .orig .swp .tmp")
)

// readDocuments reads the selected files. Those in a subfolder have its name as their label.
func readDocuments(root fs.FS, paths []string, which Selection) (*data.Table, error) {
	t := &data.Table{}
	var texts, others, unreadable []string
	for _, name := range paths {
		extension := strings.ToLower(path.Ext(name))
		isProse := slices.Contains(proseExtensions, extension)
		isUnmarked := strings.Trim(extension, ".0123456789") == ""
		isBackup := slices.Contains(backupExtensions, extension) || strings.TrimRight(name, "~#") != name
		if isBackup || which == Prose && !isProse && !isUnmarked {
			others = append(others, name)
			continue
		}
		text, err := readText(root, name)
		switch isNotText := errors.Is(err, lines.ErrNotText) || errors.Is(err, data.ErrLimit); {
		case isNotText && isProse:
			unreadable = append(unreadable, fmt.Sprintf("%q: %v", name, err))
			t.Unreadable = append(t.Unreadable, name)
		case isNotText:
			others = append(others, name)
		case err != nil:
			return nil, fmt.Errorf("%s: %w", name, err)
		default:
			t.IDs, t.Labels, texts = append(t.IDs, name), append(t.Labels, classOf(name)), append(texts, text)
		}
	}
	if others != nil {
		t.Notes = append(t.Notes,
			fmt.Sprintf("files that are not documents are passed over: %d, such as %q", len(others), others[0]))
	}
	if unreadable != nil {
		t.Warnings = append(t.Warnings, fmt.Sprintf("documents that cannot be read are passed over: %d, such as %s",
			len(unreadable), unreadable[0]))
	}
	if texts == nil && paths != nil {
		return nil, check.Malformed("it has no text or Markdown files; %s",
			strings.Join(append(t.Notes, t.Warnings...), "; "))
	}
	if slices.Max(append(t.Labels, "")) == "" {
		t.Labels = nil
	}
	t.Texts = []data.TextColumn{{Name: "text", Values: texts}}
	return t, nil
}
