package lm

import (
	"bytes"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/lstm"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/pgd"
	"github.com/evenness/evenness/uer/train"
)

func must[V any](v V, err error) V {
	if err != nil {
		panic(err)
	}
	return v
}

// pairs returns lines of which the first word is one of four at random, and
// decides the third. A line's four tokens hold two bits, so the least possible
// perplexity is √2.
func pairs(lines int, seed uint64) *Text {
	rng := rand.New(rand.NewPCG(seed, 0))
	var s strings.Builder
	for range lines {
		sentences := []string{"cats eat fish\n", "cows eat grass\n", "bees eat pollen\n", "owls eat mice\n"}
		s.WriteString(sentences[rng.IntN(4)])
	}
	return must(NewText(s.String()))
}

func tiny() Options {
	o := Default()
	o.Hidden, o.Layers, o.Batch, o.Unroll, o.Dropout = 12, 1, 7, 8, 0.05
	o.InitRange, o.Training.Rate, o.Training.Epochs = 0.5, 0.02, 8
	o.Training.Optimizer.Method = pgd.Adam
	return o
}

// untrained returns a model of text's words with large random weights.
func untrained(text *Text) *Model {
	m := &Model{vocabulary: newVocabulary(commonest(text.lines, false, 100, nil), false)}
	m.shape = shape{tokens: m.Vocabulary(), config: lstm.Config{Inputs: 3, Hidden: 4, Layers: 2}}
	m.weights = make([]float32, m.shape.weightCount())
	lstm.Randomize(m.weights, 1, rand.New(rand.NewPCG(1, 2)))
	return m
}

func saved(t *testing.T, m *Model) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "model")
	if err := m.Save(path); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestTokens(t *testing.T) {
	for _, s := range []string{"b a\na é a\n", "\ufeffb a\r\na é a", " b\ta \r\r  \ra é\u00a0a\n\n"} {
		text := must(NewText(s))
		v := newVocabulary(commonest(text.lines, false, 4, nil), false)
		ids, unknown := v.encode(text.lines)
		if !slices.Equal(v.tokens, []string{"<eos>", "<unk>", "a", "b"}) ||
			!slices.Equal(ids, []int32{0, 3, 2, 0, 2, 1, 2, 0}) || unknown != 1 {
			t.Errorf("%q: %q, %v, %d unknown", s, v.tokens, ids, unknown)
		}
	}
	got := commonest(must(NewText("é a\r\n\r\né")).lines, true, 100, nil)
	if !slices.Equal(got, []string{"\n", "\ufffd", "é", " ", "a"}) {
		t.Errorf("the characters are %q", got)
	}
	faults := map[string]string{"": "empty", "\ufeff \n": "empty", "a\r\ncaf\xe9": "line 2", "a\x00b\x00": "UTF-8"}
	for s, want := range faults {
		if _, err := NewText(s); !errors.Is(err, lstm.ErrData) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", s, err)
		}
	}
}

func TestLearnsTheSource(t *testing.T) {
	valid := pairs(100, 2)
	m, history, err := Train(t.Context(), pairs(400, 1), valid, tiny())
	if err != nil {
		t.Fatal(err)
	}
	m = must(Load(saved(t, m)))
	score := must(m.Evaluate(t.Context(), valid, nil))
	if score.Perplexity != history.Epochs[history.Best-1].Validation ||
		math.Abs(score.Perplexity-math.Sqrt2) > 0.05 || score.Tokens != 400 {
		t.Errorf("%+v after %+v", score, history)
	}
	completions := map[string]string{
		"cows": " eat grass\n", "owls ": "eat mice\n", "cats eat fish\nbees": " eat pollen\n",
	}
	for prompt, want := range completions {
		for _, opts := range []SampleOptions{{Greedy: true}, {Temperature: 1e-300}} {
			opts.Prompt, opts.Length = prompt, 3
			if got, _, err := m.Sample(t.Context(), opts); got != want {
				t.Errorf("%+v: %q, %v", opts, got, err)
			}
		}
	}
}

func TestATiedModelLearnsAndIsSavedAsPyTorchSavesOne(t *testing.T) {
	valid, opts := pairs(100, 2), tiny()
	opts.TieEmbedding, opts.VariationalDropout, opts.Training.AverageSteps = true, true, 20
	m, history, err := Train(t.Context(), pairs(400, 1), valid, opts)
	if err != nil {
		t.Fatal(err)
	}
	path := saved(t, m)
	score := must(must(Load(path)).Evaluate(t.Context(), valid, nil))
	if score.Perplexity != history.Epochs[history.Best-1].Validation || math.Abs(score.Perplexity-math.Sqrt2) > 0.05 {
		t.Errorf("%+v after %+v", score, history)
	}
	f := must(modelfile.Load(path, kind))
	embedding := must(modelfile.Floats[float32](f, "embedding.weight", m.Vocabulary(), opts.Hidden))
	output := must(modelfile.Floats[float32](f, "output.weight", m.Vocabulary(), opts.Hidden))
	if !slices.Equal(embedding, output) {
		t.Error("the embedding is not the output layer's matrix")
	}

	opts.Embedding = opts.Hidden + 1
	if _, _, err := Train(t.Context(), valid, nil, opts); !errors.Is(err, lstm.ErrOptions) {
		t.Errorf("tying matrices of different widths gave %v", err)
	}
}

