package main

import "fmt"

// With AVX-512, one register holds a whole row of
// a panel, so a tile spans several panels side by side, and the packed layout
// stays the same. So does the order of each sum, and hence every bit.

// widePanels lists the widths of the tiles, in panels.
var widePanels = []int{4, 3, 2}

func avx512Matrix(o *output) {
	for _, p := range precisions {
		avx2{output: o, p: p}.wideTiles()
		avx2{output: o, p: p}.widePass()
	}
}

// wideTiles is tiles for count tiles of several panels each.
//
//	R12, R8, R9  A's first element, row stride and column stride
//	AX, BX       rows 0 and 3 of A's current column
//	SI, R14      B's current row in panels 0 and 2; R13 is a panel's size
//	DI, R10      C's tile and its row stride
//	K2           the columns of a tile's last panel that C has
//	Z0 to Z23    the tile; Z24 to Z27 a row of B; Z28, Z29 elements of A
func (m avx2) wideTiles() {
	m.text(fmt.Sprint("wideTiles", m.p.bits()), m.p, "shape count k a aRow aCol b c cRow mask", "alpha beta", "", false)
	m.emit("MOVQ %s, AX", m.arg("mask"))
	m.emit("KMOVW AX, K2")
	m.loadArgs("MOVQ", "shape", "AX", "count", "DX", "k", "R13", "a", "R12", "aRow", "R8", "aCol", "R9",
		"b", "SI", "c", "DI", "cRow", "R10")
	m.emit("IMULQ $%d, R13", tileBytes)
	m.float("VBROADCASTS# %s, Z30", m.arg("alpha"))
	m.float("VBROADCASTS# %s, Z31", m.arg("beta"))
	shapes := tileShapes(widePanels...)
	m.dispatch(shapes)
	for _, s := range shapes {
		m.wideTile(s)
	}
}

func (m avx2) wideTile(s tileShape) {
	m.label(s.label("tile"))
	m.emit("LEAQ (SI)(R13*2), R14")
	m.startTile()
	m.eachRowOfC(s, func(i int) {
		for j := range s.width {
			m.emit("PREFETCHT0 %d(R11)", tileBytes*(j+1)-1)
			m.emit("VPXORD Z%d, Z%[1]d, Z%[1]d", 4*i+j)
		}
	})
	m.stepsOfK(s, func() { m.prefetchNextStrip(s) }, func(u int) {
		for j, panel := range []string{"(SI)", "(SI)(R13*1)", "(R14)", "(R14)(R13*1)"}[:s.width] {
			m.float("VMOVUP# %d%s, Z%d", u*tileBytes, panel, 24+j)
		}
		m.eachRowOfA(s, func(i int, element string) {
			m.float("VBROADCASTS# %s, Z%d", element, 28+i%2)
			for j := range s.width {
				m.float("VFMADD231P# Z%d, Z%d, Z%d", 24+j, 28+i%2, 4*i+j)
			}
		})
	}, "SI", "R14")

	m.emit("VPTESTMD Z31, Z31, K1")
	m.emit("KORTESTW K1, K1")
	m.storeEitherWay(s, func(i int, addC bool) {
		for j := range s.width {
			m.float("VMULP# Z30, Z%d, Z%[1]d", 4*i+j)
			mask := ""
			if j == s.width-1 {
				mask = "K2, "
			}
			if addC {
				m.float("VFMADD231P# %d(R11), Z31, %sZ%d", tileBytes*j, mask, 4*i+j)
			}
			m.float("VMOVUP# Z%d, %s%d(R11)", 4*i+j, mask, tileBytes*j)
		}
	})
	for range s.width - 1 {
		m.emit("ADDQ R13, SI")
	}
	m.nextTile(s, s.width*tileBytes)
}

// prefetchNextStrip fetches the strip of A below this one. A prefetch competes with
// the loads of B, so it does so only in the last tile, and once for each cache line.
func (m avx2) prefetchNextStrip(s tileShape) {
	m.emit("TESTQ $%d, CX", tileBytes/int(m.p)-unroll)
	m.emit("JNZ %s", s.label("fetched"))
	m.emit("CMPQ DX, $1")
	m.emit("JNE %s", s.label("fetched"))
	m.emit("LEAQ (BX)(R8*2), R11")
	for range tileRows {
		m.emit("ADDQ R8, R11")
		m.emit("PREFETCHT1 (R11)")
	}
	m.label(s.label("fetched"))
}
