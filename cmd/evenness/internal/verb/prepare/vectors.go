// Package prepare holds the verbs that make features for fit: those of vectors, and temporal.
package prepare

import (
	"context"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/input"
	"github.com/evenness/evenness/cmd/evenness/internal/options"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/wordvec"
	"github.com/evenness/evenness/internal/atomicfile"
)

// VectorsTrain is the verb "vectors train".
var VectorsTrain = &cli.Verb{
	Name:    "vectors train",
	Summary: "Learn word vectors from plain text, by skip-gram with negative sampling",
	Details: `Each line is a text, and - is standard input. The output is word2vec's text format,
for fit --vectors and cloze train --vectors. To learn from a table's own text, use
fit --train-vectors.`,
	Example:  "evenness vectors train news.txt books.txt -o vectors.txt",
	Args:     []string{"TEXT..."},
	Required: []string{"o"},
	Setup: func(flags *flag.FlagSet) cli.Action {
		var opts wordvec.Options
		output := flags.String("o", "", "the `FILE` to write")
		flags.IntVar(&opts.Width, "width", 100, "the `NUMBER` of values in a vector")
		flags.IntVar(&opts.Window, "window", 5, "the most `WORDS` on each side that count as near")
		flags.IntVar(&opts.MinCount, "min-count", 5, "leave out words that occur under `N` times")
		flags.IntVar(&opts.Epochs, "epochs", 5, "the `NUMBER` of passes over the text")
		flags.Uint64Var(&opts.Seed, "seed", 0, "the random `SEED`")
		return func(ctx context.Context, env *cli.Env, args []string) error {
			if min(opts.Width, opts.Window, opts.MinCount, opts.Epochs) < 1 {
				return cli.Usagef("--width, --window, --min-count and --epochs must be at least 1")
			}
			if err := cli.CheckOutput(*output, args...); err != nil {
				return err
			}
			var lines []string
			for _, path := range args {
				more, err := readLines(env, path)
				if err != nil {
					return err
				}
				lines = append(lines, more...)
			}
			vectors, err := options.TrainVectors(ctx, env, len(lines), func(i int) string { return lines[i] }, opts)
			if err == nil {
				err = atomicfile.Write(*output, vectors.Write)
			}
			if err != nil {
				return err
			}
			result := map[string]any{"output": *output, "words": len(vectors.Words), "width": opts.Width}
			return env.Result(result, func(w io.Writer) {
				fmt.Fprintf(w, "Wrote vectors for %s to %s\n",
					term.Count(len(vectors.Words), "word"), term.Escape(*output))
			})
		}
	},
}

// maxVectorText is the size in bytes of the largest file that word vectors are learned from.
const maxVectorText = 1 << 30

// readLines returns the lines of a UTF-8 file, or of standard input for "-".
func readLines(env *cli.Env, path string) ([]string, error) {
	r, size := env.Stdin, int64(0)
	if path == "-" {
		path = "standard input"
	} else {
		f, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		if info, err := f.Stat(); err == nil {
			size = info.Size()
		}
		r = f
	}
	var contents strings.Builder
	if size <= maxVectorText {
		var err error
		if size, err = io.Copy(&contents, io.LimitReader(r, maxVectorText+1)); err != nil {
			return nil, err
		}
	}
	if size > maxVectorText {
		return nil, fmt.Errorf("%s may have at most %d GiB; split it into several files", path, maxVectorText>>30)
	}
	lines := strings.Split(contents.String(), "\n")
	if i := slices.IndexFunc(lines, func(line string) bool { return !utf8.ValidString(line) }); i >= 0 {
		return nil, fmt.Errorf(
			"%s: line %d is not UTF-8; unpack an archive, or convert it with iconv -f ENCODING -t UTF-8", path, i+1)
	}
	return lines, nil
}

// VectorsEval is the verb "vectors eval".
var VectorsEval = &cli.Verb{
	Name:     "vectors eval",
	Summary:  "Correlate word vectors' cosines with ratings of similarity",
	Details:  "RATINGS is a table of two words and a number, as WordSim-353 and SimLex-999 are.",
	Example:  "evenness vectors eval wordsim353.tsv --vectors vectors.txt",
	Args:     []string{"RATINGS"},
	Required: []string{"vectors"},
	Setup: func(flags *flag.FlagSet) cli.Action {
		path := flags.String("vectors", "", "the GloVe or word2vec `FILE`")
		return func(ctx context.Context, env *cli.Env, args []string) error {
			ratings, source, err := readRatings(env, args[0])
			if err != nil {
				return err
			}
			vectors, err := wordvec.Load(ctx, *path, nil)
			if err != nil {
				return err
			}
			spearman, covered := vectors.Correlate(ratings)
			if covered == 0 {
				return fmt.Errorf("%s has vectors for both words of none of the %d pairs in %s",
					*path, len(ratings), source)
			}
			result := map[string]any{"spearman": spearman, "covered": covered, "pairs": len(ratings)}
			return env.Result(result, func(w io.Writer) {
				fmt.Fprintf(w, "Spearman's correlation is %.3f, on the %d of %d pairs whose words have vectors.\n",
					spearman, covered, len(ratings))
			})
		}
	},
}

// readRatings reads a table of two words and a number. source names it in messages.
func readRatings(env *cli.Env, path string) (ratings []wordvec.Rating, source string, err error) {
	in := input.Flags{Roles: data.ReadOptions{Categorical: []string{"1", "2"}, Columns: []string{"3"}}, Quiet: true}
	t, err := in.Read(env, path, nil, data.LabelsOptional)
	if err != nil {
		return nil, "", err
	}
	if len(t.Categories) != 2 || t.Numbers == nil {
		return nil, "", fmt.Errorf("%s: each row must be two words and a number", t.Source)
	}
	ratings = make([]wordvec.Rating, t.Len())
	for i := range ratings {
		ratings[i] = wordvec.Rating{
			A: t.Categories[0].Values[i], B: t.Categories[1].Values[i], Score: float64(t.Numbers.At(i, 0)),
		}
		if math.IsNaN(ratings[i].Score) || math.IsInf(ratings[i].Score, 0) {
			return nil, "", fmt.Errorf("%s: the rating is missing or infinite", t.Where(i))
		}
	}
	return ratings, t.Source, nil
}
