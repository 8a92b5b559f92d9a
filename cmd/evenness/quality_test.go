package main

// These tests hold the default fit to floors a little under the scores that it gets. The
// gap allows for another seed, and for the rounding of another processor's kernels.

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// floors gives the least score, in percent, for some keys of eval's JSON.
type floors map[string]float64

// checkQuality fits a model with the default settings, and compares its scores with the floors.
func checkQuality(t *testing.T, fitArgs, evalArgs []string, want floors) {
	t.Helper()
	if testing.Short() {
		t.Skip("a whole fit is slow under an emulator")
	}
	model := filepath.Join(t.TempDir(), "model")
	mustRun(t, slices.Concat([]string{"fit", "-o", model}, fitArgs)...)
	var scores map[string]any
	runJSON(t, &scores, slices.Concat([]string{"eval", "--model", model}, evalArgs)...)
	for key, floor := range want {
		score, ok := scores[key].(float64)
		if !ok {
			t.Fatalf("eval gave no %s in %v", key, scores)
		}
		t.Logf("%s is %.1f", key, 100*score)
		if 100*score < floor {
			t.Errorf("%s is below its floor of %v", key, floor)
		}
	}
}

func TestQualityOnBuiltInImages(t *testing.T) {
	train, test := filepath.Join("internal", "fashion", "train.npz"), filepath.Join("internal", "fashion", "test.npz")
	checkQuality(t, []string{train}, []string{test}, floors{"precision_at_k": 74.5, "tail": 71, "accuracy": 77})
}

func TestQualityOnGeneratedTexts(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	language := newToyLanguage(random)
	train := writeFile(t, "train.tsv", language.requests(random, 15))
	test := writeFile(t, "test.tsv", language.requests(random, 30))
	checkQuality(t, []string{train}, []string{test}, floors{"precision_at_k": 97.5, "accuracy": 97.5})
}

// A toyLanguage makes short requests, each of which has two keywords of its intent among
// words that say nothing about it. Only training can tell the two kinds of word apart.
// Keywords are inflected and misspelled, so whole words are poor features.
type toyLanguage struct {
	keywords [][]string // the keywords of each intent
	fillers  []string
}

func newToyLanguage(random *rand.Rand) toyLanguage {
	const intents, keywordsEach, fillers = 20, 5, 60
	words := func(n int) []string {
		all := make([]string, n)
		for i := range all {
			for range 3 {
				all[i] += pickLetter(random, "bcdfghklmnprstvz") + pickLetter(random, "aeiou")
			}
		}
		return all
	}
	language := toyLanguage{fillers: words(fillers)}
	for range intents {
		language.keywords = append(language.keywords, words(keywordsEach))
	}
	return language
}

func pickLetter(random *rand.Rand, letters string) string {
	return string(letters[random.IntN(len(letters))])
}

// requests returns a file with so many labelled requests of each intent.
func (l toyLanguage) requests(random *rand.Rand, perIntent int) string {
	endings := []string{"", "s", "d", "ng", "r", "ment"}
	var file strings.Builder
	for intent, keywords := range l.keywords {
		for range perIntent {
			var words []string
			for range 2 {
				word := keywords[random.IntN(len(keywords))] + endings[random.IntN(len(endings))]
				if random.IntN(3) == 0 {
					i := random.IntN(len(word))
					word = word[:i] + pickLetter(random, "abcdefghijklmnopqrstuvwxyz") + word[i+1:]
				}
				words = append(words, word)
			}
			for range 5 {
				words = append(words, l.fillers[random.IntN(len(l.fillers))])
			}
			random.Shuffle(len(words), func(i, j int) { words[i], words[j] = words[j], words[i] })
			fmt.Fprintf(&file, "intent%d\t%s\n", intent, strings.Join(words, " "))
		}
	}
	return file.String()
}

// The manual gives the scores on these sets. They are the quickest of each kind to fit.
func TestQualityOnRealData(t *testing.T) {
	root := os.Getenv("EVENNESS_DATA")
	if root == "" {
		t.Skip("EVENNESS_DATA is not set")
	}
	for _, set := range []struct {
		name, fit, eval string
		want            floors
	}{
		{"letter", "train.csv", "test.csv", floors{"precision_at_k": 96, "accuracy": 97.3}},
		{"titanic", "train.csv", "test.csv", floors{"accuracy": 79.5}},
		{"penguins", "train.csv", "test.csv", floors{"accuracy": 98.5}},
		{"office31", "train.npz", "test.npz", floors{"precision_at_k": 69, "accuracy": 92.5}},
		{"banking77-10shot", "train.tsv", "test.tsv", floors{"precision_at_k": 75, "accuracy": 77.5}},
		{
			"abt-buy", "documents.tsv --queries queries-train.tsv --pairs pairs-train.tsv",
			"queries-test.tsv --gallery documents.tsv --pairs pairs-test.tsv", floors{"ndcg_at_k": 97.4},
		},
	} {
		t.Run(set.name, func(t *testing.T) {
			t.Chdir(filepath.Join(root, set.name))
			checkQuality(t, strings.Fields(set.fit), strings.Fields(set.eval), set.want)
		})
	}
}
