package slice

import (
	"math/rand/v2"
	"slices"
)

// Sample returns at most size of the numbers below n, chosen by seed, ascending.
func Sample(n, size int, seed uint64) []int {
	rows := rand.New(rand.NewPCG(seed, 0x5e)).Perm(n)[:min(n, size)]
	slices.Sort(rows)
	return rows
}
