package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var program = &Program{Name: "prog", Summary: "A test.", Verbs: []*Verb{
	{
		Name: "fit", Summary: "Fit it", Example: "prog fit a -o b",
		Args: []string{"TRAIN", "[TEST]"}, Required: []string{"o"},
		Setup: func(flags *flag.FlagSet) Action {
			out := flags.String("o", "", "the `FILE` to write")
			rate := flags.Float64("rate", 0.5, "a rate")
			fast := flags.Bool("fast", false, "hurry")
			loss := Choice(flags, "loss", "nca", "the loss", "nca", "pair")
			return func(_ context.Context, env *Env, args []string) error {
				return env.Result(map[string]any{"args": args}, func(w io.Writer) {
					fmt.Fprint(w, args, " ", *out, " ", *rate, *fast, " ", *loss, " ", env.Given("rate"))
				})
			}
		},
	},
	{Name: "lm train", Summary: "Fail", Setup: func(*flag.FlagSet) Action {
		return func(context.Context, *Env, []string) error { return errors.New("bad \x1b[2J label") }
	}},
}}

func TestCommandLines(t *testing.T) {
	for _, c := range []struct {
		line   string
		status int
		says   string // on standard output if the status is 0, and otherwise on standard error
	}{
		{"fit a -o b", 0, "[a] b 0.5 false nca false"},
		{"fit --o=b -fast a -rate -1 - --loss PAIR", 0, "[a -] b -1 true pair true"},
		{"fit -o b -- --fast", 0, "[--fast] b"},
		{"fit a -o b --json", 0, `{"args":["a"]}` + "\n"},
		{"help", 0, "lm train  Fail"},
		{"help lm", 0, "lm train"},
		{"help fit", 0, "Usage: prog fit TRAIN [TEST] -o FILE"},
		{"fit -h", 0, "the loss: nca, pair (default nca)"},
		{"", 2, "Verbs:"},
		{"fti", 2, "did you mean fit?"},
		{"--json fit", 2, "verb must come before"},
		{"lm", 2, "needs one of: train"},
		{"lm trian", 2, "did you mean lm train?"},
		{"fit -o b", 2, "TRAIN is missing"},
		{"fit a", 2, "-o FILE is missing"},
		{"fit a b c -o d", 2, `unexpected argument "c"`},
		{"fit a -o", 2, "-o needs a value"},
		{"fit a --rat 1", 2, "did you mean --rate?"},
		{"fit a --rate 0,5", 2, "such as 0.5"},
		{"fit a --rate NaN", 2, "finite"},
		{"fit a --loss pairs", 2, "did you mean pair?"},
		{"lm train", 1, `prog lm train: bad \x1b[2J label`},
	} {
		var stdout, stderr strings.Builder
		status := program.Run(t.Context(), strings.Fields(c.line), nil, &stdout, &stderr)
		said, other := stdout.String(), stderr.String()
		if c.status != 0 {
			said, other = other, said
		}
		if status != c.status || !strings.Contains(said, c.says) || other != "" {
			t.Errorf("%q: status %d, %q and %q; want status %d and %q", c.line, status, said, other, c.status, c.says)
		}
	}
}

func TestJSON(t *testing.T) {
	type inner struct {
		Tail float64 `json:"tail"`
	}
	var got strings.Builder
	err := writeJSON(&got, struct {
		inner
		Rates  []float32 `json:"rates"`
		None   []int     `json:"none"`
		Absent *inner    `json:"absent,omitempty"`
		Hidden int       `json:"-"`
		Label  string
	}{inner: inner{math.NaN()}, Rates: []float32{0.1, float32(math.Inf(1))}, Label: "é\x1b\u009b\u202e"})
	want := `{"tail":null,"rates":[0.1,null],"none":[],"Label":"é\u001b\u009b\u202e"}` + "\n"
	if err != nil || got.String() != want {
		t.Errorf("got %q, %v", got.String(), err)
	}
}

func TestCheckOutput(t *testing.T) {
	dir := t.TempDir()
	input := filepath.Join(dir, "in.csv")
	if err := os.WriteFile(input, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for output, says := range map[string]string{
		dir + "/./in.csv": "overwrite", dir: "is a folder", dir + "/absent/out": "no folder",
	} {
		if err := CheckOutput(output, "", input); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%s: got %v, want %q", output, err, says)
		}
	}
	if err := errors.Join(CheckOutput(filepath.Join(dir, "out"), input), CheckOutput(input, "-")); err != nil {
		t.Error(err)
	}
}

func TestHelpGroupsVerbs(t *testing.T) {
	p := &Program{Name: "prog", Verbs: slices.Concat(
		Group("Learn", &Verb{Name: "fit", Summary: "Fit it"}, &Verb{Name: "tune", Summary: "Tune it"}),
		Group("Write", &Verb{Name: "lm sample", Summary: "Sample it"}),
	)}
	for line, want := range map[string]string{
		"help":    "\nLearn:\n  fit        Fit it\n  tune       Tune it\n\nWrite:\n  lm sample  Sample it\n\n",
		"help lm": "[FLAGS]\n\nWrite:\n  lm sample  Sample it\n\n",
	} {
		var out strings.Builder
		p.Run(t.Context(), strings.Fields(line), nil, &out, &out)
		if !strings.Contains(out.String(), want) {
			t.Errorf("%s printed %q, want %q", line, out.String(), want)
		}
	}
}

func TestHelpGroupsFlags(t *testing.T) {
	verb := *program.Verbs[0]
	verb.FlagGroups = []FlagGroup{
		{"Flags", []string{"rate", "o"}}, {"Empty", []string{"absent"}}, {"Training", []string{"rate", "loss"}},
	}
	var out strings.Builder
	(&Program{Verbs: []*Verb{&verb}}).Run(t.Context(), []string{"fit", "-h"}, nil, &out, &out)
	want := `
Flags:
  --rate FLOAT  a rate (default 0.5)
  -o FILE       the FILE to write

Training:
  --loss VALUE  the loss: nca, pair (default nca)

Other flags:
  --fast        hurry
  --json        print the result as one JSON object
`
	if !strings.HasSuffix(out.String(), want) {
		t.Errorf("got %s", out.String())
	}
}
