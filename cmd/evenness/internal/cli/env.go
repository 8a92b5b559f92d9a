package cli

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/internal/atomicfile"
)

// Env is a running verb's connection to the user. Results go to Stdout, and
// progress and warnings to Stderr.
type Env struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	JSON           bool // --json was given
	flags          *flag.FlagSet
}

// Given reports whether the named flag was on the command line.
func (e *Env) Given(name string) (given bool) {
	e.flags.Visit(func(f *flag.Flag) { given = given || f.Name == name })
	return given
}

// Declares reports whether the verb has the named flag.
func (e *Env) Declares(name string) bool { return e.flags.Lookup(name) != nil }

// A Rule says when some flags would have no effect.
type Rule struct {
	holds  bool
	reason string
	names  []string
}

// Ignored returns the rule that the named flags have no effect if a condition holds. reason
// completes the message "--flag does not apply", as in "without --valid".
func Ignored(condition bool, reason string, names ...string) Rule {
	return Rule{condition, reason, names}
}

// RefuseIgnored returns a usage error for the first flag that was given and that a rule says is ignored.
func (e *Env) RefuseIgnored(rules ...Rule) error {
	for _, rule := range rules {
		if i := slices.IndexFunc(rule.names, e.Given); rule.holds && i >= 0 {
			return Usagef("%s does not apply %s", dashed(rule.names[i]), rule.reason)
		}
	}
	return nil
}

// Result prints a verb's result, once: value as a JSON object under --json,
// with null for NaN and infinities, and otherwise what text writes.
func (e *Env) Result(value any, text func(w io.Writer)) error {
	w := bufio.NewWriter(e.Stdout)
	if !e.JSON {
		text(w)
	} else if err := writeJSON(w, value); err != nil {
		return err
	}
	return w.Flush()
}

// Notef prints a line on Stderr, with control characters escaped.
func (e *Env) Notef(format string, args ...any) {
	fmt.Fprintln(e.Stderr, term.EscapeLines(fmt.Sprintf(format, args...)))
}

// Warnf is Notef for something that the user should probably act on.
func (e *Env) Warnf(format string, args ...any) { e.Notef("warning: "+format, args...) }

// CheckOutput refuses an output path that is a folder, lies in a folder that
// does not exist, cannot be written, or is one of the inputs under any name. Empty inputs are
// ignored. A verb calls it before doing any work.
func CheckOutput(output string, inputs ...string) error {
	if output == "-" {
		return Usagef("the output must be a file, not standard output")
	}
	folder := filepath.Dir(output)
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return fmt.Errorf("cannot write %s: there is no folder %s; create it first", output, folder)
	}
	existing, err := os.Stat(output)
	if err != nil {
		return atomicfile.Check(output) // nothing there to lose
	}
	if existing.IsDir() {
		return Usagef("the output %s is a folder; name a file in it", output)
	}
	for _, input := range inputs {
		info, err := os.Stat(input)
		if input == "-" {
			info, err = os.Stdin.Stat()
		}
		if err == nil && info.Mode().IsRegular() && os.SameFile(existing, info) {
			return Usagef("the output %s would overwrite the input %s; choose another name", output, input)
		}
	}
	return atomicfile.Check(output)
}

// keepOutputApart sends the result to Stderr if the verb's output file is Stdout
// itself, so that a summary is never mixed into a model.
func (e *Env) keepOutputApart() {
	stdout, isFile := e.Stdout.(*os.File)
	if !isFile {
		return
	}
	ours, _ := stdout.Stat()
	null, _ := os.Stat(os.DevNull)
	for _, name := range []string{"o", "html"} {
		f := e.flags.Lookup(name)
		if f == nil {
			continue
		}
		output, err := os.Stat(f.Value.String())
		if err == nil && os.SameFile(ours, output) && !os.SameFile(null, output) {
			e.Stdout = e.Stderr
		}
	}
}

// Override sets *setting to a flag's value if the flag was given, so that flags win over a preset.
func Override[V any](env *Env, name string, setting *V, value V) {
	if env.Given(name) {
		*setting = value
	}
}

// MustBePositive refuses any of the named flags that was given a value of 0 or less. The library
// would take a 0 for its default.
func MustBePositive(env *Env, values map[string]float64) error {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if v := values[name]; env.Given(name) && !(v > 0) {
			return Usagef("--%s must be a positive number", name)
		}
	}
	return nil
}
