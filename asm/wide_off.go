//go:build noavx512 && amd64 && !purego

package asm

const wideAllowed = false
