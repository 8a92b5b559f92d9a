package fuzz

import (
	"bytes"
	"encoding/json"
	"errors"
	"image"
	"os"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/picture"
)

// FuzzPictures checks that any file is either refused with one of the two errors, or can be resized.
func FuzzPictures(f *testing.F) {
	var seeds []struct{ File []byte }
	text, err := os.ReadFile("../data/picture/testdata/pillow.json")
	if err == nil {
		err = json.Unmarshal(text, &seeds)
	}
	if err != nil {
		f.Fatal(err)
	}
	for _, seed := range seeds {
		f.Add(seed.File)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		img, err := picture.Decode(bytes.NewReader(file))
		if err != nil {
			if !errors.Is(err, data.ErrFormat) && !errors.Is(err, data.ErrLimit) {
				t.Fatal(err)
			}
			return
		}
		if small := picture.Resize(img, 7, 5, image.Rect(1, 0, 7, 5), picture.Bicubic); !small.Opaque() {
			t.Fatal("the result is not opaque")
		}
	})
}
