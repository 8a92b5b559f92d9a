package compat

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/data/load"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/uer/lsm/topic"
	"github.com/evenness/evenness/uer/train"
)

// Each checkpoint of testdata/checkpoint2 is from an interrupted fit of the table beside it. The model
// there is what the same release made of the checkpoint.
func TestFitsOfFormat2Resume(t *testing.T) {
	for name, opts := range map[string]dml.Options{
		"dense": {},
		"mixed": {Features: feature.Options{FillMissing: true}},
		"text":  {Components: 3, Batch: 32, Steps: 200, Dropout: dml.None}, // That release drew other masks.
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join("testdata", "checkpoint2", name)
			rows := must(load.File(path+".csv", load.Options{}))
			opts.Checkpoint, opts.Resume = filepath.Join(t.TempDir(), "checkpoint"), true
			check(os.WriteFile(opts.Checkpoint, must(os.ReadFile(path+"-checkpoint.safetensors")), 0o600))

			other := opts
			other.Rate = 0.0123
			if _, err := dml.FitTable(ctx, rows, other); !errors.Is(err, train.ErrOtherRun) {
				t.Errorf("with another rate, the error is %v", err)
			}

			got := must(must(dml.FitTable(ctx, rows, opts)).EmbedTable(ctx, rows)).Data()
			want := must(must(dml.Load(path+".safetensors")).EmbedTable(ctx, rows)).Data()
			// Hundreds of steps magnify the differences in rounding between processors.
			if !slices.EqualFunc(got, want, func(a, b float32) bool { return math.Abs(float64(a-b)) < 0.02 }) {
				t.Errorf("the embeddings are\n%v, and were\n%v", got, want)
			}
		})
	}
}

// Format 2 kept labels as the file spelled them, here with combining accents.
func TestLabelsOfFormat2AreNormalized(t *testing.T) {
	model := must(dml.Load(filepath.Join("testdata", "labels2", "decomposed.safetensors")))
	want := []string{"caf\u00e9", "th\u00e9"}
	counts := model.ClassCounts()
	if got, _ := model.ClassMeans(); !slices.Equal(got, want) || len(counts) != 2 || counts[want[0]] != 6 {
		t.Fatalf("the labels are %+q, and their counts %v", got, counts)
	}
	const bothSpellings = "label,x,y\ncafe\u0301,0,1\ncaf\u00e9,1,2\nthe\u0301,10,1\nth\u00e9,11,3\n"
	opts := load.Options{ReadOptions: data.ReadOptions{Schema: model.Pipeline().Schema()}}
	rows := must(load.Read(strings.NewReader(bothSpellings), "test.csv", opts))
	predictions := must(model.ClassifyRows(ctx, must(model.Pipeline().Transform(rows)), dml.ClassifyOptions{}))
	if got := dml.ScorePredictions(predictions, rows.LabelSets(), counts).Accuracy; got != 1 {
		t.Errorf("accuracy is %v", got)
	}
}

// A topic model is its own penalty, whose address must not count as a setting.
func TestTopicModelResumes(t *testing.T) {
	rows := must(load.File(filepath.Join("testdata", "checkpoint2", "text.csv"), load.Options{}))
	opts := dml.Options{Family: topic.Family{}, Components: 2, Steps: 6, Batch: 8}
	want := must(must(dml.FitTable(ctx, rows, opts)).EmbedTable(ctx, rows)).Data()

	interrupted, interrupt := context.WithCancel(ctx)
	defer interrupt()
	opts.Checkpoint, opts.Progress = filepath.Join(t.TempDir(), "checkpoint"), func(dml.Progress) { interrupt() }
	if _, err := dml.FitTable(interrupted, rows, opts); !errors.Is(err, context.Canceled) {
		t.Fatalf("the error is %v", err)
	}
	opts.Resume = true
	if got := must(must(dml.FitTable(ctx, rows, opts)).EmbedTable(ctx, rows)).Data(); !slices.Equal(got, want) {
		t.Errorf("the embeddings are\n%v, and those of an unbroken fit\n%v", got, want)
	}
}
