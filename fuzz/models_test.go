package fuzz

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/cloze"
	"github.com/evenness/evenness/data/load"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/lstm"
	"github.com/evenness/evenness/lstm/bidaf"
	"github.com/evenness/evenness/lstm/lm"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer/lsm"
	_ "github.com/evenness/evenness/uer/lsm/autoencoder"
	_ "github.com/evenness/evenness/uer/lsm/ensemble"
	_ "github.com/evenness/evenness/uer/lsm/rbm"
	_ "github.com/evenness/evenness/uer/lsm/topic"
	"github.com/evenness/evenness/uer/network"
)

var checksumEntry = regexp.MustCompile(`"checksum":"([0-9a-f]{64})`)

// signed returns a model file with a valid checksum, so that mutations reach
// the checks behind it.
func signed(header, tensors []byte) []byte {
	b := slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header, tensors)
	if at := checksumEntry.FindSubmatchIndex(b); at != nil {
		digits := b[at[2]:at[3]]
		copy(digits, strings.Repeat("0", len(digits)))
		sum := sha256.Sum256(b)
		hex.Encode(digits, sum[:])
	}
	return b
}

func split(file []byte) (header, tensors []byte) {
	end := 8 + binary.LittleEndian.Uint64(file)
	return file[8:end], file[end:]
}

// addModel makes a seed of a model's header and tensors, and returns its file.
func addModel(f *testing.F, save func(path string) error) []byte {
	path := filepath.Join(f.TempDir(), "model")
	if err := save(path); err != nil {
		f.Fatal(err)
	}
	file, _ := os.ReadFile(path)
	header, tensors := split(file)
	if !bytes.Equal(signed(header, tensors), file) {
		f.Fatal("the checksum is not the documented one")
	}
	f.Add(header, tensors)
	return file
}

// addEdit makes a seed of a model's file with one change to its header.
func addEdit(f *testing.F, file []byte, old, new string) {
	header, tensors := split(file)
	if !bytes.Contains(header, []byte(old)) {
		f.Fatalf("there is no %s in %s", old, header)
	}
	f.Add(bytes.Replace(header, []byte(old), []byte(new), 1), tensors)
}

// isBadModelFile reports whether err is one of the documented reasons to refuse a model's file.
func isBadModelFile(err error) bool {
	reasons := []error{
		modelfile.ErrNotModel, modelfile.ErrDamaged, modelfile.ErrVersion, modelfile.ErrKind, modelfile.ErrNotFinite,
	}
	return slices.ContainsFunc(reasons, func(reason error) bool { return errors.Is(err, reason) })
}

// answers returns a model's embeddings of the rows of each table that it accepts. They must be finite.
func answers(t testing.TB, model *dml.Model, tables []*data.Table) (all []float32) {
	for _, table := range tables {
		if z, err := model.EmbedTable(t.Context(), table); err == nil {
			all = append(all, z.Clone().Data()...)
		}
	}
	if slices.ContainsFunc(all, func(v float32) bool { return v-v != 0 }) {
		t.Fatalf("the embeddings are %v", all)
	}
	return all
}

