package asm

import (
	"fmt"
	"strings"
	"unsafe"
)

// enabled says whether the assembly runs, and wide whether it also uses
// AVX-512. Tests turn them off to reach the other paths.
var enabled, wide = supported()

// Kernels names the kernels in use: "avx2", "avx2+avx512", "neon" or "go".
func Kernels() string {
	if enabled && wide {
		return instructionSet + "+avx512"
	}
	if enabled {
		return instructionSet
	}
	return "go"
}

// CacheBytes returns the size of a core's level 2 cache, within the range for which the products are tuned.
func CacheBytes() int { return min(max(level2Bytes(), 512<<10), 2<<20) }

// allows reports whether the settings of GODEBUG leave all of some features of the processor on. As in Go's runtime,
// the last of cpu.FEATURE and cpu.all decides.
func allows(settings string, features ...string) bool {
	for _, feature := range features {
		isOn := true
		for setting := range strings.SplitSeq(settings, ",") {
			name, value, _ := strings.Cut(setting, "=")
			if (name == "cpu."+feature || name == "cpu.all") && (value == "on" || value == "off") {
				isOn = value == "on"
			}
		}
		if !isOn {
			return false
		}
	}
	return true
}

// sizeOf returns the size of a T in bytes. It is a constant in compiled code.
func sizeOf[T Float]() int { return int(unsafe.Sizeof(T(0))) }

func is32[T Float]() bool { return sizeOf[T]() == 4 }

// sameLength panics unless every one of the lengths is n.
func sameLength(n int, lengths ...int) {
	for _, m := range lengths {
		if m != n {
			panic(lengthMismatch{n, m})
		}
	}
}

// lengthMismatch puts off formatting its message, so that sameLength inlines.
type lengthMismatch [2]int

func (e lengthMismatch) Error() string {
	return fmt.Sprintf("asm: vectors of lengths %d and %d", e[0], e[1])
}
