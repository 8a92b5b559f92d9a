package asm

import (
	"fmt"
	"math"
)

const (
	// CodeRows is the number of rows in a block of the codes that [ScoreCodes] reads.
	CodeRows = 16

	// CodeDigits is the number of two-bit digits in a word of a code.
	CodeDigits = 16
)

// ScoreCodes multiplies a vector of small integers by rows that have been
// quantized to two bits a number. It sets
//
//	scores[i] = scaleᵢ·(gain·Σⱼ digitᵢⱼ·query[j] + offset) − biasᵢ
//
// A row's code is 1 + len(query)/CodeDigits words. The first has the upper 16 bits
// of the float32 bias above those of the scale. Each later word has 16 digits,
// of which number 4f+b starts at bit 8b+2f, so that one shift and one mask bring
// four neighbours into four bytes. The codes come in blocks of CodeRows rows:
// first each row's first word, then each row's second, and so on.
//
// The sums are taken in 16 bits, so 3·Σ|query[j]| must be less than 2¹⁵.
func ScoreCodes(scores []float32, blocks []uint32, query []int8, gain, offset float32) {
	words := 1 + len(query)/CodeDigits
	if len(query) == 0 || len(query)%CodeDigits != 0 || len(scores)%CodeRows != 0 || len(blocks) != words*len(scores) {
		panic(fmt.Sprintf("asm: %d scores from %d words of codes and a query of %d",
			len(scores), len(blocks), len(query)))
	}
	if enabled {
		scoreCodesAsm(scores, blocks, query, gain, offset)
		return
	}
	for i := range scores {
		code := blocks[i/CodeRows*CodeRows*words+i%CodeRows:]
		var sum int32
		for w := 1; w < words; w++ {
			word, q := code[w*CodeRows], query[(w-1)*CodeDigits:][:CodeDigits]
			for ; len(q) >= 4; word, q = word>>2, q[4:] {
				sum += int32(word&3)*int32(q[0]) + int32(word>>8&3)*int32(q[1])
				sum += int32(word>>16&3)*int32(q[2]) + int32(word>>24&3)*int32(q[3])
			}
		}
		scale, bias := math.Float32frombits(code[0]<<16), math.Float32frombits(code[0]>>16<<16)
		scores[i] = scale*(gain*float32(sum)+offset) - bias
	}
}
