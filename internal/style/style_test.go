package style

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

const maxColumns = 120 // with a tab as four

func TestTheCodeReadsPlainly(t *testing.T) {
	checked := 0
	err := filepath.WalkDir("../..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" {
			return err
		}
		source, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		checked++
		return check(t, path, source)
	})
	if err != nil || checked < 100 {
		t.Fatalf("%d files were checked: %v", checked, err)
	}
}

func check(t *testing.T, path string, source []byte) error {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, path, source, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil || ast.IsGenerated(file) {
		return err
	}
	for i, line := range bytes.Split(source, []byte("\n")) {
		if width := utf8.RuneCount(line) + 3*bytes.Count(line, []byte("\t")); width > maxColumns {
			t.Errorf("%s:%d: the line has %d columns", path, i+1, width)
		}
	}
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.IfStmt:
			if hasSideEffect(node.Init) {
				t.Errorf("%s: the condition has a side effect", files.Position(node.Pos()))
			}
		case *ast.CallExpr:
			if types.ExprString(node.Fun) == "cmp.Or" && slices.ContainsFunc(node.Args, isError) {
				t.Errorf("%s: cmp.Or chains errors", files.Position(node.Pos()))
			}
		}
	}
	return nil
}

// hasSideEffect allows a declaration, and the usual assignment whose error is then checked.
func hasSideEffect(init ast.Stmt) bool {
	if assignment, ok := init.(*ast.AssignStmt); ok {
		return assignment.Tok != token.DEFINE && !slices.ContainsFunc(assignment.Lhs, isError)
	}
	return init != nil
}

// isError goes by the name, as a reader does.
func isError(e ast.Expr) bool {
	name := strings.TrimSuffix(strings.ToLower(types.ExprString(e)), "()")
	return strings.HasSuffix(name, "err") || strings.HasSuffix(name, "errs")
}
