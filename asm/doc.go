// Package asm holds the vector kernels that the rest of the module is built on.
//
// Each exported function is a short loop in plain Go, which is both its
// definition and what runs on most processors. On amd64 with AVX2 and FMA, and
// on arm64, the function hands over to an assembly twin instead. Those that do
// the most arithmetic, such as [Tiles] and [Cell], use AVX-512 where there is any.
// The purego build tag leaves the assembly out, and the noavx512 tag keeps to AVX2.
//
// The twins agree to rounding, not to the bit: assembly fuses multiplications
// with additions and sums in a different order. On one processor, a result
// depends only on the arguments' values, never on their addresses.
//
// Slices that a function walks side by side must have the same length, or it
// panics. A destination may be the same slice as a source, but may not overlap
// it otherwise.
//
// The assembly is written by the program in internal/generate.
package asm

//go:generate go run ./internal/generate

// Float is the element type of every vector and matrix in this module.
type Float interface{ float32 | float64 }
