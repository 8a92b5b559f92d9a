package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/internal/compat"
)

func TestFlagsAndKeysAreKept(t *testing.T) {
	shortenDemo(t)
	lines := jsonKeys(t)
	for _, verb := range program.Verbs {
		if !slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, verb.Name+": key") }) {
			t.Errorf("jsonKeys does not run %s", verb.Name)
		}
		lines = append(lines, fmt.Sprintf("%s: needs %v and the flags %v", verb.Name, verb.Args, verb.Required))
		flags := flag.NewFlagSet("", flag.ContinueOnError)
		verb.Setup(flags)
		flags.VisitAll(func(f *flag.Flag) {
			line := fmt.Sprintf("%s: flag -%s", verb.Name, f.Name)
			if value, _ := flag.UnquoteUsage(f); value != "" {
				line += " VALUE"
			}
			lines = append(lines, line)
			if c, ok := f.Value.(interface{ Choices() []string }); ok {
				for _, choice := range c.Choices() {
					lines = append(lines, fmt.Sprintf("%s: flag -%s %s", verb.Name, f.Name, choice))
				}
			}
		})
	}
	// A verb may come to need less, or to take more. jsonKeys still runs these as they were.
	lines = append(lines, "search: needs [[QUERIES]] and the flags [model]",
		"embed: needs [FILE] and the flags [model o]", "index delete: needs [DIR ID...] and the flags []",
		"search: needs [[QUERIES]] and the flags []", "index search: needs [DIR [QUERIES]] and the flags []",
		"predict: needs [FILE] and the flags [model]")
	compat.Check(t, filepath.Join("testdata", "promises.txt"), lines)
}

// jsonKeys runs every verb in each of its forms, and returns the keys that it prints.
func jsonKeys(t *testing.T) (lines []string) {
	rows, answers := "id,label,text\n", ""
	for i := range 72 {
		class := min(i%8, 3+i%8/7) // one class is the head, and the rest the tail
		rows += fmt.Sprintf("r%d,class%d,word%d word%d other%d\n", i, class, class, class+i%2, i%5)
		answers += fmt.Sprintf("r%d,r%d,1\nr%[1]d,r%[3]d,0\n", i, (i+8)%72, (i+1)%72)
	}
	dir := t.TempDir()
	files := strings.NewReplacer(
		"TABLE", writeFile(t, "table.csv", rows),
		"TAGGED", writeFile(t, "tagged.tsv", taggedTSV()),
		"PAIRS", writeFile(t, "pairs.csv", "r0,r8,1\nr1,r9,1\nr0,r1,0\nr2,r8,0\n"),
		"ANSWERS", writeFile(t, "answers.csv", answers),
		"LONG", writeFile(t, "long.csv", "id,time,item,value\nann,1,urea,4\nann,2,urea,5\n"),
		"RATINGS", writeFile(t, "ratings.csv", "word0,word1,3\nword1,word2,2\nword0,word3,1\n"),
		"TEXT", writeFile(t, "text", strings.ReplaceAll(rows, ",", " ")),
		"HELD", writeFile(t, "held", "word0 word1 other1\n"),
		"STORIES", clozeFolder(t), "UNREAD", clozeFolder(t),
		"MANUAL", writeFile(t, "manual.tsv", "id\ttext\nm\t"+longText+"\n"),
		"OUT", filepath.Join(dir, "out"), "MODEL", filepath.Join(dir, "model"),
	)
	const table, small = " TABLE --id id ", " --hidden 2 --batch 2 --steps 1 "
	commands := []string{
		"version",
		"demo",
		"fit" + table + "-o MODEL --steps 2 --pairs PAIRS",
		"eval" + table + "--model MODEL --pairs PAIRS",
		"fit" + table + "-o MODEL --steps 2 --queries TABLE --pairs ANSWERS --query-only --holdout 0.2",
		"eval" + table + "--model MODEL --pairs ANSWERS --gallery TABLE",
		"report" + table + "--model MODEL --pairs ANSWERS --gallery TABLE -o OUT.html",
		"search" + table + "--gallery TABLE",
		"tune" + table + "-o MODEL --steps 2 --trials 1 --folds 2 --queries TABLE --pairs ANSWERS",
		"compare" + table + "--steps 2 --methods euclidean,uer --trials 1 --seeds 2 --queries TABLE --pairs ANSWERS",
		"fit" + table + "-o MODEL --steps 2 --method autoencoder",
		"eval" + table + "--model MODEL",
		"predict" + table + "--model MODEL",
		"fit" + table + "-o MODEL --steps 2 --method topic",
		"eval" + table + "--model MODEL",
		"fit" + table + "-o MODEL --steps 2 --method ensemble",
		"eval" + table + "--model MODEL",
		"fit TAGGED -o MODEL --steps 20 --tokens words --holdout 0.3",
		"eval TAGGED --model MODEL",
		"predict TAGGED --model MODEL",
		"report TAGGED --model MODEL -o OUT.html",
		"fit" + table + "-o MODEL --steps 2 --fine-tune --encoder " + randomEncoder,
		"export MODEL -o OUT.encoder",
		"fit" + table + "-o MODEL --steps 2 --hidden 3 --bins 2 --tokens words",
		"inspect MODEL",
		"fit" + table + "-o MODEL --steps 2 --holdout 0.3",
		"eval" + table + "--model MODEL --per-class",
		"embed" + table + "--model MODEL -o OUT.npy",
		"search" + table + "--model MODEL --gallery TABLE",
		"predict" + table + "--model MODEL --top 2",
		"predict" + table + "--model MODEL --top 2 --gallery TABLE",
		"index add OUT.index" + table + "--model MODEL --meta id",
		"index search OUT.index" + table,
		"index delete OUT.index r0 absent",
		"index info OUT.index",
		"index move OUT.index --encoder " + randomEncoder,
		"index add OUT.index MANUAL",
		"index search OUT.index --query zx9041",
		"index info OUT.index",
		"search --query zx9041 --gallery MANUAL --encoder " + randomEncoder,
		"embed MANUAL -o OUT.npy --dir OUT.parts --shard 1/1 --encoder " + randomEncoder,
		"index recover OUT.index OUT.recovered",
		"inspect MODEL",
		"report" + table + "--model MODEL -o OUT.html",
		"tune" + table + "-o MODEL --steps 2 --trials 2 --folds 2 --unseen",
		"tune" + table + "-o MODEL --steps 2 --trials 4 --folds 2 --dir OUT --shard 1/3",
		"compare" + table + "--steps 2 --methods uer --trials 2 --seeds 2",
		"match TABLE --label label --explain --pairs PAIRS",
		"match TABLE MANUAL",
		"vectors train TEXT -o OUT.txt",
		"vectors eval RATINGS --vectors OUT.txt",
		"temporal LONG -o OUT.csv",
		"lm train TEXT -o MODEL --valid TEXT" + small,
		"lm eval HELD --model MODEL",
		"lm sample --model MODEL --length 2",
		"inspect MODEL",
		"lm compare TEXT HELD --valid TEXT --trials 1 --seeds 2" + small,
		"cloze train STORIES -o MODEL --valid STORIES" + small,
		"cloze eval STORIES --model MODEL",
		"cloze answer STORIES --model MODEL",
		"cloze compare STORIES UNREAD --valid STORIES --trials 1 --seeds 2" + small,
	}
	for _, command := range commands {
		args := strings.Fields(command)
		for i := range args {
			args[i] = files.Replace(args[i])
		}
		var result any
		runJSON(t, &result, args...)
		verb := regexp.MustCompile(`^[a-z]+( [a-z]+)?`).FindString(command)
		lines = appendKeys(lines, verb+": key ", result)
	}
	return lines
}

