package reader

import (
	"context"
	"flag"
	"fmt"
	"io"
	"strings"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/data/cloze"
	"github.com/evenness/evenness/lstm/bidaf"
)

// Eval is the verb "cloze eval".
var Eval = &cli.Verb{
	Name:     "cloze eval",
	Summary:  "Measure a reader's accuracy on questions whose answers are known",
	Details:  "PATH is a folder of .question files, one such file, or a file of the Children's Book Test.",
	Example:  "evenness cloze eval news/test --model reader.model",
	Args:     []string{"PATH"},
	Required: []string{"model"},
	Setup:    func(flags *flag.FlagSet) cli.Action { return withReader(flags, evaluateReader) },
}

// Answer is the verb "cloze answer".
var Answer = &cli.Verb{
	Name:    "cloze answer",
	Summary: "Fill the blank in a question, and say how likely the answer is",
	Details: `PATH is a .question file, a folder of them, or a file of the Children's Book Test; without
it, standard input is read. A question needs only a line for the passage and a line with
@placeholder. Lines such as @entity1:Acme give the names.`,
	Example:  "evenness cloze answer story.question --model reader.model --top 3",
	Args:     []string{"[PATH]"},
	Required: []string{"model"},
	Setup: func(flags *flag.FlagSet) cli.Action {
		k := flags.Int("top", 1, "show the `N` likeliest entities")
		action := withReader(flags, func(ctx context.Context, env *cli.Env, model *bidaf.Model, set cloze.Set) error {
			return answerQuestions(ctx, env, model, set, *k)
		})
		return func(ctx context.Context, env *cli.Env, args []string) error {
			if err := cli.MustBePositive(env, map[string]float64{"top": float64(*k)}); err != nil {
				return err
			}
			if len(args) == 0 {
				args = []string{"-"}
			}
			return action(ctx, env, args)
		}
	},
}

// withReader declares --model, and returns the action that loads it, opens the
// questions that the first argument names, and calls do.
func withReader(flags *flag.FlagSet, do func(context.Context, *cli.Env, *bidaf.Model, cloze.Set) error) cli.Action {
	path := flags.String("model", "", "the reader's `MODEL`")
	return func(ctx context.Context, env *cli.Env, args []string) error {
		model, err := bidaf.Load(*path)
		if err != nil {
			return err
		}
		set, err := openQuestions(ctx, env, args[0])
		if err != nil {
			return err
		}
		return do(ctx, env, model, set)
	}
}

func evaluateReader(ctx context.Context, env *cli.Env, model *bidaf.Model, set cloze.Set) error {
	bar := term.NewProgress(env.Stderr, "scoring")
	score, err := model.Evaluate(ctx, set, bar.Count)
	bar.Clear()
	if err != nil {
		return err
	}
	if score.Unanswerable > 0 {
		env.Warnf("%d of %d questions count as wrong, because the passage never mentions the answer",
			score.Unanswerable, score.Questions)
	}
	return env.Result(score, func(w io.Writer) {
		fmt.Fprintf(w, "accuracy %s%% on %s (loss %.3f)\n",
			term.Percent(score.Accuracy), term.Count(score.Questions, "question"), score.Loss)
		fmt.Fprintf(w, "the most mentioned entity that is not in the question: %s%%\n", term.Percent(score.Baseline))
	})
}

// clozeAnswer is what "cloze answer" says about one question.
type clozeAnswer struct {
	Source  string       `json:"source"`
	Guesses []clozeGuess `json:"guesses"`
	Actual  string       `json:"actual,omitempty"` // the name of the answer, if the file gives it
}

type clozeGuess struct {
	Name        string  `json:"name"`
	Entity      string  `json:"entity"`
	Probability float64 `json:"probability"`
}

func answerQuestions(ctx context.Context, env *cli.Env, model *bidaf.Model, set cloze.Set, k int) error {
	bar := term.NewProgress(env.Stderr, "answering")
	defer bar.Clear()
	var result struct {
		Answers []clozeAnswer `json:"answers"`
	}
	for i := range set.Len() {
		if err := ctx.Err(); err != nil {
			return err
		}
		q, err := set.Question(i)
		if err != nil {
			return err
		}
		guesses, err := model.Answer(q)
		if err != nil {
			return err
		}
		// The names are cloned so that the rest of the question's text can be freed.
		a := clozeAnswer{Source: q.Source}
		for _, g := range guesses[:min(k, len(guesses))] {
			e := q.Entities[g.Entity]
			a.Guesses = append(a.Guesses, clozeGuess{strings.Clone(e.Name), strings.Clone(e.ID), g.Probability})
		}
		if q.Answer != cloze.None {
			a.Actual = strings.Clone(q.Entities[q.Answer].Name)
		}
		result.Answers = append(result.Answers, a)
		bar.Update(i+1, set.Len(), "")
	}
	bar.Clear()
	return env.Result(result, func(w io.Writer) {
		for _, a := range result.Answers {
			for _, g := range a.Guesses {
				if len(result.Answers) > 1 {
					fmt.Fprintf(w, "%s\t", term.Escape(a.Source))
				}
				fmt.Fprintf(w, "%s\t%.3f\n", term.Escape(g.Name), g.Probability)
			}
		}
	})
}
