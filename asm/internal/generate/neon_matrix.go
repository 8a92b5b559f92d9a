package main

import (
	"fmt"
	"strings"
)

// The routines here do what their namesakes in avx2_matrix.go describe.

func neonMatrix(o *output) {
	(&neon{output: o}).copyPanels()
	for _, p := range precisions {
		m := &neon{output: o, p: p}
		m.tiles()
		m.transposeHalf()
		m.combine()
		m.firstAbove()
	}
}

// list names n consecutive registers for a load or store.
func list(first, n int) string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprintf("V%d#", first+i)
	}
	return "[" + strings.Join(names, ", ") + "]"
}

// tiles uses these registers:
//
//	R3, R4, R5  A's first element, row stride and column stride
//	R10 to R15  each row's element in A's current column
//	R6          B's current row
//	R7, R8      C's tile and its row stride
//	V0 to V23   the tile; V24 to V27 a row of B; V28 to V31 elements of A
func (m *neon) tiles() {
	m.tilesText("tiles", m.p)
	m.loadArgs("MOVD", "shape", "R0", "count", "R1", "a", "R3", "aRow", "R4", "aCol", "R5",
		"b", "R6", "c", "R7", "cRow", "R8")
	for _, s := range tileShapes(2, 1) {
		m.emit("CMP $%d, R0", s.code())
		m.emit("BEQ %s", s.label("tile"))
	}
	m.leave()
	for _, s := range tileShapes(2, 1) {
		m.tile(s)
	}
}

func (m *neon) tile(s tileShape) {
	width := 2 * s.width // registers in a row
	m.label(s.label("tile"))
	m.emit("MOVD %s, R2", m.arg("k"))
	m.emit("MOVD R3, R10")
	for i := range s.rows {
		if i > 0 {
			m.emit("ADD R4, R%d, R%d", 9+i, 10+i)
		}
		for j := range width {
			m.compute(opBits, 4*i+j, 0)
		}
	}

	m.label(s.label("step"))
	m.float("VLD1.P %d(R6), "+list(24, 4), tileBytes)
	for i := range s.rows {
		m.float("VLD1R.P (R%d)(R5), "+list(28+i%4, 1), 10+i)
		for j := range width {
			m.compute(opFMA, 4*i+j, 0, 4*i+j, 28+i%4, 24+j)
		}
	}
	m.emit("SUBS $1, R2")
	m.emit("BNE %s", s.label("step"))

	m.broadcast(28, "alpha")
	m.broadcast(29, "beta")
	m.emit("FMOVD F29, R2")
	m.emit("MOVD R7, R9")
	for i := range s.rows {
		for j := range width {
			m.compute(opMul, 4*i+j, 0, 4*i+j, 28)
		}
		m.emit("CBZ R2, %d(PC)", width+2) // with beta = 0, skip to the store
		m.float("VLD1 (R9), " + list(24, width))
		for j := range width {
			m.compute(opFMA, 4*i+j, 0, 4*i+j, 29, 24+j)
		}
		m.float("VST1 " + list(4*i, width) + ", (R9)")
		m.emit("ADD R8, R9")
	}
	m.emit("ADD $%d, R7", tileBytes)
	m.emit("SUBS $1, R1")
	m.emit("BNE %s", s.label("tile"))
	m.leave()
}

func (m *neon) copyPanels() {
	m.copyText()
	m.loadArgs("MOVD", "width", "R0", "panels", "R1", "dst", "R3", "dstPanel", "R4", "src", "R5", "srcRow", "R6")
	for _, width := range panelWidths {
		m.emit("CMP $%d, R0", width)
		m.emit("BEQ panel%d", width)
	}
	m.leave()
	for _, width := range panelWidths {
		registers := strings.ReplaceAll(list(0, width/16), "#", ".B16")
		if width%16 != 0 {
			registers = strings.ReplaceAll(list(0, width/8), "#", ".B8")
		}
		m.label(fmt.Sprint("panel", width))
		m.emit("MOVD %s, R2", m.arg("k"))
		m.emit("MOVD R3, R7")
		m.emit("MOVD R5, R8")
		m.label(fmt.Sprint("row", width))
		m.emit("VLD1.P (R8)(R6), %s", registers)
		m.emit("VST1.P %s, %d(R7)", registers, width)
		m.emit("SUBS $1, R2")
		m.emit("BNE row%d", width)
		m.emit("ADD R4, R3")
		m.emit("ADD $%d, R5", width)
		m.emit("SUBS $1, R1")
		m.emit("BNE panel%d", width)
		m.leave()
	}
}

