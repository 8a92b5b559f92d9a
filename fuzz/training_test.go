package fuzz

import (
	"bytes"
	"context"
	"errors"
	"fmt"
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

// FuzzCheckpoint resumes from any bytes. A refusal must be of a documented kind, and must leave the file
// as it was. A run that resumes must end at its last step. If it resumes from a checkpoint that an
// interrupted run wrote, it must give the very model of an unbroken run.
func FuzzCheckpoint(f *testing.F) {
	const steps = 6
	series := []lstm.Series[float32]{
		{Steps: mat.FromSlice(2, 1, []float32{1, -1})}, {Steps: mat.FromSlice(1, 1, []float32{2}), Class: 1},
	}
	run := func(ctx context.Context, opts lstm.Options[float32]) (saved []byte, _ train.History, _ error) {
		opts.Optimizer.Method, opts.Epochs, opts.AverageSteps = pgd.Adam, steps/len(series), 2
		tiny := lstm.ClassifierOptions[float32]{Hidden: 1, Batch: 1, Training: opts}
		model, history, err := lstm.TrainClassifier(ctx, series, series, tiny)
		var file bytes.Buffer
		if err == nil {
			err = model.Write(&file)
		}
		return file.Bytes(), history, err
	}
	unbroken, _, err := run(f.Context(), lstm.Options[float32]{})
	if err != nil {
		f.Fatal(err)
	}
	genuine := map[string]bool{}
	for stop := 1; stop < steps; stop++ {
		file := addModel(f, func(path string) error {
			ctx, cancel := context.WithCancel(f.Context())
			defer cancel()
			_, _, err := run(ctx, lstm.Options[float32]{Checkpoint: path, Progress: func(p train.Progress) {
				if p.Step == stop {
					cancel()
				}
			}})
			if !errors.Is(err, context.Canceled) {
				return fmt.Errorf("the run was not interrupted: %v", err)
			}
			return nil
		})
		genuine[string(file)] = true
		if stop == 3 {
			addEdit(f, file, `\"closed\":2`, `\"closed\":1`)
			addEdit(f, file, `\"best\":1`, `\"best\":2`)
			addEdit(f, file, `\"seed\":0`, `\"seed\":1`)
		}
	}
	path := filepath.Join(f.TempDir(), "checkpoint")
	f.Fuzz(func(t *testing.T, header, tensors []byte) {
		file := signed(header, tensors)
		if err := os.WriteFile(path, file, 0o600); err != nil {
			t.Fatal(err)
		}
		model, history, err := run(t.Context(), lstm.Options[float32]{Checkpoint: path, Resume: true})
		after, _ := os.ReadFile(path)
		switch {
		case genuine[string(file)] && (err != nil || !bytes.Equal(model, unbroken)):
			t.Fatalf("a resumed run did not give the unbroken run's model: %v", err)
		case history.Settings != nil && (errors.Is(err, train.ErrDiverged) || errors.Is(err, mat.ErrNotFinite)):
			// It resumed, but from numbers that are too large.
		case err != nil && !isBadModelFile(err) && !errors.Is(err, train.ErrOtherRun):
			t.Fatalf("an error of no documented kind: %v", err)
		case err != nil && !bytes.Equal(after, file):
			t.Fatalf("a checkpoint was changed after it was refused with %v", err)
		case err == nil && (history.Steps != steps || len(history.Epochs) != steps/len(series) ||
			history.Best < 1 || history.Best > len(history.Epochs)):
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