// ownKeys matches the objects whose keys are the user's labels.
var ownKeys = regexp.MustCompile(`(per_class|class_sizes|\.meta)$`)

// appendKeys adds the path and the type of each value within v.
func appendKeys(lines []string, path string, v any) []string {
	switch v := v.(type) {
	case map[string]any:
		if strings.HasSuffix(path, ".changes") { // which depend on the course of a search
			return append(lines, path+" object")
		}
		for key, member := range v {
			if ownKeys.MatchString(path) {
				key = "*"
			}
			lines = appendKeys(lines, path+"."+key, member)
		}
	case []any:
		for _, element := range v {
			lines = appendKeys(lines, path+"[]", element)
		}
	case string:
		lines = append(lines, path+" string")
	case bool:
		lines = append(lines, path+" boolean")
	default: // a number, or null where that is undefined
		lines = append(lines, path+" number")
	}
	return lines
}

// Every command line in the help and in the docs must name a verb and its flags.
func TestExamplesUseRealFlags(t *testing.T) {
	var texts []string
	for _, verb := range program.Verbs {
		texts = append(texts, verb.Example)
	}
	pages, _ := filepath.Glob("../../docs/*/*.md")
	if len(pages) == 0 {
		t.Fatal("the folders of docs have no pages")
	}
	for _, page := range append(pages, "../../README.md", "../../docs/README.md", "../../docs/contributing.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		texts = append(texts, string(text))
	}
	commandLine := regexp.MustCompile(`(?m)^[$ ]*evenness ([^#\r\n]*)`)
	for _, line := range commandLine.FindAllStringSubmatch(strings.Join(texts, "\n"), -1) {
		at := slices.IndexFunc(program.Verbs, func(verb *cli.Verb) bool {
			return strings.HasPrefix(line[1]+" ", verb.Name+" ")
		})
		if at < 0 {
			t.Errorf("%q has no verb", line[0])
			continue
		}
		help, _ := mustRun(t, append(strings.Fields(program.Verbs[at].Name), "--help")...)
		_, flags, _ := strings.Cut(help, "\nFlags:")
		for _, word := range strings.Fields(line[1]) {
			name, _, _ := strings.Cut(word, "=")
			if len(name) > 1 && name[0] == '-' && !strings.Contains(flags, "\n  "+name+" ") {
				t.Errorf("%q has the unknown flag %s", line[0], name)
			}
		}
	}
}

func TestMistypedWordsGetASuggestion(t *testing.T) {
	mustFail(t, 2, "did you mean search?", "serach")
	mustFail(t, 2, "did you mean lm train?", "lm", "trian")
	mustFail(t, 2, "did you mean one of: vectors train, lm train, cloze train?", "train")
	mustFail(t, 2, "did you mean --lambda?", "fit", "--lamda", "1")
	mustFail(t, 2, "did you mean topic?", "fit", "--method", "topics")
}
