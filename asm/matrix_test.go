package asm

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// Small integers make every product exact, so results must be equal.
func integers[T Float](rng *rand.Rand, n int) []T {
	x := make([]T, n)
	for i := range x {
		x[i] = T(rng.IntN(9) - 4)
	}
	return x
}

func TestPackAndTiles(t *testing.T) {
	bothWays(t, func(t *testing.T) {
		testTiles[float32](t)
		testTiles[float64](t)
	})
}

func testTiles[T Float](t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	width := TileCols[T]()
	for rows := 1; rows <= TileRows; rows++ {
		for cols := 1; cols <= 10*width+1; cols += 1 + cols/(2*width)*rng.IntN(width/4) {
			for _, k := range []int{1, 3, 4, 5, 8, 11, 259} {
				if k > 256 && cols > 3 {
					continue
				}
				aRow, aCol, bRow, bCol, beta := k+1, 1, cols+2, 1, T(rng.IntN(3))
				if rng.IntN(2) == 0 {
					aRow, aCol = 1, rows+1
				}
				if rng.IntN(2) == 0 {
					bRow, bCol = 1, k+2
				}
				a, b := integers[T](rng, (rows+1)*(k+1)), integers[T](rng, (k+2)*(cols+2))
				cRow := cols + 3
				c := integers[T](rng, (rows+1)*cRow)
				want := slices.Clone(c)
				for i := range rows {
					for j := range cols {
						want[i*cRow+j] *= beta
						for p := range k {
							want[i*cRow+j] += 2 * a[i*aRow+p*aCol] * b[p*bRow+j*bCol]
						}
						if beta == 0 {
							c[i*cRow+j] = T(math.NaN())
						}
					}
				}
				packed := make([]T, (cols+width)*k)
				Pack(packed, width, b, k, cols, bRow, bCol)
				Tiles(rows, cols, k, 2, a, aRow, aCol, packed, beta, c, cRow)
				if !slices.Equal(c, want) {
					t.Fatalf("%T, %d×%d×%d, beta %v:\n got %v\nwant %v", beta, rows, cols, k, beta, c, want)
				}
			}
		}
	}
}

func TestPackLayout(t *testing.T) {
	bothWays(t, func(t *testing.T) {
		testPack[float32](t)
		testPack[float64](t)
	})
}

func testPack[T Float](t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		width, k, n := []int{TileRows, TileCols[T]()}[rng.IntN(2)], 1+rng.IntN(20), 1+rng.IntN(40)
		kStride, nStride := n+1, 1
		if rng.IntN(2) == 0 {
			kStride, nStride = 1, k+1
		}
		src := integers[T](rng, (k+1)*(n+1))
		size := (n + width - 1) / width * width * k
		got := slices.Repeat([]T{99}, size+20)
		want := slices.Concat(make([]T, size), got[size:])
		for p := range k {
			for j := range n {
				want[j/width*width*k+p*width+j%width] = src[p*kStride+j*nStride]
			}
		}
		Pack(got, width, src, k, n, kStride, nStride)
		if !slices.Equal(got, want) {
			t.Fatalf("%d×%d in panels of %d, strides %d and %d:\n got %v\nwant %v",
				k, n, width, kStride, nStride, got, want)
		}
	}
}

func TestTranspose(t *testing.T) {
	bothWays(t, func(t *testing.T) {
		testTranspose[float32](t)
		testTranspose[float64](t)
	})
}

func testTranspose[T Float](t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		rows, cols := rng.IntN(20), rng.IntN(140)
		src, got := integers[T](rng, rows*(cols+1)), slices.Repeat([]T{99}, (cols+1)*(rows+2))
		want := slices.Clone(got)
		for i := range rows {
			for j := range cols {
				want[j*(rows+2)+i] = src[i*(cols+1)+j]
			}
		}
		Transpose(got, rows+2, src, cols+1, rows, cols)
		if !slices.Equal(got, want) {
			t.Fatalf("%d×%d:\n got %v\nwant %v", rows, cols, got, want)
		}
	}
}
