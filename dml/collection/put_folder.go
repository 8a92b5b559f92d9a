package collection

// This file keeps a collection in step with a folder of documents or images.

import (
	"context"
	"errors"
	"hash/crc32"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/collection/internal/journal"
)

// Changes count what [Collection.PutFolder] did with the files.
type Changes struct {
	Added     int `json:"added"`
	Replaced  int `json:"replaced"`
	Unchanged int `json:"unchanged"`
	Removed   int `json:"removed"`

	// Renamed counts the files that were added under their absolute paths.
	Renamed int `json:"-"`
}

// PutFolder makes the collection hold a folder's files as they are now, in one batch. t must be all of the
// folder, as load.File reads it. Only new and changed files are embedded. The items that came from this
// folder and are no longer in it are deleted, and no others.
//
// A file's id is its path within the folder. If an item from elsewhere has that id, the file goes by its
// absolute path, unless [TableOptions.Replace] is set. A folder is known by its path. One that has moved is
// recognized if nothing is left at the old path, and most of its files are as they were.
func (c *Collection) PutFolder(ctx context.Context, t *data.Table, opts TableOptions) (Changes, error) {
	if t.Folder == "" || t.IDs == nil {
		return Changes{}, invalidf("table %s: it was not read from a folder", t.Source)
	}
	contents, err := contentsOf(ctx, t)
	if err != nil {
		return Changes{}, err
	}
	var changes Changes
	err = c.change(ctx, t.Len(), func(s *snapshot, next *settings) ([]journal.Record, error) {
		folder := s.folderNumber(t, contents)
		next.Folders = map[uint32]string{}
		maps.Copy(next.Folders, s.settings.Folders)
		next.Folders[folder] = t.Folder

		gone := s.filesOf(folder)
		var rows []int
		var ids []string
		for i, absolute := range t.GlobalIDs() {
			id := t.IDs[i]
			old, isOwn := gone[id]
			if row, ok := gone[absolute]; ok && !isOwn {
				id, old, isOwn = absolute, row, true
			}
			delete(gone, id)
			if isOwn && s.hasContent(old, contents(i)) {
				changes.Unchanged++
				continue
			}
			if _, isTaken := s.rows.Find(id); isTaken && !isOwn && !opts.Replace {
				id = absolute
				changes.Renamed++
			}
			if _, isTaken := s.rows.Find(id); isTaken {
				changes.Replaced++
			} else {
				changes.Added++
			}
			rows, ids = append(rows, i), append(ids, id)
		}
		for _, name := range t.Unreadable { // Such a file is still there, so it keeps the text that it had.
			delete(gone, name)
			delete(gone, path.Join(filepath.ToSlash(t.Folder), name))
		}
		changes.Removed = len(gone)
		removals := deletions(slices.Sorted(maps.Keys(gone)))
		if rows == nil {
			return removals, nil
		}
		records, err := s.tableRecords(ctx, t.Subset(rows), ids, folder, next.Columns, opts)
		return append(removals, records...), err
	})
	if err != nil {
		return Changes{}, err
	}
	return changes, nil
}

// folderNumber returns the number that stands for t's folder, which may be a new one.
func (s *snapshot) folderNumber(t *data.Table, contents func(row int) string) uint32 {
	known := s.settings.Folders
	numbers := slices.Sorted(maps.Keys(known))
	if i := slices.IndexFunc(numbers, func(n uint32) bool { return known[n] == t.Folder }); i >= 0 {
		return numbers[i]
	}
	if i := slices.IndexFunc(numbers, func(n uint32) bool { return s.hasMoved(n, t, contents) }); i >= 0 {
		return numbers[i]
	}
	// A hash gives a folder the same number again, even if a recovery has lost the settings.
	number := crc32.ChecksumIEEE([]byte(t.Folder))
	for number == 0 || known[number] != "" {
		number++
	}
	return number
}

// hasMoved reports whether t is a known folder in a new place.
func (s *snapshot) hasMoved(folder uint32, t *data.Table, contents func(row int) string) bool {
	if _, err := os.Stat(s.settings.Folders[folder]); !errors.Is(err, fs.ErrNotExist) {
		return false
	}
	files, same := s.filesOf(folder), 0
	for i, id := range t.IDs {
		if row, ok := files[id]; ok && s.hasContent(row, contents(i)) {
			same++
		}
	}
	return 2*same > len(files)
}

// filesOf returns the first row of each item that came from a folder, by its id.
func (s *snapshot) filesOf(folder uint32) map[string]int {
	files := map[string]int{}
	for row := range s.rows.Len() {
		if r := s.rows.Row(row); s.rows.IsItem(row) && r.Folder() == folder {
			files[r.ID()] = row
		}
	}
	return files
}

// contentsOf returns a function that gives each row's text, or the digest of its image.
func contentsOf(ctx context.Context, t *data.Table) (func(row int) string, error) {
	texts, err := t.Contents(ctx)
	return (&data.Table{Texts: texts}).Text, err
}

func (s *snapshot) hasContent(row int, content string) bool {
	_, own := s.textOf(s.rows.Row(row))
	return own == content
}
