package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// root is the module's folder.
const root = "../../.."

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A guide is what a reader of one page would run.
type guide struct {
	name    string
	program string // The page's Go program, which "go run ." runs.
	steps   []step
	sql     string // Its SQL, which a test of its own runs.
}

// A step is a command of a console block, with the lines that the page shows below it.
type step struct {
	command string
	shown   []string
}

var codeBlock = regexp.MustCompile("(?s)```(\\w*)\n(.*?)```")

// readGuide fails if the page has code that the test would not run.
func readGuide(t *testing.T, path string) guide {
	g := guide{name: strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))}
	for _, block := range codeBlock.FindAllStringSubmatch(string(must(os.ReadFile(path))), -1) {
		language, code := block[1], block[2]
		switch {
		case language == "go" && g.program == "":
			g.program = code
		case language == "console" && strings.HasPrefix(code, "$ "):
			for _, text := range strings.Split("\n"+strings.TrimSpace(code), "\n$ ")[1:] {
				lines := strings.Split(text, "\n")
				g.steps = append(g.steps, step{lines[0], lines[1:]})
			}
		case language == "sql" && g.sql == "":
			g.sql = code
		default:
			t.Fatalf("%s has a block that is not its one Go program, its SQL or a console session:\n%s", path, code)
		}
	}
	if !slices.ContainsFunc(g.steps, func(s step) bool { return s.command == "go run ." }) {
		t.Fatalf("%s does not run a Go program", path)
	}
	return g
}

// covers reports whether following g runs the program and, in order, all the commands of another guide.
func (g guide) covers(other guide) bool {
	left := other.steps
	for _, s := range g.steps {
		if len(left) > 0 && s.command == left[0].command {
			left = left[1:]
		}
	}
	return len(left) == 0 && g.program == other.program
}

// releasedGuides returns the README and the guides of each release that differ from today's guides.
// Their copies in testdata show no output, since a later release may print better results.
func releasedGuides(t *testing.T, today []guide) (guides []guide) {
	paths := must(filepath.Glob("testdata/*/*.txt"))
	if len(paths) == 0 {
		t.Fatal("testdata has no release's guides")
	}
	for _, path := range paths {
		old := readGuide(t, path)
		old.name = filepath.Base(filepath.Dir(path)) + "-" + old.name
		if !slices.ContainsFunc(today, func(g guide) bool { return g.covers(old) }) {
			guides = append(guides, old)
		}
	}
	return guides
}

// build returns a folder with two executables: evenness, and programs, which runs the Go
// program of the guide that its argument names. The programs share one because linking is slow.
func build(t *testing.T, guides []guide) string {
	// Listing the sources tells go test that a cached result depends on them.
	err := filepath.WalkDir(root, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}

	// An overlay shows the compiler these files as if they were in the folder "programs".
	dir, overlay := t.TempDir(), map[string]string{}
	save := func(name string, text []byte) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, text, 0o666); err != nil {
			t.Fatal(err)
		}
		return path
	}
	add := func(folder, source string) {
		overlay[must(filepath.Abs(filepath.Join("programs", folder, "main.go")))] = save(folder+".txt", []byte(source))
	}
	const parent = "github.com/evenness/evenness/docs/guides/sample/programs"
	var imports, cases string
	for i, g := range guides {
		asLibrary := strings.NewReplacer("package main", "package guide", "func main()", "func Main()")
		add(g.name, asLibrary.Replace(g.program))
		imports += fmt.Sprintf("import guide%d %q\n", i, parent+"/"+g.name)
		cases += fmt.Sprintf("case %q: guide%d.Main()\n", g.name, i)
	}
	add("", "package main\nimport \"os\"\n"+imports+"func main() { switch os.Args[1] {\n"+cases+"} }\n")

	list := save("overlay.json", must(json.Marshal(map[string]any{"Replace": overlay})))
	compiler := exec.Command("go", "build", "-overlay", list, "-buildvcs=false", "-ldflags=-s -w",
		"-o", dir, root+"/cmd/evenness", parent)
	if output, err := compiler.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return dir
}

// argument matches a word of a command line, or several between double quotes.
var argument = regexp.MustCompile(`"[^"]*"|\S+`)

// run returns the standard output of one of the guide's commands.
func (g guide) run(t *testing.T, bin, dir, command string) string {
	args := argument.FindAllString(command, -1)
	for i := range args {
		args[i] = strings.Trim(args[i], `"`)
	}
	switch {
	case command == "go run .":
		args = []string{"programs", g.name}
	case args[0] == "cat":
		return string(must(os.ReadFile(filepath.Join(dir, args[1]))))
	case args[0] == "head": // head -n LINES FILE
		lines := strings.SplitAfter(g.run(t, bin, dir, "cat "+args[3]), "\n")
		return strings.Join(lines[:must(strconv.Atoi(args[2]))], "")
	}
	var stderr bytes.Buffer
	process := exec.Command(filepath.Join(bin, args[0]), args[1:]...)
	process.Dir, process.Stderr, process.Env = dir, &stderr, append(os.Environ(), "HF_HUB_OFFLINE=1")
	output, err := process.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, &stderr)
	}
	return string(output)
}

// encoder is the pretrained model of texts that the guides name.
const encoder = "sentence-transformers/all-MiniLM-L6-v2"

