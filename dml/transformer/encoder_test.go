package transformer

import (
	"context"
	"encoding/json"
	"errors"
	"image"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/evenness/evenness/data/safetensors"
	"github.com/evenness/evenness/mat"
)

// kinds are the tiny models in testdata, which bench/record_encoders.py wrote.
var kinds = []string{"bert", "mpnet", "vit", "dinov2"}

func must[V any](v V, err error) V {
	if err != nil {
		panic(err)
	}
	return v
}

func readJSON[V any](path string) (v V) {
	must(0, json.Unmarshal(must(os.ReadFile(path)), &v))
	return v
}

// tiny returns a model, the inputs that were recorded for it, and the reference's results.
func tiny(kind string) (e *Encoder, inputs []string, expected map[string]safetensors.Tensor) {
	e, inputs = must(Open(filepath.Join("testdata", kind))), readJSON[[]string]("testdata/texts.json")
	if e.ReadsImages() {
		inputs = []string{"testdata/image0.png", "testdata/image1.png"}
	}
	file := must(os.ReadFile(filepath.Join("testdata", kind, "expected.safetensors")))
	return e, inputs, must(safetensors.Decode(file)).Tensors
}

func values(t safetensors.Tensor) []float32 { return must(safetensors.Values[float32](t)) }

func farthest(got, want []float32) (worst float64) {
	if len(got) != len(want) {
		return math.Inf(1)
	}
	for i := range got {
		worst = max(worst, math.Abs(float64(got[i]-want[i])))
	}
	return worst
}

func embed(e *Encoder, inputs ...string) []float32 {
	return must(e.Embed(context.Background(), inputs, nil)).Data()
}

func TestEmbeddingsAreTheReferences(t *testing.T) {
	for _, kind := range kinds {
		e, inputs, expected := tiny(kind)
		if miss := farthest(embed(e, inputs...), values(expected["embeddings"])); !(miss < 2e-6) {
			t.Errorf("%s: a number is off by %g", kind, miss)
		}
	}
}

// CI downloads all-MiniLM-L6-v2 for this test.
func TestMiniLM(t *testing.T) {
	dir := os.Getenv("EVENNESS_MINILM")
	if dir == "" {
		t.Skip("EVENNESS_MINILM does not name the model's folder")
	}
	z := must(must(Open(dir)).Embed(t.Context(), readJSON[[]string]("testdata/texts.json"), nil))
	for i, want := range readJSON[[][]float32]("testdata/minilm.json") {
		if miss := farthest(z.Row(i)[:len(want)], want); !(miss < 1e-5) {
			t.Errorf("text %d: a number is off by %g", i, miss)
		}
	}
}

func TestBitsDependOnNeitherBatchNorThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, kind := range kinds {
		e, inputs, _ := tiny(kind)
		var alone []float32
		runtime.GOMAXPROCS(1)
		for _, input := range inputs {
			alone = append(alone, embed(e, input)...)
		}
		runtime.GOMAXPROCS(5)
		var callers sync.WaitGroup
		for _, copies := range []int{1, 7, 33} {
			callers.Add(1)
			go func() {
				defer callers.Done()
				read := func(i int) (sequence, error) { return e.read("", inputs[i%len(inputs)]) }
				z := must(e.embed(t.Context(), copies*len(inputs), nil, read))
				if !slices.Equal(z.Data(), slices.Repeat(alone, copies)) {
					t.Errorf("%s: %d copies in one batch differ from each input alone", kind, copies)
				}
			}()
		}
		callers.Wait()
	}
}

func TestProgressAndCancelling(t *testing.T) {
	e, _, _ := tiny("bert")
	texts, latest := make([]string, textWindow+1), 0
	for i := range texts {
		texts[i] = strconv.Itoa(i)
	}
	must(e.Embed(t.Context(), texts, func(done, total int) {
		if done <= latest || total != len(texts) {
			t.Errorf("%d of %d, after %d", done, total, latest)
		}
		latest = done
	}))
	if latest != len(texts) {
		t.Errorf("progress ended at %d", latest)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := e.Embed(ctx, texts, func(int, int) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled call gave %v", err)
	}
}

func TestEachInputIsEmbeddedOnce(t *testing.T) {
	plain, _, _ := tiny("bert")
	e, embedded := plain.Remembering(), 0
	for _, texts := range [][]string{{"a", "b", "a"}, {"b", "c"}} {
		z := must(e.Embed(t.Context(), texts, func(done, total int) { embedded += total }))
		for i, text := range texts {
			if !slices.Equal(z.Row(i), embed(plain, text)) {
				t.Errorf("%q has another's embedding", text)
			}
		}
		clear(z.Data())
	}
	if embedded != 3 {
		t.Errorf("%d texts were embedded", embedded)
	}
}

func TestPrefixes(t *testing.T) {
	plain, _, _ := tiny("bert")
	e := must(Load(os.DirFS("testdata/bert"), "someone/multilingual-E5-base@refs/pr/3"))
	asQuery := must(e.EmbedQueries(t.Context(), []string{"my card"}, nil)).Data()
	if !slices.Equal(asQuery, embed(plain, "query: my card")) ||
		!slices.Equal(embed(e, "my card"), embed(plain, "passage: my card")) {
		t.Error("an E5 model did not get its prefixes")
	}
	if !slices.Equal(embed(must(e.WithPrefixes("", "")), "my card"), embed(plain, "my card")) {
		t.Error("the prefixes were not replaced")
	}
	listed := must(Load(edited("bert", promptsFile, `"query": ""`, `"query": "how "`), ""))
	if query, document := listed.Prefixes(); query != "how " || document != "" {
		t.Errorf("the file's prefixes were read as %q and %q", query, document)
	}
}

func TestEveryPassageFits(t *testing.T) {
	e := must(Load(os.DirFS("testdata/bert"), "e5-small"))
	text := strings.Repeat("where is my red sofa? ", 30) + "money back"
	passages := e.Passages(text)
	if e.Fits(text) || !strings.HasSuffix(passages[len(passages)-1], "money back") {
		t.Errorf("the end is missing from %q", passages)
	}
	for _, passage := range passages {
		if !e.Fits(passage) {
			t.Errorf("%q is too long", passage)
		}
	}
}

func TestImagesInMemory(t *testing.T) {
	e, inputs, _ := tiny("dinov2")
	file := must(os.Open(inputs[0]))
	defer file.Close()
	img, _, _ := image.Decode(file)
	if !slices.Equal(must(e.EmbedImages(t.Context(), img)).Data(), embed(e, inputs[0])) {
		t.Error("an image differs from its file")
	}
	if _, err := e.EmbedImages(t.Context(), new(image.RGBA)); err == nil {
		t.Error("an empty image was embedded")
	}
}

func TestNonFiniteWeightsAreAnError(t *testing.T) {
	e, _, _ := tiny("bert")
	e.network.first.gain.value[3] = float32(math.NaN())
	if _, err := e.Embed(t.Context(), []string{"a"}, nil); !errors.Is(err, mat.ErrNotFinite) {
		t.Errorf("got %v", err)
	}
}
