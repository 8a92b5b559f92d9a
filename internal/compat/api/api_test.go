package api

import (
	"cmp"
	"fmt"
	"go/constant"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/internal/compat"
)

func TestExportedNamesAreKept(t *testing.T) {
	packages, from := load(t)
	var lines []string
	for _, p := range packages {
		if !p.public() {
			continue
		}
		pkg, err := from.Import(p.ImportPath)
		if err != nil {
			t.Fatal(err)
		}
		d := newDescriber(pkg)
		for _, name := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(name); object.Exported() {
				for _, line := range d.object(object) {
					lines = append(lines, p.path()+": "+line)
				}
			}
		}
	}
	compat.Check(t, "api.txt", lines)
}

// A describer gives a line for each thing that a program could depend on. So a
// struct's field or a type's method has a line of its own, as more may come,
// while an interface has one for all its methods, as one more would break those
// who implement it. The names of parameters are left out.
//
// A type that has moved to another package, and left an alias behind, is described
// as if it had stayed, so that its old lines still hold.
type describer struct {
	pkg     *types.Package
	aliases map[string]string // from a moved type's full name to its name here
}

func newDescriber(pkg *types.Package) describer {
	d := describer{pkg, map[string]string{}}
	for _, name := range pkg.Scope().Names() {
		if named := movedType(pkg.Scope().Lookup(name)); named != nil {
			d.aliases[strings.TrimPrefix(named.Obj().Pkg().Path(), modulePath)+"."+named.Obj().Name()] = name
		}
	}
	return d
}

// movedType returns the type behind an exported alias, or nil if object is none.
// An alias of a constraint, such as mat.Float, is recorded as an alias.
func movedType(object types.Object) *types.Named {
	if name, ok := object.(*types.TypeName); !ok || !name.IsAlias() || !name.Exported() {
		return nil
	}
	named, ok := types.Unalias(object.Type()).(*types.Named)
	if !ok {
		return nil
	}
	if set, ok := named.Underlying().(*types.Interface); ok && !set.IsMethodSet() {
		return nil
	}
	return named.Origin()
}

var qualifiedName = regexp.MustCompile(`[\w/]+\.\w+`)

var parameterName = regexp.MustCompile(`([(]|, )(\w+ )([^\s,)])`)

func (d describer) show(t types.Type) string {
	text := types.TypeString(t, func(p *types.Package) string {
		if p == d.pkg {
			return ""
		}
		return strings.TrimPrefix(p.Path(), modulePath)
	})
	text = qualifiedName.ReplaceAllStringFunc(text, func(name string) string { return cmp.Or(d.aliases[name], name) })
	head, rest, isFunc := strings.Cut(text, "(") // type parameters keep their names
	if !isFunc {
		return text
	}
	return head + parameterName.ReplaceAllString("("+rest, "$1$3")
}

func (d describer) object(object types.Object) []string {
	name := object.Name()
	switch o := object.(type) {
	case *types.Const:
		// A plain number is a limit, a default or a version, which may rise.
		if basic, ok := o.Type().(*types.Basic); ok && basic.Info()&types.IsNumeric != 0 && constant.Sign(o.Val()) > 0 {
			return []string{fmt.Sprintf("const %s %s", name, d.show(o.Type()))}
		}
		return []string{fmt.Sprintf("const %s %s = %s", name, d.show(o.Type()), o.Val().ExactString())}
	case *types.Var:
		return []string{fmt.Sprintf("var %s %s", name, d.show(o.Type()))}
	case *types.Func:
		return []string{"func " + name + strings.TrimPrefix(d.show(o.Type()), "func")}
	}
	named, ok := object.Type().(*types.Named)
	if !ok {
		named = movedType(object)
	}
	if named == nil {
		return []string{fmt.Sprintf("type %s = %s", name, d.show(types.Unalias(object.Type())))}
	}
	fields, ok := named.Underlying().(*types.Struct)
	if !ok {
		return append(d.methods(named), fmt.Sprintf("type %s %s", d.show(named), d.show(named.Underlying())))
	}
	lines := append(d.methods(named), fmt.Sprintf("type %s struct", d.show(named)))
	for i := range fields.NumFields() {
		if field := fields.Field(i); field.Exported() {
			line := fmt.Sprintf("type %s field %s %s %s", name, field.Name(), d.show(field.Type()), fields.Tag(i))
			if field.Embedded() {
				line = fmt.Sprintf("type %s embeds %s", name, d.show(field.Type()))
			}
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}

// methods includes those that are promoted from embedded fields.
func (d describer) methods(named *types.Named) (lines []string) {
	ofValue := types.NewMethodSet(named)
	for method := range types.NewMethodSet(types.NewPointer(named)).Methods() {
		receiver, name := named.Obj().Name(), method.Obj().Name()
		if ofValue.Lookup(d.pkg, name) == nil {
			receiver = "*" + receiver
		}
		if method.Obj().Exported() {
			signature := strings.TrimPrefix(d.show(method.Type()), "func")
			lines = append(lines, fmt.Sprintf("method (%s) %s%s", receiver, name, signature))
		}
	}
	return lines
}

func TestEveryPackageHasAnExample(t *testing.T) {
	packages, _ := load(t)
	runnable := regexp.MustCompile(`(?s)\nfunc Example\w*\(\) \{.*// Output:`)
	for _, p := range packages {
		if p.public() && !slices.ContainsFunc(p.XTestGoFiles, func(file string) bool {
			source, _ := os.ReadFile(filepath.Join(p.Dir, file))
			return runnable.Match(source)
		}) {
			t.Errorf("%s has no example that runs from outside the package", p.path())
		}
	}
}

// layers are the folders in the order of docs/reference/architecture.md.
var layers = []string{"asm", "blas", "mat", "eig", "data", "uer", "dml", "lstm", "uer/lsm", "cmd", "bench", "fuzz"}

// layerOf returns -1 for internal/, which anyone may import.
func layerOf(path string) int {
	for i, folder := range slices.Backward(layers) {
		if strings.HasPrefix(path+"/", folder+"/") {
			return i
		}
	}
	return -1
}

func TestImportsGoOneWay(t *testing.T) {
	packages, _ := load(t)
	for _, p := range packages {
		if !p.public() && p.path() != "cmd/evenness" {
			continue
		}
		for _, dependency := range p.Deps {
			path, ours := strings.CutPrefix(dependency, modulePath)
			first, _, _ := strings.Cut(dependency, "/")
			if ours && layerOf(path) > layerOf(p.path()) || !ours && strings.Contains(first, ".") ||
				slices.Contains([]string{"net", "os/exec", "runtime/cgo", "testing"}, dependency) {
				t.Errorf("%s depends on %s", p.path(), dependency)
			}
		}
	}
}
