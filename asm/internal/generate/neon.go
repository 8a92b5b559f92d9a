package main

import (
	"fmt"
	"strings"
)

// neon is the machine with thirty-two 16-byte registers. In an element-wise
// kernel, R0 is the number of elements left and R1 onwards are the vectors.
// With no masked loads, the last elements go through the body one at a time.
type neon struct {
	*output
	p       precision
	vectors int
}

func neonVector(o *output) {
	for _, k := range kernels {
		for _, p := range precisions {
			o.kernelText(k.symbol(p), k, p)
			compile(&neon{output: o, p: p}, k, p)
		}
	}
}

// float emits an instruction in which each # stands for the lanes of a vector.
func (m *neon) float(format string, args ...any) {
	m.emit(strings.ReplaceAll(format, "#", pick(m.p, ".S4", ".D2")), args...)
}

// scalarMove is the instruction that loads or stores one float.
func (m *neon) scalarMove() string { return pick(m.p, "FMOVS", "FMOVD") }

func (m *neon) lanes() int     { return 16 / int(m.p) }
func (m *neon) registers() int { return 32 }

func (m *neon) enter(vectors []string) {
	m.vectors = len(vectors)
	m.emit("MOVD %s, R0", m.arg("n"))
	for i, name := range vectors {
		m.emit("MOVD %s, R%d", m.arg(name), 1+i)
	}
}

func (m *neon) loop(width int, body func()) { m.repeat(width*m.lanes(), body) }

func (m *neon) repeat(elements int, body func()) {
	m.emit("B test%d", elements)
	m.label(fmt.Sprint("loop", elements))
	body()
	for i := range m.vectors {
		m.emit("ADD $%d, R%d", elements*int(m.p), 1+i)
	}
	m.emit("SUB $%d, R0", elements)
	m.label(fmt.Sprint("test", elements))
	m.emit("CMP $%d, R0", elements)
	m.emit("BGE loop%d", elements)
}

func (m *neon) partial(body func()) {
	m.emit("MOVD $-1, R10")
	m.emit("%s R10, F31", m.scalarMove()) // which clears the other lanes
	m.repeat(1, body)
}

func (m *neon) memory(op opcode, r, vector, offset int, partial bool) {
	move, from, to := "FMOVQ", fmt.Sprintf("%d(R%d)", 16*offset, 1+vector), fmt.Sprint("F", r)
	if op == opStore {
		from, to = to, from
	}
	if partial {
		move = m.scalarMove()
	}
	m.emit("%s %s, %s", move, from, to)
}

func (m *neon) broadcast(r int, scalar string) {
	m.emit("%s %s, F%d", m.scalarMove(), m.arg(scalar), r)
	m.float("VDUP V%d.%s[0], V%[1]d#", r, pick(m.p, "S", "D"))
}

// An encoding is an instruction that Go's assembler does not know, for four
// float32 lanes and with all its registers 0. Bit 22 selects float64.
type encoding struct {
	mnemonic string
	word     uint32
}

var (
	neonFloat = map[opcode]encoding{
		opAdd: {"fadd", 0x4e20d400}, opSub: {"fsub", 0x4ea0d400}, opMul: {"fmul", 0x6e20dc00},
		opDiv: {"fdiv", 0x6e20fc00}, opMax: {"fmax", 0x4e20f400}, opMin: {"fmin", 0x4ea0f400},
		opSqrt: {"fsqrt", 0x6ea1f800}, opLess: {"fcmgt", 0x6ea0e400},
	}
	neonPairwise = map[opcode]encoding{opAdd: {"faddp", 0x6e20d400}, opMax: {"fmaxp", 0x6e20f400}}
)

// word emits e with the given registers, the destination first.
func (m *neon) word(e encoding, registers ...int) {
	word := e.word | pick[uint32](m.p, 0, 1<<22)
	var operands []string
	for i, r := range registers {
		word |= uint32(r) << []int{0, 5, 16}[i]
		operands = append(operands, fmt.Sprintf("v%d.%s", r, pick(m.p, "4s", "2d")))
	}
	m.emit("WORD $%#08x // %s %s", word, e.mnemonic, strings.Join(operands, ", "))
}

func (m *neon) compute(op opcode, dst int, imm uint64, args ...int) {
	switch op {
	case opBits:
		if imm == 0 {
			m.emit("VMOVI $0, V%d.B16", dst)
			return
		}
		m.emit("MOVD $%#x, R10", imm)
		m.float("VDUP R10, V%d#", dst)
	case opMove:
		m.emit("VMOV V%d.B16, V%d.B16", args[0], dst)
	case opAnd:
		m.emit("VAND V%d.B16, V%d.B16, V%d.B16", args[1], args[0], dst)
	case opOr:
		m.emit("VORR V%d.B16, V%d.B16, V%d.B16", args[1], args[0], dst)
	case opChoose:
		m.emit("VBSL V%d.B16, V%d.B16, V%d.B16", args[2], args[1], dst)
	case opShiftLeft:
		m.float("VSHL $%d, V%d#, V%d#", imm, args[0], dst)
	case opShiftRight:
		m.float("VUSHR $%d, V%d#, V%d#", imm, args[0], dst)
	case opAddInt:
		m.float("VADD V%d#, V%d#, V%d#", args[1], args[0], dst)
	case opFMA:
		m.float("VFMLA V%d#, V%d#, V%d#", args[2], args[1], dst)
	case opLess: // a < b is b > a
		m.word(neonFloat[op], dst, args[1], args[0])
	default:
		m.word(neonFloat[op], append([]int{dst}, args...)...)
	}
}

func (m *neon) reduce(op opcode, r, _ int, result string) {
	for lanes := m.lanes(); lanes > 1; lanes /= 2 {
		m.word(neonPairwise[op], r, r, r)
	}
	m.emit("%s F%d, %s", m.scalarMove(), r, m.arg(result))
}

func (m *neon) leave() { m.emit("RET") }
