package main

import (
	"fmt"
	"math"
	"time"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/eig"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/tridiagonal"
	"github.com/evenness/evenness/mat"
)

// benchPhases times the phases of the eigensolvers beside their floors. A floor is the time of a phase's operations at
// the kernel's peak on two cores, or of its reads at the speed of a plain sum over as much memory, if that is longer.
func benchPhases(*peer) {
	fmt.Printf("%-36s%9s%9s%9s%9s\n", "ms", "taken", "floor", "GFLOP/s", "GB/s")
	for _, n := range []int{1000, 2000, 3000, 4000} {
		s, cube := symmetricGaussian(n), math.Pow(float64(n), 3)
		var form tridiagonal.Form[float64]
		after := func(prepare, phase func()) side {
			return func() float64 {
				mat.Copy(form.Input(n), s)
				prepare()
				began := time.Now()
				phase()
				return time.Since(began).Seconds()
			}
		}
		sides := []side{peak[float64](shape{1, 1, 1}), reading(n), after(func() {}, form.Reduce),
			after(func() {}, form.ReduceToBand), after(form.ReduceToBand, form.ChaseBand)}
		if n <= 2000 {
			sides = append(sides, timed(func() { _, _, err := eig.Sym(s); check(err) }))
		}
		seconds, _ := alternate(sides...)
		perFlop, reads := seconds[0]/4, seconds[1]
		row := func(name string, taken, floor float64) {
			fmt.Printf("%-36s%s%s\n", name, figure(1e3*taken, 0), figure(1e3*floor, 0))
		}
		fmt.Printf("%-54s%s%s\n", fmt.Sprint("n = ", n), figure(1e-9/perFlop, 0), figure(8*cube/6/reads/1e9, 0))
		oneStage := max(2*cube/3*perFlop, reads) + 2*cube/3*perFlop // the products with vectors, and the updates
		row("  one stage", seconds[2], oneStage)
		row("  two stages: to a band", seconds[3], 4*cube/3*perFlop)
		row("  two stages: chasing", seconds[4], 6*float64(tridiagonal.BandWidth*n*n)*perFlop)
		row("  what two stages add for vectors", math.NaN(), 2*cube*perFlop)
		if n <= 2000 {
			row("  dividing, and transforming back", seconds[5]-seconds[2], (4*cube/3+2*cube)*perFlop)
			row("  all of eig.Sym", seconds[5], oneStage+(4*cube/3+2*cube)*perFlop)
		}
	}
}

// reading returns the side that says how long two cores need only to read what the one-stage reduction does: the lower
// triangle of every order up to n.
func reading(n int) side {
	const orders, passes = 8, 10
	data := gaussian[float64](n, n/2).Data()
	return func() (seconds float64) {
		for k := range orders {
			order := (2*k + 1) * n / (2 * orders)
			half := order * order / 4
			for pass := range passes + 1 {
				began := time.Now()
				parallel.For(2, parallel.Func(func(i int) {
					var sums [4]float64
					const run = 512
					for at := 0; at+run <= half/4; at += run { // four streams, as the reduction has
						asm.DotRows(sums[:], data[i*half+at:], half/4, data[:run])
					}
				}))
				if pass > 0 {
					seconds += time.Since(began).Seconds() * float64(n) / (orders * passes)
				}
			}
		}
		return seconds
	}
}
