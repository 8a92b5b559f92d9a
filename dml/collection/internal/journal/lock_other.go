//go:build !(unix && !aix && !solaris) && !windows

package journal

// This file locks a folder on systems that have no file locks.

import (
	"io"
	"path/filepath"
	"sync"
)

// held has the paths that this process has locked. WebAssembly has no locks on
// files, so a writer in another process goes unnoticed.
var held sync.Map

type heldPath string

func lock(path string) (io.Closer, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if _, taken := held.LoadOrStore(path, true); taken {
		return nil, ErrLocked
	}
	return heldPath(path), nil
}

func (p heldPath) Close() error {
	held.Delete(string(p))
	return nil
}

// syncFolder does nothing, since a folder cannot be synced here.
func syncFolder(string) error { return nil }
