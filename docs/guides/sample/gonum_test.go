package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// callsProgram runs one column of the table in "Coming from gonum". It takes the imports, what the page says is
// given, and the calls.
const callsProgram = `package main

import ("fmt"; "math"; "strings"; %s)

func show(x any, err error) {
	switch x := x.(type) {
	case interface{ Dims() (int, int); At(i, j int) float64 }:
		rows, cols := x.Dims()
		lines := make([]string, rows)
		for at := range rows * cols {
			v := math.Round(x.At(at/cols, at%%cols)*1e9)/1e9 + 0
			lines[at/cols] = strings.TrimSpace(fmt.Sprintf("%%s %%.3g", lines[at/cols], v))
		}
		fmt.Print("[", strings.Join(lines, "; "), "]")
	case float64, []float64:
		fmt.Printf("%%.3g", x)
	default:
		fmt.Print(x)
	}
	fmt.Println("", err)
}

func main() {
%s}
`

// The gonum column is run only if EVENNESS_GONUM is set, since that needs the network.
func TestTheTableOfCallsGivesWhatItShows(t *testing.T) {
	page := string(must(os.ReadFile("../coming-from-gonum.md")))
	rows := regexp.MustCompile("(?m)^\\| `(.*)` \\| `(.*)` \\| (.*) \\|\r?$").FindAllStringSubmatch(page, -1)
	if len(rows) != strings.Count(page, "\n| `") || len(rows) == 0 {
		t.Fatalf("%d rows were understood", len(rows))
	}
	const module, matrices = "github.com/evenness/evenness", "a, b, s := NEW(2, 2, []float64{1, 2, 3, 4}), " +
		"NEW(2, 2, []float64{2, 0, 1, 2}), SYMMETRIC[]float64{4, 2, 2, 10}); "
	for column, side := range []struct{ imports, given, requires string }{
		{`"gonum.org/v1/gonum/mat"`,
			strings.NewReplacer("NEW", "mat.NewDense", "SYMMETRIC", "mat.NewSymDense(2, ").Replace(matrices) +
				"var c mat.Dense; v, x := mat.NewVecDense(2, []float64{1, 1}), &c",
			"require gonum.org/v1/gonum v0.17.0"},
		{`"` + module + `/eig"; "` + module + `/mat"`,
			strings.NewReplacer("NEW", "mat.FromSlice", "SYMMETRIC", "mat.FromSlice(2, 2, ").Replace(matrices) +
				"c := mat.New[float64](2, 2); v, x := []float64{1, 1}, c", ""},
	} {
		if side.requires != "" && os.Getenv("EVENNESS_GONUM") == "" {
			continue
		}
		calls, dir := "", t.TempDir()
		for _, row := range rows {
			calls += fmt.Sprintf("{ %s; var err error; _ = []any{a, b, s, v, x, err}; { %s; show(x, err) } }\n",
				side.given, row[1+column])
		}
		save := func(name, text string) {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		save("main.go", fmt.Sprintf(callsProgram, side.imports, calls))
		command := exec.Command("go", "run", filepath.Join(dir, "main.go"))
		if side.requires != "" {
			save("go.mod", "module calls\ngo 1.24.0\n"+side.requires)
			command = exec.Command("go", "run", "-C", dir, "-mod=mod", ".")
		}
		command.Stderr = os.Stderr
		lines := strings.Split(string(must(command.Output())), "\n")
		for i, row := range rows {
			if lines[i] != row[3]+" <nil>" {
				t.Errorf("%s gives %s, and the page shows %s", row[1+column], lines[i], row[3])
			}
		}
	}
}
