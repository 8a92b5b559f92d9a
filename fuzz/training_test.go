package fuzz

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/evenness/evenness/data/safetensors"
	"github.com/evenness/evenness/lstm"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer/pgd"
	"github.com/evenness/evenness/uer/train"
)

// FuzzCheckpoint resumes from any bytes. The run must fail, or end at its last step.
func FuzzCheckpoint(f *testing.F) {
	series := []lstm.Series[float32]{{Steps: mat.New[float32](2, 1)}, {Steps: mat.New[float32](1, 1), Class: 1}}
	run := func(opts lstm.Options[float32]) (train.History, error) {
		opts.Optimizer.Method = pgd.Adam
		tiny := lstm.ClassifierOptions[float32]{Hidden: 1, Batch: 1, Training: opts}
		_, history, err := lstm.TrainClassifier(context.Background(), series, series, tiny)
		return history, err
	}
	addModel(f, func(path string) error {
		_, err := run(lstm.Options[float32]{Epochs: 1, Checkpoint: path})
		return err
	})
	path := filepath.Join(f.TempDir(), "checkpoint")
	f.Fuzz(func(t *testing.T, header, tensors []byte) {
		if err := os.WriteFile(path, signed(header, tensors), 0o600); err != nil {
			t.Fatal(err)
		}
		history, err := run(lstm.Options[float32]{Epochs: 2, Checkpoint: path, Resume: true})
		if err == nil && (history.Steps != 4 || history.Best < 1 || history.Best > len(history.Epochs)) {
			t.Fatalf("the run ended with %+v", history)
		}
	})
}

// FuzzPyTorch imports any bytes as an nn.LSTM. If they load, no tensor may be left out.
func FuzzPyTorch(f *testing.F) {
	shape := lstm.Config{Inputs: 1, Hidden: 1, Layers: 2, Bidirectional: true}
	seed, err := safetensors.Encode(lstm.NewLayer(shape, make([]float32, shape.Size()), nil).ToPyTorch(""))
	if err != nil {
		f.Fatal(err)
	}
	f.Add(seed)
	f.Fuzz(func(t *testing.T, b []byte) {
		file, err := safetensors.Decode(b)
		if err != nil {
			return
		}
		var layer *lstm.Layer[float32]
		checkAllocation(t, b, func() { layer, err = lstm.FromPyTorch[float32](file, "") })
		if err != nil {
			if !errors.Is(err, lstm.ErrNotLSTM) {
				t.Fatalf("an error of no documented kind: %v", err)
			}
			return
		}
		layer.Forward(new(lstm.Tape[float32]), mat.New[float32](2, layer.Config().Inputs), []int{2}, nil)
		kept := layer.ToPyTorch("").Tensors
		for name := range file.Tensors {
			if _, ok := kept[name]; !ok && strings.HasPrefix(name, "weight_") {
				t.Fatalf("%s was left out", name)
			}
		}
	})
}
