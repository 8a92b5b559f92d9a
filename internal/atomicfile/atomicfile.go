// Package atomicfile writes a file so that a reader, even after a crash or a
// full disk, finds either all of the old contents or all of the new.
package atomicfile

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// prefix begins the name of a temporary file.
const prefix = ".tmp-"

// Write replaces the file at path with what write produces. The bytes go to a
// temporary file beside it, which is synced and then renamed, so any failure
// leaves one of the two whole. It then syncs the folder, and removes the temporary
// files of any earlier saves to path that were killed.
//
// An existing file keeps its permissions, and a symbolic link is followed, even to a
// file that does not exist yet. A device, a pipe, or an open descriptor such as
// /dev/stdout is appended to.
func Write(path string, write func(io.Writer) error) error {
	return explain(path, replace(path, write))
}

// Check returns the error that [Write] would meet in starting to write path.
func Check(path string) error {
	target, direct, err := resolve(path)
	if err != nil || direct {
		return explain(path, err)
	}
	f, err := createBeside(target)
	if err == nil {
		f.Close()
		os.Remove(f.Name())
	}
	return explain(path, err)
}

// IsDirect reports whether [Write] would append to path, and not replace it.
func IsDirect(path string) bool {
	_, direct, _ := resolve(path)
	return direct
}

func explain(path string, err error) error {
	if err == nil {
		return nil
	}
	pathErr, ok := err.(*fs.PathError)
	if ok && (pathErr.Path == path || strings.HasPrefix(filepath.Base(pathErr.Path), prefix)) {
		err = pathErr.Err // the temporary name means nothing to the user
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}

// resolve follows symbolic links to the file that is to be written, and reports
// whether that cannot be replaced.
func resolve(path string) (target string, direct bool, err error) {
	for range 40 {
		dir, name := filepath.Split(path)
		if dir, err = filepath.EvalSymlinks(cmp.Or(dir, ".")); err != nil {
			return "", false, err
		}
		if filepath.Base(dir) == "fd" && (strings.HasPrefix(dir, "/proc/") || dir == "/dev/fd") {
			return path, true, nil
		}
		info, err := os.Lstat(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return filepath.Join(dir, name), false, nil
		case err != nil:
			return "", false, err
		case info.Mode()&fs.ModeSymlink == 0:
			return filepath.Join(dir, name), !info.Mode().IsRegular(), nil
		}
		if path, err = os.Readlink(path); err != nil {
			return "", false, err
		}
		if !filepath.IsAbs(path) {
			path = dir + string(filepath.Separator) + path
		}
	}
	return "", false, errors.New("its symbolic links go round in a loop")
}

// stem returns how the names of a file's temporary files begin.
func stem(path string) string {
	return fmt.Sprintf("%s%08x-", prefix, crc32.ChecksumIEEE([]byte(filepath.Base(path))))
}

// createBeside creates a temporary file for path. Unlike os.CreateTemp, it lets the
// umask decide who may read the file.
func createBeside(path string) (*os.File, error) {
	name := filepath.Join(filepath.Dir(path), stem(path)+rand.Text())
	return os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
}

func replace(path string, write func(io.Writer) error) error {
	path, direct, err := resolve(path)
	if err != nil {
		return err
	}
	if direct {
		f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return err
		}
		return errors.Join(buffered(f, write), f.Close())
	}
	old, err := os.Stat(path)
	exists := err == nil
	f, err := createBeside(path)
	if err != nil {
		return err
	}
	temporary := f.Name()
	defer os.Remove(temporary)
	defer f.Close()
	if exists {
		_ = f.Chmod(old.Mode().Perm()) // some file systems have no permissions
	}
	if err := buffered(f, write); err != nil {
		return err
	}
	if err := f.Sync(); err != nil {
		return err
	}
	if err := f.Close(); err != nil {
		return err
	}
	// Only a save that began before the rename may lose its temporary file, since it can see that it was overtaken.
	leftovers := temporaryFiles(path)
	if err := Rename(temporary, path); err != nil {
		// A save that overlapped this one has taken our temporary file for a killed
		// one's. The outcome is as if it had come second.
		now, missing := os.Stat(path)
		isUnchanged := exists && missing == nil && os.SameFile(old, now) && old.ModTime().Equal(now.ModTime())
		if errors.Is(err, fs.ErrNotExist) && missing == nil && !isUnchanged {
			return nil
		}
		return err
	}
	if err := syncFolder(filepath.Dir(path)); err != nil {
		return fmt.Errorf("it is in place, but may not survive a power cut: %w", err)
	}
	for _, name := range leftovers {
		os.Remove(name) // One that stays only wastes space.
	}
	return nil
}

// syncFolder is a variable so that tests can make it fail.
var syncFolder = SyncFolder

// temporaryFiles returns the paths of as many of path's temporary files as can be listed.
func temporaryFiles(path string) (found []string) {
	entries, _ := os.ReadDir(filepath.Dir(path))
	ours := stem(path)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ours) {
			found = append(found, filepath.Join(filepath.Dir(path), entry.Name()))
		}
	}
	return found
}

func buffered(f *os.File, write func(io.Writer) error) error {
	w := bufio.NewWriterSize(f, 1<<16)
	if err := write(w); err != nil {
		return err
	}
	return w.Flush()
}
