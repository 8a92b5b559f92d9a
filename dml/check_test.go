package dml_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer/train"
)

// slow skips a test of many fits where each takes long, as under an emulator.
func slow(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes many fits")
	}
}

// requests returns short texts in the given classes. Each has two of its class's eight
// words, and three from a large common stock, which make the features wide.
func requests(n int, seed uint64, classes ...int) *data.Table {
	rng := rand.New(rand.NewPCG(seed, 1))
	word := func(number int) string {
		letters := rand.New(rand.NewPCG(uint64(number), 2))
		var w []byte
		for range 7 {
			w = append(w, 'a'+byte(letters.IntN(26)))
		}
		return string(w)
	}
	t := &data.Table{Source: "requests", Texts: []data.TextColumn{{Name: "text"}}}
	for i := range n {
		class := classes[i%len(classes)]
		words := []string{
			word(-1 - 8*class - rng.IntN(8)), word(rng.IntN(500)), word(rng.IntN(500)), word(rng.IntN(500)),
			word(-1 - 8*class - rng.IntN(8)),
		}
		t.Labels = append(t.Labels, strconv.Itoa(class))
		t.Texts[0].Values = append(t.Texts[0].Values, strings.Join(words, " "))
	}
	return t
}

func classify(
	t *testing.T, model *dml.Model, table *data.Table, opts dml.ClassifyOptions,
) (predictions []dml.Prediction, rejected float64) {
	t.Helper()
	rows, err := model.Pipeline().Transform(table)
	if err == nil {
		predictions, err = model.ClassifyRows(t.Context(), rows, opts)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range predictions {
		if p.Rejected {
			rejected += 1 / float64(len(predictions))
		}
	}
	return predictions, rejected
}

func accuracyOf(t *testing.T, model *dml.Model, table *data.Table) float64 {
	predictions, _ := classify(t, model, table, dml.ClassifyOptions{})
	return dml.ScorePredictions(predictions, table.LabelSets(), nil).Accuracy
}

func TestDefaultsRouteShortTexts(t *testing.T) {
	slow(t)
	small := dml.Options{Components: 16, Batch: 64, Steps: 100}
	model, err := dml.Read(bytes.NewReader(saved(t, mustFitChecked(t, requests(1500, 1, 0, 1, 2, 3, 4), small))))
	if err != nil {
		t.Fatal(err)
	}
	if check, ok := model.Check(); !ok || check.Learned < check.Untrained || check.Trials < 3 {
		t.Errorf("the check is %+v", check)
	}
	test, opts := requests(600, 2, 0, 1, 2, 3, 4), dml.ClassifyOptions{Top: 5, Reject: 0.1}
	predictions, refused := classify(t, model, test, opts)
	scores := dml.ScorePredictions(predictions, test.LabelSets(), nil)
	_, caught := classify(t, model, requests(200, 3, 7, 8), opts)
	if scores.Accuracy < 0.97 || scores.CalibrationError > 0.05 || refused < 0.02 || refused > 0.17 || caught < 0.8 {
		t.Errorf("accuracy %v, calibration error %v; it rejects %v of its own rows, and %v of others",
			scores.Accuracy, scores.CalibrationError, refused, caught)
	}

	var group sync.WaitGroup
	for i, want := range predictions[:8] {
		group.Add(1)
		go func() {
			defer group.Done()
			got, err := model.Classify(dml.Input{Text: test.Text(i)}, opts)
			sum := got.Confidence
			for _, other := range got.Others {
				sum += other.Confidence
			}
			if err != nil || !reflect.DeepEqual(got, want) || math.Abs(sum-1) > 1e-5 {
				t.Errorf("alone, row %d gives %+v, %v; want %+v", i, got, err, want)
			}
		}()
	}
	group.Wait()
	if p, err := model.Classify(dml.Input{Text: "猫"}, dml.ClassifyOptions{}); err != nil || !p.Unknown || !p.Rejected {
		t.Errorf("a text with no known feature gives %+v, %v", p, err)
	}
}

func TestWideTextIsTheSameOnAnyThreadsAndAfterResuming(t *testing.T) {
	slow(t)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	table, opts := requests(200, 1, 0, 1, 2), dml.Options{Components: 4, Hidden: 3, Steps: 20, Batch: 32}
	opts.Features.KeepRare = true
	runtime.GOMAXPROCS(1)
	model := mustFitChecked(t, table, opts)
	if features, _ := model.Dims(); features < 7000 {
		t.Fatalf("%d features are not wide", features)
	}
	runtime.GOMAXPROCS(8)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	opts.Checkpoint, opts.Progress = filepath.Join(t.TempDir(), "checkpoint"), func(p dml.Progress) {
		if p.Step == 5 {
			cancel()
		}
	}
	if _, err := dml.FitTable(ctx, table, opts); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	opts.Resume = true
	if !bytes.Equal(saved(t, mustFitChecked(t, table, opts)), saved(t, model)) {
		t.Error("the files differ")
	}
	opts.Seed++
	if _, err := dml.FitTable(t.Context(), table, opts); !errors.Is(err, train.ErrOtherRun) {
		t.Errorf("another seed gives %v", err)
	}
}

func TestInitLearnsNewWordsAndClasses(t *testing.T) {
	slow(t)
	opts := dml.Options{Components: 8, Steps: 60, Batch: 64}
	opts.Init = mustFit(t, requests(150, 1, 0, 1, 2), opts)
	model := mustFit(t, requests(250, 2, 0, 1, 2, 3, 4), opts)
	if got := accuracyOf(t, model, requests(200, 3, 0, 1, 2, 3, 4)); got < 0.95 {
		t.Errorf("accuracy is %v", got)
	}
}

// rays returns rows whose classes lie along one ray from their mean, so that unit
// length erases the difference between neighbours.
func rays(n int, seed uint64) *data.Table {
	rng := rand.New(rand.NewPCG(seed, 3))
	t := &data.Table{Source: "rays", Numbers: mat.New[float32](n, 2)}
	for i := range n {
		t.Labels = append(t.Labels, strconv.Itoa(i%6))
		copy(t.Numbers.Row(i), []float32{float32(i%6) + 0.15*float32(rng.NormFloat64()), float32(rng.NormFloat64())})
	}
	return t
}

func TestCheckChoosesTheLossButHoldsWhatIsGiven(t *testing.T) {
	slow(t)
	model := mustFitChecked(t, rays(120, 1), dml.Options{Steps: 60, Temperature: 0.2})
	s := model.Settings()
	got := accuracyOf(t, model, rays(300, 2))
	if model.Normalized() || s.Steps != 60 || s.Temperature != 0.2 || got < 0.97 {
		t.Errorf("the settings are %+v, and accuracy is %v", s, got)
	}
	if s := mustFitChecked(t, rays(120, 1), dml.Options{Steps: 60, Loss: dml.NCA}).Settings(); s.Loss != dml.NCA {
		t.Errorf("the loss became %q", s.Loss)
	}
}

func TestFitKeepsTheRawFeaturesIfNothingBeatsThem(t *testing.T) {
	slow(t)
	table := blobs(60, 4, 1)
	rand.New(rand.NewPCG(1, 4)).Shuffle(60, reflect.Swapper(table.Labels))
	model := mustFitChecked(t, table, dml.Options{})
	check, _ := model.Check()
	if model.Settings().Steps > 0 || check.Helped {
		t.Fatalf("the check is %+v, and the settings are %+v", check, model.Settings())
	}
	z := mustEmbed(t, model, table)
	ratio := func(i int) float32 {
		return asm.SquaredDistance(z.Row(i), z.Row(0)) / asm.SquaredDistance(table.Numbers.Row(i), table.Numbers.Row(0))
	}
	for i := 2; i < table.Len(); i++ {
		if math.Abs(float64(ratio(i)/ratio(1)-1)) > 1e-3 {
			t.Fatalf("distances are scaled by %v and by %v", ratio(i), ratio(1))
		}
	}
}

func TestPrototypesServeClassesOfSeveralClumps(t *testing.T) {
	slow(t)
	opts, test := dml.Options{Steps: 10, Loss: dml.EuclideanNCA}, quadrants(80, 2)
	byMeans, byPrototypes := mustFit(t, quadrants(80, 1), opts), mustFitChecked(t, quadrants(80, 1), opts)
	if a, b := accuracyOf(t, byMeans, test), accuracyOf(t, byPrototypes, test); a > 0.8 || b < 0.98 {
		t.Errorf("accuracy is %v by means, and %v by prototypes", a, b)
	}
	_, err := byMeans.Classify(dml.Input{Vector: test.Numbers.Row(0)}, dml.ClassifyOptions{Reject: 0.05})
	if !errors.Is(err, dml.ErrUncalibrated) {
		t.Errorf("rejecting without a check gives %v", err)
	}
	if _, err := byMeans.Classify(dml.Input{Text: "words"}, dml.ClassifyOptions{}); !errors.Is(err, data.ErrColumns) {
		t.Errorf("a text for a model of numbers gives %v", err)
	}
}

func TestClassifyOneMixedRow(t *testing.T) {
	table := texts()
	table.Numbers = mat.New[float32](table.Len(), 1)
	table.Categories = []data.TextColumn{{Name: "Shop", Values: table.Labels}}
	for i := range table.Len() {
		table.Numbers.Set(i, 0, float32(i))
	}
	model := mustFit(t, table, dml.Options{Steps: 5})
	want, _ := classify(t, model, table, dml.ClassifyOptions{})
	in := dml.Input{Text: table.Text(1), Vector: []float32{1}, Categories: map[string]string{"shop": table.Labels[1]}}
	if got, err := model.Classify(in, dml.ClassifyOptions{}); err != nil || got.Guess != want[1].Guess {
		t.Errorf("got %+v, %v; want %+v", got, err, want[1])
	}
	in.Categories["town"] = "Ely"
	if _, err := model.Classify(in, dml.ClassifyOptions{}); !errors.Is(err, data.ErrColumns) {
		t.Errorf("an unknown column gives %v", err)
	}
}

func TestSuspectsFindWrongLabelsAmongTrainingRows(t *testing.T) {
	slow(t)
	table := requests(300, 1, 0, 1, 2)
	table.Labels[30], table.Labels[61] = "1", "2"
	model := mustFit(t, table, dml.Options{Components: 8})
	rows, _ := model.Pipeline().Transform(table)
	suspects, err := model.Suspects(t.Context(), retrieval.Set{Rows: rows, Labels: table.LabelSets()}, 4)
	likely := map[int]string{}
	for _, s := range suspects {
		likely[s.Row] = s.Likely
	}
	if err != nil || likely[30] != "0" || likely[61] != "1" {
		t.Errorf("got %+v, %v", suspects, err)
	}
}

// A row may be held out for its common tag, and take a rare tag's only row with it.
func TestFoldsMayLackARareTag(t *testing.T) {
	slow(t)
	table := blobs(50, 4, 1)
	table.LabelSeparator = "|"
	for i := range 20 {
		table.Labels[i] += "|rare" + strconv.Itoa(i)
	}
	check, _ := mustFitChecked(t, table, dml.Options{Steps: 10}).Check()
	if check.Queries != 50 || check.Accuracy < 0.8 {
		t.Errorf("the check is %+v", check)
	}
}

func TestARowOfZerosIsNotUnknown(t *testing.T) {
	table := blobs(40, 4, 1)
	clear(table.Numbers.Row(0))
	model := mustFit(t, table, dml.Options{Steps: 2})
	predictions, err := model.ClassifyRows(t.Context(), sparseCopy(table.Numbers), dml.ClassifyOptions{})
	if err != nil || predictions[0].Rejected {
		t.Errorf("got %+v, %v", predictions[0], err)
	}
}
