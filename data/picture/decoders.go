package picture

// This file has what each format needs around the standard library's decoder:
// a bound on its compression, its metadata, and Pillow's view of transparent colours.

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"iter"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/fault"
)

// maxScans bounds the time that a progressive JPEG takes, since a scan of a few bytes
// can visit every pixel. Encoders write about ten.
const maxScans = 100

func decodeJPEG(file []byte) (image.Image, error) {
	// A block of 64 pixels takes at least one bit.
	if _, err := checkSize(file, jpeg.DecodeConfig, 64*8); err != nil {
		return nil, err
	}
	const app1, startOfScan = 0xe1, 0xda
	var exif, xmp []byte
	scans := 0
	for marker, body := range jpegSegments(file) {
		switch {
		case marker == startOfScan:
			scans++
		case marker != app1 || scans > 0:
		case exif == nil && bytes.HasPrefix(body, []byte(exifPrefix)):
			exif = body
		case bytes.HasPrefix(body, []byte("http://ns.adobe.com/xap/1.0/\x00")):
			xmp = body
		}
	}
	if scans > maxScans {
		return nil, fault.Errorf(data.ErrLimit, "the JPEG image has %d scans, and the limit is %d", scans, maxScans)
	}
	img, err := jpeg.Decode(bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	return upright(img, exif, xmp), nil
}

// jpegSegments yields the marker and the body of each segment, passing over the coded pixels between them.
func jpegSegments(rest []byte) iter.Seq2[byte, []byte] {
	const firstRestart, startOfImage, endOfImage = 0xd0, 0xd8, 0xd9
	return func(yield func(byte, []byte) bool) {
		for {
			_, rest, _ = bytes.Cut(rest, []byte{0xff})
			if len(rest) < 3 || rest[0] == endOfImage {
				return
			}
			marker, end := rest[0], 1+int(binary.BigEndian.Uint16(rest[1:]))
			if marker == 0 || marker == 0xff || firstRestart <= marker && marker <= startOfImage {
				continue // these have no body
			}
			if end < 3 || end > len(rest) || !yield(marker, rest[3:end]) {
				return
			}
			rest = rest[end:]
		}
	}
}

const pngSignature = "\x89PNG\r\n\x1a\n"

func decodePNG(file []byte) (image.Image, error) {
	// Only the chunks that hold pixels are kept. Without tRNS, a transparent colour stays as it is.
	var exif, xmp []byte
	kept, bitsPerPixel := file[:len(pngSignature)], 1
	for rest := file[len(kept):]; len(rest) >= 12; { // a chunk is a length, a kind, a body and a checksum
		length := binary.BigEndian.Uint32(rest)
		if int64(length) > int64(len(rest)-12) {
			break
		}
		chunk := rest[:12+length]
		kind, body := string(chunk[4:8]), chunk[8:8+length]
		rest = rest[len(chunk):]
		if kind == "IHDR" && len(body) == 13 && len(kept) == len(pngSignature) {
			channels := [8]int{0: 1, 2: 3, 3: 1, 4: 2, 6: 4}[body[9]%8] // by colour type
			bitsPerPixel = max(1, channels*int(body[8]))
		}
		switch kind {
		case "CgBI":
			return nil, errors.New("it is in the variant that only iOS apps read")
		case "IHDR", "PLTE", "IDAT", "IEND":
			kept = append(kept, chunk...)
		case "eXIf":
			exif = bytes.Clone(body)
		case "iTXt":
			if bytes.HasPrefix(body, []byte("XML:com.adobe.xmp\x00")) {
				xmp = bytes.Clone(body)
			}
		}
	}
	// Deflate packs at most 1032 bytes into one.
	if _, err := checkSize(kept, png.DecodeConfig, 1032*8/bitsPerPixel); err != nil {
		return nil, err
	}
	img, err := png.Decode(bytes.NewReader(kept))
	if err != nil {
		return nil, err
	}
	return upright(img, exif, xmp), nil
}

func decodeGIF(file []byte) (image.Image, error) {
	// The longest LZW code has 12 bits, and stands for fewer than 4096 pixels.
	screen, err := checkSize(file, gif.DecodeConfig, 4096*8/12)
	if err != nil {
		return nil, err
	}
	background := makeGIFOpaque(file)
	img, err := gif.Decode(bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	frame := img.(*image.Paletted)
	if frame.Rect == screen {
		return frame, nil
	}
	whole := image.NewPaletted(screen, frame.Palette)
	if int(background) < len(frame.Palette) {
		for i := range whole.Pix {
			whole.Pix[i] = background
		}
	}
	for y := range frame.Rect.Dy() {
		copy(whole.Pix[whole.PixOffset(frame.Rect.Min.X, frame.Rect.Min.Y+y):],
			frame.Pix[y*frame.Stride:][:frame.Rect.Dx()])
	}
	return whole, nil
}

// makeGIFOpaque unmarks the first frame's transparent colour, which package gif would make black, and
// returns its index, or else 0. A colour that is not in the file's palette has nothing to lose, and is left.
func makeGIFOpaque(file []byte) (transparent uint8) {
	const screenEnd, extension, graphicControl, frame = 13, 0x21, 0xf9, 0x2c
	paletteSize := func(flags byte) int { return int(flags>>7) * (2 << (flags & 7)) }
	colours := paletteSize(file[10])
	var control []byte // flags, two bytes of delay, and the transparent index
	i := screenEnd + 3*colours
	for i+7 < len(file) && file[i] == extension {
		if file[i+1] == graphicControl {
			control = file[i+3 : i+7]
		}
		i += 2
		for i < len(file) && file[i] != 0 { // blocks, each with its length first
			i += 1 + int(file[i])
		}
		i++
	}
	if i+9 < len(file) && file[i] == frame && paletteSize(file[i+9]) > 0 {
		colours = paletteSize(file[i+9])
	}
	if control == nil || control[0]&1 == 0 || int(control[3]) >= colours {
		return 0
	}
	control[0] &^= 1
	return control[3]
}
