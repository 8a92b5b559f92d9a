package load_test

import (
	"bytes"
	"image"
	"image/jpeg"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/load"
)

var photoNames = []string{"cat/1.jpg", "cat/old/2.JPG", "dog/my dog.jpeg"}

// photoFolder returns a folder of those photographs and some other files. In those, "whole" and "cut" stand
// for the bytes of one.
func photoFolder(t *testing.T, others map[string]string) string {
	var photo bytes.Buffer
	if err := jpeg.Encode(&photo, image.NewGray(image.Rect(0, 0, 64, 64)), nil); err != nil {
		t.Fatal(err)
	}
	dir, contents := t.TempDir(), strings.NewReplacer("whole", photo.String(), "cut", photo.String()[:photo.Len()-20])
	for _, name := range photoNames {
		others[name] = "whole"
	}
	for name, text := range others {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(contents.Replace(text)), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestAFolderOrAnyTableOfImagesGivesTheSameRows(t *testing.T) {
	tables := map[string]string{
		"plain.csv":   "path,label\ncat/1.jpg,cat\ncat/old/2.JPG,cat\ndog/my dog.jpeg,dog\n",
		"windows.csv": "breed;File Name\r\ncat;cat\\1.jpg\r\ncat;.\\cat\\old\\2.JPG\r\ndog;dog\\my dog.jpeg\r\n",
		"bare.tsv":    "cat/1.jpg\tcat\ncat/old/2.JPG\tcat\ndog/my dog.jpeg\tdog\n",
		"wide.csv": "id,price,note,image,class\na,1.5,a black one,cat/1.jpg,cat\nb,2,it is old,cat/old/2.JPG,cat\n" +
			"c,7,this is mine,dog/my dog.jpeg,dog\n",
		"lines.jsonl": `{"file":"cat/1.jpg","label":"cat","by":"x"}` + "\n" + `{"file":"cat/old/2.JPG","label":"cat"}` +
			"\n" + `{"file":"dog/my dog.jpeg","label":"dog"}`,
		"cat/.DS_Store": "\x00", "cat/Thumbs.db": "\x00", "cat/._1.jpg": "\x00", "dog/notes.txt": "good dogs",
	}
	dir := photoFolder(t, tables)
	models := []*data.Schema{
		nil, {Texts: []string{"image"}, Images: true}, {Label: "2", Texts: []string{"1"}, Images: true},
	}
	for _, name := range []string{"", "plain.csv", "windows.csv", "bare.tsv", "wide.csv", "lines.jsonl"} {
		for _, model := range models {
			got, err := load.File(filepath.Join(dir, name), load.Options{ReadOptions: data.ReadOptions{Schema: model}})
			if err != nil {
				t.Errorf("%q for %v: %v", name, model, err)
				continue
			}
			isPhoto := func(path, name string) bool { return strings.HasSuffix(path, filepath.FromSlash("/"+name)) }
			if s := got.Schema(); !s.Images || s.Numbers+len(s.Categories) > 0 ||
				!slices.EqualFunc(got.Texts[0].Values, photoNames, isPhoto) ||
				!slices.Equal(got.Labels, []string{"cat", "cat", "dog"}) {
				t.Errorf("%q for %v: %+v", name, model, got)
			}
		}
	}
}

func TestBadImagesAreNamed(t *testing.T) {
	text := data.ReadOptions{Schema: &data.Schema{Texts: []string{data.AnyText}}, Labels: data.LabelsOptional}
	for _, c := range []struct {
		file, contents, want string
		opts                 data.ReadOptions
	}{
		{file: "dog/b.jpg", contents: "cut", want: "b.jpg: the JPEG image is damaged"},
		{file: "dog/b.HEIC", contents: "\x00\x00\x00\x18ftypheic", want: "b.HEIC: the HEIC format"},
		{file: "dog/b.txt", want: "encoder of images", opts: text},
		{file: "a.csv", contents: "path,label\ncat/1.jpg,cat\nlost.jpg,dog\n", want: "line 3: open "},
		{file: "a.csv", contents: "path,label\ncat/1.jpg,cat\n,dog\n", want: "line 3: malformed data: it has no image"},
		{file: "a.csv", contents: "path,label\ncat/1.jpg,cat\n", want: "encoder of images", opts: text},
		{file: "a.csv", contents: "a,b,label\ncat/1.jpg,cat/1.jpg,cat\n", want: "may each hold the images"},
		{"a.csv", "text,label\nmy cat,cat\n", "encoder of texts", data.ReadOptions{Images: data.ImagesRequired}},
	} {
		path := photoFolder(t, map[string]string{c.file: c.contents})
		if c.file == "a.csv" {
			path = filepath.Join(path, c.file)
		}
		_, err := load.File(path, load.Options{ReadOptions: c.opts})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s of %.30q: %v", c.file, c.contents, err)
		}
	}
}

func TestWithoutAnEncoderPathsAreNotWords(t *testing.T) {
	dir := photoFolder(t, map[string]string{"a.csv": "path,x,label\ncat/1.jpg,1.5,cat\ndog/my dog.jpeg,0.5,dog\n"})
	opts := load.Options{ReadOptions: data.ReadOptions{Images: data.ImagesRefused}}
	got, err := load.File(filepath.Join(dir, "a.csv"), opts)
	if err != nil || got.Texts != nil || got.Schema().Numbers != 1 {
		t.Errorf("%+v, %v", got, err)
	}
}