// transposeHalf transposes two square blocks, of one register a row, at a time.
func (m *neon) transposeHalf() {
	m.transposeText(m.p)
	m.loadArgs("MOVD", "k", "R0", "dst", "R1", "dstRow", "R5", "src", "R2", "srcRow", "R3")
	n := m.lanes()
	zip := func(a, b, dst int) {
		m.float("VZIP1 V%d#, V%d#, V%d#", b, a, dst)
		m.float("VZIP2 V%d#, V%d#, V%d#", b, a, dst+1)
	}
	m.label("loop")
	m.emit("MOVD R2, R4")
	for block := range 2 {
		for i := range n {
			m.float("VLD1.P (R4)(R3), " + list(i, 1))
		}
		if m.p == single {
			zip(0, 2, 4)
			zip(1, 3, 6)
			zip(4, 6, 8)
			zip(5, 7, 10)
		} else {
			zip(0, 1, 8)
		}
		m.emit("MOVD R1, R6")
		for i := range n {
			m.emit("FMOVQ F%d, %d(R6)", 8+i, 16*block)
			m.emit("ADD R5, R6")
		}
	}
	m.emit("ADD $16, R2")
	m.emit("MOVD R6, R1")
	m.emit("SUBS $%d, R0", n)
	m.emit("BNE loop")
	m.leave()
}

func (m *neon) combine() {
	m.combineText(m.p)
	m.loadArgs("MOVD", "last", "R1", "dst", "R2", "b", "R3", "bRow", "R4")
	m.emit("MOVD ZR, R0")
	m.label("strip")
	m.emit("CMP R1, R0")
	m.emit("CSEL GT, R1, R0, R0")
	m.emit("ADD R0, R3, R8")
	m.loadArgs("MOVD", "count", "R5", "weights", "R6", "rows", "R7")
	for j := range 8 {
		m.compute(opBits, j, 0)
	}
	m.label("row")
	m.emit("MOVWU.P 4(R7), R9")
	m.emit("MUL R4, R9")
	m.emit("ADD R8, R9")
	m.float("VLD1R.P %d(R6), "+list(16, 1), m.p)
	m.float("VLD1.P 64(R9), " + list(8, 4))
	m.float("VLD1 (R9), " + list(12, 4))
	for j := range 8 {
		m.compute(opFMA, j, 0, j, 16, 8+j)
	}
	m.emit("SUBS $1, R5")
	m.emit("BNE row")
	m.emit("ADD R0, R2, R9")
	m.float("VST1.P " + list(0, 4) + ", 64(R9)")
	m.float("VST1 " + list(4, 4) + ", (R9)")
	m.emit("CMP R1, R0")
	m.emit("ADD $128, R0")
	m.emit("BLT strip")
	m.leave()
}

func (m *neon) firstAbove() {
	m.firstAboveText(m.p)
	m.loadArgs("MOVD", "n", "R1", "x", "R2")
	m.broadcast(4, "limit")
	m.emit("MOVD ZR, R0")
	m.label("loop")
	m.float("VLD1.P 64(R2), " + list(0, 4))
	for j := range 4 {
		m.compute(opLess, j, 0, 4, j)
		if j > 0 {
			m.compute(opOr, 0, 0, 0, j)
		}
	}
	m.emit("VMOV V0.D[0], R3")
	m.emit("VMOV V0.D[1], R4")
	m.emit("ORR R4, R3")
	m.emit("CBNZ R3, done")
	m.emit("ADD $%d, R0", 4*m.lanes())
	m.emit("CMP R1, R0")
	m.emit("BLT loop")
	m.label("done")
	m.emit("MOVD R0, %s", m.arg("at"))
	m.leave()
}