// encoders are all that they name. Each has a tiny model with random weights to stand in for it, unless a
// variable of the environment gives the real one's folder.
var encoders = []struct{ name, standIn, variable string }{
	{encoder, "bert", "EVENNESS_MINILM"},
	{"facebook/dinov2-small", "dinov2", "EVENNESS_DINOV2"},
}

// newSample returns a folder with the sample data, and the names of the encoders that have stand-ins.
// A folder of an encoder's name saves its download.
func newSample(t *testing.T) (dir string, standIns []string) {
	dir = t.TempDir()
	err := write(dir)
	for _, e := range encoders {
		path := filepath.Join(dir, e.name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o777))
		if folder := os.Getenv(e.variable); folder != "" {
			err = errors.Join(err, os.Symlink(must(filepath.Abs(folder)), path))
		} else {
			err = errors.Join(err, os.CopyFS(path, os.DirFS(root+"/dml/transformer/testdata/"+e.standIn)))
			standIns = append(standIns, e.name)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir, standIns
}

// Each guide is followed from top to bottom, in its own copy of the sample data. The
// lines that it shows must be printed, in order. A line of three dots stands for others.
// The commands and programs of earlier releases must still succeed. So must those that follow a
// stand-in for the encoder, though of their output only what index add prints is then compared.
func TestGuidesPrintWhatTheyShow(t *testing.T) {
	var guides []guide
	for _, path := range must(filepath.Glob("../*.md")) {
		guides = append(guides, readGuide(t, path))
	}
	if len(guides) == 0 {
		t.Fatal("docs/guides has no pages")
	}
	guides = append(guides, releasedGuides(t, guides)...)
	bin := build(t, guides)
	for _, g := range guides {
		t.Run(g.name, func(t *testing.T) {
			t.Parallel()
			dir, standIns := newSample(t)
			hasStandIn := false
			for _, s := range g.steps {
				output := g.run(t, bin, dir, s.command)
				isNamed := func(name string) bool { return strings.Contains(s.command, name) }
				hasStandIn = hasStandIn || slices.ContainsFunc(standIns, isNamed)
				if hasStandIn && !strings.HasPrefix(s.command, "evenness index add") {
					continue
				}
				if line, ok := firstMissing(s.shown, output); ok {
					t.Errorf("%s\ndoes not print\n%s\nbut\n%s", s.command, line, output)
				}
			}
		})
	}
}

// firstMissing returns the first of the shown lines that output lacks, if there is one.
func firstMissing(shown []string, output string) (string, bool) {
	printed := strings.Split(output, "\n")
	for _, want := range shown {
		if want == "..." {
			continue
		}
		at := slices.IndexFunc(printed, func(got string) bool { return sameLine(want, got) })
		if at < 0 {
			return want, true
		}
		printed = printed[at+1:]
	}
	return "", false
}

var (
	duration = regexp.MustCompile(`[\d.]+ s\b`)
	decimal  = regexp.MustCompile(`[-+]?\d+\.\d+`)
)

// sameLine compares words and whole numbers exactly, and ignores spacing and durations.
// Processors round differently, so a decimal may be off by 3%, and by 5 in its last digit.
func sameLine(want, got string) bool {
	want, got = duration.ReplaceAllString(want, "s"), duration.ReplaceAllString(got, "s")
	words := func(line string) []string { return strings.Fields(decimal.ReplaceAllString(line, "0.0")) }
	if !slices.Equal(words(want), words(got)) {
		return false
	}
	return slices.EqualFunc(decimal.FindAllString(want, -1), decimal.FindAllString(got, -1), func(a, b string) bool {
		x, y := must(strconv.ParseFloat(a, 64)), must(strconv.ParseFloat(b, 64))
		_, fraction, _ := strings.Cut(a, ".")
		return math.Abs(x-y) <= 0.03*math.Abs(x)+5*math.Pow10(-len(fraction))
	})
}

func TestWrongOutputIsNoticed(t *testing.T) {
	const output = "Learned from 160 rows in 9.9 s.\ncards   91.0\nlogin   0.52\n"
	for shown, missing := range map[string]bool{
		"Learned from 160 rows in 0.1 s.\n...\nlogin 0.53": false,
		"cards 90.2":                      false,
		"cards 80.0":                      true,
		"login 91.0":                      true,
		"login 0.52\ncards 91.0":          true,
		"Learned from 161 rows in 9.9 s.": true,
	} {
		if _, got := firstMissing(strings.Split(shown, "\n"), output); got != missing {
			t.Errorf("%q: missing is %t", shown, got)
		}
	}
}

func TestAChangedGuideNoLongerCoversItsRelease(t *testing.T) {
	fit, look, eval := step{command: "evenness fit a"}, step{command: "cat a"}, step{command: "evenness eval a"}
	old := guide{program: "old", steps: []step{fit, eval}}
	for _, c := range []struct {
		today guide
		want  bool
	}{
		{guide{program: "old", steps: []step{fit, look, eval}}, true},
		{guide{program: "new", steps: []step{fit, eval}}, false},
		{guide{program: "old", steps: []step{fit}}, false},
		{guide{program: "old", steps: []step{eval, fit}}, false},
	} {
		if c.today.covers(old) != c.want {
			t.Errorf("%+v: want %t", c.today, c.want)
		}
	}
}
