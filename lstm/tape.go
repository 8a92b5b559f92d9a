package lstm

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/blas"
	"github.com/evenness/evenness/internal/nn"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

// Tape records one forward pass, for the backward pass that follows it. The
// zero value is ready, and applies no dropout. A tape keeps its memory, so
// passes allocate nothing once it has met the largest batch.
type Tape[T mat.Float] struct {
	InputDropout float64 // the share of the first level's inputs to drop
	Dropout      float64 // the same for the later levels, like nn.LSTM's dropout
	Seed         uint64  // chooses what is dropped; change it for every batch

	// VariationalDropout drops the same inputs at every step of a sequence, as Gal and
	// Ghahramani (2016) do. It is nn.Dropout1d on a batch × inputs × steps tensor.
	VariationalDropout bool

	layer    *Layer[T] // whose forward pass is on the tape, or nil
	rows     int       // N
	lengths  []int
	order    []sequence
	lanes    []lane[T]
	levels   []record[T]
	packed   []blas.Packed[T] // for each level and direction, Uᵀ going forward and U going back
	upstream mat.Dense[T]     // N × D·H, the gradient on its way from one level to the one below
}

// sequence locates one sequence of the batch.
type sequence struct {
	index, start, length int
}

// row returns the row that direction d reads at its step number t.
func (s sequence) row(t, d int) int {
	if d == 1 {
		t = s.length - 1 - t
	}
	return s.start + t
}

// record is what one level leaves on the tape. Each matrix has N rows, with the
// directions side by side.
type record[T mat.Float] struct {
	x        mat.Dense[T] // I: a view of the input, after dropout
	dropped  mat.Dense[T] // I: memory for that input, when there is dropout
	gates    mat.Dense[T] // D·4H: the gates' inputs, then their activations, then the inputs' gradient
	hBefore  mat.Dense[T] // D·H: the output of the step before
	cBefore  mat.Dense[T] // D·H: the memory of the step before
	squashed mat.Dense[T] // D·H: tanh of the new memory
	y        mat.Dense[T] // D·H: the output
}

// lane is one thread's share of the time loop: a few sequences in one
// direction. Lanes never exchange anything, so each runs from the first step to
// the last without waiting for another.
type lane[T mat.Float] struct {
	direction int
	sequences []sequence   // longest first, so those still running are always a prefix
	h, c      mat.Dense[T] // H for each sequence: the state, or its gradient
	gates     mat.Dense[T] // 4H for each sequence: its side of the product with U
	bias      mat.Dense[T] // 1×4H: the lane's share of the bias's gradient
}

// laneRows returns the most sequences in a lane. One tile's worth makes the most lanes. But each lane fetches all of U
// at every step, and if U is too large to stay near a core, it takes two tiles' worth of multiplying to hide that.
func laneRows(hidden int) int {
	if hidden > 256 {
		return 2 * asm.TileRows
	}
	return asm.TileRows
}

// plan sorts the sequences, deals them into lanes, and sizes the tape. The
// number of threads plays no part in it.
func (t *Tape[T]) plan(l *Layer[T], lengths []int) {
	c := l.config
	t.layer, t.rows, t.order = l, 0, t.order[:0]
	t.lengths = append(t.lengths[:0], lengths...)
	for i, n := range lengths {
		if n < 0 {
			panic(fmt.Sprintf("lstm: sequence %d has length %d", i, n))
		}
		t.order = append(t.order, sequence{i, t.rows, n})
		t.rows += n
	}
	slices.SortStableFunc(t.order, longestFirst)

	batch := len(lengths)
	groups := (batch-1)/laneRows(c.Hidden) + 1
	if !c.Bidirectional {
		groups += groups % 2 // an odd lane out would leave a thread idle
	}
	groups = min(groups, batch)
	t.lanes = slice.Resize(t.lanes, groups*c.directions())
	for i := range t.lanes {
		n, group := &t.lanes[i], i/c.directions()
		n.direction = i % c.directions()
		n.sequences = t.order[group*batch/groups : (group+1)*batch/groups]
		n.h.Resize(len(n.sequences), c.Hidden)
		n.c.Resize(len(n.sequences), c.Hidden)
		n.gates.Resize(len(n.sequences), 4*c.Hidden)
		n.bias.Resize(1, 4*c.Hidden)
	}

	t.packed = slice.Resize(t.packed, c.Layers*c.directions())
	t.levels = slice.Resize(t.levels, c.Layers)
	for k := range t.levels {
		r := &t.levels[k]
		r.gates.Resize(t.rows, 4*c.Outputs())
		for _, m := range [...]*mat.Dense[T]{&r.hBefore, &r.cBefore, &r.squashed, &r.y} {
			m.Resize(t.rows, c.Outputs())
		}
	}
}

func longestFirst(a, b sequence) int { return cmp.Compare(b.length, a.length) }

// dropoutRate returns the share of level k's inputs to drop.
func (t *Tape[T]) dropoutRate(k int) float64 {
	if k == 0 {
		return t.InputDropout
	}
	return t.Dropout
}

// drop applies level k's dropout to its input, or to the gradient for that input.
func (t *Tape[T]) drop(k int, dst, x *mat.Dense[T]) {
	rate, seed := t.dropoutRate(k), nn.Mix(t.Seed, k)
	if !t.VariationalDropout {
		Dropout(dst, x, rate, seed)
		return
	}
	mustBeDropoutRate(rate)
	nn.VariationalDropout(dst, x, t.lengths, rate, seed)
}

// pack lays every U, or its transpose, out for the many small products of the time loop.
func (t *Tape[T]) pack(transpose bool) { parallel.For(len(t.packed), packJob[T]{t, transpose}) }

type packJob[T mat.Float] struct {
	tape      *Tape[T]
	transpose bool
}

func (j packJob[T]) Do(i int) {
	c := j.tape.layer.config
	k, d, h := i/c.directions(), i%c.directions(), c.Hidden
	u := j.tape.layer.weights[k].u.Raw().Slice(4*h*d, 4*h*(d+1), 0, h)
	if j.transpose {
		u = u.T()
	}
	j.tape.packed[i].Pack(u)
}

// running returns how many of the lane's sequences have a step number t.
func (n *lane[T]) running(t int) int {
	count := len(n.sequences)
	for count > 0 && n.sequences[count-1].length <= t {
		count--
	}
	return count
}

// of returns the lane's direction's share of a row of m: width columns.
func (n *lane[T]) of(m *mat.Dense[T], row, width int) []T {
	return m.Row(row)[n.direction*width:][:width]
}

// load starts the lane from s, whose rows for this level and direction begin at
// first, or from zero if s is nil.
func (n *lane[T]) load(s *State[T], first int) {
	if s == nil {
		clear(n.h.Data())
		clear(n.c.Data())
		return
	}
	for i, seq := range n.sequences {
		copy(n.h.Row(i), s.H.Row(first+seq.index))
		copy(n.c.Row(i), s.C.Row(first+seq.index))
	}
}

// store is the reverse of load.
func (n *lane[T]) store(s *State[T], first int) {
	if s == nil {
		return
	}
	for i, seq := range n.sequences {
		copy(s.H.Row(first+seq.index), n.h.Row(i))
		copy(s.C.Row(first+seq.index), n.c.Row(i))
	}
}

// top returns the first rows of m.
func top[T mat.Float](m *mat.Dense[T], rows int) blas.Matrix[T] {
	raw := m.Raw()
	return raw.Slice(0, rows, 0, raw.Cols)
}
