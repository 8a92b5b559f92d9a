package transformer

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/modelfile"
)

// edited returns a tiny model's files, with one replacement made in one of them.
func edited(kind, file, old, with string) fstest.MapFS {
	files, from := fstest.MapFS{}, os.DirFS(filepath.Join("testdata", kind))
	must(0, fs.WalkDir(from, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = &fstest.MapFile{Data: must(fs.ReadFile(from, name))}
		}
		return err
	}))
	if !bytes.Contains(files[file].Data, []byte(old)) {
		panic(file + " does not contain " + old)
	}
	files[file].Data = bytes.Replace(files[file].Data, []byte(old), []byte(with), 1)
	return files
}

func TestRefusalsGiveTheReason(t *testing.T) {
	const pooling = "1_Pooling/config.json"
	for _, c := range []struct {
		kind, file, old, with string
		want                  error
		reason                string
	}{
		{"bert", configFile, `"bert"`, `"roberta"`, ErrUnsupported, "roberta"},
		{"bert", configFile, `"gelu"`, `"gelu_new"`, ErrUnsupported, "gelu_new"},
		{"bert", configFile, `"absolute"`, `"relative_key"`, ErrUnsupported, "relative_key"},
		{"bert", configFile, `"num_attention_heads": 2`, `"num_attention_heads": 0`, data.ErrFormat, "impossible"},
		{"bert", configFile, `"num_hidden_layers": 2`, `"num_hidden_layers": 30000`, data.ErrFormat, "layer.2."},
		{"bert", configFile, `"hidden_size": 16`, `"hidden_size": 32000`, data.ErrFormat, "shape"},
		{"bert", configFile, `152`, `2000000000`, data.ErrLimit, "positions"},
		{"bert", configFile, `{`, ``, data.ErrFormat, configFile},
		{"bert", pooling, `max_tokens": false`, `max_tokens": true`, ErrUnsupported, "max_tokens"},
		{"bert", "modules.json", `models.Pooling`, `models.Dense`, ErrUnsupported, "Dense"},
		{"bert", tokenizerFile, `"[MASK]": 4`, `"[MASK]": 4, "far": 500`, data.ErrFormat, "tokenizer"},
		{"bert", weightsFile, `"F32"`, `"I32"`, ErrUnsupported, "I32"},
		{"bert", weightsFile, `"F32"`, `"F64"`, data.ErrFormat, "bytes"},
		{"dinov2", configFile, `"use_swiglu_ffn": false`, `"use_swiglu_ffn": true`, ErrUnsupported, "SwiGLU"},
		{"dinov2", preprocessorFile, `"resample": 3`, `"resample": 1`, ErrUnsupported, "filter"},
		{"dinov2", preprocessorFile, `"shortest_edge": 15`, `"shortest_edge": 9999999`, data.ErrLimit, "pixels"},
		{"vit", preprocessorFile, `"height": 12`, `"height": 16`, ErrUnsupported, "size"},
	} {
		files := edited(c.kind, c.file, c.old, c.with)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Load(files, "")
		runtime.ReadMemStats(&after)
		if !errors.Is(err, c.want) || !strings.Contains(err.Error(), c.reason) {
			t.Errorf("%s with %s: got %v", c.file, c.with, err)
		}
		if took := after.TotalAlloc - before.TotalAlloc; took > 4<<20 {
			t.Errorf("%s with %s took %d bytes", c.file, c.with, took)
		}
	}
}

func TestOldNamesOfNorms(t *testing.T) {
	e, inputs, _ := tiny("bert")
	old := edited("bert", weightsFile, `"embeddings.LayerNorm.weight"`, `"embeddings.LayerNorm.gamma" `)
	if !slices.Equal(embed(must(Load(old, "")), inputs...), embed(e, inputs...)) {
		t.Error("gamma was not read as the weight")
	}
}

func TestSavedEncodersAreTheSame(t *testing.T) {
	for _, kind := range kinds {
		e, inputs, _ := tiny(kind)
		if !e.ReadsImages() {
			e = must(e.WithPrefixes("how ", "the "))
		}
		var written bytes.Buffer
		f, dir := modelfile.New("test"), t.TempDir()
		e.Store(f)
		must(0, errors.Join(f.Write(&written), e.Save(dir)))
		for _, saved := range []*Encoder{must(Restore(must(modelfile.Read(&written, "")))), must(Open(dir))} {
			same := slices.Equal(embed(saved, inputs...), embed(e, inputs...))
			if !same || saved.labels.Prefixes != e.labels.Prefixes {
				t.Errorf("%s has changed", kind)
			}
		}
		if err := e.Save(dir); !errors.Is(err, fs.ErrExist) {
			t.Errorf("saving over a model gave %v", err)
		}
	}
}
