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

// AddFlags declares the flags of a comparison among the known methods. defaults and trials are the
// defaults of --methods and --trials.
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
			name = strings.TrimSpace(name)
			switch {
			case name == "all":
				chosen = slices.Clone(known)
			case name != "" && !slices.Contains(known, name):
				return fmt.Errorf("there is no %q; choose from %s", name, strings.Join(known, ", "))
			case name != "" && !slices.Contains(chosen, name):
				chosen = append(chosen, name)
			}
		}
		f.Methods = chosen
		if len(chosen) == 0 {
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

// Print prints a comparison in the chosen format: result as JSON, rows as CSV, or the tables of p.
// It warns of each method that failed.
func (f *Flags) Print(env *cli.Env, result any, rows []compare.Row, p *page.Page) error {
	for _, row := range rows {
		if row.Failure != "" {
			env.Warnf("%s has no result: %s", row.Method, row.Failure)
		}
	}
	switch *f.format {
	case "markdown":
		return env.Result(result, p.Markdown)
	case "csv":
		return env.Result(result, func(w io.Writer) { writeCSV(w, rows) })
	}
	return env.Result(result, p.Text)
}

// WritePage writes p as an HTML file, and says so.
func WritePage(env *cli.Env, path string, p *page.Page) error {
	err := atomicfile.Write(path, p.HTML)
	if err == nil {
		env.Notef("wrote %s", path)
	}
	return err
}

// mostSeries is the greatest number of methods that a reader can tell apart in one chart.
const mostSeries = 6

// Highlights returns the rows to draw: those of uer, none and euclidean, and then the ones of
// greatest merit.
func Highlights(rows []compare.Row, merit func(compare.Row) float64) []compare.Row {
	rows = slices.DeleteFunc(slices.Clone(rows), func(row compare.Row) bool { return row.Failure != "" })
	priority := map[string]int{"uer": 3, "none": 2, compare.Euclidean: 1}
	slices.SortStableFunc(rows, func(a, b compare.Row) int {
		return cmp.Or(priority[b.Method]-priority[a.Method], cmp.Compare(merit(b), merit(a)))
	})
	return rows[:min(len(rows), mostSeries)]
}
