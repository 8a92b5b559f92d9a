package atomicfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func writeString(path, s string) error {
	return Write(path, func(w io.Writer) error {
		_, err := io.WriteString(w, s)
		return err
	})
}

func checkFile(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("the file holds %.20q, %v; want %q", got, err, want)
	}
}

func TestFailedWriteLeavesTheOldFile(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "model")
	if err := writeString(path, "old"); err != nil {
		t.Fatal(err)
	}
	failure := &os.PathError{Op: "read", Path: "input.csv", Err: errors.New("disk failure")}
	err := Write(path, func(w io.Writer) error {
		w.Write(make([]byte, 1<<20))
		checkFile(t, path, "old") // what a kill at this moment would leave
		return failure
	})
	if !errors.Is(err, failure) || !strings.Contains(err.Error(), path) {
		t.Errorf("got %v", err)
	}
	checkFile(t, path, "old")
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
	if err := writeString(path, "new"); err != nil {
		t.Fatal(err)
	}
	checkFile(t, path, "new")
}

func TestErrorHidesTheTemporaryName(t *testing.T) {
	err := writeString(filepath.Join(t.TempDir(), "absent", "model"), "")
	if !errors.Is(err, os.ErrNotExist) || strings.Contains(err.Error(), prefix) {
		t.Errorf("got %v", err)
	}
}

func TestLinksAndPermissionsAreKept(t *testing.T) {
	if runtime.GOOS == "windows" || runtime.GOARCH == "wasm" {
		t.Skip("needs Unix permissions")
	}
	dir := t.TempDir()
	target, link := filepath.Join(dir, "target"), filepath.Join(dir, "link")
	err := errors.Join(os.WriteFile(target, nil, 0o600), os.Symlink(target, link), writeString(link, "new"))
	if err != nil {
		t.Fatal(err)
	}
	checkFile(t, target, "new")
	if info, err := os.Stat(target); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
}

func says(text string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	}
}

func wantOnly(t *testing.T, dir string, files int, name, text string) {
	t.Helper()
	entries, _ := os.ReadDir(dir)
	if got, _ := os.ReadFile(filepath.Join(dir, name)); string(got) != text || len(entries) != files {
		t.Errorf("%s holds %q, among %v; want %q among %d files", name, got, entries, text, files)
	}
}

func TestALaterSaveClearsAwayAKilledOne(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"model", "other"} {
		f, err := createBeside(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		f.Close()
	}
	if err := Write(filepath.Join(dir, "model"), says("new")); err != nil {
		t.Fatal(err)
	}
	wantOnly(t, dir, 2, "model", "new") // the other file's stays
}

func TestOverlappingSavesBothSucceed(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "model")
	if err := Write(path, func(io.Writer) error { return Write(path, says("inner")) }); err != nil {
		t.Fatal(err)
	}
	if runtime.GOOS != "windows" { // where an open file cannot be removed, and the outer save wins
		wantOnly(t, dir, 1, "model", "inner")
	}
}

func TestASaveThatBeginsAsAnotherEndsIsKept(t *testing.T) {
	defer func() { syncFolder = SyncFolder }()
	dir := t.TempDir()
	path := filepath.Join(dir, "model")
	began, firstEnded, second := make(chan bool), make(chan bool), make(chan error)
	syncFolder = func(string) error { // The first save has just renamed its file.
		syncFolder = SyncFolder
		go func() {
			second <- Write(path, func(w io.Writer) error {
				close(began)
				<-firstEnded
				return says("second")(w)
			})
		}()
		<-began
		return nil
	}
	if err := Write(path, says("first")); err != nil {
		t.Fatal(err)
	}
	close(firstEnded)
	if err := <-second; err != nil {
		t.Fatal(err)
	}
	wantOnly(t, dir, 1, "model", "second")
}

func TestDanglingLinkIsFollowed(t *testing.T) {
	dir := t.TempDir()
	err := errors.Join(
		os.Symlink("target", filepath.Join(dir, "link")),
		os.Symlink("none/x", filepath.Join(dir, "astray")),
	)
	if err != nil {
		t.Skip(err)
	}
	err = errors.Join(Check(filepath.Join(dir, "link")), Write(filepath.Join(dir, "link"), says("new")))
	if err != nil {
		t.Fatal(err)
	}
	wantOnly(t, dir, 3, "target", "new")
	if err := Check(filepath.Join(dir, "astray")); err == nil {
		t.Error("a link into a missing folder passes the check")
	}
}

func TestAnOpenDescriptorIsAppendedTo(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it needs /dev/fd")
	}
	dir := t.TempDir()
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	if err := errors.Join(says("old ")(log), Write(fmt.Sprint("/dev/fd/", log.Fd()), says("new"))); err != nil {
		t.Fatal(err)
	}
	wantOnly(t, dir, 1, "log", "old new")
}

func TestAFailedSyncOfTheFolderIsAnError(t *testing.T) {
	defer func() { syncFolder = SyncFolder }()
	failure := errors.New("the disk is failing")
	syncFolder = func(string) error { return failure }
	if err := Write(filepath.Join(t.TempDir(), "a"), says("new")); !errors.Is(err, failure) {
		t.Errorf("the error is %v", err)
	}
}

func TestAFileIsReplacedWhileItIsBeingRead(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "a")
	writeErr := Write(path, says("old"))
	reader, openErr := Open(path)
	if err := errors.Join(writeErr, openErr, Write(path, says("new"))); err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	if b, err := io.ReadAll(reader); string(b) != "old" || err != nil {
		t.Errorf("the reader gets %q, %v", b, err)
	}
	wantOnly(t, dir, 1, "a", "new")
}
