package main

import (
	"fmt"
	"runtime"
	"time"

	"github.com/evenness/evenness/eig"
	"github.com/evenness/evenness/mat"
)

// benchNeighbour measures the processor time that a caller with occasional work pays, as GOMAXPROCS grows.
func benchNeighbour(*peer) {
	heading("processor time of a call, ms", "2 threads", "32")
	occasionally := func(name string, milliseconds int, call func()) {
		pause := time.Duration(milliseconds) * time.Millisecond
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
	for _, c := range []struct{ n, pause int }{{128, 1}, {128, 10}, {256, 5}, {512, 20}} {
		a, product := gaussian[float32](c.n, c.n), mat.New[float32](c.n, c.n)
		occasionally(fmt.Sprintf("Mul %d³", c.n), c.pause, func() { mat.Mul(product, a, a) })
	}
	x, y := gaussian[float32](48, 48).Data(), make([]float32, 48*48)
	occasionally("a plain Go loop", 10, func() { dotLoops(48, y, x, x) }) // what Go's scheduler alone adds
	s := symmetricGaussian(100)
	occasionally("Inverse 100", 5, func() { must(mat.Inverse(s)) })
	occasionally("Sym 100", 5, func() { _, _, err := eig.Sym(s); check(err) })
}
