package feature

// This file embeds a table's images, which may be in files or in memory.

import (
	"context"
	"fmt"
	"image"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/mat"
)

func (e *pretrained) embedImages(ctx context.Context, t *data.Table, progress Progress) (*mat.Dense[float32], error) {
	var paths []string
	var decoded []image.Image
	for i := range t.Len() {
		switch {
		case t.IsDecoded(i):
			decoded = append(decoded, t.Decoded[i])
		case strings.TrimSpace(t.Text(i)) == "":
			return nil, fmt.Errorf("%s: %w: it has no image", strings.TrimPrefix(t.Where(i), ": "), data.ErrFormat)
		default:
			paths = append(paths, t.Text(i))
		}
	}
	fromFiles, err := e.Embed(ctx, paths, progress)
	if err != nil || decoded == nil {
		return fromFiles, err
	}
	fromMemory, err := e.EmbedImages(ctx, decoded...)
	if err != nil {
		return nil, err
	}
	z, files := mat.New[float32](t.Len(), e.Width()), 0
	for i := range t.Len() {
		if t.IsDecoded(i) {
			copy(z.Row(i), fromMemory.Row(i-files))
		} else {
			copy(z.Row(i), fromFiles.Row(files))
			files++
		}
	}
	return z, nil
}
