// Package comparison holds the flags and the tables that compare, lm compare and cloze compare share.
package comparison

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/options"
	"github.com/evenness/evenness/cmd/evenness/internal/page"
	"github.com/evenness/evenness/dml/tune/compare"
	"github.com/evenness/evenness/internal/atomicfile"
)

// Flags are those that compare, lm compare and cloze compare share.
type Flags struct {
	Study         *options.StudyFlags
	Methods       []string
	Trials, Seeds int
	format        *string
	HTML          string
}

func AddFlags(flags *flag.FlagSet, known, defaults []string, trials int) *Flags {
	f := &Flags{Study: options.AddStudyFlags(flags)}
	usage := "the `NAMES` to compare, with commas: all, or some of " + strings.Join(known, ", ")
	if len(defaults) < len(known) {
		usage += " (default " + strings.Join(defaults, ",") + ")"
	}
	f.Methods = defaults
	var chosen []string
	flags.Func("methods", usage, func(list string) error {
		for name := range strings.SplitSeq(strings.ToLower(list), ",") {
			switch name = strings.TrimSpace(name); {
			case name == "all":
				chosen = slices.Clone(known)
			case name != "" && !slices.Contains(known, name):
				return fmt.Errorf("there is no %q; choose from %s", name, strings.Join(known, ", "))
			case name != "" && !slices.Contains(chosen, name):
				chosen = append(chosen, name)
			}
		}
		if f.Methods = chosen; len(chosen) == 0 {
			return errors.New("it needs at least one name")
		}
		return nil
	})
	flags.IntVar(&f.Trials, "trials", trials, "try `N` settings for each method")
	flags.IntVar(&f.Seeds, "seeds", compare.DefaultSeeds, "train each method's best settings `N` times")
	f.format = cli.Choice(flags, "format", "text", "the `FORMAT` of the tables", "text", "markdown", "csv", "json")
	flags.StringVar(&f.HTML, "html", "", "also write the tables, with pictures, to `FILE`")
	return f
}

// Check refuses flags that cannot work, before any long work is done.
func (f *Flags) Check(env *cli.Env, inputs ...string) error {
	if min(f.Trials, f.Seeds) < 1 || max(f.Trials, f.Seeds) > compare.MaxRepeats {
		return cli.Usagef("--trials and --seeds must be between 1 and %d", compare.MaxRepeats)
	}
	if env.JSON && env.Given("format") && *f.format != "json" {
		return cli.Usagef("--json and --format %s ask for different things; leave one out", *f.format)
	}
	env.JSON = env.JSON || *f.format == "json"
	if f.HTML == "" {
		return nil
	}
	return cli.CheckOutput(f.HTML, inputs...)
}

// Print prints a comparison. result is its JSON.
func (f *Flags) Print(env *cli.Env, result any, rows []compare.Row, p *page.Page) error {
	for _, row := range rows {
		if row.Failure != "" {
			env.Warnf("%s has no result: %s", row.Method, row.Failure)
		}
	}
	return env.Result(result, map[string]func(io.Writer){
		"text": p.Text, "markdown": p.Markdown, "csv": func(w io.Writer) { writeCSV(w, rows) },
	}[*f.format])
}

func WritePage(env *cli.Env, path string, p *page.Page) error {
	err := atomicfile.Write(path, p.HTML)
	if err == nil {
		env.Notef("wrote %s", path)
	}
	return err
}

// mostSeries is as many methods as one chart can tell apart.
const mostSeries = 6

// Highlights returns the rows to draw: uer, none, and then those with the most of a figure.
func Highlights(rows []compare.Row, merit func(compare.Row) float64) []compare.Row {
	rows = slices.DeleteFunc(slices.Clone(rows), func(row compare.Row) bool { return row.Failure != "" })
	first := map[string]int{"uer": 3, "none": 2, compare.Euclidean: 1}
	slices.SortStableFunc(rows, func(a, b compare.Row) int {
		return cmp.Or(first[b.Method]-first[a.Method], cmp.Compare(merit(b), merit(a)))
	})
	return rows[:min(len(rows), mostSeries)]
}
