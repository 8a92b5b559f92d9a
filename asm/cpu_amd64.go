//go:build !purego

package asm

import "os"

const instructionSet = "avx2"

func cpuid(leaf uint32) (eax, ebx, ecx uint32)

func xgetbv() uint32

// supported reports whether the processor has AVX2 and FMA, and whether it has
// AVX-512 too. Each counts only if the operating system saves its registers
// when it switches threads.
func supported() (vectors, wide bool) {
	const (
		fmaOSXSaveAVX = 1<<12 | 1<<27 | 1<<28 // leaf 1, ECX
		savesXMMYMM   = 1<<1 | 1<<2           // extended control register 0
		savesZMM      = 1<<5 | 1<<6 | 1<<7
		avx2, avx512F = 1 << 5, 1 << 16 // leaf 7, EBX
	)
	if lastLeaf, _, _ := cpuid(0); lastLeaf < 7 {
		return false, false
	}
	_, _, basic := cpuid(1)
	_, extended, _ := cpuid(7)
	vectors = basic&fmaOSXSaveAVX == fmaOSXSaveAVX && xgetbv()&savesXMMYMM == savesXMMYMM && extended&avx2 != 0
	settings := os.Getenv("GODEBUG")
	vectors = vectors && allows(settings, "avx", "avx2", "fma")
	return vectors, wideAllowed && vectors && allows(settings, "avx512f") &&
		xgetbv()&savesZMM == savesZMM && extended&avx512F != 0
}

// hasVNNI reports whether AVX-512, if there is any, can multiply and add bytes in one instruction.
func hasVNNI() bool {
	const avx512VNNI = 1 << 11 // leaf 7, ECX
	_, _, features := cpuid(7)
	return features&avx512VNNI != 0 && allows(os.Getenv("GODEBUG"), "avx512vnni")
}

// level2Bytes returns the size of a core's level 2 cache, which Intel and AMD report alike, or 0.
func level2Bytes() int {
	const leaf = 0x80000006
	if last, _, _ := cpuid(0x80000000); last < leaf {
		return 0
	}
	_, _, cache := cpuid(leaf)
	return int(cache>>16) << 10
}
