//go:build unix && !aix && !solaris

package hub

import (
	"os"
	"syscall"
)

// tryLock takes the lock that Python's client does, unless another holds it.
// An error means that the file system has no locks.
func tryLock(f *os.File) (bool, error) {
	err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if err == syscall.EWOULDBLOCK || err == syscall.EINTR {
		return false, nil
	}
	return err == nil, err
}
