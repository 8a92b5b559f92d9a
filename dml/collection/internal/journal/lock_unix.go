//go:build unix && !aix && !solaris

package journal

// This file locks and syncs a folder on Unix.

import (
	"errors"
	"io"
	"os"
	"syscall"
)

// lock takes a lock that the system drops when its holder dies, however it dies.
func lock(path string) (io.Closer, error) {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		f.Close()
		if err == syscall.EWOULDBLOCK {
			return nil, ErrLocked
		}
		return nil, &os.PathError{Op: "lock", Path: path, Err: err}
	}
	return lockedFile{f}, nil
}

type lockedFile struct{ *os.File }

// Close unlocks first, since a child process that is just starting may share the open file.
func (f lockedFile) Close() error {
	return errors.Join(syscall.Flock(int(f.Fd()), syscall.LOCK_UN), f.File.Close())
}

// syncFolder makes the names in a folder last through a power cut.
func syncFolder(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer f.Close()
	err = f.Sync()
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) { // Not every file system can.
		return nil
	}
	return err
}
