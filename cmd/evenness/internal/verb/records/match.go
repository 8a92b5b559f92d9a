// Package records holds the verb that matches records.
package records

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/input"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/load"
	"github.com/evenness/evenness/dml/match"
)

// Match is the verb "match".
var Match = &cli.Verb{
	Name:    "match",
	Summary: "Find the duplicates in a table of records, or link two tables",
	Details: `It needs no labels. It compares the rows column by column, and chooses its threshold
from the data. Of one file it gives each row a cluster. Of two files, or with
--candidates, it lists the pairs that match.

To improve it, write the least certain pairs with --review, put 1 or 0 under "match",
and run again with that file as --pairs.`,
	Example: `evenness match customers.csv -o clusters.csv --review unsure.csv
evenness match ours.csv theirs.csv --pairs known.csv -o matches.csv --save products.matcher
evenness match new.csv theirs.csv --model products.matcher --one-to-one`,
	Args: []string{"FILE", "[OTHER]"},
	FlagGroups: []cli.FlagGroup{
		{Heading: "Flags", Names: []string{"o", "explain", "one-to-one", "candidates", "save", "model"}},
		{Heading: "Judged pairs", Names: []string{"pairs", "review", "review-size", "first-row"}},
		{Heading: "Scoring", Names: []string{"truth", "label"}},
		{Heading: "Reading the files", Names: []string{"columns", "ignore", "id", "header"}},
		{Heading: "A pretrained encoder", Names: []string{"encoder", "fine-tune", "keep-tuned"}},
	},
	Setup: func(flags *flag.FlagSet) cli.Action {
		f := new(matchFlags)
		cli.BorrowFlags(flags, func(all *flag.FlagSet) {
			f.Flags = input.AddFlags(all)
			f.AddPairsFlags(all)
			f.Encoder.Add(all, "compare the rows' meaning too, by a pretrained encoder")
			all.Lookup("id").Usage = "the `COLUMN` that names each row; for two files, two with a comma between them"
			all.Lookup("label").Usage = "the `COLUMN` that holds each row's true cluster, to score against"
		}, "group", "time", "text", "categorical", "labels", "label-separator", "fill-missing", "pairs",
			"query-prefix", "document-prefix")
		flags.StringVar(&f.output, "o", "",
			"write the rows with their clusters, or the matching pairs, to a CSV `FILE`")
		flags.BoolVar(&f.explain, "explain", false, "say in that file, and in JSON, why each pair matched")
		flags.BoolVar(&f.opts.OneToOne, "one-to-one", false, "give each row at most one match")
		flags.StringVar(&f.candidates, "candidates", "", "judge only the pairs in this `FILE`; any verdicts in it "+
			"are used only to score the result")
		flags.StringVar(&f.save, "save", "", "save the matcher as `MODEL`, for new records")
		flags.StringVar(&f.model, "model", "", "use the `MODEL` that --save wrote, and learn nothing")
		flags.Func("pairs", "a `FILE` of judged pairs: two rows' ids or numbers a line, and 1 if they match or 0 if "+
			"not; may be repeated", func(path string) error { f.pairs = append(f.pairs, path); return nil })
		flags.StringVar(&f.review, "review", "", "write the least certain pairs to a `FILE` that --pairs reads")
		flags.IntVar(&f.reviewSize, "review-size", 20, "the `NUMBER` of those pairs")
		flags.StringVar(&f.truth, "truth", "", "score against a `FILE` of each row's id and true cluster, or, "+
			"where pairs are listed, of the true pairs")
		flags.BoolVar(&f.opts.FineTune, "fine-tune", false,
			"train the encoder on the judged pairs, which takes minutes")
		flags.BoolVar(&f.opts.KeepTuned, "keep-tuned", false, "keep the tuned encoder even if it gains nothing")
		return f.run
	},
}

type matchFlags struct {
	*input.Flags
	opts match.Options

	output, review, save     string
	candidates, model, truth string
	pairs                    []string
	explain                  bool
	reviewSize               int
}

// A matching is the tables with what was found in them.
type matching struct {
	left, right *load.Records // the same, if there is one
	*match.Result
}

func (f *matchFlags) run(ctx context.Context, env *cli.Env, args []string) (err error) {
	if err := f.check(env, args); err != nil {
		return err
	}
	if f.model != "" {
		if f.opts.Matcher, err = match.Load(f.model); err != nil {
			return err
		}
	}
	var m matching
	if m.left, m.right, err = f.readTables(env, args); err != nil {
		return err
	}
	score, err := f.readSettings(ctx, env, m)
	if err != nil {
		return err
	}
	var bar *term.Progress
	var latest string
	f.opts.Progress = func(stage string, done, total int) {
		if stage != latest {
			if bar != nil {
				bar.Clear()
			}
			bar, latest = term.NewProgress(env.Stderr, stage), stage
		}
		bar.Count(done, total)
	}
	m.Result, err = match.Find(ctx, m.left.Table, m.other(), f.opts)
	if bar != nil {
		bar.Clear()
	}
	if err != nil {
		return err
	}
	env.Notef("compared: %s", describeColumns(m.Matcher.Compared(), m.left != m.right))
	if len(m.Overruled) > 0 {
		env.Warnf("verdicts that are not followed, since others or --one-to-one contradict them: %d; "+
			"the first is on %.40q and %.40q",
			len(m.Overruled), nameOf(m.left, m.Overruled[0].A), nameOf(m.right, m.Overruled[0].B))
	}
	if err := f.write(m); err != nil {
		return err
	}
	s := f.summarize(m)
	if score != nil {
		s.Scores = score(m.Result)
	}
	return env.Result(s, s.print)
}

