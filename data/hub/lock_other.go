//go:build !(unix && !aix && !solaris) && !windows

package hub

import (
	"errors"
	"os"
)

// tryLock fails on systems that have no file locks, such as WebAssembly.
func tryLock(*os.File) (bool, error) { return false, errors.ErrUnsupported }
