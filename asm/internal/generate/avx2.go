package main

import (
	"fmt"
	"slices"
	"strings"
)

// avx2 is the machine with sixteen 32-byte registers. In an element-wise
// kernel, AX is the offset in bytes, CX the number of elements left, and the
// last iteration uses masked loads and stores.
type avx2 struct {
	*output
	p         precision
	constants *[]uint64
}

var avx2Pointers = []string{"SI", "DI", "R8", "R9", "R10", "R11", "R12", "R13"}

func avx2Vector(o *output) {
	var constants []uint64
	for _, k := range kernels {
		for _, p := range precisions {
			m := avx2{o, p, &constants}
			o.kernelText(k.symbol(p), k, p)
			m.jumpIfWide(k)
			compile(m, k, p)
			if slices.Contains(wideKernels, k.name) {
				o.kernelText(wideName(k, p), k, p)
				compile(avx512{m}, k, p)
			}
		}
	}
	o.WriteString("\n")
	for i, bits := range constants {
		fmt.Fprintf(o, "DATA constants<>+%d(SB)/8, $%#x\n", 8*i, bits)
	}
	fmt.Fprintf(o, "GLOBL constants<>(SB), RODATA|NOPTR, $%d\n", 8*len(constants))
	o.WriteString("\n// 32 bytes of ones, then 32 of zeros: every mask is a window on these.\n")
	for i := range 4 {
		fmt.Fprintf(o, "DATA masks<>+%d(SB)/8, $-1\n", 8*i)
	}
	o.WriteString("GLOBL masks<>(SB), RODATA|NOPTR, $64\n")
}

// float emits an instruction in which each # stands for the precision's letter.
func (m avx2) float(format string, args ...any) {
	m.emit(strings.ReplaceAll(format, "#", pick(m.p, "S", "D")), args...)
}

func (m avx2) lanes() int     { return 32 / int(m.p) }
func (m avx2) registers() int { return 16 }

func (m avx2) enter(vectors []string) {
	m.emit("MOVQ %s, CX", m.arg("n"))
	for i, name := range vectors {
		m.emit("MOVQ %s, %s", m.arg(name), avx2Pointers[i])
	}
	m.emit("XORQ AX, AX")
}

func (m avx2) loop(width int, body func()) { m.loopOver(32*width, body) }

// loopOver runs body while the given number of bytes remain.
func (m avx2) loopOver(bytes int, body func()) {
	elements := bytes / int(m.p)
	m.emit("JMP test%d", elements)
	m.label(fmt.Sprint("loop", elements))
	body()
	m.emit("ADDQ $%d, AX", bytes)
	m.emit("SUBQ $%d, CX", elements)
	m.label(fmt.Sprint("test", elements))
	m.emit("CMPQ CX, $%d", elements)
	m.emit("JGE loop%d", elements)
}

func (m avx2) partial(body func()) {
	m.emit("NEGQ CX")
	m.emit("JZ done")
	m.emit("LEAQ masks<>+32(SB), DX")
	m.emit("VMOVDQU (DX)(CX*%d), Y15", m.p)
	body()
	m.label("done")
}

func (m avx2) memory(op opcode, r, vector, offset int, partial bool) {
	from, to := fmt.Sprintf("%d(%s)(AX*1)", 32*offset, avx2Pointers[vector]), fmt.Sprint("Y", r)
	if op == opStore {
		from, to = to, from
	}
	if partial {
		m.float("VMASKMOVP# %s, Y15, %s", from, to)
	} else {
		m.float("VMOVUP# %s, %s", from, to)
	}
}

func (m avx2) broadcast(r int, scalar string) { m.float("VBROADCASTS# %s, Y%d", m.arg(scalar), r) }

var avx2Binary = map[opcode]string{
	opAdd: "VADDP#", opSub: "VSUBP#", opMul: "VMULP#", opDiv: "VDIVP#", opMax: "VMAXP#", opMin: "VMINP#",
	opAnd: "VANDP#", opOr: "VORP#", opLess: "VCMPP# $1,",
}

func (m avx2) compute(op opcode, dst int, imm uint64, args ...int) {
	integer := pick(m.p, "D", "Q")
	switch op {
	case opBits:
		if imm == 0 {
			m.float("VXORP# Y%d, Y%[1]d, Y%[1]d", dst)
			return
		}
		if !slices.Contains(*m.constants, imm) {
			*m.constants = append(*m.constants, imm)
		}
		m.float("VBROADCASTS# constants<>+%d(SB), Y%d", 8*slices.Index(*m.constants, imm), dst)
	case opMove:
		m.float("VMOVAP# Y%d, Y%d", args[0], dst)
	case opSqrt:
		m.float("VSQRTP# Y%d, Y%d", args[0], dst)
	case opShiftLeft:
		m.emit("VPSLL%s $%d, Y%d, Y%d", integer, imm, args[0], dst)
	case opShiftRight:
		m.emit("VPSRL%s $%d, Y%d, Y%d", integer, imm, args[0], dst)
	case opAddInt:
		m.emit("VPADD%s Y%d, Y%d, Y%d", integer, args[1], args[0], dst)
	case opFMA:
		m.float("VFMADD231P# Y%d, Y%d, Y%d", args[2], args[1], dst)
	case opChoose:
		m.float("VBLENDVP# Y%d, Y%d, Y%d, Y%d", args[0], args[1], args[2], dst)
	default:
		m.float(avx2Binary[op]+" Y%d, Y%d, Y%d", args[1], args[0], dst)
	}
}

func (m avx2) reduce(op opcode, r, temp int, result string) {
	halves := []string{"VEXTRACTF128 $1, Y%d, X%d", "VPERMILPD $1, X%d, X%d", "VMOVSHDUP X%d, X%d"}
	for _, upperHalf := range halves[:pick(m.p, 3, 2)] {
		m.emit(upperHalf, r, temp)
		m.float(avx2Binary[op]+" X%d, X%d, X%[2]d", temp, r)
	}
	m.float("VMOVS# X%d, %s", r, m.arg(result))
}

func (m avx2) leave() {
	m.emit("VZEROUPPER")
	m.emit("RET")
}
