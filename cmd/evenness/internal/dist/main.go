// Dist builds the command for some platforms, and packs each in an archive.
//
//	go run ./cmd/evenness/internal/dist FOLDER OS/ARCH...
//
// It runs from the module's root. The same commit and version of Go give the same
// bytes on any machine: no path, time, owner or setting of the builder's gets in.
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing/fstest"
	"time"
)

// pinned overrides whatever in the builder's environment could change a binary.
// Each processor is given its oldest level, as the kernels are chosen at run time.
var pinned = []string{
	"CGO_ENABLED=0", "GOFLAGS=-mod=readonly", "GOWORK=off", "GOFIPS140=off", "GOEXPERIMENT=",
	"GOAMD64=v1", "GOARM64=v8.0", "GOARM=6", "GO386=sse2", "GOPPC64=power8", "GORISCV64=rva20u64", "GOWASM=",
}

// documents maps the name of each document in an archive to its source.
var documents = map[string]string{
	"README.md":             "README.md",
	"LICENSE":               "LICENSE",
	"LICENSE-Fashion-MNIST": "cmd/evenness/internal/fashion/LICENSE",
}

// epoch is every file's time. Zip can hold none that is earlier.
var epoch = time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 {
		log.Fatal("usage: dist FOLDER OS/ARCH...")
	}
	if err := distribute(os.Args[1], os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

func distribute(folder string, platforms []string) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	var sums []byte
	for _, platform := range platforms {
		system, processor, _ := strings.Cut(platform, "/")
		name := fmt.Sprintf("evenness-%s-%s", system, processor)
		files, err := contents(name, system, processor)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		extension, pack := ".tar.gz", packTar
		if system == "windows" {
			extension, pack = ".zip", packZip
		}
		var archive bytes.Buffer
		path := filepath.Join(folder, name+extension)
		if err := pack(&archive, files); err != nil {
			return err
		}
		if err := os.WriteFile(path, archive.Bytes(), 0o666); err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive.Bytes()), name+extension)
		fmt.Println(path)
	}
	return os.WriteFile(filepath.Join(folder, "SHA256SUMS"), sums, 0o666)
}

// contents builds the command, and returns a folder with it and the documents.
func contents(folder, system, processor string) (fs.FS, error) {
	scratch, err := os.MkdirTemp("", "evenness-dist")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	command := "evenness" + map[string]string{"windows": ".exe", "wasip1": ".wasm", "js": ".wasm"}[system]
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w",
		"-o", filepath.Join(scratch, command), "./cmd/evenness")
	build.Env, build.Stderr = append(append(os.Environ(), pinned...), "GOOS="+system, "GOARCH="+processor), os.Stderr
	if err := build.Run(); err != nil {
		return nil, err
	}
	files := fstest.MapFS{folder: {Mode: fs.ModeDir | 0o755, ModTime: epoch}}
	add := func(name, source string, mode fs.FileMode) {
		data, readErr := os.ReadFile(source)
		files[folder+"/"+name] = &fstest.MapFile{Data: data, Mode: mode, ModTime: epoch}
		err = errors.Join(err, readErr)
	}
	add(command, filepath.Join(scratch, command), 0o755)
	for name, source := range documents {
		add(name, source, 0o644)
	}
	return files, err
}

func packTar(w io.Writer, files fs.FS) error {
	compressed := gzip.NewWriter(w)
	archive := tar.NewWriter(compressed)
	return errors.Join(archive.AddFS(files), archive.Close(), compressed.Close())
}

func packZip(w io.Writer, files fs.FS) error {
	archive := zip.NewWriter(w)
	return errors.Join(archive.AddFS(files), archive.Close())
}
