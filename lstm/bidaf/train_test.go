package bidaf

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/data/cloze"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/data/wordvec"
	"github.com/evenness/evenness/lstm"
	"github.com/evenness/evenness/uer/rival"
	"github.com/evenness/evenness/uer/train"
)

// stories returns questions in which two entities each do something, and the
// query asks who did one of those things. Counting mentions is no help.
func stories(t testing.TB, n int, seed uint64) cloze.List {
	rng, texts := rand.New(rand.NewPCG(seed, 0)), make([]string, n)
	for i := range texts {
		verbs, answer := []string{"rose", "fell"}, rng.IntN(2)
		rng.Shuffle(2, func(a, b int) { verbs[a], verbs[b] = verbs[b], verbs[a] })
		for e, verb := range verbs {
			texts[i] += fmt.Sprintf("%s@entity%d %s . ", strings.Repeat("then ", rng.IntN(3)), e, verb)
		}
		texts[i] += fmt.Sprintf("\n@placeholder %s\n@entity%d", verbs[answer], answer)
	}
	return parse(t, texts...)
}

func scan(t testing.TB, set cloze.Set) *Corpus {
	t.Helper()
	corpus, err := Scan(t.Context(), set, nil)
	if err != nil {
		t.Fatal(err)
	}
	return corpus
}

func quick() Options {
	opts := Default()
	opts.Hidden, opts.Embedding, opts.Filters, opts.Batch, opts.Training.Epochs = 4, 4, 4, 8, 2
	opts.MinCount = 1
	return opts
}

func mustTrain(t *testing.T, corpus *Corpus, valid cloze.Set, opts Options) (*Model, train.History) {
	t.Helper()
	m, history, err := Train(t.Context(), corpus, valid, opts)
	if err != nil {
		t.Fatal(err)
	}
	return m, history
}

// Without hints, only attention can tell the reader which verb is wanted.
func TestLearnsToReadTheQuery(t *testing.T) {
	opts := quick()
	opts.Hidden, opts.Embedding, opts.Hints, opts.Dropout = 12, 12, false, 0
	opts.Training.Rate, opts.Training.Decay, opts.Training.Epochs = 0.01, 1, 6
	m, history := mustTrain(t, scan(t, stories(t, 320, 1)), stories(t, 60, 2), opts)
	score, err := m.Evaluate(t.Context(), stories(t, 400, 3), nil)
	if err != nil || score.Accuracy < 0.95 || score.Baseline > 0.6 || score.Questions != 400 {
		t.Errorf("got %+v, %v after %+v", score, err, history)
	}
}

func TestEarlyStoppingKeepsTheBestEpoch(t *testing.T) {
	opts, contrary := quick(), stories(t, 30, 2)
	for _, q := range contrary {
		q.Answer = 1 - q.Answer
	}
	opts.Training.Epochs, opts.Training.Patience = 50, 2
	m, history := mustTrain(t, scan(t, stories(t, 40, 1)), contrary, opts)
	score, err := m.Evaluate(t.Context(), contrary, nil)
	if err != nil || len(history.Epochs) != history.Best+2 ||
		1-score.Accuracy != history.Epochs[history.Best-1].Validation {
		t.Errorf("got %+v, %v after %+v", score, err, history)
	}
}

func TestSameBitsAfterResumingAndForAnyThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	corpus, opts := scan(t, stories(t, 90, 1)), quick()
	valid := stories(t, 10, 2)
	opts.Batch = 32
	opts.Training.Optimizer.Penalty, _ = rival.ByName[float32]("uer")
	whole, _ := mustTrain(t, corpus, valid, opts)

	runtime.GOMAXPROCS(3)
	opts.Training.Checkpoint = filepath.Join(t.TempDir(), "checkpoint")
	for _, stop := range []int{2, 3, 4} { // within an epoch, at its end, and in the next
		ctx, cancel := context.WithCancel(t.Context())
		opts.Training.Progress = func(p train.Progress) {
			if p.Step == stop {
				cancel()
			}
		}
		if _, _, err := Train(ctx, corpus, valid, opts); !errors.Is(err, context.Canceled) {
			t.Fatalf("stopping at step %d: got %v", stop, err)
		}
		opts.Training.Resume = true
	}
	if _, _, err := Train(t.Context(), scan(t, stories(t, 90, 5)), valid, opts); !errors.Is(err, train.ErrOtherRun) {
		t.Errorf("resuming with other questions: got %v", err)
	}
	if resumed, _ := mustTrain(t, corpus, valid, opts); !slices.Equal(resumed.weights, whole.weights) {
		t.Error("a run on three threads that was resumed differs from an unbroken one on one")
	}
}

func TestEveryKindOfPenaltyActs(t *testing.T) {
	corpus, opts := scan(t, stories(t, 8, 1)), quick()
	plain, _ := mustTrain(t, corpus, nil, opts)
	for _, name := range []string{"uer", "l1", "decov", "dropout"} {
		var err error
		if opts.Training.Optimizer.Penalty, err = rival.ByName[float32](name); err != nil {
			t.Fatal(err)
		}
		if m, _ := mustTrain(t, corpus, nil, opts); slices.Equal(m.weights, plain.weights) {
			t.Errorf("%s changed nothing", name)
		}
	}
}

