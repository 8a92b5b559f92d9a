package blas

import "github.com/evenness/evenness/internal/parallel"

// SmallBlocks lowers the thresholds, so that small matrices take every path,
// and returns the function that restores them.
func SmallBlocks() (restore func()) {
	depth, bytes, rows, slab, band := blockDepth, blockBytes, blockRows, slabBytes, bandRows
	task, waking := taskWork, parallel.WakingWork
	blockDepth, blockBytes, blockRows, slabBytes, bandRows, taskWork, parallel.WakingWork = 8, 1024, 12, 8192, 6, 50, 0
	return func() {
		blockDepth, blockBytes, blockRows, slabBytes, bandRows = depth, bytes, rows, slab, band
		taskWork, parallel.WakingWork = task, waking
	}
}
