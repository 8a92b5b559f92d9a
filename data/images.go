package data

// This file holds what a table of images has beyond any other. See [Table.HasImages].

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"

	"github.com/evenness/evenness/internal/parallel"
)

// ImageColumn is the name of a column of images that no file has named.
const ImageColumn = "image"

// ImageUse says whether a file is to be read as images. A [Schema] overrules it.
type ImageUse int

// The uses of images.
const (
	// ImagesIfFound reads images if a folder is mostly of them, or a column names image files that exist.
	ImagesIfFound ImageUse = iota
	// ImagesRequired makes a file without images an error. It suits an encoder of images.
	ImagesRequired
	// ImagesRefused leaves a column of images out, and makes a file that has nothing else an error.
	ImagesRefused
)

// ImageUse returns o.Images, or else what o.Schema implies.
func (o ReadOptions) ImageUse() ImageUse {
	switch {
	case o.Schema == nil:
		return o.Images
	case o.Schema.Images:
		return ImagesRequired
	}
	return ImagesRefused
}

// Contents returns t.Texts, except that each image's path is replaced by its [FileDigest]. So an image is
// the same wherever its file is, and another once it has been edited.
func (t *Table) Contents(ctx context.Context) ([]TextColumn, error) {
	if !t.HasImages {
		return t.Texts, nil
	}
	digests := make([]string, t.Len())
	err := parallel.Try(len(digests), func(i int) (err error) {
		if err = ctx.Err(); err == nil && !t.IsDecoded(i) {
			digests[i], err = FileDigest(t.Text(i))
		} else {
			digests[i] = t.Text(i)
		}
		return err
	})
	return []TextColumn{{t.Texts[0].Name, digests}}, err
}

// IsDecoded reports whether row i's image is in t.Decoded, and not in a file.
func (t *Table) IsDecoded(i int) bool { return t.Decoded != nil && t.Decoded[i] != nil }

// FileDigest returns the hexadecimal SHA-256 of a file.
func FileDigest(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	h := sha256.New()
	_, err = io.Copy(h, f)
	return hex.EncodeToString(h.Sum(nil)), err
}
