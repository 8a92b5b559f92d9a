package collection

// This file holds what a collection keeps of an image.
//
// It keeps no pixels. A row's text is the image's absolute path, a zero byte, and a digest of its file, by which
// an edited image is told from its old self. An image that was given already decoded has no file, and its row has
// the item's own text, the zero byte, and noFile.

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/picture"
	"github.com/evenness/evenness/dml/collection/internal/store"
	"github.com/evenness/evenness/internal/parallel"
)

const noFile = "decoded"

// checkImage checks that an item has an image if e reads one, and otherwise none.
func (e *embedder) checkImage(item *Item) error {
	switch {
	case item.Image != nil && !e.schema.Images:
		return errors.New("it has an image, which the collection's model does not read")
	case item.Image != nil && item.Image.Bounds().Empty():
		return errors.New("its image has no pixels")
	case item.Image != nil, !e.schema.Images:
		return nil
	}
	err := picture.Check(item.Text)
	if err != nil && !picture.HasExtension(item.Text) {
		return fmt.Errorf("the collection's model reads an image or the path of one, and not the text %.40q", item.Text)
	}
	return err
}

// digestImages makes the paths of a batch's images absolute, and sets its digests. It goes before the embedding,
// so that a file that is edited meanwhile counts as changed.
func (b *batch) digestImages(ctx context.Context) error {
	b.items, b.digests = slices.Clone(b.items), slices.Repeat([]string{noFile}, len(b.items))
	return parallel.Try(len(b.items), func(i int) (err error) {
		item := &b.items[i]
		if err = ctx.Err(); err != nil || item.Image != nil {
			return err
		}
		if item.Text, err = filepath.Abs(item.Text); err == nil {
			b.digests[i], err = data.FileDigest(item.Text)
		}
		return err
	})
}

// textOf returns a row's text, and what tells whether its content has changed: the text again, or its
// image's digest. The path of an image from a folder follows that folder when it moves.
func (s *snapshot) textOf(r store.Row) (text, content string) {
	text = string(r.Text())
	at := strings.LastIndexByte(text, 0)
	if !s.schema.Images || at < 0 {
		return text, text
	}
	if folder, id := s.settings.Folders[r.Folder()], r.ID(); folder != "" && !filepath.IsAbs(id) {
		return filepath.Join(folder, id), text[at+1:]
	}
	return text[:at], text[at+1:]
}

// checkMove returns an error if the images of some rows could not be read for another embedder, or if only
// one of the two reads images. It looks at every file before any is embedded.
func (s *snapshot) checkMove(ctx context.Context, to *embedder, rows []int) error {
	switch {
	case len(rows) == 0:
		return nil
	case s.schema.Images && !to.schema.Images:
		return invalidf("model: the collection holds images, which it does not read")
	case !s.schema.Images && to.schema.Images && s.readsText:
		return invalidf("model: it reads images, and the collection holds texts")
	case !s.schema.Images:
		return nil
	}
	return parallel.Try(len(rows), func(i int) error {
		r := s.rows.Row(rows[i])
		path, digest := s.textOf(r)
		if digest == noFile {
			return invalidf("item %.60q, for the new model: its image was given with no file, and is not kept; "+
				"put it in a new collection, or delete it first", r.ID())
		}
		if err := picture.Check(path); err != nil {
			return invalidf("item %.60q, for the new model: %w; add the images again from where they are now, "+
				"or delete the item", r.ID(), err)
		}
		return ctx.Err()
	})
}
