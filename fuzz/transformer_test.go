package fuzz

import (
	"io/fs"
	"maps"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/evenness/evenness/dml/transformer"
)

// FuzzEncoderFolder replaces one file of a tiny model. Whatever then loads must embed without a panic.
func FuzzEncoderFolder(f *testing.F) {
	const testdata = "../dml/transformer/testdata/"
	type place struct {
		folder fstest.MapFS
		name   string
	}
	var places []place
	for _, kind := range []string{"bert", "mpnet", "vit", "dinov2"} {
		from, folder := os.DirFS(testdata+kind), fstest.MapFS{}
		err := fs.WalkDir(from, ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || name == "expected.safetensors" {
				return err
			}
			text, err := fs.ReadFile(from, name)
			f.Add(uint8(len(places)), text)
			folder[name], places = &fstest.MapFile{Data: text}, append(places, place{folder, name})
			return err
		})
		if err != nil {
			f.Fatal(err)
		}
	}
	f.Fuzz(func(t *testing.T, at uint8, text []byte) {
		p := places[int(at)%len(places)]
		folder := maps.Clone(p.folder)
		folder[p.name] = &fstest.MapFile{Data: text}
		e, err := transformer.Load(folder, "")
		if err != nil {
			return
		}
		input := strings.Repeat("my card <pad> is late. ", 40)
		if e.ReadsImages() {
			input = testdata + "image0.png"
		}
		z, err := e.Embed(t.Context(), append(e.Passages(input), input), nil)
		if err == nil && len(z.Row(0)) != e.Width() {
			t.Errorf("an embedding has %d numbers, and the encoder's width is %d", len(z.Row(0)), e.Width())
		}
	})
}
