package transformer

// This file saves an encoder: inside a model file, or as a folder that Python loads.

import (
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/data/safetensors"
	"github.com/evenness/evenness/internal/atomicfile"
)

const (
	settingsKey = "pretrained"
	filePrefix  = "pretrained/" // before the name of a file that is kept as a tensor of bytes
)

// Store adds e to a model file: its weights under their usual names, and its other files as bytes.
func (e *Encoder) Store(f *modelfile.File) {
	f.Set(settingsKey, e.labels)
	for name, t := range e.tensors {
		f.SetTensor(name, t)
	}
	if e.original != nil {
		for name, t := range e.original.tensors {
			f.SetTensor(originalPrefix+name, t)
		}
	}
	for name, text := range e.files {
		f.SetTensor(filePrefix+name, safetensors.Tensor{DType: safetensors.U8, Shape: []int{len(text)}, Data: text})
	}
}

// Restore returns the encoder that [Encoder.Store] added to f, or nil if there is none.
func Restore(f *modelfile.File) (*Encoder, error) {
	if !f.Has(settingsKey) {
		return nil, nil
	}
	tensors, files := map[string]safetensors.Tensor{}, map[string][]byte{}
	originals := map[string]safetensors.Tensor{}
	for _, name := range f.Names() {
		tensors[name], _ = f.Tensor(name)
		if file, ok := strings.CutPrefix(name, filePrefix); ok && fs.ValidPath(file) {
			files[file] = tensors[name].Data
		} else if own, ok := strings.CutPrefix(name, originalPrefix); ok {
			originals[own] = tensors[name]
		}
	}
	e, err := describe(&folder{files: files})
	if err == nil {
		err = e.build(tensors)
	}
	if err == nil && len(originals) > 0 {
		original := *e
		e.original, err = &original, original.build(originals)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: its encoder: %v", modelfile.ErrDamaged, err)
	}
	return e, f.Get(settingsKey, &e.labels)
}

// Save writes e as a folder that [Open] and sentence-transformers load. The folder must be new or empty, so
// that no other model is overwritten or mixed in.
func (e *Encoder) Save(dir string) (err error) {
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return fmt.Errorf("%s: %w, and is not empty", dir, fs.ErrExist)
	}
	files := maps.Clone(e.files)
	files[weightsFile], err = safetensors.Encode(&safetensors.File{
		Metadata: map[string]string{"format": "pt"}, Tensors: e.tensors,
	})
	if err == nil && e.text != nil {
		files[promptsFile], err = e.labels.Prefixes.file()
	}
	// The configuration goes last, since without it the folder is not taken for a model.
	for name, text := range files {
		if err == nil && name != configFile {
			err = writeFile(dir, name, text)
		}
	}
	if err != nil {
		return err
	}
	return writeFile(dir, configFile, files[configFile])
}

func writeFile(dir, name string, text []byte) error {
	local, err := filepath.Localize(name)
	if err != nil {
		return fmt.Errorf("%q: %w", name, err)
	}
	path := filepath.Join(dir, local)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return atomicfile.Write(path, func(w io.Writer) error {
		_, err := w.Write(text)
		return err
	})
}
