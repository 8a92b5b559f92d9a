package main

import (
	"fmt"
	"runtime"
	"time"

	"github.com/evenness/evenness/eig"
	"github.com/evenness/evenness/mat"
)

// benchNeighbour measures the processor time that a caller with occasional work pays, with several values of GOMAXPROCS.
func benchNeighbour(*peer) {
	heading("processor time of a call, ms", "2 threads", "32")
	occasionally := func(name string, pause time.Duration, call func()) {
		with := func(threads int) side {
			return func() float64 {
				runtime.GOMAXPROCS(threads)
				call()
				time.Sleep(100 * time.Millisecond) // for the workers to forget it
				began, calls := processorSeconds(), 0.0
				for start := time.Now(); time.Since(start) < 2**turn; calls++ {
					call()
					time.Sleep(pause)
				}
				return (processorSeconds() - began) / calls
			}
		}
		versus(fmt.Sprint(name, ", then idle for ", pause), time.Millisecond, with(1), with(2), with(32))
	}
	for _, c := range []struct {
		n     int
		pause time.Duration
	}{{128, time.Millisecond}, {128, 10 * time.Millisecond}, {256, 5 * time.Millisecond}, {512, 20 * time.Millisecond}} {
		a, product := gaussian[float32](c.n, c.n), mat.New[float32](c.n, c.n)
		occasionally(fmt.Sprintf("Mul %d³", c.n), c.pause, func() { mat.Mul(product, a, a) })
	}
	s := symmetricGaussian(100)
	occasionally("Inverse 100", 5*time.Millisecond, func() { must(mat.Inverse(s)) })
	occasionally("Sym 100", 5*time.Millisecond, func() { _, _, err := eig.Sym(s); check(err) })
}