func TestEpochReadsEveryQuestionOnce(t *testing.T) {
	set := stories(t, 70, 1)
	set = append(set, parse(t, "@entity1 rose\n@placeholder fell\n@entity2")...)
	trainer, err := newTrainer(scan(t, set), quick())
	if err != nil {
		t.Fatal(err)
	}
	seen := map[*cloze.Question]int{}
	for batch := range trainer.batches {
		if _, _, err := trainer.gradient(train.Step[float32]{Batch: batch, EpochSeed: 3}); err != nil {
			t.Fatal(err)
		}
		for _, q := range trainer.net.batch.questions {
			seen[q]++
		}
	}
	if len(seen) != 70 || slices.ContainsFunc(set[:70], func(q *cloze.Question) bool { return seen[q] != 1 }) {
		t.Errorf("read %d questions, want each of the 70 answerable ones once", len(seen))
	}
	score, err := trainer.model.Evaluate(t.Context(), set[70:], nil)
	if err != nil || score.Unanswerable != 1 || score.Accuracy != 0 {
		t.Errorf("an answer that is never mentioned: got %+v, %v", score, err)
	}
}

func TestStepAllocatesNothing(t *testing.T) {
	info, ok := debug.ReadBuildInfo()
	if ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector makes sync.Pool drop scratch space at random")
	}
	trainer, err := newTrainer(scan(t, stories(t, 24, 1)), quick())
	if err != nil {
		t.Fatal(err)
	}
	var step train.Step[float32]
	steps := func() {
		for step.Batch = range trainer.batches {
			step.Seed++
			if _, _, err := trainer.gradient(step); err != nil {
				t.Fatal(err)
			}
		}
	}
	steps()
	if allocations := testing.AllocsPerRun(5, steps); allocations != 0 {
		t.Errorf("three steps allocate %v times", allocations)
	}
}

func TestPretrainedVectors(t *testing.T) {
	corpus, opts := scan(t, stories(t, 8, 1)), quick()
	var err error
	file := strings.NewReader("Rose 1 2\nrose 3 4\nFELL 5 6\ntulip 7 8")
	opts.Vectors, err = wordvec.Read(t.Context(), file, corpus.Has)
	if err != nil {
		t.Fatal(err)
	}
	opts.MinCount = 100
	trainer, err := newTrainer(corpus, opts)
	if err != nil {
		t.Fatal(err)
	}
	m, table := trainer.model, trainer.net.embedding.table.Value
	if !slices.Equal(m.words, []string{cloze.Blank, "fell", "rose"}) ||
		!slices.Equal(table.Slice(2, 4, 0, 2).Data(), []float32{5, 6, 1, 2}) {
		t.Errorf("got %q and %v", m.words, table.Data())
	}
}

func TestSaveAndLoad(t *testing.T) {
	m, _ := mustTrain(t, scan(t, mixed(t)), nil, Options{Training: lstm.Options[float32]{Steps: 1}})
	path := filepath.Join(t.TempDir(), "model")
	if err := m.Save(path); err != nil {
		t.Fatal(err)
	}
	loaded, err := Load(path)
	if err != nil || loaded.Config() != m.config || loaded.ids != m.ids ||
		!slices.Equal(loaded.words, m.words) || !slices.Equal(loaded.weights, m.weights) {
		t.Fatalf("the loaded model differs: %v", err)
	}
	for key, value := range map[string]any{
		"config": Config{Hidden: maxSize, Embedding: 1, Filters: 1}, "entity_ids": 0, "vocabulary": []string{"a", "a"},
	} {
		f, err := modelfile.Load(path, kind)
		if err != nil {
			t.Fatal(err)
		}
		f.Set(key, value)
		var file bytes.Buffer
		if err := f.Write(&file); err != nil {
			t.Fatal(err)
		}
		if _, err := Read(&file); !errors.Is(err, modelfile.ErrDamaged) {
			t.Errorf("with %s = %v: got %v", key, value, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	corpus := scan(t, mixed(t))
	for _, opts := range []Options{
		{Dropout: 1}, {Batch: -1}, {MinCount: -1},
		{Config: Config{Window: 4}}, {Config: Config{Window: -1}}, {Config: Config{Hidden: maxSize + 1}},
		{Config: Config{Hidden: 1500}}, // too large for memory
	} {
		if _, _, err := Train(t.Context(), corpus, nil, opts); !errors.Is(err, lstm.ErrOptions) {
			t.Errorf("%+v: got %v", opts, err)
		}
	}
	unusable := []cloze.List{nil, parse(t, "@entity1\n@placeholder"), parse(t, "@entity1\n@placeholder\n@entity2")}
	for _, set := range unusable {
		if _, err := Scan(t.Context(), set, nil); !errors.Is(err, lstm.ErrData) {
			t.Errorf("%v: got %v", set, err)
		}
	}
}

func BenchmarkStep(b *testing.B) {
	trainer, err := newTrainer(scan(b, stories(b, 48, 1)), Paper())
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if _, _, err := trainer.gradient(train.Step[float32]{}); err != nil {
			b.Fatal(err)
		}
	}
}
