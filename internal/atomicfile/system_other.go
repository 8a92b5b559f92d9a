//go:build !windows

package atomicfile

// This file holds the calls that differ on Windows.

import (
	"errors"
	"os"
	"runtime"
	"syscall"
)

// Open opens a file for reading, in a way that does not stop [Rename] from replacing it.
func Open(path string) (*os.File, error) { return os.Open(path) }

// Rename replaces the file to with the file from. Those who have the old one open go on reading it.
func Rename(from, to string) error { return os.Rename(from, to) }

// SyncFolder makes the names in a folder last through a power cut. It does nothing on
// a system that has no way to sync a folder.
func SyncFolder(dir string) error {
	if runtime.GOARCH == "wasm" {
		return nil
	}
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer f.Close()
	err = f.Sync()
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) {
		return nil
	}
	return err
}
