package asm

import (
	"fmt"
	"math"
)

// ByteRows is the number of rows in a block of those that [ScoreBytes] reads.
const ByteRows = 64

// ScoreBytes multiplies some queries by some rows, both of which have been
// quantized to a byte a number. With n rows, it sets
//
//	scores[q·n+i] = gain_q·scaleᵢ·(start_q + Σⱼ query_qj·rowᵢⱼ) − biasᵢ
//
// A query and a row each have the given number of words, which is at least 3. A
// query's first two are the float32 gain and the int32 start, and a row's are the
// float32 scale and bias. Each later word holds four numbers: from −127 to 127 in a
// query, and from 0 to 127 in a row. The queries lie one after the other. The rows
// come in blocks of ByteRows: first each row's first word, then each row's second,
// and so on.
//
// Only amd64 has assembly for it, which takes a quarter of the time of a float32
// product with AVX-512's VNNI, and half with AVX2.
func ScoreBytes(scores []float32, blocks, queries []uint32, words int) {
	if words < 3 || len(blocks)%(ByteRows*words) != 0 || len(queries)%words != 0 ||
		len(scores) != len(blocks)/words*(len(queries)/words) {
		panic(fmt.Sprintf("asm: %d scores from %d words of rows and %d of queries, with %d in each",
			len(scores), len(blocks), len(queries), words))
	}
	if len(scores) == 0 || enabled && scoreBytesAsm(scores, blocks, queries, words) {
		return
	}
	n := len(blocks) / words
	for at := range scores {
		query, i := queries[at/n*words:][:words], at%n
		row := blocks[i/ByteRows*ByteRows*words+i%ByteRows:]
		sum := int32(query[1])
		for w := 2; w < words; w++ {
			for shift := 0; shift < 32; shift += 8 {
				sum += int32(int8(query[w]>>shift)) * int32(uint8(row[w*ByteRows]>>shift))
			}
		}
		gain := math.Float32frombits(query[0])
		scale, bias := math.Float32frombits(row[0]), math.Float32frombits(row[ByteRows])
		scores[at] = gain*float32(sum)*scale - bias
	}
}