// FuzzModelFile loads any bytes as a metric or a latent space model. If they load, the model must embed
// finitely or return an error, and do just the same after it is saved and loaded again. A file that a
// fit wrote must load, and give the embeddings of the model in memory.
func FuzzModelFile(f *testing.F) {
	fitted := map[string]*dml.Model{}
	var tables []*data.Table
	for _, text := range []string{
		"label,u,v\na,1,2\na,2,2\nb,5,1\nb,6,0\n",
		"label,u,kind,text\na,1,x,hot tea\na,2,x,iced tea\nb,5,y,hot soup\nb,6,x,cold soup\n",
	} {
		table, err := load.Read(strings.NewReader(text), "in", load.Options{})
		if err != nil {
			f.Fatal(err)
		}
		kinds := []dml.Options{{}, {Hidden: 2}, {Blend: 0.5}, {Bins: 2, Loss: dml.Softmax}}
		for _, family := range network.Families() {
			if table.Texts == nil { // Beside text, numbers are centred, and so may be negative.
				kinds = append(kinds, dml.Options{Family: family})
			}
		}
		for _, opts := range kinds {
			opts.Steps, opts.Components = 2, 2
			model, err := dml.FitTable(f.Context(), table, opts)
			if err != nil {
				f.Fatal(err)
			}
			if len(answers(f, model, []*data.Table{table})) == 0 {
				f.Fatalf("a model of kind %s cannot embed its own table", model.Kind())
			}
			file := addModel(f, model.Save)
			fitted[string(file)] = model
			addEdit(f, file, `\"components\":2`, `\"components\":3`)
		}
		tables = append(tables, table)
	}
	f.Fuzz(func(t *testing.T, header, tensors []byte) {
		file := signed(header, tensors)
		original := fitted[string(file)]
		var model *dml.Model
		var err error
		checkAllocation(t, file, func() { model, err = dml.Read(bytes.NewReader(file)) })
		if err != nil {
			if original != nil || !isBadModelFile(err) {
				t.Fatalf("a good file was refused, or a bad one with an error of no documented kind: %v", err)
			}
			return
		}
		lsm.Describe(model)
		if features, _ := model.Dims(); len(model.Pipeline().Names()) != features {
			t.Fatalf("%d features are named %q", features, model.Pipeline().Names())
		}
		got := answers(t, model, tables)
		if original != nil && !slices.Equal(got, answers(t, original, tables)) {
			t.Fatal("the file embeds differently from the model that wrote it")
		}
		var saved bytes.Buffer
		if err := model.Write(&saved); err != nil {
			t.Fatalf("a model that loaded cannot be saved: %v", err)
		}
		if again, err := dml.Read(&saved); err != nil || !slices.Equal(got, answers(t, again, tables)) {
			t.Fatalf("after saving again, the model does not load or embeds differently: %v", err)
		}
	})
}

// FuzzSequenceModelFile loads any bytes as each kind of model that has an LSTM,
// and runs whatever loads.
func FuzzSequenceModelFile(f *testing.F) {
	text, textErr := lm.NewText("a b a b\nb a\n")
	questions, questionErr := cloze.Read(strings.NewReader("@entity1 met @entity2\n@placeholder met\n@entity1"), "in")
	corpus, corpusErr := bidaf.Scan(f.Context(), cloze.List(questions), nil)
	if err := errors.Join(textErr, questionErr, corpusErr); err != nil {
		f.Fatal(err)
	}
	oneStep, small := lstm.Options[float32]{Steps: 1}, bidaf.Default()
	small.Hidden, small.Embedding, small.Filters, small.Training = 1, 1, 1, oneStep
	series := []lstm.Series[float32]{{Steps: mat.New[float32](2, 1)}, {Steps: mat.New[float32](1, 1), Class: 1}}
	languageOpts := lm.Options{Hidden: 1, Layers: 1, Batch: 1, Unroll: 2, Training: oneStep}
	language, _, languageErr := lm.Train(f.Context(), text, nil, languageOpts)
	reader, _, readerErr := bidaf.Train(f.Context(), corpus, nil, small)
	classifierOpts := lstm.ClassifierOptions[float32]{Hidden: 1, Training: oneStep}
	classifier, _, classifierErr := lstm.TrainClassifier(f.Context(), series, nil, classifierOpts)
	if err := errors.Join(languageErr, readerErr, classifierErr); err != nil {
		f.Fatal(err)
	}
	addModel(f, language.Save)
	addModel(f, reader.Save)
	addModel(f, classifier.Save)

	path := filepath.Join(f.TempDir(), "model")
	f.Fuzz(func(t *testing.T, header, tensors []byte) {
		file := signed(header, tensors)
		if err := os.WriteFile(path, file, 0o600); err != nil {
			t.Fatal(err)
		}
		checkAllocation(t, file, func() {
			if m, err := lm.Load(path); err == nil {
				m.Sample(t.Context(), lm.SampleOptions{Length: 3})
			}
			if m, err := bidaf.Load(path); err == nil {
				m.Answer(questions[0])
			}
			if m, err := lstm.LoadClassifier[float32](path); err == nil {
				m.Predict(mat.New[float32](2, m.Layer().Config().Inputs))
			}
		})
	})
}
