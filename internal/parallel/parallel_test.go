package parallel

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func init() { cores = 64 }

type counter struct{ counts []int }

func (c counter) Do(i int) { c.counts[i]++ }

func TestEachTaskRunsOnce(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, threads := range []int{1, 2, 16} {
		runtime.GOMAXPROCS(threads)
		for n := range 40 {
			counts := make([]int, n*n)
			For(n, Func(func(i int) { For(n, counter{counts[i*n:][:n]}) }))
			if !slices.Equal(counts, slices.Repeat([]int{1}, n*n)) {
				t.Fatalf("%d threads, %d tasks: counts %v", threads, n, counts)
			}
		}
	}
}

func TestWaitsForSlowWorker(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	var done atomic.Int32
	For(2, Func(func(i int) {
		time.Sleep(time.Duration(1+10*i) * time.Millisecond)
		done.Add(1)
	}))
	if done.Load() != 2 {
		t.Errorf("returned after %d of 2 tasks", done.Load())
	}
}

func TestPanicFreesTheLoop(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	func() {
		defer func() { _ = recover() }()
		For(5, Func(func(i int) {
			if i == 0 {
				panic("the first task")
			}
			time.Sleep(time.Millisecond)
		}))
	}()
	for i, l := range *loops.Load() {
		if l.busy.Load() {
			t.Errorf("loop %d is still claimed", i)
		}
	}
}

func TestLimitCapsTheThreads(t *testing.T) {
	withThreads(t, 16)
	defer SetLimit(SetLimit(3))
	var running atomic.Int32
	together := make([]int32, 60)
	For(len(together), Func(func(i int) {
		together[i] = running.Add(1)
		time.Sleep(time.Millisecond)
		running.Add(-1)
	}))
	if most := slices.Max(together); most < 2 || most > 3 || runtime.GOMAXPROCS(0) != 16 {
		t.Errorf("%d tasks ran at once under a cap of 3, and GOMAXPROCS is %d", most, runtime.GOMAXPROCS(0))
	}
}

// The owner of each loop is held in its first task until a worker has done the second.
func TestManyCallersAllGetHelp(t *testing.T) {
	withThreads(t, 2)
	const callers = 30
	var open, finished sync.WaitGroup
	open.Add(callers)
	finished.Add(callers)
	for range callers {
		go func() {
			defer finished.Done()
			helped := make(chan struct{})
			For(2, Func(func(i int) {
				if i == 0 {
					open.Done()
					<-helped
					return
				}
				open.Wait()
				close(helped)
			}))
		}()
	}
	if _, returned := outcome(t, finished.Wait); !returned {
		t.Error("the callers did not return")
	}
}

func TestOnlyABusyProgramKeepsWorkersPolling(t *testing.T) {
	withThreads(t, 2)
	defer func(real func() time.Duration) { clock = real; heat.Store(0); since.Store(0) }(clock)
	now := clock() + time.Hour
	clock = func() time.Duration { return now }
	const work = 100 * time.Microsecond
	for _, c := range []struct {
		pause  time.Duration
		isBusy bool
	}{{5 * time.Millisecond, false}, {3 * work, false}, {work, true}, {time.Second, false}} {
		isWarm := false
		for range 500 {
			now += c.pause
			isWarm = Enter()
			now += work
			Leave()
		}
		if wait := patience(); isWarm != c.isBusy || c.isBusy != (wait == maxPatience) || !c.isBusy && wait > work/5 {
			t.Errorf("pauses of %v: shared is %v, and workers poll for %v", c.pause, isWarm, wait)
		}
	}
}
