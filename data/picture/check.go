package picture

// This file finds most bad images without decoding them, so that a long job can fail at its start.

import (
	"image"
	"io"
	"os"
)

// endings are the last bytes of a whole JPEG, PNG and GIF, by the names that package image gives them.
var endings = map[string]string{"jpeg": "\xff\xd9", "png": "IEND\xaeB`\x82", "gif": "\x00;"}

// Check returns the error that [Open] would, as far as a file's header and last bytes show. That finds a
// file that is missing, cut short, too large or of another format, but not one whose pixels are damaged.
func Check(path string) error {
	if looksWhole(path) {
		return nil
	}
	_, err := Open(path) // It may yet be whole, with other data after the image.
	return err
}

func looksWhole(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	config, name, err := image.DecodeConfig(f)
	pixels, ending := int64(config.Width)*int64(config.Height), endings[name]
	if err != nil || ending == "" || pixels <= 0 || pixels > maxPixels || max(config.Width, config.Height) > maxSide {
		return false
	}
	if _, err := f.Seek(-int64(len(ending)), io.SeekEnd); err != nil {
		return false
	}
	last, err := io.ReadAll(f)
	return err == nil && string(last) == ending
}

// Detect reports whether a file that begins with the given bytes is a JPEG, a PNG or a GIF.
func Detect(start []byte) bool {
	_, err := identify(start)
	return err == nil
}
