// Package picture decodes and resizes images as Pillow does, since that is how the images
// that pretrained networks learned from were prepared.
//
// It reads JPEG, PNG and GIF. A file in another format, or a damaged one, gives an error
// that matches [data.ErrFormat], and one that is too large gives [data.ErrLimit].
package picture

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"io"
	"io/fs"
	"os"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/fault"
)

const (
	maxPixels    = 200_000_000
	maxSide      = 1 << 20 // resizing needs tens of bytes for each pixel of a side
	maxFileBytes = 1 << 30

	// An image of up to harmlessPixels is decoded without asking whether its file could hold it.
	harmlessPixels = 1 << 20
)

// Open decodes the image in a file, as [Decode] does. Its errors name the file.
func Open(path string) (image.Image, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	img, err := Decode(f)
	if err != nil && !errors.As(err, new(*fs.PathError)) {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return img, err
}

// Decode reads a JPEG, a PNG, or the first frame of a GIF, and turns it upright by its EXIF
// orientation, without copying its pixels. A colour that the file marks as transparent is
// kept as the colour that it is, though an alpha channel stays one.
//
// An image is refused before it is decoded if it claims over 200 megapixels, or more pixels
// than a file of its size can hold.
func Decode(r io.Reader) (image.Image, error) {
	var file bytes.Buffer
	if _, err := file.ReadFrom(io.LimitReader(r, signatureBytes)); err != nil {
		return nil, err
	}
	format, err := identify(file.Bytes())
	if err != nil {
		return nil, err
	}
	if _, err := file.ReadFrom(io.LimitReader(r, maxFileBytes)); err != nil {
		return nil, err
	}
	if file.Len() > maxFileBytes {
		return nil, fault.Errorf(data.ErrLimit, "the %s file is larger than the limit of 1 GiB", format.name)
	}
	img, err := format.decode(file.Bytes())
	if err == nil || errors.Is(err, data.ErrLimit) {
		return img, err
	}
	if errors.As(err, new(jpeg.UnsupportedError)) {
		return nil, fault.Errorf(data.ErrFormat,
			"the JPEG image is damaged, or of a rare kind that must be saved again as a usual one (%v)", err)
	}
	return nil, fault.Errorf(data.ErrFormat, "the %s image is damaged or cut short (%v)", format.name, err)
}

// checkSize reads the size that a file claims, and checks it against the limits, and against
// pixelsPerByte, the best compression that its format allows.
func checkSize(file []byte, header func(io.Reader) (image.Config, error), pixelsPerByte int) (image.Rectangle, error) {
	config, err := header(bytes.NewReader(file))
	if err != nil {
		return image.Rectangle{}, err
	}
	w, h := config.Width, config.Height
	switch pixels := int64(w) * int64(h); {
	case pixels <= 0:
		err = errors.New("it has no pixels")
	case pixels > maxPixels:
		err = fault.Errorf(data.ErrLimit, "the image claims %d×%d pixels, and the limit is %d megapixels",
			w, h, maxPixels/1_000_000)
	case max(w, h) > maxSide:
		err = fault.Errorf(data.ErrLimit, "the image claims %d×%d pixels, and the limit for a side is %d",
			w, h, maxSide)
	case pixels > max(harmlessPixels, int64(pixelsPerByte)*int64(len(file))):
		err = fmt.Errorf("its %d bytes cannot hold the %d×%d pixels that it claims", len(file), w, h)
	}
	return image.Rect(0, 0, w, h), err
}
