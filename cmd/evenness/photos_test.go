package main

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/collection"
	"github.com/evenness/evenness/dml/transformer"
)

// These encoders of images have random weights.
const randomDINO, randomViT = "../../dml/transformer/testdata/dinov2", "../../dml/transformer/testdata/vit"

var colours = []string{"red", "green", "blue"}

// savePhoto writes a noisy image of one of the colours, and returns it.
func savePhoto(t *testing.T, path string, colour int, seed uint64) image.Image {
	img, random := image.NewRGBA(image.Rect(0, 0, 24, 20)), rand.New(rand.NewPCG(seed, 1))
	for i := range img.Pix {
		img.Pix[i] = uint8(random.IntN(90))
		if i%4 == colour {
			img.Pix[i] += 160
		} else if i%4 == 3 {
			img.Pix[i] = 255
		}
	}
	var file bytes.Buffer
	mustSucceed(t, png.Encode(&file, img), os.MkdirAll(filepath.Dir(path), 0o777))
	mustSucceed(t, os.WriteFile(path, file.Bytes(), 0o666))
	return img
}

func mustSucceed(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

// photoModel returns a folder of six photographs of each colour, and a model that was fitted on it.
func photoModel(t *testing.T) (photos, model string) {
	photos, model = filepath.Join(t.TempDir(), "snapshots"), filepath.Join(t.TempDir(), "m")
	for i := range 18 {
		savePhoto(t, filepath.Join(photos, colours[i%3], fmt.Sprint(i, ".png")), i%3, uint64(i))
	}
	mustRun(t, "fit", photos, "-o", model, "--encoder", randomDINO, "--check=false", "--steps", "20")
	return photos, model
}

func TestTheVerbsTakePhotographs(t *testing.T) {
	photos, model := photoModel(t)
	if strings.Contains(contentsOf(t, model), "snapshots") {
		t.Error("the model keeps its training paths")
	}
	red, blue := filepath.Join(t.TempDir(), "a.PNG"), filepath.Join(t.TempDir(), "b.png")
	savePhoto(t, red, 0, 100)
	savePhoto(t, blue, 2, 101)
	list := writeFile(t, "new.csv", fmt.Sprintf("price,photo\n1,%s\n2,%s\n", red, blue))
	for _, files := range [][]string{{red, blue}, {list}} {
		var r struct{ Predictions []struct{ ID, Label string } }
		runJSON(t, &r, append([]string{"predict", "--model", model}, files...)...)
		if got, want := fmt.Sprint(r.Predictions), fmt.Sprintf("[{%s red} {%s blue}]", red, blue); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}

	z := filepath.Join(t.TempDir(), "z.npy")
	mustRun(t, "embed", photos, "--model", model, "-o", z)
	search := []string{"search", blue, "--model", model, "--gallery", photos, "--embedded", z, "-k", "1"}
	if out, _ := mustRun(t, search...); !strings.Contains(out, "blue/") {
		t.Error(out)
	}
	html := filepath.Join(t.TempDir(), "r.html")
	mustRun(t, "report", photos, "--model", model, "-o", html)
	if page := contentsOf(t, html); strings.Count(page, `src="data:image/jpeg`) != 3*11 ||
		strings.Count(page, "learned</strong><br>5 of 5") != 3 {
		t.Error("the report lacks a query of each colour, with its right neighbours")
	}
	savePhoto(t, filepath.Join(photos, "red", "0.png"), 1, 0)
	mustFail(t, 1, "z.npy", search...)

	mustFail(t, 1, "--encoder", "fit", photos, "-o", model)
	mustFail(t, 1, "encoder of images", "fit", photos, "-o", model, "--encoder", randomEncoder)
	mustFail(t, 1, "encoder of texts", "predict", writeFile(t, "texts", "a red one\n"), "--model", model)
	mustFail(t, 2, "reads images", "search", "--query", "red", "--model", model, "--gallery", photos)
}

func TestACollectionFollowsAFolderOfPhotographs(t *testing.T) {
	photos, model := photoModel(t)
	dir := filepath.Join(t.TempDir(), "c")
	add := func(want string, args ...string) {
		t.Helper()
		if out, _ := mustRun(t, append([]string{"index", "add", dir}, args...)...); !strings.Contains(out, want) {
			t.Errorf("got %s, want %s", out, want)
		}
	}
	add("Added 18", photos, "--model", model)
	savePhoto(t, filepath.Join(photos, "red", "0.png"), 2, 50)
	mustSucceed(t, os.Remove(filepath.Join(photos, "red", "3.png")), os.Rename(photos, photos+"2"))
	photos += "2"
	mustFail(t, 1, "add the images again", "index", "move", dir, "--encoder", randomViT)
	add("Added 0, replaced 1, removed 1 and kept 16", photos)
	mustFail(t, 1, "holds images", "index", "move", dir, "--encoder", randomEncoder)
	mustRun(t, "index", "move", dir, "--encoder", randomViT)
	add("replaced 0, removed 0 and kept 17", photos)
	out, _ := mustRun(t, "index", "search", dir, filepath.Join(photos, "red", "0.png"), "-k", "1")
	if !strings.Contains(out, "0.0000  red/0.png") {
		t.Error(out)
	}
}

func TestTheLibraryTakesDecodedImages(t *testing.T) {
	_, path := photoModel(t)
	model, err := dml.Load(path)
	mustSucceed(t, err)
	file := filepath.Join(t.TempDir(), "a.png")
	green, blue := savePhoto(t, filepath.Join(t.TempDir(), "b.png"), 1, 60), savePhoto(t, file, 2, 61)
	p, err := model.Classify(dml.Input{Image: green}, dml.ClassifyOptions{})
	if err != nil || p.Label != "green" {
		t.Errorf("%+v, %v", p, err)
	}
	decoded, err := model.EmbedImage(blue)
	fromFile, fileErr := model.EmbedText(file)
	mustSucceed(t, err, fileErr)
	if !slices.Equal(decoded, fromFile) {
		t.Error("an image and its file have different embeddings")
	}

	c, err := collection.Open(t.TempDir(), collection.Options{Model: model})
	mustSucceed(t, err)
	defer c.Close()
	mustSucceed(t, c.Put(t.Context(), collection.Item{ID: "g", Image: green}, collection.Item{ID: "b", Text: file}))
	hits, err := c.Search(t.Context(), collection.Query{Image: blue})
	if err != nil || len(hits) != 2 || hits[0].Text != file || hits[0].Distance > 1e-5 || hits[1].Text != "" {
		t.Errorf("%+v, %v", hits, err)
	}
	other, err := transformer.Open(randomViT)
	mustSucceed(t, err)
	if err := c.SetModel(t.Context(), dml.Pretrained(other), nil); err == nil || !strings.Contains(err.Error(), `"g"`) {
		t.Errorf("an image with no file moved: %v", err)
	}
	mustSucceed(t, c.Delete(t.Context(), "g"), c.SetModel(t.Context(), dml.Pretrained(other), nil))
}