func TestThePenaltyRaisesTheRankOfThePartItIsOn(t *testing.T) {
	for _, part := range Parts() {
		rank := func(penalty uer.Penalty[float32]) float64 {
			opts := tiny()
			opts.Hidden, opts.PenaltyOn, opts.Training.Epochs, opts.Training.MeasureRank = 6, part, 2, true
			opts.Training.Optimizer.Penalty = penalty
			_, history, err := Train(t.Context(), pairs(400, 1), nil, opts)
			if err != nil {
				t.Fatal(err)
			}
			return history.Epochs[1].EffectiveRank
		}
		if without, with := rank(nil), rank(uer.Uniform[float32]{}); with < without+0.3 || with > 6 {
			t.Errorf("%s: the effective rank is %.2f without UER and %.2f with it", part, without, with)
		}
	}
	if _, _, err := Train(t.Context(), pairs(5, 1), nil, Options{PenaltyOn: "bias"}); !errors.Is(err, lstm.ErrOptions) {
		t.Errorf("an unknown part gave %v", err)
	}
}

func TestBatchedScoreMatchesOneTokenAtATime(t *testing.T) {
	for _, text := range []*Text{must(NewText("owls")), pairs(1601, 1)} { // the second makes three unequal streams
		m := untrained(pairs(20, 1))
		ids, _ := m.vocabulary.encode(text.lines)
		n, loss := m.network(), 0.0
		stream, z := n.layer.NewStream(), make([]float32, m.Vocabulary())
		for i, id := range ids[1:] {
			n.output.Logits(z, stream.Step(n.embedding.Row(int(ids[i]))))
			asm.Softmax(z, z)
			loss -= math.Log(float64(z[id]))
		}
		got, want := must(m.Evaluate(t.Context(), text, nil)), math.Exp(loss/float64(len(ids)-1))
		if got.Tokens != len(ids)-1 || math.Abs(got.Perplexity/want-1) > 1e-6 {
			t.Errorf("got %+v, want %v over %d tokens", got, want, len(ids)-1)
		}
	}
}

func TestDrawFollowsTheTemperature(t *testing.T) {
	rng, second := rand.New(rand.NewPCG(1, 2)), 0
	for range 10000 {
		second += int(draw([]float32{1, 1 + math.Ln2}, 1, 0.5, rng)) // odds of 2 to 1, squared
	}
	if second < 7850 || second > 8150 {
		t.Errorf("drawn %d times in 10000, want about 8000", second)
	}
}

func TestResumingGivesTheSameBytes(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	text, valid, opts := pairs(150, 1), pairs(20, 2), tiny()
	opts.Hidden, opts.Batch, opts.Training.Epochs = 40, 26, 2 // large enough for threads; three windows
	opts.Training.Optimizer.Penalty, opts.Training.Optimizer.Every = uer.Uniform[float32]{}, 4
	opts.TieEmbedding, opts.VariationalDropout, opts.Training.AverageSteps = true, true, 3
	m, _, err := Train(t.Context(), text, valid, opts)
	if err != nil {
		t.Fatal(err)
	}
	want := must(os.ReadFile(saved(t, m)))
	for stop, threads := range map[int]int{2: 1, 3: 2, 4: 8} {
		runtime.GOMAXPROCS(threads)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		opts.Training.Checkpoint, opts.Training.Resume = filepath.Join(t.TempDir(), "checkpoint"), false
		opts.Training.Progress = func(p train.Progress) {
			if p.Step == stop {
				cancel()
			}
		}
		if _, history, err := Train(ctx, text, valid, opts); err != context.Canceled || history.Steps != stop {
			t.Fatalf("stopped after %d steps with %v", history.Steps, err)
		}
		opts.Training.Resume = true
		if m, _, err = Train(t.Context(), text, valid, opts); err != nil {
			t.Fatal(err)
		}
		if !bytes.Equal(must(os.ReadFile(saved(t, m))), want) {
			t.Errorf("stopping after %d steps on %d threads changed the model", stop, threads)
		}
	}
}

func TestZeroOptionsOnOneWord(t *testing.T) {
	m, history, err := Train(t.Context(), must(NewText("a")), nil, Options{Hidden: 3, KeepRare: true})
	if err != nil || m.Vocabulary() != 3 || history.Epochs[9].Loss >= history.Epochs[0].Loss {
		t.Errorf("%+v, %v", history, err)
	}
}

func TestInconsistentModelsAreRefused(t *testing.T) {
	path := saved(t, untrained(pairs(20, 1)))
	for _, vocabulary := range [][]string{nil, {"a", "b"}, {"<eos>", "<unk>", "a"}} {
		f := must(modelfile.Load(path, kind))
		f.Set("vocabulary", vocabulary)
		var file bytes.Buffer
		if _, err := Read(must(&file, f.Write(&file))); !errors.Is(err, modelfile.ErrDamaged) {
			t.Errorf("%q: %v", vocabulary, err)
		}
	}
}

// BenchmarkPTBSmall reports the speed of training on random words.
func BenchmarkPTBSmall(b *testing.B) {
	var s strings.Builder
	for i := range 200_000 {
		s.WriteString(strconv.Itoa(i*7919%9998) + " ")
	}
	opts, speed := PTBSmall(), 0.0
	opts.Training.Steps, opts.Training.Progress = 100, func(p train.Progress) { speed = p.Speed }
	text := must(NewText(s.String()))
	for b.Loop() {
		if _, _, err := Train(b.Context(), text, nil, opts); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(speed, "tokens/s")
}

func TestAStepAllocatesNothing(t *testing.T) {
	info, ok := debug.ReadBuildInfo()
	if ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("under the race detector, pools forget their scratch space")
	}
	text := pairs(50, 1)
	m := untrained(text)
	ids, _ := m.vocabulary.encode(text.lines)
	task := m.task(streams{ids, 7}, tiny())
	if n := testing.AllocsPerRun(10, func() {
		if _, _, err := task.Gradient(train.Step[float32]{}); err != nil {
			t.Fatal(err)
		}
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
