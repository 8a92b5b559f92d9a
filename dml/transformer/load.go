package transformer

// This file loads an encoder from a model's folder.

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/safetensors"
)

const (
	configFile      = "config.json"
	weightsFile     = "model.safetensors"
	tokenizerFile   = "tokenizer.json"
	tokenizerConfig = "tokenizer_config.json"

	// These are the greatest sizes in bytes: of the weights, of the tokenizer, and of any other file.
	maxWeights, maxTokenizer, maxSettings = 4 << 30, 64 << 20, 4 << 20
)

// A source is all that an encoder is made from, and so all that is saved of it.
type source struct {
	labels  labels
	files   map[string][]byte // those of its folder that were read, apart from the weights
	tensors map[string]safetensors.Tensor

	config    *config
	trainable int // the number of weights that training changes, apart from the words'
}

// labels are the part of a source that is saved as JSON.
type labels struct {
	Name     string   `json:"name"`
	Prefixes prefixes `json:"prefixes"`
}

// Open loads the model in a folder. Its errors name the folder.
func Open(dir string) (*Encoder, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	e, err := Load(os.DirFS(dir), filepath.Base(absolute))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return e, nil
}

// Load loads the model at the root of files, which may be embedded in the program, or come from package
// data/hub. It opens only the files that it needs, and the weights last. name is for people to read, and
// may be "", but it is also how an E5 model is known to want its prefixes.
func Load(files fs.FS, name string) (*Encoder, error) {
	f := &folder{from: files, files: map[string][]byte{}}
	e, err := describe(f)
	if err != nil {
		return nil, err
	}
	e.labels.Name = name
	tensors, err := readWeights(files)
	if err != nil {
		return nil, err
	}
	if err := e.build(usualNames(tensors, e.config.Type)); err != nil {
		return nil, fmt.Errorf("%s: %w", weightsFile, err)
	}
	if e.text != nil {
		if e.labels.Prefixes, err = e.readPrefixes(f); err != nil {
			return nil, err
		}
	}
	return e, e.checkPrefixes()
}

// describe returns an encoder that lacks only its weights.
func describe(f *folder) (e *Encoder, err error) {
	e = &Encoder{source: source{files: f.files}}
	if e.config, err = readConfig(f); err != nil {
		return nil, err
	}
	if !e.config.family.images {
		e.text, err = readText(f, e.config)
		return e, err
	}
	e.image, err = readImage(f, e.config)
	e.config.image, e.config.pooling = e.image, classTokenPooling
	return e, err
}

// build makes e's network, and keeps the tensors that it is made of.
func (e *Encoder) build(tensors map[string]safetensors.Tensor) (err error) {
	w := newLoader[float32](tensors)
	if e.network, err = newNetwork(e.config, w); err != nil {
		return err
	}
	for _, name := range []string{"pooler.dense.weight", "pooler.dense.bias", "embeddings.mask_token"} {
		if t, ok := tensors[name]; ok { // We do not use these, but Python warns if a saved folder lacks them.
			w.used[name] = t
		}
	}
	e.tensors, e.trainable = w.used, w.size
	return nil
}

func readWeights(files fs.FS) (map[string]safetensors.Tensor, error) {
	file, size, err := open(files, weightsFile, maxWeights)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, unsupported("it has no %s, and weights in other files are not read", weightsFile)
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	weights, err := safetensors.Read(file, size)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", weightsFile, err)
	}
	return weights.Tensors, nil
}

// open opens a file of at most so many bytes, and returns its size.
func open(files fs.FS, name string, most int64) (fs.File, int64, error) {
	file, err := files.Open(name)
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err == nil && info.Size() > most {
		err = fmt.Errorf("%s: %w: it has %d bytes, and the limit is %d", name, data.ErrLimit, info.Size(), most)
	}
	if err != nil {
		file.Close()
		return nil, 0, err
	}
	return file, info.Size(), nil
}

// A folder reads a model's small files, and keeps them.
type folder struct {
	from  fs.FS // nil if files has them all
	files map[string][]byte
}

func (f *folder) read(name string) ([]byte, error) {
	if text, ok := f.files[name]; ok {
		return text, nil
	} else if f.from == nil || !fs.ValidPath(name) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	most := int64(maxSettings)
	if name == tokenizerFile {
		most = maxTokenizer
	}
	file, size, err := open(f.from, name, most)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text := make([]byte, size)
	if _, err := io.ReadFull(file, text); err != nil {
		return nil, err
	}
	f.files[name] = text
	return text, nil
}

// decode reads a JSON file into what value points to.
func (f *folder) decode(name string, value any) error {
	text, err := f.read(name)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, value); err != nil {
		return fmt.Errorf("%s: %w: %v", name, data.ErrFormat, err)
	}
	return nil
}

// optional is decode for a file that may be absent.
func (f *folder) optional(name string, value any) error {
	if err := f.decode(name, value); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
