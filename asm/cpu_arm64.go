//go:build !purego

package asm

const instructionSet = "neon"

// supported always finds vectors: Go requires NEON of every arm64 processor.
func supported() (vectors, wide bool) { return true, false }

func level2Bytes() int { return 0 }
