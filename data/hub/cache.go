package hub

// This file knows the layout of the cache, which is that of Python's client:
//
//	models--owner--model/
//		refs/main                      the commit of a branch or a tag
//		blobs/HASH                     a file's contents; HASH.incomplete while it is downloaded
//		snapshots/COMMIT/config.json   a relative link to a blob
//		.no_exist/COMMIT/modules.json  an empty file, for one that the model lacks
//	.locks/models--owner--model/HASH.lock

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/evenness/evenness/internal/atomicfile"
)

// A cache is one model's part of the whole. Its methods trust their arguments to be local paths.
type cache struct{ root, folder string }

func (c cache) path(parts ...string) string {
	return filepath.Join(c.root, c.folder, filepath.Join(parts...))
}

func (c cache) snapshot(commit, file string) string { return c.path("snapshots", commit, file) }
func (c cache) absence(commit, file string) string  { return c.path(".no_exist", commit, file) }
func (c cache) lock(blob string) string {
	return filepath.Join(c.root, ".locks", c.folder, blob+".lock")
}

// The lengths of hashes, in hexadecimal. A commit is named by a SHA-1.
const sha1Digits, sha256Digits = 40, 64

func isHex(s string, digits int) bool {
	return len(s) == digits && strings.Trim(s, "0123456789abcdef") == ""
}

// commitOf returns the commit that a revision stands for, or "" if the cache does not say.
func (c cache) commitOf(revision string) string {
	if isHex(revision, sha1Digits) {
		return revision
	}
	saved, _ := os.ReadFile(c.path("refs", revision))
	if commit := strings.TrimSpace(string(saved)); isHex(commit, sha1Digits) {
		return commit
	}
	return ""
}

func (c cache) setCommit(revision, commit string) error {
	ref := c.path("refs", revision)
	for _, folder := range []string{c.snapshot(commit, ""), filepath.Dir(ref)} {
		if err := os.MkdirAll(folder, 0o777); err != nil {
			return err
		}
	}
	return save(ref, strings.NewReader(commit))
}

// save writes a file whole or not at all. It is no failure if another process writes the file first.
func save(path string, contents io.Reader) error {
	err := atomicfile.Write(path, func(w io.Writer) error {
		_, err := io.Copy(w, contents)
		return err
	})
	if err != nil && isFile(path) {
		return nil
	}
	return err
}

// symlink is a variable so that tests can make it fail, as it does for most users of Windows.
var symlink = os.Symlink

// link makes path a link to a blob, or failing that a copy of it.
func link(blob, path string) error {
	if _, err := os.Readlink(path); err == nil && !isFile(path) { // a link whose blob was deleted
		os.Remove(path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if target, err := filepath.Rel(filepath.Dir(path), blob); err == nil && symlink(target, path) == nil {
		return nil
	}
	if isFile(path) { // the link was there already
		return nil
	}
	contents, err := os.Open(blob)
	if err != nil {
		return err
	}
	defer contents.Close()
	return save(path, contents)
}

// partialMark is recorded among a commit's absences once this package has had to add to its
// snapshot. The files that the snapshot has are then no sign of those that it lacks.
const partialMark = ".evenness-partial"

// seemsAbsent reports whether a snapshot is whole, so that a file which is not in it is not in the model.
//
// Python's clients record an absence only for a file that they ask for by name, and snapshot_download
// asks for none. So this goes by what each way of getting a model leaves when it has finished. The
// snapshot that AutoModel leaves of a text model is not whole: it never asked how to pool.
func (c cache) seemsAbsent(commit, file string) bool {
	has := func(files ...string) bool {
		return !slices.ContainsFunc(files, func(file string) bool { return !isFile(c.snapshot(commit, file)) })
	}
	_, err := os.Lstat(c.snapshot(commit, file))
	isBrokenLink := err == nil
	blobs, _ := os.ReadDir(c.path("blobs"))
	wasInterrupted := slices.ContainsFunc(blobs, func(b os.DirEntry) bool {
		return strings.HasSuffix(b.Name(), incomplete)
	})
	switch {
	case isBrokenLink || wasInterrupted || !has("config.json", "model.safetensors"):
		return false
	case has(".gitattributes"): // only a download of the whole repository takes this
		return true
	case isFile(c.absence(commit, partialMark)):
		return false
	case has("tokenizer_config.json"): // a text model, whose sentence-transformers files were fetched or do not exist
		return has("modules.json", "sentence_bert_config.json", "1_Pooling/config.json") ||
			isFile(c.absence(commit, "modules.json"))
	}
	return has("preprocessor_config.json") // an image model needs no more
}

// isFile follows links.
func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// create opens a file for reading and writing, making it and its folders if need be.
func create(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
}

func touch(path string) error {
	if isFile(path) { // it may be another user's
		return nil
	}
	f, err := create(path)
	if err != nil {
		return err
	}
	return f.Close()
}
