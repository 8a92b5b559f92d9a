//go:build !purego

package asm

// These score count blocks for one query, or for TileRows of them. Strides are in bytes.

//go:noescape
func scoreBytes(many, count, steps int, scores *float32, scoreRow int, blocks, queries *uint32, queryRow int)

//go:noescape
func wideScoreBytes(many, count, steps int, scores *float32, scoreRow int, blocks, queries *uint32, queryRow int)

var vnni = wide && hasVNNI()

func scoreBytesAsm(scores []float32, blocks, queries []uint32, words int) (done bool) {
	rows, count := len(blocks)/words, len(queries)/words
	most := max(1, 16*maxCall/ByteRows/words) * ByteRows
	for q := 0; q < count; {
		many, taken := 0, 1
		if count-q >= TileRows {
			many, taken = 1, TileRows
		}
		for i := 0; i < rows; i += most {
			n, to, from, query := min(most, rows-i)/ByteRows, &scores[q*rows+i], &blocks[i*words], &queries[q*words]
			if wide && vnni {
				wideScoreBytes(many, n, words-2, to, 4*rows, from, query, 4*words)
			} else {
				scoreBytes(many, n, words-2, to, 4*rows, from, query, 4*words)
			}
		}
		q += taken
	}
	return true
}
