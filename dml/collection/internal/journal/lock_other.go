//go:build !(unix && !aix && !solaris) && !windows

package journal

// This file does what it can to lock a folder on systems that have no file locks, such as WebAssembly.

import (
	"io"
	"path/filepath"
	"sync"
)

// HasLocks says whether this system can keep out a writer in another process.
const HasLocks = false

// held has the folders that this process has locked.
var held sync.Map

type heldPath string

func lock(dir string) (io.Closer, error) {
	path, err := filepath.Abs(dir)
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
