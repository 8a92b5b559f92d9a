package main

import "math"

var transformerKernels = []kernel{
	{"gelu", "", "dst x", "", 2, func(p *program) {
		size, bell, ratio := normalTail(p, p.load("x"))
		positive := p.op(opMax, p.constant(0), p.load("x"))
		p.store("dst", p.sub(positive, p.mul(p.mul(size, ratio), bell)))
	}},
	{"geluBackward", "", "dy x", "", 2, func(p *program) {
		size, bell, ratio := normalTail(p, p.load("x"))
		slope := p.mul(bell, p.fma(size, p.constant(-1/math.Sqrt(2*math.Pi)), ratio)) // at −|x|
		slope = p.choose(p.less(p.load("x"), p.constant(0)), slope, p.sub(p.constant(1), slope))
		p.store("dy", flush(p, p.mul(slope, p.load("dy"))))
	}},
	{"expBelow", "top", "x", "", 2, func(p *program) {
		power, q := reduceExp(p, p.op(opMax, p.constant(-45), p.sub(p.load("x"), p.scalar("top"))), 0)
		p.store("x", p.fma(power, q, power))
	}},
	{"scaleShift", "", "dst x gain bias", "", 4, func(p *program) {
		p.store("dst", p.fma(p.load("x"), p.load("gain"), p.load("bias")))
	}},
}

// normalTail returns a = min(|x|, 9) and two factors of the normal distribution's tail:
//
//	Φ(−a) = e^(−a²/2) · Q(u),   u = (a − 4)/(a + 4)
//
// The first factor falls steeply. That leaves a second so smooth in u that a short polynomial gives
// it to rounding. Past 9 the tail is below 2e-19.
func normalTail(p *program, x value) (a, bell, ratio value) {
	a = p.op(opMin, p.constant(9), p.op(opAnd, x, p.pattern(1<<(p.bits()-1)-1)))
	power, q := reduceExp(p, p.mul(p.mul(a, a), p.constant(-0.5)), 0)
	bell = p.fma(power, q, power)
	four := p.constant(4)
	u := p.div(p.sub(a, four), p.add(a, four))
	coefficients := pick(p.precision, tail32, tail64)
	ratio = horner(p, u, len(coefficients)-1, func(i int) float64 { return coefficients[i] })
	return a, bell, ratio
}

// These polynomials equal Q at the Chebyshev nodes of u, for a up to 6 and up to 9.
var (
	tail32 = []float64{
		0.09441063469394122, -0.17039776833805995, 0.1243803385156268, -0.07170390377913985,
		0.030844939360033692, -0.008577116304412498, 0.00044971363827532677, 0.000764431467949299,
	}
	tail64 = []float64{
		0.09441064130196898, -0.17039772154845276, 0.12437925533924668, -0.07170740733812642,
		0.030864804107058427, -0.008492095465191125, 0.0005075620765308298, 0.0006388135376615038,
		-0.00018718471282148935, -4.555234181223081e-05, 2.8655296236558246e-05, 4.626416492945221e-06,
		-4.342372908788883e-06, -8.672553574315315e-07, 7.107437947674139e-07, 3.535023560367163e-07,
		4.5749275294683556e-08, -1.9791893411289014e-09,
	}
)