// other returns the second table, or nil.
func (m matching) other() *data.Table {
	if m.left == m.right {
		return nil
	}
	return m.right.Table
}

func (f *matchFlags) check(env *cli.Env, args []string) error {
	err := env.RefuseIgnored(
		cli.Ignored(f.model != "", "with --model, which is used as it is", "encoder", "fine-tune", "columns", "ignore"),
		cli.Ignored(!env.Given("encoder"), "without --encoder", "fine-tune"),
		cli.Ignored(f.pairs == nil, "without --pairs", "fine-tune"),
		cli.Ignored(!f.opts.FineTune, "without --fine-tune", "keep-tuned"),
		cli.Ignored(f.review == "", "without --review", "review-size"),
		cli.Ignored(f.output == "" && !env.JSON, "without -o or --json", "explain"),
		cli.Ignored(f.pairs == nil && f.candidates+f.truth == "", "without a file of pairs", "first-row"),
		cli.Ignored(len(args) > 1 || f.candidates != "" || f.truth != "", "except to the clusters of one file, "+
			"in place of --truth", "label"))
	if err != nil {
		return err
	}
	if len(args) > 1 && (input.SameFile(args[0], args[1]) || args[0] == args[1]) {
		return cli.Usagef("every row would match itself; to find the duplicates in %s, name it once", args[0])
	}
	used := slices.Concat(args, f.pairs, []string{f.candidates, f.truth, f.model})
	for _, path := range []string{f.output, f.review, f.save} {
		if path == "" {
			continue
		} else if slices.Contains(used, path) {
			return cli.Usagef("%s is named twice, and would be overwritten; choose another name", path)
		} else if err := cli.CheckOutput(path, used...); err != nil {
			return err
		}
		used = append(used, path)
	}
	return cli.MustBePositive(env, map[string]float64{"review-size": float64(f.reviewSize)})
}

func (f *matchFlags) readTables(env *cli.Env, paths []string) (left, right *load.Records, err error) {
	var tables []*load.Records
	verbatim := f.Roles
	verbatim.Verbatim = true
	for _, path := range paths {
		var r *load.Records
		if path == "-" {
			r, err = load.ReadRecords(env.Stdin, "standard input", verbatim)
		} else {
			r, err = load.RecordsFile(path, verbatim)
		}
		if err != nil {
			return nil, nil, err
		}
		tables = append(tables, r)
	}
	if err := load.ChooseColumns(f.Roles, tables...); err != nil {
		return nil, nil, err
	}
	for _, r := range tables {
		if m := f.opts.Matcher; m != nil && m.Pick(r.Written) != nil {
			r.Texts, r.LeftOut = m.Pick(r.Written), nil
		}
		input.PrintNotes(env, r.Table)
	}
	return tables[0], tables[len(tables)-1], nil
}

// readSettings completes the options, and returns the function that scores the result, or nil.
func (f *matchFlags) readSettings(
	ctx context.Context, env *cli.Env, m matching,
) (score func(*match.Result) *match.Scores, err error) {
	var known []data.Pair
	var notes []string
	if f.candidates != "" {
		f.opts.Candidates, known, notes, err = load.Candidates(f.candidates, m.left.Table, m.other(), f.PairsBase)
		if err == nil && f.opts.Candidates == nil {
			err = fmt.Errorf(`%s: its column of verdicts is empty; remove it, or call it "match"`, f.candidates)
		}
		if !slices.ContainsFunc(known, func(p data.Pair) bool { return !p.Similar }) {
			known = nil // It may be a list without verdicts.
		}
	}
	readPairs := func(path string) (pairs []data.Pair) {
		var more []string
		if err == nil {
			pairs, more, err = load.Pairs(path, m.left.Table, m.other(), f.PairsBase)
		}
		notes = append(notes, more...)
		return pairs
	}
	for _, path := range f.pairs {
		f.opts.Pairs = append(f.opts.Pairs, readPairs(path)...)
	}
	clusters := m.left.Labels
	if f.truth != "" && (m.other() != nil || f.candidates != "") {
		known = readPairs(f.truth)
	} else if f.truth != "" && err == nil {
		clusters, err = load.Clusters(f.truth, m.left.Table)
	}
	for _, note := range notes {
		env.Notef("%s", input.OptionsToFlags(note))
	}
	if err != nil {
		return nil, err
	}
	if known != nil || clusters != nil {
		score = func(r *match.Result) *match.Scores {
			s := new(match.Scores)
			if known != nil {
				*s = r.ScorePairs(known)
			} else {
				*s = r.ScoreClusters(clusters)
			}
			return s
		}
	}
	if f.reviewMayHoldVerdicts(m) {
		return nil, fmt.Errorf("%s may hold verdicts, which --review would overwrite; choose another name", f.review)
	}
	if f.model == "" {
		f.opts.Encoder, err = f.Encoder.Load(ctx, env)
	}
	return score, err
}

// reviewMayHoldVerdicts reports whether the file for --review exists, and is not a list yet to be judged.
func (f *matchFlags) reviewMayHoldVerdicts(m matching) bool {
	if info, err := os.Stat(f.review); err != nil || !info.Mode().IsRegular() {
		return false
	}
	text, err := os.ReadFile(f.review)
	words := strings.Fields(strings.ReplaceAll(string(text), ",", " "))
	if err == nil && (len(words) == 0 || slices.Equal(words, reviewHeadings)) {
		return false
	}
	judged, _, err := load.Pairs(f.review, m.left.Table, m.other(), f.PairsBase)
	return judged != nil || err != nil
}
