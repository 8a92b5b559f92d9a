package ablation

import (
	"errors"
	"strings"
	"testing"

	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/lstm"
	"github.com/evenness/evenness/lstm/lm"
)

func setUp(t *testing.T) (study *tune.Study, text, other *lm.Text, model lm.Options) {
	study, studyErr := tune.Open("", tune.Shard{})
	text, textErr := lm.NewText(strings.Repeat("one two three\n", 10))
	other, otherErr := lm.NewText("three two one\n")
	if err := errors.Join(studyErr, textErr, otherErr); err != nil {
		t.Fatal(err)
	}
	return study, text, other, lm.Options{
		Hidden: 4, Layers: 1, Batch: 2, Unroll: 4, Training: lstm.Options[float32]{Steps: 2},
	}
}

func TestTrialsAreReusedOnlyForTheSameDataAndSettings(t *testing.T) {
	study, text, other, model := setUp(t)
	wider, longer := model, model
	wider.Hidden, longer.Training.Steps = 5, 3
	for _, c := range []struct {
		name   string
		test   *lm.Text
		model  lm.Options
		trains bool
	}{
		{"the first comparison", text, model, true},
		{"the same again", text, model, false},
		{"another test text", other, model, true},
		{"another shape", text, wider, true},
		{"more steps", text, longer, true},
	} {
		trained := false
		opts := Options{Trials: 1, Seeds: 1, Progress: func(int, int, string) { trained = true }}
		rows, err := LanguageModel(t.Context(), study, text, text, c.test, c.model, opts)
		if err != nil || len(rows) != 2 || trained != c.trains {
			t.Errorf("%s: %d rows and the error %v; trained is %v, want %v", c.name, len(rows), err, trained, c.trains)
		}
	}
}

func TestBadArgumentsAreRefused(t *testing.T) {
	study, text, _, model := setUp(t)
	_, err := LanguageModel(t.Context(), study, text, nil, text, model, Options{})
	if !errors.Is(err, lstm.ErrData) {
		t.Errorf("without validation data: %v", err)
	}
	_, err = LanguageModel(t.Context(), study, text, text, text, model, Options{Penalties: []string{"itml"}})
	if !errors.Is(err, lstm.ErrOptions) {
		t.Errorf("with a method that is no penalty: %v", err)
	}
}
