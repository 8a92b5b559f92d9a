package main

import (
	"bufio"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"
)

var (
	//go:embed peer.py
	peerScript string
	//go:embed trainers.py
	trainersScript string
)

// The builds of the peers, as bench/install names them.
var (
	blasBuilds  = []string{"openblas", "mkl", "blis"}
	faissBuilds = []string{"openblas", "faiss-avx2"}
)

// interpreterOf returns the Python of one of the builds.
func interpreterOf(build string) string { return filepath.Join(*peersFolder, build, "bin", "python") }

// startBLAS starts peer.py with each BLAS library. bench/install says why OpenBLAS has a second build.
func startBLAS() (peers []*peer, stop func()) {
	builds := slices.Clone(blasBuilds)
	if isKeptToAVX2() {
		builds[0] = "openblas-avx2"
	}
	return startBuilds(builds)
}

// startBuilds starts peer.py in each of the builds. The caller must call stop.
func startBuilds(builds []string) (peers []*peer, stop func()) {
	for _, build := range builds {
		peers = append(peers, startPeer(interpreterOf(build)))
	}
	return peers, func() {
		for _, p := range peers {
			p.stop()
		}
	}
}

// sidesOf returns each peer's side for one case.
func sidesOf(peers []*peer, name string, args ...any) (sides []side) {
	for _, p := range peers {
		sides = append(sides, p.side(name, args...))
	}
	return sides
}

// isKeptToAVX2 reports whether this program was built with the tag noavx512.
func isKeptToAVX2() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.ContainsFunc(info.Settings, func(s debug.BuildSetting) bool {
		return s.Key == "-tags" && strings.Contains(s.Value, "noavx512")
	})
}

// peerEnvironment leaves OpenBLAS to its own choices, but keeps the peers to AVX2 when we are, so that like meets like.
func peerEnvironment() []string {
	variables := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "OPENBLAS_") })
	if !isKeptToAVX2() {
		return variables
	}
	return append(variables, "OPENBLAS_CORETYPE=Haswell", "MKL_ENABLE_INSTRUCTIONS=AVX2", "BLIS_ARCH_TYPE=haswell",
		"ATEN_CPU_CAPABILITY=avx2", "ONEDNN_MAX_CPU_ISA=AVX2")
}

// trainer returns the side that runs one of trainers.py's cases on two threads, in a fresh process.
func (p *peer) trainer(args ...string) side {
	return func() float64 {
		if p == nil {
			return math.NaN()
		}
		command := exec.Command(p.interpreter, append([]string{"-c", trainersScript}, args...)...)
		command.Env, command.Stderr = append(peerEnvironment(), "OMP_NUM_THREADS=2"), os.Stderr
		return must(strconv.ParseFloat(strings.TrimSpace(string(must(command.Output()))), 64))
	}
}

// A peer is a running peer.py, which answers each line of JSON with a number of seconds.
type peer struct {
	interpreter string
	command     *exec.Cmd
	requests    io.WriteCloser
	answers     *bufio.Scanner
}

// startPeer returns nil if the interpreter does not start.
func startPeer(interpreter string) *peer { return startScript(interpreter, peerScript) }

// startScript is startPeer for another script that answers in the same way.
func startScript(interpreter, script string) *peer {
	command := exec.Command(interpreter, "-c", script)
	command.Env, command.Stderr = peerEnvironment(), os.Stderr
	p := &peer{interpreter, command, must(command.StdinPipe()), bufio.NewScanner(must(command.StdoutPipe()))}
	if err := command.Start(); err != nil {
		fmt.Printf("(a peer is left out: %v)\n", err)
		return nil
	}
	return p
}

func (p *peer) stop() {
	if p != nil {
		check(p.requests.Close())
		check(p.command.Wait())
	}
}

// restart replaces the process. PyTorch's speed depends on what earlier cases
// left in the C library's heap, so that it can halve or double with their order.
func (p *peer) restart() {
	if p != nil {
		p.stop()
		*p = *startPeer(p.interpreter)
	}
}

// side returns the side that runs one of peer.py's cases, on as many threads as we have.
func (p *peer) side(name string, args ...any) side {
	return func() float64 {
		if p == nil {
			return math.NaN()
		}
		request := map[string]any{
			"case": name, "args": args, "threads": runtime.GOMAXPROCS(0), "seconds": turn.Seconds(),
		}
		check(json.NewEncoder(p.requests).Encode(request))
		answered := p.answers.Scan()
		if !answered {
			log.Fatalf("%s stopped in the case %s %v: %v", p.interpreter, name, args, p.command.Wait())
		}
		seconds := must(strconv.ParseFloat(p.answers.Text(), 64))
		if !math.IsNaN(seconds) {
			time.Sleep(250 * time.Millisecond) // until its threads stop spinning
		}
		return seconds
	}
}
