package main

// The routines here are asm.ScoreBytes. Each 32-bit lane of a register belongs to
// one row, and holds four of its bytes. They meet the same four bytes of a query in
// every lane, so nothing is ever summed across lanes. VNNI multiplies and adds in
// one instruction. AVX2 takes three, the first of which adds pairs of products in
// 16 bits; a row's bytes stop at 127 so that this cannot overflow.

import "fmt"

const (
	byteLine   = 256  // bytes from one word of a block's rows to the next
	bytesAhead = 2048 // how far ahead the rows are prefetched for a single query, which memory limits
)

func amd64Bytes(o *output) {
	byteScan{o, "Y", 32, 2}.write("scoreBytes")
	byteScan{o, "Z", 64, 4}.write("wideScoreBytes")
	o.WriteString("\n")
	for i := range 4 {
		fmt.Fprintf(o, "DATA ones<>+%d(SB)/8, $0x0001000100010001\n", 8*i)
	}
	o.WriteString("GLOBL ones<>(SB), RODATA|NOPTR, $32\n")
}

// A byteScan writes the routine for one size of register. A tile is 1 or tileRows
// queries by width registers of rows.
//
//	SI, R11      the current block, and the tile's offset in bytes in each of its lines
//	R13          the tile's current line
//	R12, R8      the first query and the stride between queries
//	AX, BX       the current words of queries 0 and 3
//	DI, R10      the tile's scores, and their stride
//	vectors      the sums, then the rows' words, a query's word and a product
type byteScan struct {
	*output
	register    string
	size, width int
}

func (b byteScan) vector(i int) string { return fmt.Sprint(b.register, i) }

func (b byteScan) write(name string) {
	b.text(name, single, "many count steps scores scoreRow blocks queries queryRow", "", "", false)
	b.loadArgs("MOVQ", "many", "AX", "count", "DX", "scores", "DI", "scoreRow", "R10", "blocks", "SI")
	b.loadArgs("MOVQ", "queries", "R12", "queryRow", "R8")
	b.emit("XORQ R11, R11")
	b.emit("TESTQ AX, AX")
	b.emit("JZ tile1")
	b.tile(tileRows)
	b.tile(1)
}

func (b byteScan) tile(queries int) {
	words := []string{"(AX)", "(AX)(R8*1)", "(AX)(R8*2)", "(BX)", "(BX)(R8*1)", "(BX)(R8*2)"}[:queries]
	sum := func(q, j int) string { return b.vector(q*b.width + j) }
	row := func(j int) string { return sum(tileRows, j) }
	word, product := row(b.width), row(b.width+1)
	toFirstWords := func() {
		b.emit("MOVQ R12, AX")
		b.emit("LEAQ (R12)(R8*2), BX")
		b.emit("ADDQ R8, BX")
	}

	b.label(fmt.Sprint("tile", queries))
	toFirstWords()
	for q, at := range words {
		for j := range b.width {
			b.emit("VPBROADCASTD 4%s, %s", at, sum(q, j))
		}
	}
	b.emit("LEAQ %d(SI)(R11*1), R13", 2*byteLine)
	b.emit("MOVQ %s, CX", b.arg("steps"))
	b.emit("PCALIGN $32")
	b.label(fmt.Sprint("step", queries))
	for j := range b.width {
		if queries == 1 && j*b.size%64 == 0 {
			b.emit("PREFETCHT0 %d(R13)", bytesAhead+j*b.size)
		}
		b.emit("VMOVUPS %d(R13), %s", j*b.size, row(j))
	}
	for q, at := range words {
		b.emit("VPBROADCASTD 8%s, %s", at, word)
		for j := range b.width {
			if b.register == "Z" {
				b.emit("VPDPBUSD %s, %s, %s", word, row(j), sum(q, j))
				continue
			}
			b.emit("VPMADDUBSW %s, %s, %s", word, row(j), product)
			b.emit("VPMADDWD ones<>(SB), %s, %[1]s", product)
			b.emit("VPADDD %s, %s, %[2]s", product, sum(q, j))
		}
	}
	b.emit("ADDQ $%d, R13", byteLine)
	b.emit("ADDQ $4, AX")
	b.emit("ADDQ $4, BX")
	b.emit("DECQ CX")
	b.emit("JNZ step%d", queries)

	toFirstWords()
	b.emit("MOVQ DI, CX")
	for j := range b.width {
		b.emit("VMOVUPS %d(SI)(R11*1), %s", j*b.size, row(j))
	}
	for q, at := range words {
		b.emit("VBROADCASTSS %s, %s", at, word)
		for j := range b.width {
			b.emit("VCVTDQ2PS %s, %[1]s", sum(q, j))
			b.emit("VMULPS %s, %s, %[2]s", word, sum(q, j))
			b.emit("VFMSUB213PS %d(SI)(R11*1), %s, %s", byteLine+j*b.size, row(j), sum(q, j))
			b.emit("VMOVUPS %s, %d(CX)", sum(q, j), j*b.size)
		}
		b.emit("ADDQ R10, CX")
	}
	b.emit("ADDQ $%d, DI", b.width*b.size)
	b.emit("ADDQ $%d, R11", b.width*b.size)
	b.emit("CMPQ R11, $%d", byteLine)
	b.emit("JLT tile%d", queries)
	b.emit("LEAQ %d(R13), SI", b.width*b.size-byteLine)
	b.emit("XORQ R11, R11")
	b.emit("DECQ DX")
	b.emit("JNZ tile%d", queries)
	b.emit("VZEROUPPER")
	b.emit("RET")
}
