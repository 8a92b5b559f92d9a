package hub

import (
	"os"
	"syscall"
	"unsafe"
)

var lockFileEx = syscall.NewLazyDLL("kernel32.dll").NewProc("LockFileEx")

// tryLock locks the file's first byte, as Python's client does, unless another holds it.
// An error means that the file system has no locks.
func tryLock(f *os.File) (bool, error) {
	const failImmediately, exclusive, errLockViolation = 1, 2, syscall.Errno(33)
	ok, _, err := lockFileEx.Call(
		f.Fd(), failImmediately|exclusive, 0, 1, 0, uintptr(unsafe.Pointer(new(syscall.Overlapped))))
	if ok != 0 || err == errLockViolation {
		return ok != 0, nil
	}
	return false, err
}
