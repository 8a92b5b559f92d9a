// Package fromfile turns a function that reads a stream into one that reads a file.
package fromfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// Read returns what read finds in the file at path. Its errors name the file.
func Read[V any](path string, read func(io.Reader) (*V, error)) (*V, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	v, err := read(f)
	if err == nil {
		return v, nil
	}
	if !errors.As(err, new(*fs.PathError)) {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return nil, err
}
