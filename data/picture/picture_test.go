package picture

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"
	"image"
	"image/color"
	"image/png"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/tabletest"
)

// A recording is a file, and what Pillow made of it. See bench/record_pictures.py.
type recording struct {
	Name      string
	File, RGB []byte
	Size      [2]int
	Crop      [4]int
	Filter    Filter
}

func recordings(t *testing.T) (all []recording) {
	text, err := os.ReadFile("testdata/pillow.json")
	if err == nil {
		err = json.Unmarshal(text, &all)
	}
	if err != nil || len(all) < 40 {
		t.Fatal(len(all), err)
	}
	return all
}

func recorded(t *testing.T, name string) []byte {
	all := recordings(t)
	return all[slices.IndexFunc(all, func(r recording) bool { return r.Name == name })].File
}

// plain hides an image's type, so that it is read through At.
type plain struct{ image.Image }

func TestResultsArePillows(t *testing.T) {
	for _, r := range recordings(t) {
		img, err := Decode(bytes.NewReader(r.File))
		if err != nil {
			t.Errorf("%s: %v", r.Name, err)
			continue
		}
		crop := image.Rect(r.Crop[0], r.Crop[1], r.Crop[2], r.Crop[3])
		got := Resize(img, r.Size[0], r.Size[1], crop, r.Filter)
		if got.Rect != crop.Sub(crop.Min) || !got.Opaque() {
			t.Fatalf("%s: bounds %v, opaque %v", r.Name, got.Rect, got.Opaque())
		}
		tolerance := 0
		if strings.HasPrefix(r.Name, "JPEG") {
			tolerance = 3 // the inverse DCTs may differ by 1 in both luma and chroma
		} else if slow := Resize(plain{img}, r.Size[0], r.Size[1], crop, r.Filter); !bytes.Equal(slow.Pix, got.Pix) {
			t.Errorf("%s: reading through At gives other pixels", r.Name)
		}
		for i, want := range r.RGB {
			if d := int(got.Pix[i/3*4+i%3]) - int(want); max(d, -d) > tolerance {
				t.Errorf("%s: pixel %d is off by %d", r.Name, i/3, d)
				break
			}
		}
	}
}

func TestBoundsMayStartAnywhere(t *testing.T) {
	crop := image.Rect(1, 0, 5, 4)
	for _, origin := range []image.Point{{3, 5}, {-7, -3}, {-20, 4}} {
		at := image.Rect(0, 0, 11, 9)
		want, moved := image.NewNRGBA(at), image.NewNRGBA(at.Add(origin))
		for i := range want.Pix {
			want.Pix[i], moved.Pix[i] = uint8(i*i), uint8(i*i)
		}
		if !bytes.Equal(Resize(moved, 5, 4, crop, Bicubic).Pix, Resize(want, 5, 4, crop, Bicubic).Pix) {
			t.Errorf("the pixels change when the image starts at %v", origin)
		}
		for ratio := range image.YCbCrSubsampleRatio410 + 1 {
			photo := image.NewYCbCr(moved.Rect, ratio)
			copy(photo.Y, bytes.Repeat([]byte{100}, len(photo.Y)))
			copy(photo.Cb, bytes.Repeat([]byte{128}, len(photo.Cb)))
			copy(photo.Cr, bytes.Repeat([]byte{178}, len(photo.Cr)))
			if got := Resize(photo, 5, 4, crop, Bicubic).RGBAAt(3, 3); got != (color.RGBA{170, 64, 100, 255}) {
				t.Errorf("%v from %v gives %v", ratio, origin, got)
			}
		}
	}
}

func TestPremultipliedColoursAreRestored(t *testing.T) {
	img := image.NewRGBA(image.Rect(0, 0, 1, 1))
	img.SetRGBA(0, 0, color.RGBA{51, 0, 17, 51})
	if got := Resize(img, 1, 1, img.Rect, Bilinear).RGBAAt(0, 0); got != (color.RGBA{255, 0, 85, 255}) {
		t.Error(got)
	}
}

func TestAnEmptyImagePanics(t *testing.T) {
	defer func() {
		if message, _ := recover().(string); !strings.Contains(message, "empty") {
			t.Errorf("the panic is %q", message)
		}
	}()
	Resize(image.NewGray(image.Rect(0, 0, 0, 5)), 2, 2, image.Rect(0, 0, 2, 2), Bicubic)
}

func TestResizingHoldsFewRows(t *testing.T) {
	photo := image.NewYCbCr(image.Rect(0, 0, 1000, 750), image.YCbCrSubsampleRatio420)
	strip := image.NewGray(image.Rect(0, 0, 1, 30000))
	crop := image.Rect(0, 0, 64, 64)
	for name, resize := range map[string]func(){
		"upright": func() { Resize(photo, 85, 64, crop, Bicubic) },
		"turned":  func() { Resize(oriented{photo, orientations[6]}, 64, 85, crop, Bicubic) },
		"strip":   func() { Resize(strip, 64, 64*30000, crop.Add(image.Pt(0, 900000)), Bicubic) },
	} {
		if n := tabletest.Allocated(resize); n > 300_000 {
			t.Errorf("%s: %d bytes were allocated", name, n)
		}
	}
}

