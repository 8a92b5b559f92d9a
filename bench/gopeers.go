package main

// The peers that are written in Go would bring dependencies into this module. So
// their programs lie in testdata, and each is built in a temporary module.

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const module = "github.com/evenness/evenness"

// goPeer is the folder of a temporary module.
type goPeer string

// newGoPeer returns a module of testdata's program with the given name, which needs the given dependency.
func newGoPeer(name, dependency string) goPeer {
	root := strings.TrimSpace(string(must(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", module).Output())))
	folder := goPeer(must(os.MkdirTemp("", "evenness-bench")))
	check(os.CopyFS(string(folder), os.DirFS(filepath.Join(root, "bench", "testdata", name))))
	execute(folder.goCommand("mod", "init", "peer"))
	execute(folder.goCommand("mod", "edit", "-replace", module+"="+root, "-require", dependency))
	execute(folder.goCommand("mod", "tidy"))
	return folder
}

func (g goPeer) goCommand(args ...string) *exec.Cmd {
	command := exec.Command("go", args...)
	command.Dir = string(g)
	return command
}

func (g goPeer) remove() { check(os.RemoveAll(string(g))) }

// show runs a command that prints its own results.
func show(command *exec.Cmd) {
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	check(command.Run())
}

// benchGonum sets our factorizations beside gonum's. It then does so for the two sides' plain Go kernels, on this
// processor and, if there is Node.js, in WebAssembly.
func benchGonum(*peer) {
	g := newGoPeer("gonum", "gonum.org/v1/gonum@v0.17.0")
	defer g.remove()
	show(g.goCommand("run", ".", "linalg"))
	show(g.goCommand("run", "-tags", "purego,noasm", "."))
	if _, err := exec.LookPath("node"); err != nil {
		fmt.Println("(WebAssembly is left out, because there is no node)")
		return
	}
	root := strings.TrimSpace(string(must(g.goCommand("env", "GOROOT").Output())))
	runner := filepath.Join(root, "lib", "wasm", "go_js_wasm_exec")
	command := g.goCommand("run", "-exec", fmt.Sprintf("env -i 'PATH=%s' %s", os.Getenv("PATH"), runner), ".")
	command.Env = append(os.Environ(), "GOOS=js", "GOARCH=wasm")
	show(command)
}

// benchChromem times chromem-go on the rows that the collection suite has left in its cache.
func benchChromem(*peer) {
	if _, err := os.Stat(filepath.Join(*cache, "gallery.npy")); err != nil {
		fmt.Println("(chromem-go is left out until the collection suite has run)")
		return
	}
	g := newGoPeer("chromem", "github.com/philippgille/chromem-go@v0.7.0")
	defer g.remove()
	show(g.goCommand("run", ".", must(filepath.Abs(*cache))))
}
