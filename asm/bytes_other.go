//go:build !amd64 || purego

package asm

func scoreBytesAsm([]float32, []uint32, []uint32, int) (done bool) { return false }
