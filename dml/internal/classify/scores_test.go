package classify

import (
	"slices"
	"testing"

	"github.com/evenness/evenness/asm"
)

func TestScorePredictions(t *testing.T) {
	var predictions []Prediction
	for i, label := range []string{"a", "a", "b", "a", "c"} {
		guess := Guess{Label: label, Confidence: 0.9 - 0.1*float64(i)}
		predictions = append(predictions, Prediction{Guess: guess})
	}
	s := Score(predictions, [][]string{{"a"}, {"b"}, {"c", "b"}, {"a"}, nil}, nil)
	// F1 is 4/5 for a and 2/3 for b. The gaps in confidence are 0.1, 0.8, 0.3 and 0.4.
	got, want := []float64{s.Accuracy, s.MacroF1, s.CalibrationError}, []float64{0.75, (0.8 + 2.0/3) / 2, 0.4}
	confusions := []Confusion{{Actual: "b", Predicted: "a", Rows: 1}}
	if asm.SquaredDistance(got, want) > 1e-20 || s.Rows != 4 || !slices.Equal(s.Confusions, confusions) {
		t.Errorf("got %+v", s)
	}
	if len(s.Coverage) != 4 || s.Coverage[2] != (Coverage{Share: 0.5, Confidence: 0.8, Accuracy: 0.5}) {
		t.Errorf("the coverage is %+v", s.Coverage)
	}
}

func TestScoreSetsOfTags(t *testing.T) {
	var predictions []Prediction
	for _, tags := range [][]string{{"a", "b"}, {"a"}, {}, {"c"}} {
		p := Prediction{Guess: Guess{Label: "a"}, Tags: []Guess{}}
		for _, tag := range tags {
			p.Tags = append(p.Tags, Guess{Label: tag})
		}
		predictions = append(predictions, p)
	}
	s := Score(predictions, [][]string{{"a", "b"}, {"a", "b"}, {"a"}, nil}, map[string]int{"a": 9, "b": 2, "c": 1})
	// Of 5 tags, 3 are found, and 1 is given wrongly. F1 is 4/5 for a, 2/3 for b and 0 for c.
	got, want := []float64{s.MicroF1, s.MacroF1, s.HeadF1, s.TailF1}, []float64{6.0 / 9, (0.8 + 2.0/3) / 3, 0.8, 0.5}
	if !(asm.SquaredDistance(got, want) < 1e-20) {
		t.Errorf("got %v, want %v", got, want)
	}
}
