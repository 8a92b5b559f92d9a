package picture

// This file tells image formats apart, by their files' names and by their first bytes.

import (
	"image"
	"path/filepath"
	"slices"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/fault"
)

// signatureBytes is how much of a file is read to identify it.
const signatureBytes = 1024

type format struct {
	name       string
	extensions string
	signatures []string                               // how a file may begin; ? stands for any byte
	decode     func(file []byte) (image.Image, error) // nil if the format is refused; it may change file
}

var formats = []format{
	{"JPEG", ".jpg .jpeg .jpe .jfif .mpo", []string{"\xff\xd8\xff"}, decodeJPEG},
	{"PNG", ".png .apng", []string{pngSignature}, decodePNG},
	{"GIF", ".gif", []string{"GIF87a", "GIF89a"}, decodeGIF},
	{"WebP", ".webp", []string{"RIFF????WEBP"}, nil},
	{"AVIF", ".avif", []string{"????ftypavi"}, nil},
	{"HEIC", ".heic .heif .hif", []string{"????ftyphe", "????ftypmif1", "????ftypmsf1"}, nil},
	{"camera raw", ".dng .cr2 .cr3 .nef .arw .orf .rw2 .raf",
		[]string{"II*\x00????CR", "????ftypcrx", "IIRO", "IIU\x00", "FUJIFILM"}, nil},
	{"TIFF", ".tif .tiff", []string{"II*\x00", "MM\x00*", "II+\x00", "MM\x00+"}, nil},
	{"BMP", ".bmp", []string{"BM????\x00\x00\x00\x00"}, nil},
	{"JPEG XL", ".jxl", []string{"\xff\x0a", "\x00\x00\x00\x0cJXL "}, nil},
	{"JPEG 2000", ".jp2 .j2k", []string{"\xff\x4f\xff\x51", "\x00\x00\x00\x0cjP  "}, nil},
	{"Photoshop", ".psd", []string{"8BPS"}, nil},
	{"Netpbm", ".pbm .pgm .ppm .pnm", []string{"P1\n", "P2\n", "P3\n", "P4\n", "P5\n", "P6\n"}, nil},
	{"ICO", ".ico", []string{"\x00\x00\x01\x00"}, nil},
	{"SVG", ".svg", []string{"<svg"}, nil},
	{"PDF", "", []string{"%PDF-"}, nil}, // a document, so its name is not an image's
}

// HasExtension reports whether a file's name is that of an image, in any letter case.
// That includes the formats that [Decode] refuses, so that they are not passed over in silence.
func HasExtension(name string) bool {
	extension := strings.ToLower(filepath.Ext(name))
	return slices.ContainsFunc(formats, func(f format) bool {
		return slices.Contains(strings.Fields(f.extensions), extension)
	})
}

// identify returns the format of a file that begins with the given bytes, if it is one that can be decoded.
func identify(beginning []byte) (format, error) {
	start := string(beginning)
	if markup := strings.ToLower(strings.TrimLeft(start, "\ufeff \t\r\n")); strings.HasPrefix(markup, "<") {
		if strings.Contains(markup, "<html") || strings.Contains(markup, "<!doctype html") {
			return format{}, fault.Errorf(data.ErrFormat, "it is a web page, not an image")
		}
		start = markup[max(0, strings.Index(markup, "<svg")):]
	}
	i := slices.IndexFunc(formats, func(f format) bool {
		return slices.ContainsFunc(f.signatures, func(signature string) bool { return matches(start, signature) })
	})
	switch {
	case len(beginning) == 0:
		return format{}, fault.Errorf(data.ErrFormat, "the image file is empty")
	case i < 0:
		return format{}, fault.Errorf(data.ErrFormat, "it is not a JPEG, PNG or GIF image")
	case formats[i].decode == nil:
		return format{}, fault.Errorf(data.ErrFormat,
			"the %s format is not supported: convert the file to JPEG or PNG", formats[i].name)
	}
	return formats[i], nil
}

func matches(start, signature string) bool {
	for i := range len(signature) {
		if i >= len(start) || signature[i] != '?' && signature[i] != start[i] {
			return false
		}
	}
	return true
}
