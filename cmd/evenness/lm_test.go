package main

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/lstm/lm"
	"github.com/evenness/evenness/uer/train"
)

var lmRhyme = strings.Repeat("one two\tthree\nfour five\n", 30)

// lmCommand returns the command that trains a tiny model on text, and the model's path.
func lmCommand(t *testing.T, text string, flags ...string) (args []string, model string) {
	model = filepath.Join(t.TempDir(), "model")
	return append([]string{
		"lm", "train", text, "-o", model, "--hidden", "12", "--layers", "1", "--batch", "2", "--unroll", "12",
	}, flags...), model
}

func lmBytes(t *testing.T, path string) []byte {
	t.Helper()
	contents, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return contents
}

func TestLMTrainEvalSample(t *testing.T) {
	text := writeFile(t, "text", lmRhyme)
	for _, c := range []struct {
		flag, sample, length string
		tokens               int
	}{
		{"--chars=false", "one two three\nfour five\n", "5", 210},
		{"--chars", "one two\tthree\nfour five\n", "16", 720},
	} {
		train, model := lmCommand(t, text, c.flag, "--valid", text, "--rate", "0.05", "--dropout", "0")
		stdout, stderr := mustRun(t, train...)
		if !strings.Contains(stdout, "Saved") || !strings.Contains(stderr, "validation perplexity") ||
			!strings.Contains(stderr, "tokens/s") {
			t.Errorf("training printed %q and %q", stdout, stderr)
		}
		var score lm.Score
		runJSON(t, &score, "lm", "eval", text, "--model", model)
		if score.Perplexity < 1 || score.Perplexity > 1.2 || score.Tokens != c.tokens {
			t.Errorf("%s: %+v", c.flag, score)
		}
		stdout, stderr, _ = runWithInput(t, "XYZ ABC", "lm", "eval", "-", "--model", model, "--json")
		if !strings.Contains(stdout, `"perplexity"`) || !strings.Contains(stderr, "not in the vocabulary") {
			t.Errorf("unknown tokens gave %q and %q", stdout, stderr)
		}

		sample := func(flags ...string) string {
			stdout, _ := mustRun(t, append([]string{"lm", "sample", "--model", model}, flags...)...)
			return stdout
		}
		if got := sample("--prompt", "one two", "--temperature", "0", "--length", c.length); got != c.sample {
			t.Errorf("%s: sampled %q", c.flag, got)
		}
		hot := sample("--temperature", "5", "--seed", "1")
		if hot != sample("--temperature", "5", "--seed", "1") || hot == sample("--temperature", "5", "--seed", "2") {
			t.Error("the seed does not decide the sample")
		}
	}
}

func TestLMFlagsWinOverThePreset(t *testing.T) {
	text := writeFile(t, "text", lmRhyme)
	train := func(flags ...string) (rates []float64, contents []byte) {
		args, model := lmCommand(t, text, append(flags, "--preset", "ptb-small")...)
		var result struct{ Epochs []train.Epoch }
		runJSON(t, &result, args...)
		for _, e := range result.Epochs {
			rates = append(rates, e.Rate)
		}
		return rates, lmBytes(t, model)
	}
	if rates, _ := train(); len(rates) != 13 || !slices.Equal(rates[:6], []float64{1, 1, 1, 1, 0.5, 0.25}) {
		t.Errorf("the preset's rates are %v", rates)
	}
	rates, _ := train("--epochs", "2", "--decay-after", "1", "--optimizer", "adam")
	if !slices.Equal(rates, []float64{0.002, 0.001}) {
		t.Errorf("with flags the rates are %v", rates)
	}
	_, plain := train("--steps", "3")
	for flag, same := range map[string]bool{
		"--reg=none": true, "--dropout=0": true, "--reg=uer": false,
		"--project": false, "--seed=1": false, "--clip=0.01": false,
	} {
		if _, got := train("--steps", "3", flag); bytes.Equal(got, plain) != same {
			t.Errorf("%s: the model should be the same: %v", flag, same)
		}
	}
}

func TestLMOptimizerAndRateGoTogether(t *testing.T) {
	text := writeFile(t, "text", lmRhyme)
	optimizerOf := func(args []string) string {
		var result struct{ Settings train.Settings }
		runJSON(t, &result, args...)
		return string(result.Settings["optimizer"]) + " " + string(result.Settings["rate"])
	}
	for flags, want := range map[string]string{
		"":                               `"sgd" 1`,
		"--rate 0.5":                     `"sgd" 0.5`,
		"--rate 0.02":                    `"adam" 0.02`,
		"--optimizer adam":               `"adam" 0.002`,
		"--rate 0.02 --optimizer sgd":    `"sgd" 0.02`,
		"--rate 0.02 --preset ptb-small": `"sgd" 0.02`,
	} {
		if args, _ := lmCommand(t, text, strings.Fields("--steps 1 "+flags)...); optimizerOf(args) != want {
			t.Errorf("%q: got %s, want %s", flags, optimizerOf(args), want)
		}
	}

	args, _ := lmCommand(t, text, "--epochs", "2")
	ctx, cancel := context.WithCancel(t.Context())
	program.Run(ctx, append(args, "--optimizer", "adam"), nil, new(bytes.Buffer), &lmInterrupter{cancel: cancel})
	if got := optimizerOf(append(args, "--resume")); got != `"adam" 0.002` {
		t.Errorf("a run that began with Adam resumed with %s", got)
	}
}

