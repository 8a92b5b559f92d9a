package parallel

// Waking a sleeping thread takes tens of microseconds, and filling its core's caches up to a millisecond. So a
// training loop wants the workers to poll between its loops. But a server that multiplies now and then would pay for
// that polling many times over.
//
// The two are told apart by heat, which rises with the time spent inside loops, and falls half as fast outside them.
// Workers poll for a small share of it. So one loop alone is followed by little polling, a brief one wakes nobody,
// and a program that spends over a third of its time in loops soon has them wait as long as they ever do.

import (
	"sync/atomic"
	"time"
)

const (
	warm    = 4 * time.Millisecond // from which brief loops are shared
	maxHeat = 50 * time.Millisecond

	// maxPatience outlasts the serial stages of a small eigenproblem, which eig's BenchmarkSym measures.
	maxPatience = 800 * time.Microsecond
)

// Callers may race on these, which only blurs the estimate.
var (
	inside      atomic.Int32 // the loops that are running
	heat, since atomic.Int64 // when inside last rose from 0, or fell to it
)

var (
	began = time.Now()
	clock = func() time.Duration { return time.Since(began) } // Tests replace it.
)

// heatAt returns the heat at a time, if loops have been running since it was last set, or none has.
func heatAt(now time.Duration, running bool) time.Duration {
	elapsed := now - time.Duration(since.Load())
	if !running {
		elapsed /= -2
	}
	return min(max(time.Duration(heat.Load())+elapsed, 0), maxHeat)
}

func setHeat(running bool) time.Duration {
	now := clock()
	h := heatAt(now, running)
	heat.Store(int64(h))
	since.Store(int64(now))
	return h
}

// Enter marks the start of brief work that could be shared, and reports whether that would pay now.
// [Leave] must follow it.
func Enter() (isWarm bool) {
	var h time.Duration
	if inside.Add(1) == 1 {
		h = setHeat(false)
	} else {
		h = heatAt(clock(), true)
	}
	hasHelp := idle.Load() > 0 || int(workers.Load()) < Threads()-1
	return Tracer != nil || h >= warm && hasHelp
}

// Leave marks the end of that work.
func Leave() {
	if inside.Add(-1) == 0 {
		setHeat(true)
	}
}

// patience returns how long a thread polls before it gives up its processor.
func patience() time.Duration {
	h := heatAt(clock(), inside.Load() > 0)
	return min(h/time.Duration(8+2*workers.Load()), maxPatience)
}
