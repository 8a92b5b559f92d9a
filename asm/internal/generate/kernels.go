package main

import "slices"

// kernels lists every element-wise kernel. Each is documented at its Go twin.
var kernels = slices.Concat(vectorKernels, rowKernels, functionKernels, eigenKernels, updateKernels, cellKernels,
	transformerKernels)

var vectorKernels = []kernel{
	{"dot", "", "x y", "sum", 4, func(p *program) {
		p.accumulate("sum", p.load("x"), p.load("y"))
	}},
	{"sum", "", "x", "sum", 4, func(p *program) {
		p.accumulate("sum", p.load("x"), p.constant(1))
	}},
	{"max", "", "x", "greatest", 4, func(p *program) {
		p.named(opKeepMax, "greatest", p.load("x"))
	}},
	{"distance", "", "x y", "sum", 4, func(p *program) {
		d := p.sub(p.load("x"), p.load("y"))
		p.accumulate("sum", d, d)
	}},
	{"axpy", "alpha", "x y", "", 4, func(p *program) {
		p.store("y", p.fma(p.scalar("alpha"), p.load("x"), p.load("y")))
	}},
	{"affine", "alpha beta", "dst x", "", 4, func(p *program) {
		p.store("dst", p.fma(p.scalar("alpha"), p.load("x"), p.scalar("beta")))
	}},
	{"mul", "", "dst x y", "", 4, func(p *program) {
		p.store("dst", p.mul(p.load("x"), p.load("y")))
	}},
	{"mulAdd", "", "dst x y", "", 4, func(p *program) {
		p.store("dst", p.fma(p.load("x"), p.load("y"), p.load("dst")))
	}},
}

func magnitude(p *program, x value) value { return p.op(opAnd, x, p.pattern(1<<(p.bits()-1)-1)) }

var rowKernels = []kernel{
	{"dotRows", "", "a0 a1 a2 a3 x", "dot0 dot1 dot2 dot3", 2, func(p *program) {
		x := p.load("x")
		for _, row := range []string{"0", "1", "2", "3"} {
			p.accumulate("dot"+row, p.load("a"+row), x)
		}
	}},
	{"addRows", "w0 w1 w2 w3", "a0 a1 a2 a3 y", "", 2, func(p *program) {
		y := p.load("y")
		for _, row := range []string{"0", "1", "2", "3"} {
			y = p.fma(p.scalar("w"+row), p.load("a"+row), y)
		}
		p.store("y", y)
	}},
	{"swap", "", "x y", "", 2, func(p *program) {
		x, y := p.load("x"), p.load("y")
		p.store("x", y)
		p.store("y", x)
	}},
	{"maxAbs", "", "x", "greatest", 4, func(p *program) {
		p.named(opKeepMax, "greatest", magnitude(p, p.load("x")))
	}},
	{"sumAbs", "", "x", "sum", 4, func(p *program) {
		p.accumulate("sum", magnitude(p, p.load("x")), p.constant(1))
	}},
	{"addAbs", "", "dst x", "", 2, func(p *program) {
		p.store("dst", p.add(p.load("dst"), magnitude(p, p.load("x"))))
	}},
	{"updateAndDot", "p0 q0 p1 q1", "a0 a1 v w x", "dot0 dot1", 2, func(p *program) {
		v, w := p.load("v"), p.load("w")
		a0 := p.fma(p.scalar("q0"), w, p.fma(p.scalar("p0"), v, p.load("a0")))
		a1 := p.fma(p.scalar("q1"), w, p.fma(p.scalar("p1"), v, p.load("a1")))
		x := p.load("x")
		p.store("a0", a0)
		p.store("a1", a1)
		p.accumulate("dot0", a0, x)
		p.accumulate("dot1", a1, x)
	}},
	{"standardize", "", "dst x mean scale keep", "", 2, func(p *program) {
		p.store("dst", p.mul(p.mul(p.sub(p.load("x"), p.load("mean")), p.load("scale")), p.load("keep")))
	}},
}