// lmInterrupter is a standard error that presses Ctrl-C when an epoch is reported.
type lmInterrupter struct {
	strings.Builder
	cancel context.CancelFunc
}

func (w *lmInterrupter) Write(p []byte) (int, error) {
	w.cancel()
	return w.Builder.Write(p)
}

func TestLMInterruptAndResume(t *testing.T) {
	text := writeFile(t, "text", lmRhyme)
	whole, want := lmCommand(t, text, "--epochs", "3")
	mustRun(t, whole...)

	train, model := lmCommand(t, text, "--epochs", "3")
	mustFail(t, 1, "there is no checkpoint", append(train, "--resume")...)
	ctx, cancel := context.WithCancel(t.Context())
	stderr := &lmInterrupter{cancel: cancel}
	status := program.Run(ctx, train, nil, new(bytes.Buffer), stderr)
	if status != 1 || !strings.Contains(stderr.String(), "interrupted after 9 steps") {
		t.Fatalf("status %d and %q", status, stderr.String())
	}
	mustFail(t, 1, "add --resume", train...)
	mustFail(t, 1, "hidden was 12 and is now 13", append(train, "--resume", "--hidden", "13")...)
	other := slices.Clone(train)
	other[2] = writeFile(t, "other", strings.Replace(lmRhyme, "one", "two", 1))
	mustFail(t, 1, "training_data was", append(other, "--resume")...)

	mustRun(t, append(train, "--resume")...)
	if !bytes.Equal(lmBytes(t, model), lmBytes(t, want)) {
		t.Error("the resumed run gave another model")
	}
	if _, err := os.Stat(model + ".checkpoint"); err == nil {
		t.Error("the checkpoint was left behind")
	}
}

func TestLMBadInput(t *testing.T) {
	text := writeFile(t, "text", lmRhyme)
	train, model := lmCommand(t, text, "--steps", "5")
	mustRun(t, train...)
	before := lmBytes(t, model)
	for _, c := range []struct {
		status int
		want   string
		flags  []string
	}{
		{2, "--epochs must be", []string{"--epochs", "0"}},
		{2, "--hidden must be", []string{"--hidden", "-1"}},
		{2, "--rate must be", []string{"--rate", "0"}},
		{2, "smaller sizes", []string{"--hidden", "2000000000"}},
		{2, "dropout is 1", []string{"--dropout", "1"}},
		{2, "decay is 2", []string{"--decay", "2"}},
		{2, "at least 3", []string{"--vocabulary", "2"}},
		{2, "did you mean ptb-small", []string{"--preset", "ptb"}},
		{2, "would overwrite", []string{"-o", text}},
		{2, "would overwrite", []string{"--checkpoint", text}},
		{2, "cannot both be", []string{"-o", model + "2", "--checkpoint", model + "2"}},
		{1, "no folder", []string{"-o", filepath.Join(model+"2", "model")}},
		{1, "absent", []string{"--valid", "absent"}},
		{1, "blank: unusable data: the text is empty", []string{"--valid", writeFile(t, "blank", "\n")}},
		{1, "line 2 is not UTF-8", []string{"--valid", writeFile(t, "latin1", "a\ncaf\xe9\n")}},
		{1, "not an evenness model", []string{"--resume", "--checkpoint", writeFile(t, "junk", "junk")}},
		{1, "diverged", []string{"--optimizer", "sgd", "--rate", "1e38"}},
	} {
		mustFail(t, c.status, c.want, slices.Concat(train, c.flags)...)
	}
	if !bytes.Equal(lmBytes(t, model), before) || string(lmBytes(t, text)) != lmRhyme {
		t.Error("a failed command changed a file")
	}
	mustFail(t, 1, "not an evenness model", "lm", "eval", text, "--model", text)
	mustFail(t, 1, "not UTF-8", "lm", "eval", model, "--model", model)
	mustFail(t, 2, "temperature", "lm", "sample", "--model", model, "--temperature", "-1")
	mustFail(t, 2, "--length must be", "lm", "sample", "--model", model, "--length", "0")
}
