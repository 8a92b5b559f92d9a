package dml_test

import (
	"bytes"
	"context"
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/uer/rival"
	"github.com/evenness/evenness/uer/train"
)

func bytesOf(t *testing.T, table *data.Table, opts dml.Options) []byte {
	t.Helper()
	model, err := dml.FitTable(t.Context(), table, opts)
	if err != nil {
		t.Fatal(err)
	}
	var file bytes.Buffer
	if err := model.Write(&file); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

// tuning returns options that suit the tiny encoder, whose weights are large.
func tuning(t *testing.T) dml.Options {
	if testing.Short() {
		t.Skip("each fit runs two whole checks")
	}
	return dml.Options{
		Encoder: tinyEncoder(t, "bert", ""), FineTune: true, Steps: 24, Batch: 16, Rate: 0.01,
		Components: 4, Meaning: 0.7, Lambda: 0.1, Features: feature.Options{Tokens: feature.WordTokens},
	}
}

func TestFineTuningLearnsFromEveryKindOfData(t *testing.T) {
	tags, listed := tickets(135, 0), tickets(135, 0)
	tags.LabelSeparator = "|"
	for i := range tags.Labels {
		tags.Labels[i] += []string{"", "", "|refund"}[i%3]
		listed.Pairs = append(listed.Pairs, data.Pair{A: i, B: (i + 3) % 135, Similar: true})
	}
	listed.Labels = nil
	for kind, table := range map[string]*data.Table{
		"classes": tickets(135, 0), "tags": tags, "queries": searchOf(60), "pairs": listed,
	} {
		model, err := dml.FitTable(t.Context(), table, tuning(t))
		if err != nil {
			t.Fatal(kind, err)
		}
		record, _ := savedAndRead(t, model).FineTuning()
		best := slices.MaxFunc(record.Curve, func(a, b dml.TuningPoint) int { return int(1e6 * (a.Score - b.Score)) })
		if best.Score < record.Curve[0].Score+0.01 {
			t.Errorf("%s: the held-out data did not gain: %+v", kind, record)
		}
		before, _ := tinyEncoder(t, "bert", "").Embed(t.Context(), []string{"card"}, nil)
		after, _ := model.Pretrained().Alone().Embed(t.Context(), []string{"card"}, nil)
		original, _ := savedAndRead(t, model).Pretrained().Original().Embed(t.Context(), []string{"card"}, nil)
		if kind == "classes" && !slices.Equal(before.Data(), original.Data()) {
			t.Error("the model of classes has lost the original encoder")
		}
		if slices.Equal(before.Data(), after.Data()) == record.Kept {
			t.Errorf("%s: the model's encoder is not the one that it says: %+v", kind, record)
		}
	}
}

func TestFineTuningKeepsTheFrozenEncoderUnlessItGains(t *testing.T) {
	table, opts := searchOf(60), tuning(t)
	opts.Rate = 1e-9 // which gains nothing
	model, err := dml.FitTable(t.Context(), table, opts)
	if err != nil {
		t.Fatal(err)
	}
	frozen, err := dml.FitTable(t.Context(), table, dml.Options{
		Encoder: opts.Encoder, Components: 4, Meaning: 0.7, Lambda: 0.1, Features: opts.Features,
	})
	if err != nil {
		t.Fatal(err)
	}
	got, _ := model.EmbedText("my card")
	want, _ := frozen.EmbedText("my card")
	if record, _ := model.FineTuning(); record.Kept || !slices.Equal(got, want) {
		t.Errorf("the model is not the frozen one: %+v", record)
	}
	opts.KeepTuned = true
	if model, err = dml.FitTable(t.Context(), table, opts); err != nil {
		t.Fatal(err)
	}
	if record, _ := model.FineTuning(); !record.Kept {
		t.Errorf("the tuned encoder was not kept when asked: %+v", record)
	}
}

func TestEveryPenaltyActsOnFineTuning(t *testing.T) {
	table, seen := tickets(30, 0), map[float32]string{}
	for _, name := range rival.Names() {
		opts := tuning(t)
		opts.NoCheck, opts.Steps, opts.Lambda = true, 8, 0
		opts.Penalty, _ = rival.ByName[float32](name)
		model, err := dml.FitTable(t.Context(), table, opts)
		if err != nil {
			t.Fatal(name, err)
		}
		z, _ := model.Pretrained().Embed(t.Context(), []string{"card"}, nil)
		if other, ok := seen[z.At(0, 0)]; ok {
			t.Errorf("%s and %s gave the same encoder", name, other)
		}
		seen[z.At(0, 0)] = name
	}
}

func TestFineTuningEvensTheOutputsUnlessAPenaltyIsChosen(t *testing.T) {
	for lambda, want := range map[float64]string{0: "uer-outputs", 0.2: "uer"} {
		opts := tuning(t)
		opts.NoCheck, opts.Steps, opts.Lambda = true, 2, lambda
		model, err := dml.FitTable(t.Context(), tickets(30, 0), opts)
		if err != nil {
			t.Fatal(err)
		}
		if record, _ := model.FineTuning(); record.Penalty != want || model.Settings().Penalty != "uer" {
			t.Errorf("the encoder had %s and the metric %s, want %s and uer",
				record.Penalty, model.Settings().Penalty, want)
		}
	}
}

func TestFineTuningResumesToTheSameBytesOnOtherThreads(t *testing.T) {
	table, steps, opts := tickets(135, 0), 0, tuning(t)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	opts.KeepTuned = true
	opts.Progress = func(p dml.Progress) {
		if p.Stage == dml.Tuning {
			steps++
		}
	}
	want := bytesOf(t, table, opts)
	runtime.GOMAXPROCS(2)
	for _, stop := range []int{6, steps - 1, steps} { // in each of its two runs, and after both
		opts.Checkpoint, opts.Resume = filepath.Join(t.TempDir(), "checkpoint"), false
		ctx, cancel := context.WithCancel(t.Context())
		taken := 0
		opts.Progress = func(p dml.Progress) {
			if p.Stage == dml.Tuning {
				taken++
			}
			if taken == stop {
				cancel()
			}
		}
		if _, err := dml.FitTable(ctx, table, opts); !errors.Is(err, context.Canceled) {
			t.Fatalf("stopping gave %v", err)
		}
		opts.Resume = true
		other, otherRows := opts, tickets(135, 1)
		if stop == steps {
			other.Components, otherRows = 5, table
		}
		if _, err := dml.FitTable(t.Context(), otherRows, other); !errors.Is(err, train.ErrOtherRun) {
			t.Errorf("resuming with other rows or settings gave %v", err)
		}
		if got := bytesOf(t, table, opts); !bytes.Equal(got, want) || taken != steps {
			t.Errorf("stopped after %d of %d steps, it took %d in all, or gave other bytes", stop, steps, taken)
		}
		cancel()
	}
}
