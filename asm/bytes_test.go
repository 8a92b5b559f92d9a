package asm

import (
	"math"
	"math/rand/v2"
	"testing"
)

// The factors are powers of two and the biases small whole numbers, so every score is exact.
func TestScoreBytesFollowsItsFormula(t *testing.T) {
	bothWays(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(1, 2))
		for _, c := range []struct{ blocks, queries, steps, leastQuery, mostQuery, leastRow int }{
			{0, 2, 1, 0, 0, 0}, {1, 0, 1, 0, 0, 0}, {1, 1, 1, -127, 127, 0}, {3, 6, 5, -127, 127, 0},
			{2, 17, 25, -127, 127, 0}, {30, 7, 80, -9, 9, 0},
			{1, 7, 9, 127, 127, 127}, {1, 7, 9, -127, -127, 127}, // the largest sums of two products
		} {
			n, words := c.blocks*ByteRows, 2+c.steps
			blocks, queries := make([]uint32, n*words), make([]uint32, c.queries*words)
			rows, want := make([][]int, n), make([]float32, 0, n*c.queries)
			for i := range rows {
				row := blocks[i/ByteRows*ByteRows*words+i%ByteRows:]
				row[0], row[ByteRows] = math.Float32bits(float32(int(1)<<(i%3))), math.Float32bits(float32(i))
				for j := range 4 * c.steps {
					rows[i] = append(rows[i], c.leastRow+r.IntN(128-c.leastRow))
					row[(2+j/4)*ByteRows] |= uint32(rows[i][j]) << (8 * (j % 4))
				}
			}
			for q := range c.queries {
				query, numbers, gain := queries[q*words:], make([]int, 4*c.steps), -1/float32(1+q%2)
				query[0], query[1] = math.Float32bits(gain), uint32(int32(q-3))
				for j := range numbers {
					numbers[j] = c.leastQuery + r.IntN(c.mostQuery-c.leastQuery+1)
					query[2+j/4] |= uint32(uint8(numbers[j])) << (8 * (j % 4))
				}
				for i, row := range rows {
					sum := q - 3
					for j := range row {
						sum += row[j] * numbers[j]
					}
					want = append(want, gain*float32(sum<<(i%3))-float32(i))
				}
			}
			guarded := make([]float32, len(want)+2)
			guarded[0], guarded[len(want)+1] = 7, 7
			ScoreBytes(guarded[1:len(want)+1], blocks, queries, words)
			if guarded[0] != 7 || guarded[len(want)+1] != 7 {
				t.Fatalf("%v: a score was written out of bounds", c)
			}
			for at := range want {
				if got := guarded[1+at]; got != want[at] {
					t.Fatalf("%v: query %d and row %d score %v, want %v", c, at/n, at%n, got, want[at])
				}
			}
		}
	})
}
