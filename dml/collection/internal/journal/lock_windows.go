package journal

// This file locks a folder on Windows.

import (
	"io"
	"os"
	"path/filepath"
	"syscall"
)

// HasLocks says whether this system can keep out a writer in another process.
const HasLocks = true

// lock opens a file without sharing it, so that it cannot be deleted either. The system
// closes it when its holder dies.
func lock(dir string) (io.Closer, error) {
	path := filepath.Join(dir, lockName)
	const sharingViolation = syscall.Errno(32)
	name, err := syscall.UTF16PtrFromString(path)
	if err != nil {
		return nil, err
	}
	const noSharing = 0
	handle, err := syscall.CreateFile(name, syscall.GENERIC_WRITE, noSharing, nil,
		syscall.OPEN_ALWAYS, syscall.FILE_ATTRIBUTE_NORMAL, 0)
	if err == sharingViolation {
		return nil, ErrLocked
	}
	if err != nil {
		return nil, &os.PathError{Op: "cannot lock", Path: path, Err: err}
	}
	return os.NewFile(uintptr(handle), path), nil
}
