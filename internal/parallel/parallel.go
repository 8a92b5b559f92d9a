// Package parallel runs loops on several threads, without allocating.
//
// A loop's tasks are handed out as threads come free. Workers are started when they are needed, poll for more tasks
// for as long as that is likely to pay (heat.go), and then exit: an idle program has no goroutines of this package.
//
// Which thread runs a task is a matter of chance. Results stay the same bits as
// long as tasks write to separate memory and do not depend on the thread count.
package parallel

import (
	"runtime"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"
)

var limit atomic.Int64 // on the threads; 0 for none

// SetLimit caps [Threads] at n, or lifts the cap if n is less than 1. It returns the cap that there was.
func SetLimit(n int) int { return int(limit.Swap(int64(max(n, 0)))) }

// cores is how many threads can run at once. More would only wait for each other. Tests raise it.
var cores = runtime.NumCPU()

// Threads returns the most threads that work on a loop, counting its caller's.
func Threads() int {
	threads := min(runtime.GOMAXPROCS(0), cores)
	if n := limit.Load(); n > 0 {
		return int(min(n, int64(threads)))
	}
	return threads
}

// Tracer, if not nil, runs every loop in place of this package. A benchmark sets it, to time the tasks one by one.
var Tracer func(n int, job Job)

// A Job is the body of a loop. A struct or pointer that implements it costs no
// allocation, where a closure would.
type Job interface{ Do(i int) }

// Func makes a Job of a function.
type Func func(i int)

// Do calls f.
func (f Func) Do(i int) { f(i) }

// For calls job.Do(i) for each i from 0 to n-1, and returns when all are done.
// A task may call For itself.
//
// If a task panics or calls [runtime.Goexit], For starts no more tasks, waits for
// those that are running, and then does the same on the caller's goroutine, where
// recover returns the task's own value. If several tasks fail, one is passed on.
func For[J Job](n int, job J) {
	if n > 1 && (Threads() > 1 || Tracer != nil) {
		b := Get[box[J]]()
		b.job = job
		failed := share(n, b)
		*b = box[J]{}
		Put(b)
		if failed != nil {
			failed.repeat()
		}
		return
	}
	for i := range n {
		job.Do(i)
	}
}

// WakingWork is about the number of multiplications in a matrix product that repays waking a thread. Tests lower it.
var WakingWork = 250e6

// Sized is [For] for a loop that may be too brief to repay waking a thread. If its work is less than [WakingWork],
// it shares the tasks only while loops are coming thick and fast.
func Sized[J Job](work float64, n int, job J) {
	if n > 1 {
		isWarm := Enter()
		defer Leave()
		if isWarm || work >= WakingWork {
			For(n, job)
			return
		}
	}
	for i := range n {
		job.Do(i)
	}
}

// A box is a job's place on the heap, where workers can see it.
type box[J Job] struct{ job J }

func (b *box[J]) Do(i int) { b.job.Do(i) }

// A failure says how a task ended that did not return to its worker.
type failure struct {
	value any // what it panicked with, or nil if it called runtime.Goexit
	stack []byte
}

// repeat ends the calling goroutine's work as the task ended.
//
// Wrapping the value to add the worker's stack would change its type, so there
// are two panics, the second of which replaces the first. A caller that recovers
// gets only the value, while a program that crashes prints both.
func (f *failure) repeat() {
	if f.value == nil {
		runtime.Goexit()
	}
	defer func() { panic(f.value) }()
	panic("a task of a parallel loop panicked in " + string(f.stack))
}

// A loop is a call of For that is open to workers. Its owner takes tasks from
// the front and workers take them from the back, so that in a repeated loop
// each thread tends to meet the data that is already in its cache.
type loop struct {
	tasks  atomic.Uint64 // those not yet taken: front<<32 | back
	helped atomic.Uint32 // how many the workers have finished
	busy   atomic.Bool
	wake   chan struct{}
	job    Job
	failed atomic.Pointer[failure] // the first among the workers' tasks
	_      [88]byte                // keeps neighbours off this cache line
}

var (
	loops         atomic.Pointer[[]*loop] // as many as have ever been open at once
	workers, idle atomic.Int32
)

func init() { loops.Store(new([]*loop)) }

// claim returns a free loop.
func claim() *loop {
	for {
		all := loops.Load()
		for _, l := range *all {
			if !l.busy.Load() && l.busy.CompareAndSwap(false, true) {
				return l
			}
		}
		more := append(slices.Clip(*all), &loop{wake: make(chan struct{}, 1)})
		loops.CompareAndSwap(all, &more)
	}
}

// share shares the tasks with the workers, and returns the failure of one of theirs, if any.
func share(n int, job Job) (failed *failure) {
	if Tracer != nil {
		Tracer(n, job)
		return nil
	}
	Enter()
	defer Leave()
	l := claim()
	l.job = job
	l.helped.Store(0)
	l.tasks.Store(uint64(n))
	defer func() { failed = l.close(n) }()
	for w := workers.Load(); int(w) < Threads()-1 && int(idle.Load()) < n-1; w = workers.Load() {
		if workers.CompareAndSwap(w, w+1) {
			idle.Add(1)
			go work()
		}
	}
	for i, ok := l.take(true); ok; i, ok = l.take(true) {
		job.Do(i)
	}
	return nil
}

// take removes the first or the last task, if any is left.
func (l *loop) take(first bool) (i int, ok bool) {
	for {
		tasks := l.tasks.Load()
		front, back := uint32(tasks>>32), uint32(tasks)
		switch {
		case front == back:
			return 0, false
		case first && l.tasks.CompareAndSwap(tasks, tasks+1<<32):
			return int(front), true
		case !first && l.tasks.CompareAndSwap(tasks, tasks-1):
			return int(back - 1), true
		}
	}
}

// close waits for the tasks that workers took, even if the owner is panicking.
func (l *loop) close(n int) *failure {
	taken := uint32(n) - uint32(l.tasks.Swap(0))
	finished := func() bool { return l.helped.Load() == taken }
	if !poll(finished) {
		for !finished() {
			<-l.wake
		}
	}
	l.job = nil
	failed := l.failed.Swap(nil)
	l.busy.Store(false)
	return failed
}

func work() {
	defer workers.Add(-1) // a task may end this goroutine with runtime.Goexit
	defer idle.Add(-1)
	next := 0

	// help runs one task, and reports whether it found one. The open loops take turns.
	help := func() bool {
		all := *loops.Load()
		for range all {
			next++
			if next >= len(all) {
				next = 0
			}
			if i, ok := all[next].take(false); ok {
				all[next].doAsWorker(i)
				return true
			}
		}
		return false
	}
	for int(workers.Load()) < Threads() && poll(help) {
	}
}

// doAsWorker runs task i and tells the owner that it has ended, however it ends.
func (l *loop) doAsWorker(i int) {
	returned := false
	idle.Add(-1)
	defer func() {
		idle.Add(1)
		if !returned {
			for more := true; more; {
				_, more = l.take(true) // from the front, since the owner waits for those taken from the back
			}
			l.failed.CompareAndSwap(nil, &failure{recover(), debug.Stack()})
		}
		l.helped.Add(1)
		select {
		case l.wake <- struct{}{}:
		default:
		}
	}()
	l.job.Do(i)
	returned = true
}

// poll calls try until it succeeds or patience runs out, letting other
// goroutines run in between.
func poll(try func() bool) bool {
	for start := time.Duration(-1); ; {
		for range 500 {
			if try() {
				return true
			}
		}
		if now := clock(); start < 0 {
			start = now
		} else if now-start > patience() {
			return false
		}
		runtime.Gosched()
	}
}
