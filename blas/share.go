package blas

// A product is cut into tasks by its size alone, and threads take them as they come free. There are three ways:
//
//	few rows      Each task has some columns of C, and packs its own part of B.
//	few elements  Each task has a layer of the sum. The layers' products are then added up, in order.
//	otherwise     A slab of B is packed once, for all. Each task has a band of rows under one block of it.
//
// In each, an element is the same sum of the same layers as on one thread, so the result has the same bits.

import (
	"sync/atomic"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/internal/parallel"
)

// These come from BenchmarkGemm. Tests lower them.
var (
	taskWork  = 300_000.0 // the fewest multiplications that repay a task
	slabBytes = 4 << 20
	bandRows  = 8 * asm.TileRows // the fewest that repay fetching a block from another core's cache
)

// A product has up to someTasks tasks, or more if each still has ampleWork.
const someTasks, ampleWork = 32, 12e6

func (p *product[T]) work() float64 { return float64(p.c.Rows) * float64(p.c.Cols) * float64(p.a.Cols) }

func tasksFor(work float64) int {
	return int(max(min(work/taskWork, max(someTasks, work/ampleWork), 1<<20), 1))
}

// shared holds what a product's tasks share.
type shared[T asm.Float] struct {
	data  []T
	added atomic.Int64 // the layers that are in C already
}

func (p *product[T]) share() {
	m, n, width := p.c.Rows, p.c.Cols, asm.TileCols[T]()
	tasks := tasksFor(p.work())
	layers, _ := blocksFor[T](p.a.Cols, n)
	s := parallel.Get[shared[T]]()
	defer parallel.Put(s)
	switch size := cacheLine / width; {
	case layers >= 6 && float64(m)*float64(n) <= 1<<15 && layers*m*n <= 2*slabBytes/size:
		s.data = aligned(s.data, (layers-1)*m*n)
		s.added.Store(0)
		job := byLayers[T]{*p, s, layers, min(tasks, layers)}
		parallel.For(job.tasks, job)
		parallel.For(blocksOf(m, addedRows), addLayers[T](job))
	case m < 2*bandRows && n >= 2*m:
		job := byColumns[T]{*p, min(tasks, blocksOf(n, 2*width))}
		parallel.For(job.tasks, job)
	default:
		cols := min(n, max(slabBytes/size/blockDepth/2/width, 1)*width)
		padded := blocksOf(cols, width) * width
		deep := min(layers, max(slabBytes/size/blockDepth/padded, 1))
		s.data = aligned(s.data, padded*min(deep*(blockDepth+4), p.a.Cols))
		for left := 0; left < n; left += cols {
			for first := 0; first < layers; first += deep {
				job := slab[T]{product: *p, data: s.data, left: left, cols: min(cols, n-left), first: first,
					layers: min(deep, layers-first)}
				job.run()
			}
		}
	}
}

type byColumns[T asm.Float] struct {
	product[T]
	tasks int
}

func (j byColumns[T]) Do(task int) {
	width := asm.TileCols[T]()
	if left, right := cut(j.c.Cols, task, j.tasks, width), cut(j.c.Cols, task+1, j.tasks, width); left < right {
		j.columns(left, right)
	}
}

type byLayers[T asm.Float] struct {
	product[T]
	*shared[T]    // its data has room for the products of the layers after the first
	layers, tasks int
}

func (j *byLayers[T]) of(layer int) Matrix[T] {
	return RowMajor(j.c.Rows, j.c.Cols, j.data[(layer-1)*j.c.Rows*j.c.Cols:])
}

