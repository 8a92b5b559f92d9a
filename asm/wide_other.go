//go:build !amd64 || purego

package asm

func scoreBytesAsm([]float32, []uint32, []uint32, int) (done bool) { return false }

func symmetricPassWide[T Float]([]T, int, int, int, []T, []T, []T, []T) { panic("asm: no AVX-512") }

func tilesWide[T Float](int, int, int, T, []T, int, int, []T, T, []T, int) { panic("asm: no AVX-512") }
