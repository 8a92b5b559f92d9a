//go:build unix && !aix && !solaris

package journal

// This file locks a folder on Unix.

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
)

// HasLocks says whether this system can keep out a writer in another process.
const HasLocks = true

// lock takes two locks, which the system drops when their holder dies, however it dies.
// One is on the folder itself, so that deleting a file cannot break it. The other is on
// a file, since NFS shows other machines only the locks on files.
func lock(dir string) (io.Closer, error) {
	folder, err := flock(dir, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	file, err := flock(filepath.Join(dir, lockName), os.O_RDWR|os.O_CREATE)
	if err != nil {
		return nil, errors.Join(err, lockedFiles{folder}.Close())
	}
	return lockedFiles{file, folder}, nil
}

func flock(path string, mode int) (*os.File, error) {
	f, err := os.OpenFile(path, mode, 0o666)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		f.Close()
		if err == syscall.EWOULDBLOCK {
			return nil, ErrLocked
		}
		return nil, &os.PathError{Op: "cannot lock", Path: path, Err: err}
	}
	return f, nil
}

type lockedFiles []*os.File

// Close unlocks each file first, since a child process that is just starting may share it.
func (files lockedFiles) Close() (err error) {
	for _, f := range files {
		err = errors.Join(err, syscall.Flock(int(f.Fd()), syscall.LOCK_UN), f.Close())
	}
	return err
}
