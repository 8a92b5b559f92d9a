package main

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/lstm/bidaf"
)

const (
	clozeStory = "http://example.com\n\n@entity5 rose and @entity2 fell\n\n" +
		"@placeholder %s\n\n%s\n\n@entity5:Acme\n@entity2:Bolt: The Company"
	clozeBook = "1 Tom ran .\n2 Ann sat .\n3 XXXXX sat .\tAnn\t\tTom|Ann|Sue\n\n" +
		"1 Sue ran .\n2 Tom sat .\n3 XXXXX ran .\tSue\t\tTom|Ann|Sue\n\n"
)

// clozeFolder returns a folder of 16 questions, and then the extra ones.
func clozeFolder(t *testing.T, extra ...string) string {
	t.Helper()
	dir := t.TempDir()
	pair := []string{fmt.Sprintf(clozeStory, "rose", "@entity5"), fmt.Sprintf(clozeStory, "fell", "@entity2")}
	for i, text := range append(slices.Repeat(pair, 8), extra...) {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("%02d.question", i)), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// clozeCommand returns the command that trains a tiny reader, and the model's path.
func clozeCommand(t *testing.T, questions string, flags ...string) (args []string, model string) {
	model = filepath.Join(t.TempDir(), "model")
	return append([]string{"cloze", "train", questions, "-o", model, "--hidden", "6", "--batch", "2"}, flags...), model
}

func TestClozeTrainEvalAnswer(t *testing.T) {
	dir := clozeFolder(t, fmt.Sprintf(clozeStory, "merged", "@entity9"))
	train, model := clozeCommand(t, dir, "--valid", dir, "--rate", "0.02", "--reg", "uer", "--lambda", "0.01")
	_, stderr := mustRun(t, train...)
	for _, want := range []string{"1 of 17 questions are left out", "validation accuracy 94.1%", "questions/s"} {
		if !strings.Contains(stderr, want) {
			t.Errorf("training did not say %q:\n%s", want, stderr)
		}
	}
	var score map[string]float64
	runJSON(t, &score, "cloze", "eval", dir, "--model", model)
	if score["accuracy"] != 16.0/17 || score["baseline"] != 8.0/17 ||
		score["questions"] != 17 || score["unanswerable"] != 1 {
		t.Errorf("got %v", score)
	}

	open := fmt.Sprintf(clozeStory, "fell", "")
	stdout, stderr, status := runWithInput(t, open, "cloze", "answer", "--model", model)
	if status != 0 || !strings.HasPrefix(stdout, "Bolt: The Company\t") || strings.Count(stdout, "\n") != 1 {
		t.Errorf("a question without its answer: status %d, %q and %q", status, stdout, stderr)
	}
	saved := writeFile(t, "Saved.Question", "\ufeff"+strings.ReplaceAll(open, "\n", "\r\n"))
	if again, _ := mustRun(t, "cloze", "answer", saved, "--model", model); again != stdout {
		t.Errorf("with a BOM and CRLF: %q, not %q", again, stdout)
	}
	var result struct{ Answers []clozeAnswerJSON }
	runJSON(t, &result, "cloze", "answer", dir, "--model", model, "--top", "5")
	a := result.Answers[0]
	if len(result.Answers) != 17 || a.Actual != "Acme" || len(a.Guesses) != 2 ||
		a.Guesses[0].Name != "Acme" || a.Guesses[0].Entity != "@entity5" ||
		math.Abs(a.Guesses[0].Probability+a.Guesses[1].Probability-1) > 1e-6 {
		t.Errorf("got %+v", a)
	}
	hostile := strings.Replace(open, "Bolt", "\x1b[2JBolt", 1)
	stdout, _, _ = runWithInput(t, hostile, "cloze", "answer", "--model", model)
	if !strings.HasPrefix(stdout, `\x1b[2JBolt`) {
		t.Errorf("a control character in a name was printed as %q", stdout)
	}
}

func TestClozeBookTest(t *testing.T) {
	book := writeFile(t, "cbtest.txt", strings.Repeat(clozeBook, 8))
	train, model := clozeCommand(t, book, "--rate", "0.02")
	mustRun(t, train...)
	stdout, _ := mustRun(t, "cloze", "eval", book, "--model", model)
	if !strings.HasPrefix(stdout, "accuracy 100.0% on 16 questions") {
		t.Errorf("got %q", stdout)
	}
	stdout, _ = mustRun(t, "cloze", "answer", book, "--model", model)
	if !strings.Contains(stdout, book+": line 7\tSue\t") {
		t.Errorf("got %q", stdout)
	}
	mustRun(t, "cloze", "eval", clozeFolder(t), "--model", model) // masked entities, which it never saw
}

func TestClozePresetAndVectors(t *testing.T) {
	dir := clozeFolder(t)
	const glove = "rose 0.1 0.2 0.3\nat home 1 2 3\nFell -0.1 0 1e-2\n"
	var models [][]byte
	for _, vectors := range []string{glove, "3 3\r\n" + strings.ReplaceAll(glove, "\n", " \r\n")} {
		train, path := clozeCommand(t, dir, "--preset", "paper", "--steps", "2",
			"--vectors", writeFile(t, "vectors.txt", vectors))
		if _, stderr := mustRun(t, train...); !strings.Contains(stderr, "vectors for 2 of") {
			t.Errorf("got %q", stderr)
		}
		model, err := bidaf.Load(path)
		if err != nil || model.Config() != (bidaf.Config{Hidden: 6, Embedding: 3, Filters: 100, Window: 19}) {
			t.Fatalf("got %+v, %v", model, err)
		}
		models = append(models, lmBytes(t, path))
	}
	if !bytes.Equal(models[0], models[1]) {
		t.Error("the same vectors as GloVe and as word2vec gave different models")
	}
}

func TestClozeInterruptAndResume(t *testing.T) {
	dir := clozeFolder(t)
	whole, want := clozeCommand(t, dir, "--epochs", "2", "--valid", dir)
	mustRun(t, whole...)

	train, model := clozeCommand(t, dir, "--epochs", "2", "--valid", dir)
	ctx, cancel := context.WithCancel(t.Context())
	stderr := &lmInterrupter{cancel: cancel}
	status := program.Run(ctx, train, nil, new(bytes.Buffer), stderr)
	if status != 1 || !strings.Contains(stderr.String(), "--resume") {
		t.Fatalf("status %d and %q", status, stderr.String())
	}
	mustFail(t, 1, "window was", append(train, "--resume", "--window", "3")...)
	mustFail(t, 1, "validation_data was", append(train, "--resume", "--valid", filepath.Join(dir, "00.question"))...)
	mustRun(t, append(train, "--resume")...)
	if !bytes.Equal(lmBytes(t, model), lmBytes(t, want)) {
		t.Error("the resumed run gave another model")
	}
}

func TestClozeBadInput(t *testing.T) {
	dir, vectors := clozeFolder(t), writeFile(t, "vectors", "rose 1 2\n")
	train, model := clozeCommand(t, dir, "--steps", "4")
	mustRun(t, train...)
	before := lmBytes(t, model)
	for _, c := range []struct {
		status int
		want   string
		flags  []string
	}{
		{2, "--hidden must be", []string{"--hidden", "0"}},
		{2, "from 1 to 2048", []string{"--filters", "2000000000"}},
		{2, "odd number", []string{"--window", "10"}},
		{2, "dropout rate is 1", []string{"--dropout", "1"}},
		{2, "leave out --embedding", []string{"--vectors", vectors, "--embedding", "5"}},
		{2, "would overwrite", []string{"--vectors", vectors, "-o", vectors}},
		{1, "short: line 2", []string{"--vectors", writeFile(t, "short", "rose 1 2\nfell 1")}},
		{1, "no word that the questions use", []string{"--vectors", writeFile(t, "french", "tulipe 1 2")}},
		{1, "16.question: malformed data: no line holds @placeholder", []string{"--valid", clozeFolder(t, "")}},
		{1, "diverged", []string{"--optimizer", "sgd", "--rate", "1e38", "--clip", "0"}},
	} {
		mustFail(t, c.status, c.want, slices.Concat(train, c.flags)...)
	}
	withStory := func(verb, answer string) string { return clozeFolder(t, fmt.Sprintf(clozeStory, verb, answer)) }
	for want, path := range map[string]string{
		"absent":             "absent",
		"no .question files": filepath.Dir(dir),
		"16.question: unusable data: training and scoring need": withStory("rose", ""),
		"16.question: line 7: malformed data":                   withStory("rose", "Acme"),
		"line 5: malformed data: it is not UTF-":                withStory("ros\xe9", "@entity5"),
		"cut: line 10":                                          writeFile(t, "cut", clozeBook+"1 Tom ran .\n2 Ann"),
	} {
		mustFail(t, 1, want, "cloze", "train", path, "-o", model)
		mustFail(t, 1, want, "cloze", "eval", path, "--model", model)
	}
	if !bytes.Equal(lmBytes(t, model), before) {
		t.Error("a failed command changed the model")
	}
	mustFail(t, 1, "not an evenness model", "cloze", "eval", dir, "--model", vectors)
	mustFail(t, 1, "standard input: malformed data", "cloze", "answer", "--model", model)
	mustFail(t, 2, "top must be", "cloze", "answer", dir, "--model", model, "--top", "0")
}
