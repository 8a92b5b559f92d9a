package main

// This file tests that every flag does something. It runs each verb in each of its modes, and then
// again with each flag of the verb's own table. The flag must change the results or be refused.

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/cmd/evenness/internal/verb/learn"
	"github.com/evenness/evenness/data/safetensors"
	"github.com/evenness/evenness/dml"
)

func TestEveryFlagDoesSomething(t *testing.T) {
	shortenDemo(t)
	files := flagTestFiles(t)
	for _, verb := range program.Verbs {
		t.Run(verb.Name, func(t *testing.T) {
			t.Parallel()
			flags := flag.NewFlagSet("", flag.ContinueOnError)
			verb.Setup(flags)
			works := map[string]bool{}
			for _, m := range modes[verb.Name] {
				base := verb.Name + " " + m.args
				want, err := outcome(t, files, base)
				if again, _ := outcome(t, files, base); err != nil || again != want {
					t.Fatalf("%s must succeed, and give the same results twice: %v", base, err)
				}
				flags.VisitAll(func(f *flag.Flag) {
					if m.skips(f.Name) {
						return
					}
					changed, refused := false, false
					for _, value := range valuesToTry(t, f) {
						got, err := outcome(t, files, fmt.Sprintf("%s --%s=%s", base, f.Name, value))
						changed, refused = err == nil && got != want, refused || err != nil
						if changed || refused && works[f.Name] {
							break
						}
					}
					works[f.Name] = works[f.Name] || changed || refused && refusalSuffices(f.Name)
					if !changed && !refused {
						t.Errorf("%s ignores --%s", base, f.Name)
					}
				})
			}
			flags.VisitAll(func(f *flag.Flag) {
				if !works[f.Name] && !slices.Contains(shownElsewhere, f.Name) {
					t.Errorf("--%s changes the results of none of the modes", f.Name)
				}
			})
		})
	}
}

// shortenDemo makes the demo quick until the test ends.
func shortenDemo(t *testing.T) {
	learn.DemoSteps = 2
	t.Cleanup(func() { learn.DemoSteps = 0 })
}

// A mode is one way to use a verb, in which a flag may mean something else, or nothing.
type mode struct {
	args string

	// idle names the flags that are obeyed here and yet change nothing, for the reason in a comment.
	idle string

	// sameInput says that the file is read as in an earlier mode, so those flags are not tried again.
	sameInput bool
}

func (m mode) skips(name string) bool {
	return slices.Contains(strings.Fields(m.idle), name) ||
		m.sameInput && slices.Contains(inputFlags, name) ||
		name == "fill-missing" && (!strings.Contains(m.args, "$gaps") || strings.Contains(m.args, "$metric"))
}

func refusalSuffices(name string) bool {
	return slices.Contains(inputFlags, name) || slices.Contains(shownByRefusal, name)
}

// valuesToTry returns the values of a flag, of which one should make a difference.
func valuesToTry(t *testing.T, f *flag.Flag) []string {
	if values, ok := flagValues[f.Name]; ok {
		return strings.Fields(values)
	}
	if c, ok := f.Value.(interface{ Choices() []string }); ok {
		choices := slices.Clone(c.Choices())
		slices.Reverse(choices) // The default is usually the first.
		return choices
	}
	if getter, ok := f.Value.(flag.Getter); ok {
		switch value := getter.Get().(type) {
		case bool:
			return []string{fmt.Sprint(!value), fmt.Sprint(value)}
		case int, uint64:
			return []string{"1", "5"}
		case float64:
			return []string{"0.4"}
		}
	}
	t.Fatalf("flagValues has nothing to try for --%s", f.Name)
	return nil
}

