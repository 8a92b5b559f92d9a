package main

import (
	"fmt"
	"slices"
	"strings"
)

// wideKernels names the element-wise kernels that have an AVX-512 form too: those whose
// time goes on arithmetic, not on memory. None has a reduction, so both forms give the same bits.
var wideKernels = []string{"softmaxTerms", "tanh", "cell", "cellBackward", "gelu", "geluBackward", "expBelow"}

// avx512 is avx2 with registers of 64 bytes. Its last iteration is masked by K1.
type avx512 struct{ avx2 }

// wideName returns the name of a kernel's AVX-512 form, which is private to its file.
func wideName(k kernel, p precision) string { return fmt.Sprint(k.name, p.bits(), "wide<>") }

// jumpIfWide starts a kernel's AVX2 form by leaving for its AVX-512 form, where that can run.
func (m avx2) jumpIfWide(k kernel) {
	if slices.Contains(wideKernels, k.name) {
		m.emit("CMPB ·wide(SB), $0")
		m.emit("JEQ narrow")
		m.emit("JMP %s(SB)", wideName(k, m.p))
		m.label("narrow")
	}
}

func (m avx512) loop(width int, body func()) { m.loopOver(64*width, body) }

func (m avx512) partial(body func()) {
	m.emit("TESTQ CX, CX")
	m.emit("JZ done")
	m.emit("MOVQ $1, DX")
	m.emit("SHLQ CX, DX")
	m.emit("DECQ DX")
	m.emit("KMOVW DX, K1")
	body()
	m.label("done")
}

func (m avx512) memory(op opcode, r, vector, offset int, partial bool) {
	address := fmt.Sprintf("%d(%s)(AX*1)", 64*offset, avx2Pointers[vector])
	switch {
	case op == opStore && partial:
		m.float("VMOVUP# Z%d, K1, %s", r, address)
	case op == opStore:
		m.float("VMOVUP# Z%d, %s", r, address)
	case partial:
		m.float("VMOVUP#.Z %s, K1, Z%d", address, r)
	default:
		m.float("VMOVUP# %s, Z%d", address, r)
	}
}

func (m avx512) broadcast(r int, scalar string) { m.float("VBROADCASTS# %s, Z%d", m.arg(scalar), r) }

// compute spells an operation as AVX2 does, except for those that AVX-512 lacks in that form.
func (m avx512) compute(op opcode, dst int, imm uint64, args ...int) {
	integer := pick(m.p, "D", "Q")
	switch {
	case op == opBits && imm == 0:
		m.emit("VPXORD Z%d, Z%[1]d, Z%[1]d", dst)
	case op == opAnd:
		m.emit("VPANDD Z%d, Z%d, Z%d", args[1], args[0], dst)
	case op == opOr:
		m.emit("VPORD Z%d, Z%d, Z%d", args[1], args[0], dst)
	case op == opLess: // The comparison gives a bit for each lane, which then fills the lane.
		m.float("VCMPP# $1, Z%d, Z%d, K2", args[1], args[0])
		m.emit("VPTERNLOG%s.Z $0xff, Z%d, Z%[2]d, K2, Z%[2]d", integer, dst)
	case op == opChoose: // 0xca is the truth table of "if the first, then the second, else the third".
		m.emit("VPTERNLOGD $0xca, Z%d, Z%d, Z%d", args[2], args[1], dst)
	default:
		narrow := avx2{new(output), m.p, m.constants}
		narrow.compute(op, dst, imm, args...)
		m.WriteString(strings.ReplaceAll(narrow.String(), " Y", " Z"))
	}
}
