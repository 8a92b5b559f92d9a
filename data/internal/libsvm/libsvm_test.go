package libsvm

import (
	"strings"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/tabletest"
)

func TestRead(t *testing.T) {
	zero, one := &data.Schema{Numbers: 3, Base: data.ZeroBased}, &data.Schema{Numbers: 3, Base: data.OneBased}
	for _, c := range []struct {
		name, text string
		model      *data.Schema
		want       string
	}{
		{"untidy", "# made by hand\n1 qid:4 3:3 1:1 # 2:9\n\n+1\t2:2\r\n1.0\n", nil,
			`y["1" "1" "1"] [[1 0 3] [0 2 0] [0 0 0]]`},
		{"zero-based", "a 0:1\nb 1:2\n", nil, `y["a" "b"] [[1 0] [0 2]]`},
		{"large and several labels", "9007199254740993 1:1\n2,+3 1:1\n", nil, `y["9007199254740993" "2|3"] [[1] [1]]`},
		{"no labels", "1:5\n", nil, "[[5]]"},
		{"zero-based, without index 0, and narrow", "1 1:5\n", zero, `y["1"] [[0 5 0]]`},
		{"one-based and narrow", "1 1:5\n", one, `y["1"] [[5 0 0]]`},
		{"wider than the model", "1 3:5 4:6\n2 9:1\n", one, `y["1" "2"] [[0 0 5] [0 0 0]]`},
		{"a model from another format", "1 0:5\n", &data.Schema{Numbers: 2}, `y["1"] [[5 0]]`},
	} {
		table, err := Read(strings.NewReader(c.text), "a.svm",
			data.ReadOptions{Schema: c.model, Labels: data.LabelsOptional})
		tabletest.Check(t, c.name, table, err, c.want)
		if !Detect([]byte(c.text)) && c.name != "no labels" {
			t.Errorf("%s is not detected", c.name)
		}
	}
}

func TestBadFiles(t *testing.T) {
	for text, kind := range map[string]error{
		"1 2:x": data.ErrFormat, "1 -2:1": data.ErrFormat, "1 2": data.ErrFormat, "1 2:1 2:1": data.ErrFormat,
		"2:1":            data.ErrFormat,
		"1 5000000000:1": data.ErrLimit, "1 99999999999999999999999:1": data.ErrLimit, "1 0:1": data.ErrColumns,
	} {
		_, err := Read(strings.NewReader("1 1:1\n"+text), "a.svm",
			data.ReadOptions{Schema: &data.Schema{Numbers: 3, Base: data.OneBased}})
		tabletest.CheckError(t, text, err, kind, "a.svm: line 2")
	}
}

func TestOtherTextIsNotDetected(t *testing.T) {
	for _, text := range []string{"label,u\na,1\n", "a\tmeet at 12:30\n", "a,5,2024-01-01 12:30\n", "1 2 3\n", ""} {
		if Detect([]byte(text)) {
			t.Errorf("%q is taken for LIBSVM", text)
		}
	}
}
