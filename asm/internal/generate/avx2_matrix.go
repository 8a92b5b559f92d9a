package main

import "fmt"

func avx2Matrix(o *output) {
	avx2{output: o}.copyPanels()
	for _, p := range precisions {
		m := avx2{output: o, p: p}
		m.tiles()
		m.transposeHalf()
		m.combine()
		m.firstAbove()
	}
}

// tiles is the micro-kernel, repeated over count panels of B.
//
//	R12, R8, R9  A's first element, row stride and column stride
//	AX, BX       rows 0 and 3 of A's current column
//	SI           B's current row
//	DI, R10      C's tile and its row stride
//	R13, R14     the row of A that the next strip will want, and a cursor in it
//	Y0 to Y11    the tile; Y12, Y13 a row of B; Y14, Y15 elements of A
func (m avx2) tiles() {
	m.tilesText("tiles", m.p)
	m.loadArgs("MOVQ", "shape", "AX", "count", "DX", "a", "R12", "aRow", "R8", "aCol", "R9",
		"b", "SI", "c", "DI", "cRow", "R10")
	m.emit("LEAQ (R8)(R8*2), R13")
	m.emit("LEAQ (R12)(R13*2), R13")
	shapes := tileShapes(2, 1)
	m.dispatch(shapes)
	for _, s := range shapes {
		m.tile(s)
	}
}

func (m avx2) tile(s tileShape) {
	m.label(s.label("tile"))
	m.emit("MOVQ R13, R14")
	m.emit("ADDQ R8, R13")
	m.startTile()
	m.eachRowOfC(s, func(i int) {
		m.emit("PREFETCHT0 %d(R11)", 32*s.width-1)
		for j := range s.width {
			m.compute(opBits, 2*i+j, 0)
		}
	})
	m.stepsOfK(s, func() {
		m.emit("PREFETCHT1 (R14)")
		m.emit("LEAQ (R14)(R9*%d), R14", unroll)
	}, func(u int) {
		for j := range s.width {
			m.float("VMOVUP# %d(SI), Y%d", u*tileBytes+32*j, 12+j)
		}
		m.eachRowOfA(s, func(i int, element string) {
			m.float("VBROADCASTS# %s, Y%d", element, 14+i%2)
			for j := range s.width {
				m.compute(opFMA, 2*i+j, 0, 2*i+j, 14+i%2, 12+j)
			}
		})
	}, "SI")

	m.broadcast(12, "alpha")
	m.broadcast(13, "beta")
	m.emit("VPTEST Y13, Y13")
	m.storeEitherWay(s, func(i int, addC bool) {
		for j := range s.width {
			m.compute(opMul, 2*i+j, 0, 2*i+j, 12)
			if addC {
				m.float("VFMADD231P# %d(R11), Y13, Y%d", 32*j, 2*i+j)
			}
			m.float("VMOVUP# Y%d, %d(R11)", 2*i+j, 32*j)
		}
	})
	m.nextTile(s, tileBytes)
}

// dispatch jumps to the shape whose code is in AX.
func (m avx2) dispatch(shapes []tileShape) {
	for _, s := range shapes {
		m.emit("CMPQ AX, $%d", s.code())
		m.emit("JEQ %s", s.label("tile"))
	}
	m.emit("RET")
}

func (m avx2) startTile() {
	m.emit("MOVQ R12, AX")
	m.emit("LEAQ (R12)(R8*2), BX")
	m.emit("ADDQ R8, BX")
	m.emit("MOVQ %s, CX", m.arg("k"))
}

const unroll = 4

// stepsOfK is the inner loop. update adds a column of A times the row of B that
// is u rows past the cursors, and prefetch comes once in unroll steps.
func (m avx2) stepsOfK(s tileShape, prefetch func(), update func(u int), cursors ...string) {
	steps := func(n int) {
		for u := range n {
			update(u)
		}
		for _, cursor := range cursors {
			m.emit("ADDQ $%d, %s", n*tileBytes, cursor)
		}
		m.emit("SUBQ $%d, CX", n)
	}
	// The bottom edge does too little of the work to repay unrolling.
	if s.rows == tileRows {
		m.emit("SUBQ $%d, CX", unroll)
		m.emit("JLT %s", s.label("rest"))
		m.emit("PCALIGN $32")
		m.label(s.label("unrolled"))
		prefetch()
		steps(unroll)
		m.emit("JGE %s", s.label("unrolled"))
		m.label(s.label("rest"))
		m.emit("ADDQ $%d, CX", unroll)
		m.emit("JZ %s", s.label("finish"))
	}
	m.label(s.label("step"))
	steps(1)
	m.emit("JNZ %s", s.label("step"))
	m.label(s.label("finish"))
}

