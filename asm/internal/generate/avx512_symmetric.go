package main

import "fmt"

// widePass is asm.SymmetricPass. It takes four rows at a time, and runs along them in
// whole vectors. The last vector holds their 4×4 block on the diagonal, which masks
// cut down to its triangle.
//
//	BX, DX             the first of the four rows, and the end
//	SI, R8             that row's address, and the stride
//	R9, R10, R11, DI   v, w, u and y
//	AX, R12, R14       the column's offset in bytes, its address in the first row, and in the fourth
//	R13                the offset of the last vector
//	K1 to K5           the lanes of that vector before column BX, BX+1, …, BX+4
//	Z0 to Z3           each row's product with u
//	Z4 to Z8           the column's v, w, u and y, and a row's elements
//	Z16 to Z27         each row's own element of v, w and u
func (m avx2) widePass() {
	m.text(fmt.Sprint("widePass", m.p.bits()), m.p, "from to a aRow v w u y", "", "", false)
	m.loadArgs("MOVQ", "from", "BX", "to", "DX", "a", "SI", "aRow", "R8", "v", "R9", "w", "R10", "u", "R11", "y", "DI")
	m.emit("TESTQ R9, R9")
	m.emit("JZ read")
	m.passRows("update", true)
	m.passRows("read", false)
}

func (m avx2) passRows(name string, update bool) {
	lanes := tileBytes / int(m.p)
	m.label(name)
	for r := range 4 {
		m.emit("VPXORD Z%d, Z%[1]d, Z%[1]d", r)
		m.float("VBROADCASTS# %d(R11)(BX*%d), Z%d", r*int(m.p), m.p, 24+r)
		if update {
			m.float("VBROADCASTS# %d(R9)(BX*%d), Z%d", r*int(m.p), m.p, 16+r)
			m.float("VBROADCASTS# %d(R10)(BX*%d), Z%d", r*int(m.p), m.p, 20+r)
		}
	}
	m.emit("MOVQ BX, CX")
	m.emit("ANDQ $%d, CX", lanes-1)
	m.emit("MOVQ $1, AX")
	m.emit("SHLQ CX, AX")
	m.emit("DECQ AX")
	for k := 1; k <= 5; k++ {
		m.emit("KMOVW AX, K%d", k)
		m.emit("LEAQ 1(AX)(AX*1), AX")
	}
	m.emit("LEAQ (BX*%d), R13", m.p)
	m.emit("ANDQ $-%d, R13", tileBytes)
	m.emit("XORQ AX, AX")
	m.emit("MOVQ SI, R12")
	m.emit("LEAQ (SI)(R8*2), R14")
	m.emit("ADDQ R8, R14")
	m.emit("JMP %sTest", name)
	m.label(name + "Column")
	m.passVector(update, false)
	for _, register := range []string{"AX", "R12", "R14"} {
		m.emit("ADDQ $%d, %s", tileBytes, register)
	}
	m.label(name + "Test")
	m.emit("CMPQ AX, R13")
	m.emit("JLT %sColumn", name)
	m.passVector(update, true)
	m.addRowSums()
	m.emit("LEAQ (SI)(R8*4), SI")
	m.emit("ADDQ $4, BX")
	m.emit("CMPQ BX, DX")
	m.emit("JLT %s", name)
	m.leave()
}

// passVector does one vector of each of the four rows.
func (m avx2) passVector(update, last bool) {
	// before returns the operand that masks a vector to the columns before BX+r.
	before := func(r int) string {
		if last {
			return fmt.Sprintf("K%d, ", r+1)
		}
		return ""
	}
	load := func(from string, r, to int) {
		if last {
			m.float("VMOVUP#.Z %s, %sZ%d", from, before(r), to)
		} else {
			m.float("VMOVUP# %s, Z%d", from, to)
		}
	}
	if update {
		load("(R9)(AX*1)", 4, 4)
		load("(R10)(AX*1)", 4, 5)
	}
	load("(R11)(AX*1)", 4, 6)
	load("(DI)(AX*1)", 4, 7)
	for r, row := range []string{"(R12)", "(R12)(R8*1)", "(R12)(R8*2)", "(R14)"} {
		load(row, r+1, 8)
		if update {
			m.float("VFMADD231P# Z4, Z%d, %sZ8", 20+r, before(r+1))
			m.float("VFMADD231P# Z5, Z%d, %sZ8", 16+r, before(r+1))
			m.float("VMOVUP# Z8, %s%s", before(r+1), row)
		}
		m.float("VFMADD231P# Z8, Z6, Z%d", r)
		m.float("VFMADD231P# Z8, Z%d, %sZ7", 24+r, before(r))
	}
	if !last {
		m.float("VMOVUP# Z7, (DI)(AX*1)")
	}
}

// addRowSums adds the sum of the lanes of each of Z0 to Z3 to its row's lane of Z7, and stores that in y.
func (m avx2) addRowSums() {
	for r := range 4 {
		m.emit("VEXTRACTF64X4 $1, Z%d, Y4", r)
		m.float("VADDP# Y4, Y%d, Y%[1]d", r)
	}
	m.float("VHADDP# Y1, Y0, Y0")
	m.float("VHADDP# Y3, Y2, Y2")
	if m.p == single {
		m.emit("VHADDPS Y2, Y0, Y0")
		m.emit("VEXTRACTF128 $1, Y0, X4")
	} else {
		m.emit("VPERM2F128 $0x31, Y2, Y0, Y4")
		m.emit("VPERM2F128 $0x20, Y2, Y0, Y0")
	}
	m.float("VADDP# Y4, Y0, Y0")
	m.emit("KANDNW K5, K1, K2") // the lanes of the four rows
	m.float("VEXPANDP#.Z Z0, K2, Z0")
	m.float("VADDP# Z0, Z7, Z7")
	m.float("VMOVUP# Z7, K5, (DI)(AX*1)")
}