// outcome runs a command line in which OUT is a new folder, and $NAME a file. It returns what the
// command printed and wrote. That leaves out the settings, since an ignored flag may yet be recorded.
func outcome(t *testing.T, files, line string) (string, error) {
	out, err := os.MkdirTemp(files, "out")
	for _, collection := range []string{"index", "meanings"} {
		if err == nil && strings.Contains(line, "OUT/"+collection) {
			err = os.CopyFS(filepath.Join(out, collection), os.DirFS(filepath.Join(files, collection)))
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(out)
	stdout, stderr, status := run(t, append(expand(line, files, out), "--json")...)
	if status != 0 {
		return "", fmt.Errorf("status %d: %s", status, stderr)
	}
	var result any
	if err := json.Unmarshal([]byte(strings.ReplaceAll(stdout, filepath.Base(out), "")), &result); err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	results := fmt.Sprint(withoutEchoes(result))
	err = fs.WalkDir(os.DirFS(out), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		contents, err := os.ReadFile(filepath.Join(out, name))
		if model, notMetric := dml.Read(bytes.NewReader(contents)); notMetric == nil {
			results += fmt.Sprint(model.Settings().Blend) // This setting is applied in embedding.
		}
		if model, notModel := safetensors.Decode(contents); notModel == nil {
			maps.DeleteFunc(model.Metadata, func(key, _ string) bool { return isEcho(key) })
			contents, err = safetensors.Encode(model)
		} else if filepath.Ext(name) == ".trial" { // Its name comes from the settings, and it holds a time.
			name, contents = filepath.Dir(name), nil
		}
		results += name + string(contents)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return results, nil
}

func expand(line, files, out string) []string {
	args := strings.Fields(line)
	for i := range args {
		args[i] = strings.NewReplacer("$", files+string(filepath.Separator), "OUT", out).Replace(args[i])
	}
	return args
}

// isEcho reports whether a key only repeats the flags, or differs from run to run.
func isEcho(key string) bool {
	return strings.Contains(key, "seconds") ||
		slices.Contains([]string{"settings", "training", "checksum", "k", "aim"}, key)
}

func withoutEchoes(v any) any {
	switch v := v.(type) {
	case map[string]any:
		maps.DeleteFunc(v, func(key string, _ any) bool { return isEcho(key) })
		for _, member := range v {
			withoutEchoes(member)
		}
	case []any:
		for _, element := range v {
			withoutEchoes(element)
		}
	}
	return v
}

// flagTestFiles returns a folder with the files that the modes name. The tables have spare columns
// (who, when, kind), which the models do not use.
func flagTestFiles(t *testing.T) string {
	const rows = 40
	contents := map[string]string{
		"numbers": "id,label,x,y,z,who,when,kind\n", "texts": "id,label,text,who,when,kind\n",
		"long": "id,time,item,value,who,when,kind\n", "more-long": "id,time,item,value\nann,1,salt,4\n",
		"ratings":  "word0,word1,3\nword1,word2,2\nword0,word3,1\n",
		"vectors":  "word0 1 0\nword1 0 1\nword2 1 1\nword3 2 1\nrose 1 2\n",
		"vectors2": "word0 1 3\nword1 3 1\nword2 1 1\n",
		"held":     "word0 word1 other1\n", "plain2": "word1 word2\n", "held2": "other2 word1 word0\n",
	}
	for i := range rows {
		class, f := min(i%5, 3), float64(i)
		start, spare := fmt.Sprintf("r%d,a%d+b%d", i, class, class%2), fmt.Sprintf("%d,%d,%d\n", i%10, i*i*i%101, i%3)
		words := fmt.Sprintf("word%d word%d other%d %s", class, class+i%2, i%7, strings.Repeat("more ", i%4))
		for name, line := range map[string]string{
			"numbers": fmt.Sprintf("%s,%.2f,%.2f,%.2f,%s",
				start, float64(class)+math.Sin(f), math.Sin(f*f), 3*math.Cos(7*f), spare),
			"texts":  fmt.Sprintf("%s,%s,%s", start, words, spare),
			"plain":  words + "\n",
			"labels": fmt.Sprintf("c%d\n", i%2),
			"pairs":  fmt.Sprintf("%d,%d,1\n%[1]d,%[3]d,0\n", 1+i%38, 1+(i+5)%38, 1+(i+1)%38),
			"judged": fmt.Sprintf("r%d,r%d,1\n", i, (i+5)%rows),
			"long":   fmt.Sprintf("p%d,0%d/0%d/2020,item%d,%d,%d,%d,%d\n", i%4, 1+i%9, 1+i%7, i%3, i*i, i%2, i, i%2),
		} {
			contents[name] += line
		}
	}
	for _, name := range []string{"numbers", "texts"} {
		contents["more-"+name] = strings.NewReplacer(".1", ".7", "other1", "other2").Replace(contents[name])
	}
	contents["gaps"] = contents["numbers"] + "r99,a0+b0,99,,-99,1,999,1\n"
	for name, n := range map[string]int{"stories": 4, "stories2": 3, "stories3": 2} {
		contents[name] = strings.Repeat("1 Tom ran .\n2 Ann sat .\n3 XXXXX sat .\tAnn\t\tTom|Ann\n\n", n-1) +
			fmt.Sprintf("1 Sue rose .\n2 Tom sat .\n3 XXXXX rose .\t%s\t\tTom|Sue\n\n", []string{"Sue", "Tom"}[n%2])
	}
	var points []string // enough for a collection to search them approximately
	for r := rand.New(rand.NewPCG(1, 2)); len(points) < 20_000; {
		points = append(points, strings.ReplaceAll(strings.Trim(fmt.Sprint(r.Perm(12)), "[]"), " ", ",")+"\n")
	}
	contents["many"], contents["few"] = strings.Join(points, ""), strings.Join(points[:rows], "")
	files := t.TempDir()
	for name, text := range contents {
		if err := os.WriteFile(filepath.Join(files, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, line := range preparations {
		mustRun(t, expand(line, files, "")...)
	}
	return files
}
