package atomicfile

// This file replaces a file on Windows while it is being read.
//
// That needs both sides to agree. The reader must share the right to delete the file, which os.Open
// does not. The writer must ask for POSIX semantics, which os.Rename does not. Where either is lacking,
// as with another program's reader or on a FAT disk, the writer waits for the reader to finish.

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"time"
	"unsafe"
)

// Values of the Windows API that package syscall lacks.
const (
	accessDelete          = 0x10000
	fileRenameInfoEx      = 22
	renameReplaceIfExists = 1
	renamePOSIXSemantics  = 2
	errSharingViolation   = syscall.Errno(32)
)

// renamePatience is how long Rename waits for a reader that is in its way.
const renamePatience = 10 * time.Second

var setFileInformation = syscall.NewLazyDLL("kernel32.dll").NewProc("SetFileInformationByHandle")

// Open opens a file for reading, in a way that does not stop [Rename] from replacing it.
func Open(path string) (*os.File, error) {
	path, err := filepath.EvalSymlinks(path) // A root follows no link that leaves it.
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(filepath.Dir(path)) // Its files share the right to delete.
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.Open(filepath.Base(path))
}

// Rename replaces the file to with the file from. Those who have the old one open go on reading it.
func Rename(from, to string) error {
	deadline := time.Now().Add(renamePatience)
	for {
		err := os.Rename(from, to)
		isInUse := errors.Is(err, syscall.ERROR_ACCESS_DENIED) || errors.Is(err, errSharingViolation)
		if !isInUse || time.Now().After(deadline) {
			return err
		}
		if renameAsPOSIX(from, to) == nil { // If this fails, err gives the reason.
			return nil
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func renameAsPOSIX(from, to string) error {
	to, err := filepath.Abs(to)
	if err != nil {
		return err
	}
	source, sourceErr := syscall.UTF16PtrFromString(from)
	target, targetErr := syscall.UTF16FromString(to)
	if err := errors.Join(sourceErr, targetErr); err != nil {
		return err
	}
	const shareAll = syscall.FILE_SHARE_READ | syscall.FILE_SHARE_WRITE | syscall.FILE_SHARE_DELETE
	handle, err := syscall.CreateFile(source, accessDelete|syscall.SYNCHRONIZE, shareAll, nil,
		syscall.OPEN_EXISTING, syscall.FILE_ATTRIBUTE_NORMAL, 0)
	if err != nil {
		return err
	}
	defer syscall.CloseHandle(handle)
	info := new(struct { // FILE_RENAME_INFO
		flags     uint32
		root      syscall.Handle
		nameBytes uint32
		name      [syscall.MAX_LONG_PATH]uint16
	})
	info.flags, info.nameBytes = renameReplaceIfExists|renamePOSIXSemantics, uint32(2*(copy(info.name[:], target)-1))
	ok, _, err := setFileInformation.Call(
		uintptr(handle), fileRenameInfoEx, uintptr(unsafe.Pointer(info)), unsafe.Sizeof(*info))
	if ok == 0 {
		return err
	}
	return nil
}

// SyncFolder does nothing: on Windows, syncing a file also saves its name.
func SyncFolder(string) error { return nil }
