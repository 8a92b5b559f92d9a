package parallel

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// onWorker runs task on a worker, by keeping the loop's owner busy until it has begun.
func onWorker(task func()) {
	begun := make(chan struct{})
	For(2, Func(func(i int) {
		if i == 0 {
			<-begun
			return
		}
		close(begun)
		task()
	}))
}

// withThreads sets GOMAXPROCS for a test, and waits for the workers of earlier loops to exit.
// A worker that is about to exit still counts as one, and would leave onWorker waiting.
func withThreads(t *testing.T, threads int) {
	t.Helper()
	before := runtime.GOMAXPROCS(threads)
	t.Cleanup(func() { runtime.GOMAXPROCS(before) })
	for start := time.Now(); workers.Load() != 0; time.Sleep(time.Millisecond) {
		if time.Since(start) > 10*time.Second {
			t.Fatalf("%d workers are still counted", workers.Load())
		}
	}
}

// outcome runs f on a goroutine of its own, and says how it ended.
func outcome(t *testing.T, f func()) (recovered any, returned bool) {
	t.Helper()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		defer func() { recovered = recover() }()
		f()
		returned = true
	}()
	select {
	case <-ended:
	case <-time.After(20 * time.Second):
		t.Fatal("the loop hangs")
	}
	return recovered, returned
}

// checkReusable fails the test unless every loop is free and workers still take tasks.
func checkReusable(t *testing.T) {
	t.Helper()
	for i, l := range *loops.Load() {
		if l.busy.Load() || l.failed.Load() != nil {
			t.Errorf("loop %d is still claimed, or keeps a failure", i)
		}
	}
	withThreads(t, 2)
	if recovered, returned := outcome(t, func() { onWorker(func() {}) }); !returned {
		t.Errorf("the next loop ended with %v", recovered)
	}
}

func TestWorkersPanicReachesTheCaller(t *testing.T) {
	for _, value := range []any{"words", 7, &fs.PathError{Op: "open", Err: fs.ErrNotExist}} {
		withThreads(t, 2)
		if got, _ := outcome(t, func() { onWorker(func() { panic(value) }) }); got != value {
			t.Errorf("recovered %#v, want %#v", got, value)
		}
		checkReusable(t)
	}
}

func TestRuntimeErrorKeepsItsType(t *testing.T) {
	withThreads(t, 2)
	got, _ := outcome(t, func() { onWorker(func() { counter{}.Do(3) }) })
	if err, _ := got.(error); !errors.As(err, new(runtime.Error)) {
		t.Errorf("recovered %#v, want a runtime.Error", got)
	}
}

func TestCallerGoesOnAfterRecovering(t *testing.T) {
	withThreads(t, 2)
	again, returned := outcome(t, func() {
		defer func() { _ = recover() }()
		onWorker(func() { panic("once") })
	})
	if again != nil || !returned {
		t.Errorf("one recover left the panic %v", again)
	}
}

func TestGoexitEndsTheCaller(t *testing.T) {
	withThreads(t, 2)
	if recovered, returned := outcome(t, func() { onWorker(runtime.Goexit) }); recovered != nil || returned {
		t.Errorf("recovered %v, and returned is %v; want neither", recovered, returned)
	}
	checkReusable(t)
}

func TestPanicWaitsForRunningTasksAndSkipsTheRest(t *testing.T) {
	withThreads(t, 3)
	const n = 50
	var begun, ended atomic.Int32
	got, _ := outcome(t, func() {
		For(n, Func(func(i int) {
			begun.Add(1)
			for begun.Load() < 3 {
				runtime.Gosched()
			}
			if i == n-1 {
				panic("the last task")
			}
			for (*loops.Load())[0].failed.Load() == nil {
				runtime.Gosched()
			}
			time.Sleep(time.Duration(i) * time.Millisecond) // the other worker outlasts the owner
			ended.Add(1)
		}))
	})
	if got != "the last task" || begun.Load() != 3 || ended.Load() != 2 {
		t.Errorf("recovered %v after %d tasks began and %d ended, want 3 and 2", got, begun.Load(), ended.Load())
	}
	checkReusable(t)
}

func TestPanicsInNestedLoops(t *testing.T) {
	for _, threads := range []int{1, 2, 16} {
		withThreads(t, threads)
		for round := range 200 {
			got, _ := outcome(t, func() {
				For(6, Func(func(i int) {
					For(6, Func(func(j int) {
						runtime.Gosched()
						if (6*i+j)%(round%36+1) == round%36 { // from every task to only the last
							panic(round)
						}
					}))
				}))
			})
			if got != round {
				t.Fatalf("%d threads: recovered %v in round %d", threads, got, round)
			}
		}
		checkReusable(t)
	}
}

func faultyTask() { panic("the task's value") }

func TestCrashShowsTheWorkersStack(t *testing.T) {
	if os.Getenv("PARALLEL_TEST_CRASH") != "" {
		withThreads(t, 2)
		onWorker(faultyTask)
		return
	}
	if runtime.GOARCH == "wasm" {
		t.Skip("this platform cannot start a process")
	}
	child := exec.Command(os.Args[0], "-test.run=^TestCrashShowsTheWorkersStack$", "-test.timeout=20s")
	child.Env = append(os.Environ(), "PARALLEL_TEST_CRASH=1")
	output, err := child.CombinedOutput()
	if err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Skipf("the test binary cannot start itself, as under an emulator: %v", err)
	}
	if err == nil || !strings.Contains(string(output), "parallel.faultyTask") ||
		!strings.Contains(string(output), "the task's value") {
		t.Errorf("the program ended with %v, and printed:\n%s", err, output)
	}
}

// testing.AllocsPerRun would set GOMAXPROCS to 1, and so measure only the plain loop.
func TestForDoesNotAllocate(t *testing.T) {
	withThreads(t, 2)
	const runs = 2000
	job := counter{make([]int, 16)}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for range runs {
		For(len(job.counts), job)
	}
	runtime.ReadMemStats(&after)
	// Starting a worker allocates, and the race detector makes pools drop a quarter of what they are given.
	if count := after.Mallocs - before.Mallocs; count > runs/2 || slices.Min(job.counts) != runs {
		t.Errorf("%d allocations in %d loops, whose tasks ran %v times", count, runs, job.counts)
	}
}
