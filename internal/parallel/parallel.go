// Package parallel runs loops on up to GOMAXPROCS threads, without allocating.
//
// Waking a sleeping thread takes tens of microseconds, as long as a whole small
// matrix product. So a worker that runs out of tasks keeps polling for a
// moment, and a training loop finds it awake. It then exits: an idle program
// has no goroutines of this package.
//
// Which thread runs a task is a matter of chance. Results stay the same bits as
// long as tasks write to separate memory and do not depend on the thread count.
package parallel

import (
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"time"
)

// patience is how long a thread polls before it gives up its processor. It outlasts
// the serial stages of a small eigenproblem, which eig's BenchmarkSym measures.
const patience = 800 * time.Microsecond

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
	if n > 1 {
		if threads := min(n, runtime.GOMAXPROCS(0)); threads > 1 {
			if l := claim(); l != nil {
				b := Get[box[J]]()
				b.job = job
				failed := l.run(n, threads, b)
				*b = box[J]{}
				Put(b)
				if failed != nil {
					failed.repeat()
				}
				return
			}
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
	loops   [8]loop
	workers atomic.Int32
)

func init() {
	for i := range loops {
		loops[i].wake = make(chan struct{}, 1)
	}
}

// claim returns a free loop. If there is none, the processors are busy enough.
func claim() *loop {
	for i := range loops {
		if loops[i].busy.CompareAndSwap(false, true) {
			return &loops[i]
		}
	}
	return nil
}

// run shares the tasks with the workers, and returns the failure of one of theirs, if any.
func (l *loop) run(n, threads int, job Job) (failed *failure) {
	l.job = job
	l.helped.Store(0)
	l.tasks.Store(uint64(n))
	defer func() { failed = l.close(n) }()
	for w := workers.Load(); int(w) < threads-1; w = workers.Load() {
		if workers.CompareAndSwap(w, w+1) {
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
	for poll(help) {
	}
}

// help runs one task of any open loop, and reports whether it found one.
func help() bool {
	for k := range loops {
		l := &loops[k]
		if i, ok := l.take(false); ok {
			l.doAsWorker(i)
			return true
		}
	}
	return false
}

// doAsWorker runs task i and tells the owner that it has ended, however it ends.
func (l *loop) doAsWorker(i int) {
	returned := false
	defer func() {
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
	var start time.Time
	for round := 0; ; round++ {
		for range 1000 {
			if try() {
				return true
			}
		}
		if round == 0 {
			start = time.Now()
		} else if time.Since(start) > patience {
			return false
		}
		runtime.Gosched()
	}
}
