package main

import "math"

var functionKernels = []kernel{
	{"exp", "shift", "dst x", "sum", 1, func(p *program) {
		y := exp(p, p.sub(p.load("x"), p.scalar("shift")))
		p.store("dst", y)
		p.accumulate("sum", y, p.constant(1))
	}},
	{"softmaxTerms", "bias floor", "z shifts sums", "", 2, func(p *program) {
		logit := p.sub(p.add(p.load("z"), p.scalar("bias")), p.load("shifts"))
		term := p.add(exp(p, logit), p.scalar("floor"))
		p.store("z", term)
		p.store("sums", p.add(term, p.load("sums")))
	}},
	{"log", "", "dst x", "", 1, func(p *program) { p.store("dst", logarithm(p, p.load("x"))) }},
	{"sigmoid", "", "dst x", "", 1, func(p *program) { p.store("dst", sigmoid(p, p.load("x"))) }},
	{"tanh", "", "dst x", "", 1, func(p *program) { p.store("dst", tanh(p, p.load("x"))) }},
}

func (p precision) mantissaBits() int { return pick(p, 23, 52) }
func (p precision) exponentBias() int { return pick(p, 127, 1023) }

// ln2 returns log 2 as a sum whose first term is so short that its product
// with any exponent is exact.
func (p precision) ln2() (high, low float64) {
	const short, long = 0x1.62ep-1, 0x1.62e42feep-1
	return pick(p, short, long), pick(p, math.Ln2-short, math.Ln2-long)
}

// flush replaces numbers below 1e-30 (1e-290 in float64) by zero. NaN stays.
func flush(p *program, x value) value {
	magnitude := p.op(opAnd, x, p.pattern(1<<(p.bits()-1)-1))
	return p.choose(p.less(magnitude, p.constant(pick(p.precision, 1e-30, 1e-290))), p.constant(0), x)
}

// clamp limits x to [low, high]. NaN stays, because x86 returns the second
// operand when either is NaN.
func clamp(p *program, x value, low, high float64) value {
	return p.op(opMin, p.constant(high), p.op(opMax, p.constant(low), x))
}

// horner evaluates the polynomial whose coefficient of xⁱ is coefficient(i).
func horner(p *program, x value, degree int, coefficient func(i int) float64) value {
	y := p.constant(coefficient(degree))
	for i := degree - 1; i >= 0; i-- {
		y = p.fma(y, x, p.constant(coefficient(i)))
	}
	return y
}

// reduceExp writes eˣ as 2ⁿ(1 + q) and returns 2ⁿ⁺ᵉ and q.
//
// With n the integer nearest x/log 2, the remainder r = x − n log 2 is at most
// 0.35 in size, where Taylor's series for q = eʳ − 1 converges in a few terms.
// Adding a large constant rounds x/log 2 to an integer and leaves that integer
// in the lowest bits, from where a shift moves it into the exponent field.
func reduceExp(p *program, x value, e int) (power, q value) {
	magic := math.Ldexp(1.5, p.mantissaBits()) + float64(p.exponentBias()+e)
	rounded := p.fma(x, p.constant(math.Log2E), p.constant(magic))
	n := p.sub(rounded, p.constant(magic))
	high, low := p.ln2()
	r := p.fma(n, p.constant(-low), p.fma(n, p.constant(-high), x))
	series := horner(p, r, pick(p.precision, 5, 11), func(i int) float64 { return 1 / math.Gamma(float64(i+3)) })
	return p.shift(opShiftLeft, rounded, p.mantissaBits()), p.fma(p.mul(r, r), series, r)
}

// exp computes 2ⁿ⁻¹(2 + 2q). Splitting off a 2 reaches the largest floats, and
// at the other end turns what would be subnormal into zero.
func exp(p *program, x value) value {
	x = clamp(p, x, pick(p.precision, -87.4, -708.4), pick(p.precision, 89.0, 710.0))
	half, q := reduceExp(p, x, -1)
	two := p.constant(2)
	return p.mul(half, p.fma(q, two, two))
}

func sigmoid(p *program, x value) value {
	e := exp(p, p.sub(p.constant(0), x))
	one := p.constant(1)
	return flush(p, p.div(one, p.add(one, e)))
}

// tanh computes m/(m + 2) with m = e²ˣ − 1 = 2ⁿq + (2ⁿ − 1). Near zero n is 0
// and m is q itself, so nothing cancels.
func tanh(p *program, x value) value {
	power, q := reduceExp(p, clamp(p, p.add(x, x), -40, 40), 0)
	m := p.fma(power, q, p.sub(power, p.constant(1)))
	return p.div(m, p.add(m, p.constant(2)))
}

// logarithm writes x as 2ⁿm with m between √½ and √2. Then log m = 2 atanh s
// with s = (m − 1)/(m + 1), a series in s² ≤ 0.03.
func logarithm(p *program, x value) value {
	width, bias := p.mantissaBits(), p.exponentBias()
	unit := math.Ldexp(1, width) // the floats from here up are the integers

	subnormal := p.less(x, p.constant(math.Ldexp(1, 1-bias)))
	normal := p.choose(subnormal, p.mul(x, p.constant(unit)), x)
	// This integer addition carries into the exponent when the mantissa passes √2.
	root := p.bitsOf(math.Sqrt2 / 2)
	shifted := p.op(opAddInt, normal, p.pattern(p.bitsOf(1)-root))
	m := p.op(opAddInt, p.op(opAnd, shifted, p.pattern(1<<width-1)), p.pattern(root))
	n := p.op(opOr, p.shift(opShiftRight, shifted, width), p.constant(unit))
	n = p.sub(p.sub(n, p.constant(unit+float64(bias))), p.op(opAnd, subnormal, p.constant(float64(width))))

	s := p.div(p.sub(m, p.constant(1)), p.add(m, p.constant(1)))
	s2 := p.mul(s, s)
	series := horner(p, s2, pick(p.precision, 3, 9), func(i int) float64 { return 2 / float64(2*i+3) })
	high, low := p.ln2()
	y := p.fma(p.mul(s, s2), series, p.mul(n, p.constant(low)))
	y = p.fma(n, p.constant(high), p.fma(s, p.constant(2), y))

	zero := p.constant(0)
	y = p.choose(p.less(zero, x), y, p.constant(math.Inf(-1)))
	y = p.choose(p.less(x, zero), p.constant(math.NaN()), y)
	return p.choose(p.less(x, p.constant(math.Inf(1))), y, x) // +Inf and NaN give themselves
}
