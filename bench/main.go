// Bench times evenness beside its peers, and prints ratios.
//
//	go run ./bench [flags] [SUITE...]
//
// The two sides take turns several times within one run, so that a drift in the
// machine's speed touches both, and a ratio is the median over the turns. The
// peers' side is peer.py, trainers.py and encoders.py, in the environments that
// bench/install makes. Without those, only our side is printed.
//
// The suite "figures" draws docs/numerics/figures instead. Run it from the module's root.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/evenness/evenness/asm"
)

var (
	peersFolder = flag.String("peers", filepath.Join(os.TempDir(), "evenness-peers"),
		"the `FOLDER` that bench/install filled")

	turns = flag.Int("turns", 5, "how many turns each side takes")
	turn  = flag.Duration("turn", 150*time.Millisecond, "the least length of a turn")
	only  = flag.String("only", "",
		"run only the cases that hold this `TEXT`, in the gemm suites, linalg, cores and figures")
	square = flag.Int("square", 0, "only print the seconds of one product of order `N`, on one thread")
)

var suites = []struct {
	name string
	run  func(*peer)
}{
	{"gemm", benchGemm},
	{"transposed", benchTransposed},
	{"naive", benchNaive},
	{"gonum", benchGonum},
	{"linalg", benchLinalg},
	{"phases", benchPhases},
	{"neighbour", benchNeighbour},
	{"cores", benchCores},
	{"search", benchSearch},
	{"collection", benchCollection},
	{"chromem", benchChromem},
	{"lstm", benchLSTM},
	{"lm", benchLM},
	{"fit", benchFit},
	{"deep", benchDeep},
	{"text", benchText},
	{"penalty", benchPenalty},
	{"growth", benchGrowth},
	{"cost", benchCost},
	{"pairs", benchPairs},
	{"records", benchRecords},
	{"csv", benchCSV},
	{"topic", benchTopic},
	{"encoder", benchEncoder},
	{"photos", benchPhotos},
	{"figures", drawFigures}, // last, as it writes files and so runs only when named
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	if *square > 0 {
		timeSquare(*square)
		return
	}
	if *stage != "" {
		doStage(*stage, flag.Arg(0))
		return
	}
	var names []string
	for _, s := range suites {
		names = append(names, s.name)
	}
	chosen := flag.Args()
	if len(chosen) == 0 {
		chosen = names[:len(names)-1]
	}
	for _, name := range chosen {
		if !slices.Contains(names, name) {
			log.Fatalf("no suite is named %q; there are %v", name, names)
		}
	}
	p := startPeer(interpreterOf("openblas"))
	defer p.stop()
	fmt.Printf("%s, %s/%s, %d cores, %s kernels\n",
		runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), asm.Kernels())
	for _, name := range chosen {
		runtime.GOMAXPROCS(2)
		fmt.Println()
		suites[slices.Index(names, name)].run(p)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// dataPath returns the path of a real data set's file, or "" if there is none.
func dataPath(name string) string {
	if folder := os.Getenv("EVENNESS_DATA"); folder != "" {
		return folder + "/" + name
	}
	fmt.Printf("(%s is left out, because EVENNESS_DATA is not set)\n", name)
	return ""
}