var eigenKernels = []kernel{
	{"rotate", "c s", "x y", "", 2, func(p *program) {
		c, s, x, y := p.scalar("c"), p.scalar("s"), p.load("x"), p.load("y")
		p.store("x", p.fma(c, x, p.mul(s, y)))
		p.store("y", p.sub(p.mul(c, y), p.mul(s, x)))
	}},
	{"symmetricRows", "v0 w0 u0 v1 w1 u1", "a0 a1 v w u y", "dot0 dot1", 1, func(p *program) {
		v, w := p.load("v"), p.load("w")
		a0 := p.fma(p.scalar("v0"), w, p.fma(p.scalar("w0"), v, p.load("a0")))
		a1 := p.fma(p.scalar("v1"), w, p.fma(p.scalar("w1"), v, p.load("a1")))
		u := p.load("u")
		y := p.fma(p.scalar("u1"), a1, p.fma(p.scalar("u0"), a0, p.load("y")))
		p.store("a0", a0)
		p.store("a1", a1)
		p.store("y", y)
		p.accumulate("dot0", a0, u)
		p.accumulate("dot1", a1, u)
	}},
	{"symmetricProduct", "u0 u1 u2 u3", "a0 a1 a2 a3 u y", "dot0 dot1 dot2 dot3", 1, func(p *program) {
		u, y := p.load("u"), p.load("y")
		for _, row := range []string{"0", "1", "2", "3"} {
			a := p.load("a" + row)
			y = p.fma(p.scalar("u"+row), a, y)
			p.accumulate("dot"+row, a, u)
		}
		p.store("y", y)
	}},
	{"poles", "origin tau", "d z", "sum slope", 1, func(p *program) {
		z := p.load("z")
		t := p.div(z, p.sub(p.sub(p.load("d"), p.scalar("origin")), p.scalar("tau")))
		p.accumulate("sum", z, t)
		p.accumulate("slope", t, t)
	}},
	{"poleVector", "origin tau", "dst d z", "squares", 1, func(p *program) {
		t := p.div(p.load("z"), p.sub(p.sub(p.load("d"), p.scalar("origin")), p.scalar("tau")))
		p.store("dst", t)
		p.accumulate("squares", t, t)
	}},
	{"poleRatios", "origin tau pole", "product d", "", 1, func(p *program) {
		d := p.load("d")
		ratio := p.div(p.sub(p.sub(d, p.scalar("origin")), p.scalar("tau")), p.sub(d, p.scalar("pole")))
		p.store("product", p.mul(p.load("product"), ratio))
	}},
}

// blend moves the running mean stored under name towards x, and returns it.
func blend(p *program, name, gain string, x value) value {
	mean := p.load(name)
	mean = flush(p, p.fma(p.scalar(gain), p.sub(x, mean), mean))
	p.store(name, mean)
	return mean
}

// descend subtracts rate times step from the weights.
func descend(p *program, step value) {
	p.store("w", p.sub(p.load("w"), p.mul(p.scalar("rate"), step)))
}

var updateKernels = []kernel{
	{"momentum", "rate mu", "w grad velocity", "", 1, func(p *program) {
		v := flush(p, p.fma(p.scalar("mu"), p.load("velocity"), p.load("grad")))
		p.store("velocity", v)
		descend(p, v)
	}},
	{"adam", "rate gain1 gain2 epsilon", "w grad mean square", "", 1, func(p *program) {
		g := p.load("grad")
		mean, square := blend(p, "mean", "gain1", g), blend(p, "square", "gain2", p.mul(g, g))
		descend(p, p.div(mean, p.add(p.op(opSqrt, square), p.scalar("epsilon"))))
	}},
	{"adaDelta", "rate gain epsilon", "w grad square moved", "", 1, func(p *program) {
		g, epsilon := p.load("grad"), p.scalar("epsilon")
		square := blend(p, "square", "gain", p.mul(g, g))
		step := p.mul(g, p.op(opSqrt, p.div(p.add(p.load("moved"), epsilon), p.add(square, epsilon))))
		blend(p, "moved", "gain", p.mul(step, step))
		descend(p, step)
	}},
}

var cellKernels = []kernel{
	{"cell", "", "input forget cand output before after", "", 1, func(p *program) {
		i, f := sigmoid(p, p.load("input")), sigmoid(p, p.load("forget"))
		g, o := tanh(p, p.load("cand")), sigmoid(p, p.load("output"))
		c := flush(p, p.fma(i, g, p.mul(f, p.load("before"))))
		p.store("input", i)
		p.store("forget", f)
		p.store("cand", g)
		p.store("output", o)
		p.store("after", c)
	}},
	{"cellBackward", "", "input forget cand output before squashed dh dc", "", 1, func(p *program) {
		one := p.constant(1)
		sigmoidSlope := func(y value) value { return p.mul(y, p.sub(one, y)) }
		tanhSlope := func(y value) value { return p.sub(one, p.mul(y, y)) }
		i, f, g, o := p.load("input"), p.load("forget"), p.load("cand"), p.load("output")
		s, dh := p.load("squashed"), p.load("dh")
		dc := p.fma(p.mul(dh, o), tanhSlope(s), p.load("dc"))
		p.store("input", flush(p, p.mul(p.mul(dc, g), sigmoidSlope(i))))
		p.store("forget", flush(p, p.mul(p.mul(dc, p.load("before")), sigmoidSlope(f))))
		p.store("cand", flush(p, p.mul(p.mul(dc, i), tanhSlope(g))))
		p.store("output", flush(p, p.mul(p.mul(dh, s), sigmoidSlope(o))))
		p.store("dc", flush(p, p.mul(dc, f)))
	}},
}
