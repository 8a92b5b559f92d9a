package input

import (
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// libraryStrings returns the string literals of the library's source, as they are written, by their places.
func libraryStrings(t *testing.T) map[string]string {
	t.Helper()
	literals, files, root := map[string]string{}, token.NewFileSet(), os.DirFS("../../../..")
	err := fs.WalkDir(root, ".", func(path string, _ fs.DirEntry, err error) error {
		if slices.Contains([]string{"cmd", "bench", ".git", ".ci"}, path) && err == nil {
			if info, err := fs.Stat(root, path); err == nil && info.IsDir() { // .git may be a file
				return fs.SkipDir
			}
		}
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(root, path)
		var s scanner.Scanner
		s.Init(files.AddFile(path, -1, len(source)), source, nil, 0)
		for at, kind, text := s.Scan(); kind != token.EOF; at, kind, text = s.Scan() {
			if kind == token.STRING {
				literals[files.Position(at).String()] = text
			}
		}
		return err
	})
	if err != nil || len(literals) < 1000 {
		t.Fatalf("found %d string literals: %v", len(literals), err)
	}
	return literals
}

func TestLibraryNamesOptionsAndNoFlags(t *testing.T) {
	flag, option := regexp.MustCompile(`(^|[^-])--[a-z]`), regexp.MustCompile(`Options\.([A-Z]\w*)`)
	for place, text := range libraryStrings(t) {
		if flag.MatchString(text) {
			t.Errorf("%s: %s names a flag; name the option, as in Options.Label, and add its flag to flagOf",
				place, text)
		}
		for _, match := range option.FindAllStringSubmatch(text, -1) {
			if strings.HasPrefix(place, "data/") && flagOf[match[1]] == "" {
				t.Errorf("%s: flagOf has no flag for %s", place, match[0])
			}
		}
	}
}

func TestOptionsToFlags(t *testing.T) {
	for message, want := range map[string]string{
		`name it with Options.Text or Options.ID. The columns`: `name it with --text or --id. The columns`,
		`leave it out with ReadOptions.Ignore`:                 `leave it out with --ignore`,
		`(use Options.Header = "no")`:                          `(use --header no)`,
		`use Options.LabelSeparator = ";"`:                     `use --label-separator ";"`,
		`Options.Label = "a \"b\"" names no column`:            `--label "a \"b\"" names no column`,
		`column "\" Options.Text" needs Options.Text`:          `column "\" Options.Text" needs --text`,
		`5".csv: give Options.LabelsFile. It has "a"`:          `5".csv: give --labels FILE. It has "a"`,
		`Options.Text.csv: Options.Unknown`:                    `Options.Text.csv: Options.Unknown`,
	} {
		if got := OptionsToFlags(message); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
