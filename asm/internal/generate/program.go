package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// A kernel is an element-wise loop over vectors of one length.
type kernel struct {
	name    string
	scalars string // argument names, separated by spaces
	vectors string
	results string // reductions over all the elements
	unroll  int    // copies of the body in the main loop, each with its own accumulators
	body    func(*program)
}

type opcode int

const (
	opLoad opcode = iota
	opStore
	opScalar
	opBits
	opAdd
	opSub
	opMul
	opDiv
	opSqrt
	opMax
	opMin
	opLess
	opAnd
	opOr
	opAddInt
	opShiftLeft
	opShiftRight
	opFMA    // args[0] + args[1]*args[2]
	opChoose // args[1] where the mask args[0] is set, else args[2]
	opMove
	opAccumulate // result += args[0]*args[1]
	opKeepMax    // result = max(result, args[0])
)

// A value is the vector that an instruction of a program yields.
type value int

type instruction struct {
	op   opcode
	args []value
	name string // of the scalar, vector or result
	imm  uint64
	copy int // which of an unrolled loop's copies of the body it belongs to
}

// A program records a kernel's body for one vector's worth of elements.
type program struct {
	precision
	code []instruction
}

func (p *program) record(in instruction) value {
	p.code = append(p.code, in)
	return value(len(p.code) - 1)
}

func (p *program) op(op opcode, args ...value) value {
	return p.record(instruction{op: op, args: args})
}

func (p *program) named(op opcode, name string, args ...value) value {
	return p.record(instruction{op: op, args: args, name: name})
}

func (p *program) load(name string) value             { return p.named(opLoad, name) }
func (p *program) store(name string, v value)         { p.named(opStore, name, v) }
func (p *program) scalar(name string) value           { return p.named(opScalar, name) }
func (p *program) accumulate(name string, a, b value) { p.named(opAccumulate, name, a, b) }
func (p *program) add(a, b value) value               { return p.op(opAdd, a, b) }
func (p *program) sub(a, b value) value               { return p.op(opSub, a, b) }
func (p *program) mul(a, b value) value               { return p.op(opMul, a, b) }
func (p *program) div(a, b value) value               { return p.op(opDiv, a, b) }
func (p *program) less(a, b value) value              { return p.op(opLess, a, b) }
func (p *program) choose(mask, yes, no value) value   { return p.op(opChoose, mask, yes, no) }
func (p *program) fma(a, b, c value) value            { return p.op(opFMA, c, a, b) } // a*b + c
func (p *program) pattern(bits uint64) value          { return p.record(instruction{op: opBits, imm: bits}) }
func (p *program) constant(x float64) value           { return p.pattern(p.bitsOf(x)) }

func (p *program) shift(op opcode, a value, by int) value {
	return p.record(instruction{op: op, args: []value{a}, imm: uint64(by)})
}

func (p precision) bitsOf(x float64) uint64 {
	return pick(p, uint64(math.Float32bits(float32(x))), math.Float64bits(x))
}

// unrolled returns several copies of the code, for consecutive vectors. A long program is mostly one chain
// of steps that wait for each other, and the processor cannot see past its end to other work. So its copies
// take turns, an instruction at a time.
func (p *program) unrolled(copies int) []instruction {
	const long = 20
	n := len(p.code)
	place := func(k int, v value) value { return value(k*n) + v }
	if n > long {
		place = func(k int, v value) value { return v*value(copies) + value(k) }
	}
	code := make([]instruction, copies*n)
	for k := range copies {
		for i, in := range p.code {
			in.copy, in.args = k, slices.Clone(in.args)
			for j, v := range in.args {
				in.args[j] = place(k, v)
			}
			code[place(k, value(i))] = in
		}
	}
	return code
}

// A machine spells instructions. Vector registers are numbers, and the last
// one is kept for the mask of the lanes that a partial iteration covers.
type machine interface {
	registers() int
	// enter loads the length and the vectors' addresses.
	enter(vectors []string)
	// loop runs body while width whole vectors remain.
	loop(width int, body func())
	// partial runs body, with the mask set, over the elements that remain.
	partial(body func())
	// memory loads or stores r. The address is offset whole vectors ahead.
	memory(op opcode, r, vector, offset int, partial bool)
	broadcast(r int, scalar string)
	// compute sets dst. For opFMA and opChoose, dst is also args[0].
	compute(op opcode, dst int, imm uint64, args ...int)
	// reduce combines r's lanes into a result, and may overwrite temp.
	reduce(op opcode, r, temp int, result string)
	leave()
}

