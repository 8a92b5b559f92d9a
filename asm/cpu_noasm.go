//go:build !((amd64 || arm64) && !purego)

package asm

const (
	instructionSet = "go"
	noAssembly     = "asm: this build has no assembly"
)

func supported() (vectors, wide bool) { return false, false }

func tilesAsm[T Float](rows, cols, k int, alpha T, a []T, aRow, aCol int, b []T, beta T, c []T, cRow int) {
	panic(noAssembly)
}

func packAsm[T Float](dst []T, width int, src []T, k, n, kStride, nStride int) (doneK, doneN int) {
	panic(noAssembly)
}

func transposeHalf[T Float](k int, dst []T, dstRow int, src []T, srcRow int) { panic(noAssembly) }

func combineAsm[T Float](dst, weights []T, rows []int32, b []T, bRow int) (done int) {
	panic(noAssembly)
}

func firstAboveAsm[T Float](x []T, limit T) (skip int) { panic(noAssembly) }

func scoreCodesAsm(scores []float32, blocks []uint32, query []int8, gain, offset float32) {
	panic(noAssembly)
}

func level2Bytes() int { return 0 }
