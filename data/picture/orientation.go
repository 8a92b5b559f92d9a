package picture

// This file turns a photo upright. A camera stores its pixels as its sensor
// lay, and records in the metadata which of eight ways to show them.

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/color"
)

// oriented is a view of an image: the stored pixels are mirrored, and then transposed.
type oriented struct {
	stored image.Image
	orientation
}

type orientation struct{ mirrorX, mirrorY, transpose bool }

// orientations are those that are not upright already, by their numbers in EXIF.
var orientations = map[int]orientation{
	2: {mirrorX: true},
	3: {mirrorX: true, mirrorY: true},
	4: {mirrorY: true},
	5: {transpose: true},
	6: {mirrorY: true, transpose: true},
	7: {mirrorX: true, mirrorY: true, transpose: true},
	8: {mirrorX: true, transpose: true},
}

func (o oriented) ColorModel() color.Model { return o.stored.ColorModel() }

func (o oriented) Bounds() image.Rectangle {
	return image.Rectangle{Max: o.swap(o.stored.Bounds().Size())}
}

func (o oriented) At(x, y int) color.Color {
	bounds, p := o.stored.Bounds(), o.swap(image.Pt(x, y))
	if o.mirrorX {
		p.X = bounds.Dx() - 1 - p.X
	}
	if o.mirrorY {
		p.Y = bounds.Dy() - 1 - p.Y
	}
	return o.stored.At(bounds.Min.X+p.X, bounds.Min.Y+p.Y)
}

// swap converts between the view's axes and the stored ones.
func (o orientation) swap(p image.Point) image.Point {
	if o.transpose {
		return image.Pt(p.Y, p.X)
	}
	return p
}

// upright turns img as its EXIF metadata says, or failing that its XMP. Damaged metadata says nothing.
func upright(img image.Image, exif, xmp []byte) image.Image {
	number, ok := exifOrientation(exif)
	if !ok {
		number = xmpOrientation(xmp)
	}
	if o, ok := orientations[number]; ok {
		return oriented{img, o}
	}
	return img
}

const exifPrefix = "Exif\x00\x00"

// exifOrientation looks in the first directory of EXIF metadata, which is laid out as a TIFF file.
func exifOrientation(exif []byte) (number int, ok bool) {
	const orientationTag, typeShort, typeLong, entryBytes = 0x112, 3, 4, 12
	tiff := bytes.TrimPrefix(exif, []byte(exifPrefix))
	if len(tiff) < 8 {
		return 0, false
	}
	var order binary.ByteOrder = binary.BigEndian
	if tiff[0] == 'I' {
		order = binary.LittleEndian
	}
	offset := order.Uint32(tiff[4:])
	if int64(offset) > int64(len(tiff)-2) {
		return 0, false
	}
	entries := tiff[offset+2:]
	for i := range min(int(order.Uint16(tiff[offset:])), len(entries)/entryBytes) {
		entry := entries[i*entryBytes:] // a tag, a type, a count and a value
		switch tag, kind := order.Uint16(entry), order.Uint16(entry[2:]); {
		case tag == orientationTag && kind == typeShort:
			return int(order.Uint16(entry[8:])), true
		case tag == orientationTag && kind == typeLong:
			return int(order.Uint32(entry[8:])), true
		}
	}
	return 0, false
}

func xmpOrientation(xmp []byte) int {
	for _, name := range []string{`tiff:Orientation="`, `tiff:Orientation>`} {
		if _, value, _ := bytes.Cut(xmp, []byte(name)); len(value) > 0 {
			return int(value[0]) - '0'
		}
	}
	return 0
}