// compiler turns one program into one assembly function.
type compiler struct {
	machine
	vectors []string
	pinned  map[string][]int // the registers of each scalar, and each result's accumulators
	free    []int
}

// symbol returns the name of a kernel's function.
func (k kernel) symbol(p precision) string { return fmt.Sprint(k.name, p.bits()) }

// kernelText opens a function with a kernel's arguments and results.
func (o *output) kernelText(name string, k kernel, p precision) {
	o.text(name, p, "n "+k.vectors, k.scalars, k.results, false)
}

// compile writes the body of a kernel's function.
func compile(m machine, k kernel, p precision) {
	prog := &program{precision: p}
	k.body(prog)
	c := &compiler{machine: m, vectors: strings.Fields(k.vectors), pinned: map[string][]int{}}
	for r := range m.registers() - 1 {
		c.free = append(c.free, r)
	}

	m.enter(c.vectors)
	for _, name := range strings.Fields(k.scalars) {
		c.pinned[name] = []int{c.take()}
		m.broadcast(c.pinned[name][0], name)
	}
	combine, identity := opAdd, 0.0
	if k.isMax() {
		combine, identity = opMax, math.Inf(-1)
	}
	for _, name := range strings.Fields(k.results) {
		for range k.unroll {
			r := c.take()
			c.pinned[name] = append(c.pinned[name], r)
			m.compute(opBits, r, p.bitsOf(identity))
		}
	}

	for _, width := range slices.Compact([]int{k.unroll, 1}) {
		m.loop(width, func() { c.body(prog.unrolled(width), false) })
	}
	m.partial(func() { c.body(prog.code, true) })

	for _, name := range strings.Fields(k.results) {
		total := c.pinned[name][0]
		for _, r := range c.pinned[name][1:] {
			m.compute(combine, total, 0, total, r)
		}
		m.reduce(combine, total, c.free[0], name)
	}
	m.leave()
}

// isMax reports whether k's result is a maximum. All other results are sums.
func (k kernel) isMax() bool { return k.results == "greatest" }

func (c *compiler) take() int {
	if len(c.free) == 0 {
		panic("out of registers")
	}
	r := slices.Min(c.free)
	c.free = slices.DeleteFunc(c.free, func(s int) bool { return s == r })
	return r
}

// body emits some instructions. A value takes a register when it is computed
// and gives it back at its last use.
func (c *compiler) body(code []instruction, partial bool) {
	lastUse := make([]int, len(code))
	for i, in := range code {
		for _, v := range in.args {
			lastUse[v] = i
		}
	}
	mask := c.registers() - 1
	register := make([]int, len(code))
	for i, in := range code {
		var args, dying []int
		for _, v := range in.args {
			args = append(args, register[v])
			if lastUse[v] == i && code[v].op != opScalar && !slices.Contains(dying, register[v]) {
				dying = append(dying, register[v])
			}
		}
		switch in.op {
		case opScalar:
			register[i] = c.pinned[in.name][0]
		case opLoad:
			register[i] = c.take()
			c.memory(opLoad, register[i], slices.Index(c.vectors, in.name), in.copy, partial)
		case opStore:
			c.memory(opStore, args[0], slices.Index(c.vectors, in.name), in.copy, partial)
		case opAccumulate:
			total := c.pinned[in.name][in.copy]
			if partial { // the lanes past the end may hold anything, even NaN
				for j, r := range args {
					args[j] = c.take()
					c.compute(opAnd, args[j], 0, r, mask)
					dying = append(dying, args[j])
				}
			}
			c.compute(opFMA, total, 0, total, args[0], args[1])
		case opKeepMax:
			total := c.pinned[in.name][in.copy]
			if partial {
				r := c.take()
				c.compute(opMove, r, 0, mask)
				c.compute(opChoose, r, 0, r, args[0], total)
				args[0], dying = r, append(dying, r)
			}
			c.compute(opMax, total, 0, total, args[0])
		case opFMA, opChoose: // these overwrite their first operand
			if at := slices.Index(dying, args[0]); at >= 0 {
				register[i], dying = args[0], slices.Delete(dying, at, at+1)
			} else {
				register[i] = c.take()
				c.compute(opMove, register[i], 0, args[0])
			}
			c.compute(in.op, register[i], 0, register[i], args[1], args[2])
		default:
			c.free, dying = append(c.free, dying...), nil
			register[i] = c.take()
			c.compute(in.op, register[i], in.imm, args...)
		}
		c.free = append(c.free, dying...)
	}
}