func (j byLayers[T]) Do(task int) {
	for layer := cut(j.layers, task, j.tasks, 1); layer < cut(j.layers, task+1, j.tasks, 1); layer++ {
		p := j.product
		k0, k1 := p.layer(layer)
		p.a, p.b = p.a.Slice(0, p.a.Rows, k0, k1), p.b.Slice(k0, k1, 0, p.b.Cols)
		isNext := j.added.Load() == int64(layer) // as each is for the caller's thread, which goes in order
		if !isNext {
			p.c, p.beta = j.of(layer), 0
		} else if layer > 0 {
			p.beta = 1
		}
		if k0 < k1 {
			p.columns(0, p.c.Cols)
		} else {
			scale(p.beta, p.c)
		}
		if isNext {
			j.added.Add(1)
		}
	}
}

const addedRows = 16

type addLayers[T asm.Float] byLayers[T]

func (j addLayers[T]) Do(task int) {
	top, bottom, n := task*addedRows, min((task+1)*addedRows, j.c.Rows), j.c.Cols
	for layer := int(j.added.Load()); layer < j.layers; layer++ {
		partial := (*byLayers[T])(&j).of(layer).Data
		if j.c.RowStride == n && !j.upper {
			asm.Axpy(1, partial[top*n:bottom*n], j.c.Data[top*n:bottom*n])
			continue
		}
		for i := top; i < bottom; i++ {
			from := 0
			if j.upper {
				from = i
			}
			asm.Axpy(1, partial[i*n:][from:n], j.c.Data[i*j.c.RowStride:][from:n])
		}
	}
}

// A slab is some layers of some columns of B, packed one layer after another.
type slab[T asm.Float] struct {
	product[T]
	data          []T
	left, cols    int
	first, layers int
	blocks, bands int
}

func (j *slab[T]) run() {
	k0, _ := j.layer(j.first)
	_, k1 := j.layer(j.first + j.layers - 1)
	m, width := j.c.Rows, asm.TileCols[T]()
	tasks := tasksFor(float64(m) * float64(j.cols) * float64(k1-k0))

	packing := *j
	packing.blocks = min(blocksOf(j.cols, width), blocksOf(j.cols*(k1-k0)/j.layers, 1<<13))
	parallel.For(j.layers*packing.blocks, packSlab[T](packing))

	// Blocks are as wide as the cache allows, unless there are then too few tasks.
	_, j.blocks = blocksFor[T](j.a.Cols, j.cols)
	j.blocks = max(j.blocks, min(tasks/blocksOf(m, bandRows), j.cols/(8*width)))
	j.bands = min(blocksOf(tasks, j.blocks), blocksOf(m, 2*asm.TileRows))
	parallel.For(j.blocks*j.bands, *j)
}

// part returns a block's columns, a layer's range of k, and the packed data where the two meet.
func (j *slab[T]) part(block, layer int) (j0, j1, k0, k1 int, data []T) {
	width := asm.TileCols[T]()
	j0, j1 = cut(j.cols, block, j.blocks, width), cut(j.cols, block+1, j.blocks, width)
	top, _ := j.layer(j.first)
	k0, k1 = j.layer(j.first + layer)
	return j.left + j0, j.left + j1, k0, k1, j.data[(k0-top)*blocksOf(j.cols, width)*width+j0*(k1-k0):]
}

type packSlab[T asm.Float] slab[T]

func (j packSlab[T]) Do(task int) {
	if j0, j1, k0, k1, data := (*slab[T])(&j).part(task%j.blocks, task/j.blocks); j0 < j1 && k0 < k1 {
		pack(data, asm.TileCols[T](), j.b.Slice(k0, k1, j0, j1))
	}
}

// Do computes one band under one block. Neighbouring tasks have the same block, which may then still be in cache.
func (j slab[T]) Do(task int) {
	s, band := parallel.Get[scratch[T]](), task%j.bands
	defer parallel.Put(s)
	top, bottom := cut(j.c.Rows, band, j.bands, asm.TileRows), cut(j.c.Rows, band+1, j.bands, asm.TileRows)
	for layer := range j.layers {
		if j0, j1, k0, k1, data := j.part(task/j.bands, layer); j0 < j1 && k0 < k1 {
			j.block(s, data, top, bottom, j0, j1, k0, k1)
		}
	}
}