// eachRowOfA calls f with each element of A's current column, and moves to the next.
func (m avx2) eachRowOfA(s tileShape, f func(i int, element string)) {
	for i, element := range []string{"(AX)", "(AX)(R8*1)", "(AX)(R8*2)", "(BX)", "(BX)(R8*1)", "(BX)(R8*2)"}[:s.rows] {
		f(i, element)
	}
	m.emit("ADDQ R9, AX")
	if s.rows > 3 {
		m.emit("ADDQ R9, BX")
	}
}

// storeEitherWay stores the tile's rows, without reading C if the zero flag is set.
func (m avx2) storeEitherWay(s tileShape, store func(i int, addC bool)) {
	m.emit("JZ %s", s.label("overwrite"))
	m.eachRowOfC(s, func(i int) { store(i, true) })
	m.emit("JMP %s", s.label("next"))
	m.label(s.label("overwrite"))
	m.eachRowOfC(s, func(i int) { store(i, false) })
	m.label(s.label("next"))
}

func (m avx2) nextTile(s tileShape, bytes int) {
	m.emit("ADDQ $%d, DI", bytes)
	m.emit("DECQ DX")
	m.emit("JNZ %s", s.label("tile"))
	m.leave()
}

// eachRowOfC calls f with R11 pointing at each row of the tile in turn.
func (m avx2) eachRowOfC(s tileShape, f func(i int)) {
	m.emit("MOVQ DI, R11")
	for i := range s.rows {
		if i > 0 {
			m.emit("ADDQ R10, R11")
		}
		f(i)
	}
}

// combine sums weighted rows of B, a strip of columns at a time. The last strip is as
// wide as the registers allow, so that an embedding's row is usually read in one pass.
// Its final vector ends where dst does, 128 bytes after last, and so may redo part of
// the one before.
func (m avx2) combine() {
	const least, usual, most = 4, 8, 14 // vectors in a strip
	m.combineText(m.p)
	m.loadArgs("MOVQ", "last", "R12", "dst", "DI", "count", "DX", "weights", "R8", "rows", "R9",
		"b", "SI", "bRow", "R11")
	m.emit("ADDQ $96, R12") // from here on, where the final vector starts, counting from DI or SI
	m.label("strip")
	for vectors := least; vectors <= most; vectors++ {
		m.emit("CMPQ R12, $%d", 32*(vectors-1))
		m.emit("JLE last%d", vectors)
	}
	m.emit("MOVQ $%d, AX", 32*(usual-1))
	m.combineStrip("row", usual)
	m.emit("ADDQ $%d, SI", 32*usual)
	m.emit("ADDQ $%d, DI", 32*usual)
	m.emit("SUBQ $%d, R12", 32*usual)
	m.emit("JMP strip")
	for vectors := least; vectors <= most; vectors++ {
		m.label(fmt.Sprint("last", vectors))
		m.emit("MOVQ R12, AX")
		m.combineStrip(fmt.Sprint("row", vectors), vectors)
		m.leave()
	}
}

// combineStrip sums a strip whose vectors follow each other, but for the final one, at AX.
func (m avx2) combineStrip(loop string, vectors int) {
	final := vectors - 1
	m.emit("XORQ CX, CX")
	for j := range vectors {
		m.compute(opBits, j, 0)
	}
	m.label(loop)
	m.emit("MOVL (R9)(CX*4), BX")
	m.emit("IMULQ R11, BX")
	m.emit("ADDQ SI, BX")
	m.float("VBROADCASTS# (R8)(CX*%d), Y14", m.p)
	for j := range final {
		m.float("VFMADD231P# %d(BX), Y14, Y%d", 32*j, j)
	}
	m.float("VFMADD231P# (BX)(AX*1), Y14, Y%d", final)
	m.emit("INCQ CX")
	m.emit("CMPQ CX, DX")
	m.emit("JLT %s", loop)
	for j := range final {
		m.float("VMOVUP# Y%d, %d(DI)", j, 32*j)
	}
	m.float("VMOVUP# Y%d, (DI)(AX*1)", final)
}

// firstAbove finds the first group of 64 bytes with an element above limit.
func (m avx2) firstAbove() {
	m.firstAboveText(m.p)
	m.loadArgs("MOVQ", "n", "CX", "x", "SI")
	m.broadcast(0, "limit")
	m.emit("XORQ AX, AX")
	m.label("loop")
	m.float("VCMPP# $1, (SI)(AX*%d), Y0, Y1", m.p)
	m.float("VCMPP# $1, 32(SI)(AX*%d), Y0, Y2", m.p)
	m.compute(opOr, 1, 0, 1, 2)
	m.float("VTESTP# Y1, Y1")
	m.emit("JNZ done")
	m.emit("ADDQ $%d, AX", 2*m.lanes())
	m.emit("CMPQ AX, CX")
	m.emit("JLT loop")
	m.label("done")
	m.emit("MOVQ AX, %s", m.arg("at"))
	m.leave()
}