func TestSizesAreCheckedBeforeDecoding(t *testing.T) {
	for _, c := range []struct {
		side uint16
		want error
	}{{14143, data.ErrLimit}, {65535, data.ErrLimit}, {14100, data.ErrFormat}} {
		p, j, g := recorded(t, "PNG RGBA"), recorded(t, "JPEG progressive"), recorded(t, "GIF")
		for i := range 2 {
			binary.BigEndian.PutUint32(p[16+4*i:], uint32(c.side))
			binary.BigEndian.PutUint16(j[bytes.Index(j, []byte{0xff, 0xc2})+5+2*i:], c.side)
			binary.LittleEndian.PutUint16(g[6+2*i:], c.side)
		}
		binary.BigEndian.PutUint32(p[29:], crc32.ChecksumIEEE(p[12:29]))
		for _, file := range [][]byte{p, j, g} {
			var err error
			n := tabletest.Allocated(func() { _, err = Decode(bytes.NewReader(file)) })
			refused := errors.Is(err, c.want) || errors.Is(err, data.ErrFormat) && c.side == 65535 // in 32 bits
			if !refused || n > 1<<20 {
				t.Errorf("%q with sides of %d took %d bytes: %v", file[:4], c.side, n, err)
			}
		}
	}
}

func TestABlankImageIsNotTakenForABomb(t *testing.T) {
	var file bytes.Buffer
	blank := image.NewPaletted(image.Rect(0, 0, 1500, 1000), color.Palette{color.White, color.Black})
	(&png.Encoder{CompressionLevel: png.BestCompression}).Encode(&file, blank)
	if _, err := Decode(&file); err != nil {
		t.Error(err)
	}
}

func TestEndlessScansAreRefused(t *testing.T) {
	file := recorded(t, "JPEG progressive")
	end := len(file) - 2
	lastScan := file[bytes.LastIndex(file, []byte{0xff, 0xda}):end]
	file = slices.Concat(file[:end], bytes.Repeat(lastScan, maxScans), file[end:])
	if _, err := Decode(bytes.NewReader(file)); !errors.Is(err, data.ErrLimit) {
		t.Error(err)
	}
}

func TestBadFilesAreNamed(t *testing.T) {
	cut := func(name string) string { file := recorded(t, name); return string(file[:len(file)-40]) }
	path := filepath.Join(t.TempDir(), "photo.jpg")
	if _, err := Open(path); !errors.Is(err, fs.ErrNotExist) {
		t.Error(err)
	}
	for want, content := range map[string]string{
		"WebP": "RIFF\x10\x00\x00\x00WEBPVP8 ", "HEIC": "\x00\x00\x00\x18ftypheic", "AVIF": "\x00\x00\x00\x1cftypavif",
		"TIFF": "MM\x00*\x00\x00\x00\x08", "BMP": "BM\x46\x00\x00\x00\x00\x00\x00\x00", "JPEG XL": "\xff\x0a\x00",
		"SVG": "<?xml version=\"1.0\"?>\n<svg>", "PDF": "%PDF-1.7", "web page": "\n<!DOCTYPE html><svg>",
		"empty": "", "not a JPEG": "hello",
		"JPEG image is damaged": cut("JPEG 4:2:0"), "PNG image is damaged": cut("PNG RGBA"),
		"GIF image is damaged": cut("GIF"),
	} {
		if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
		_, err := Open(path)
		if !errors.Is(err, data.ErrFormat) || !strings.Contains(err.Error(), want) ||
			!strings.HasPrefix(err.Error(), path) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestExtensions(t *testing.T) {
	for name, want := range map[string]bool{"a/IMG_1.JPG": true, "b.Png": true, "c.heic": true, "d.webp": true,
		"Thumbs.db": false, ".DS_Store": false, "jpg": false, "e.jpg.txt": false, "f.pdf": false, "": false} {
		if HasExtension(name) != want {
			t.Errorf("HasExtension(%q) is not %v", name, want)
		}
	}
}

func BenchmarkResizePhoto(b *testing.B) {
	photo := image.NewYCbCr(image.Rect(0, 0, 4032, 3024), image.YCbCrSubsampleRatio420)
	for name, img := range map[string]image.Image{"upright": photo, "turned": oriented{photo, orientations[6]}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Resize(img, 224, 224, image.Rect(0, 0, 224, 224), Bicubic)
			}
		})
	}
}
