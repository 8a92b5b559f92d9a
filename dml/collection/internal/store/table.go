// Package store holds a collection's rows in memory, and finds them by id, by
// label or metadata, and by the columns of their sparse parts.
//
// Rows are only ever added at the end, and marked as dead. A [View] is then just
// the lengths of a few slices and a count of the dead, and stays valid however the
// table changes afterwards. Searches work on views, and hold no lock.
package store

import (
	"bytes"
	"errors"
	"hash/maphash"
	"math"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/internal/parallel"
)

// A View is a table as it was at some moment. It is safe for concurrent use.
type View struct {
	width  int
	pages  [][]byte
	places []place
	deaths []uint32 // for each row, 0 if it is alive, or n if it was the nth to be deleted
	dead   uint32

	Bytes, DeadBytes int64 // in all the rows, and in the dead ones
}

type place struct{ page, offset uint32 }

// Len returns the number of rows, dead or alive.
func (v *View) Len() int { return len(v.places) }

// Live returns the number of rows that are alive.
func (v *View) Live() int { return len(v.places) - int(v.dead) }

// IsAlive reports whether a row is alive.
func (v *View) IsAlive(row int) bool {
	return v.dead == 0 || atomic.LoadUint32(&v.deaths[row])-1 >= v.dead
}

func (v *View) at(row int) []byte {
	p := v.places[row]
	return v.pages[p.page][p.offset:]
}

// Dense returns the dense part of a row's embedding, which must not be changed.
func (v *View) Dense(row int) []float32 { return Words[float32](v.at(row)[:4*v.width]) }

// Row returns a row.
func (v *View) Row(row int) Row {
	r, _ := parseRow(v.at(row), v.width)
	return r
}

// Touch reads a byte from each cache line of a row's dense part, and returns their
// sum. When several rows are touched before any is used, their fetches overlap.
func (v *View) Touch(row int) (sum byte) {
	b := v.at(row)[:4*v.width+8]
	for i := 0; i < len(b); i += 64 {
		sum += b[i]
	}
	return sum + b[len(b)-1]
}

// LivePages returns pages that hold the live rows from the given one on. A large
// page that has no dead row is shared, not copied.
func (v *View) LivePages(from int) [][]byte {
	b := NewBuilder()
	for row := from; row < v.Len(); {
		first, end := v.places[row], row
		isWhole := first.offset == 0
		for ; end < v.Len() && v.places[end].page == first.page; end++ {
			isWhole = isWhole && v.IsAlive(end)
		}
		if page := v.pages[first.page]; isWhole && len(page) >= pageBytes/16 {
			b.closePage()
			b.pages, row = append(b.pages, page), end
		}
		for ; row < end; row++ {
			if v.IsAlive(row) {
				b.extend(append(b.open, v.Row(row).bytes...))
			}
		}
	}
	return b.Pages()
}

// A Table is rows that can be added to and deleted from. While it is being
// changed, only earlier copies of its View may be used.
type Table struct {
	View
	seed    maphash.Seed
	slots   []slot      // a hash table, with linear probing, of each id's latest row
	tagged  [][]int32   // for each bucket of labels and metadata, the rows that have one; nil if none has
	columns [][]posting // for each sparse column, the rows that use it
	squares []float64   // the squared length of each row's sparse part
}

// A slot is an entry of the hash table. The zero slot is empty.
type slot struct{ hash, rowFromOne uint32 }

// New returns an empty table for embeddings whose parts have the given widths.
func New(dense, sparse int) *Table {
	return &Table{
		View: View{width: dense}, seed: maphash.MakeSeed(),
		slots: make([]slot, 8), columns: make([][]posting, sparse),
	}
}

// MaxSquare is the greatest squared length of either part of an embedding. It keeps every score finite.
const MaxSquare = math.MaxFloat32 / 64

// IsFinite reports whether x is finite, and no longer than [MaxSquare] allows.
func IsFinite(x []float32) bool { return asm.Dot(x, x) <= MaxSquare }

var errMalformed = errors.New("a row is malformed")

// Add adds the rows of some pages, which it keeps. A row replaces any that has
// its id.
func (t *Table) Add(pages ...[]byte) error {
	summaries := make([][]summary, len(pages))
	parallel.For(len(pages), parallel.Func(func(p int) { summaries[p] = t.summarize(pages[p]) }))
	count := 0
	for _, rows := range summaries {
		if rows == nil {
			return errMalformed
		}
		count += len(rows)
	}
	t.reserve(count)
	for p, page := range pages {
		t.pages = append(t.pages, page)
		t.Bytes += int64(len(page))
		for _, r := range summaries[p] {
			row := t.Len()
			t.places, t.deaths = append(t.places, place{uint32(len(t.pages) - 1), r.offset}), append(t.deaths, 0)
			if r.isListed {
				whole := t.Row(row)
				t.addTags(row, &whole)
				t.addSparse(row, whole.Embedding())
			}
			s := t.probe(r.hash, func(other int) bool { return bytes.Equal(t.Row(other).id, t.Row(row).id) })
			t.markDead(s)
			*s = slot{r.hash, uint32(row + 1)}
		}
	}
	return nil
}

// A summary is enough to add most rows without reading them again.
type summary struct {
	offset, hash uint32
	isListed     bool // it has tags or a sparse part
}

// summarize checks a page, and returns nil unless it is well formed and has some rows.
func (t *Table) summarize(page []byte) (rows []summary) {
	isOutside := func(column int32) bool { return column < 0 || int(column) >= len(t.columns) }
	for offset := 0; offset < len(page); {
		r, ok := parseRow(page[offset:], t.width)
		e := r.Embedding()
		if !ok || !IsFinite(e.Dense) || !IsFinite(e.Values) || slices.ContainsFunc(e.Columns, isOutside) {
			return nil
		}
		if rows == nil {
			rows = make([]summary, 0, len(page)/len(r.bytes))
		}
		rows = append(rows, summary{uint32(offset), t.hash(r.id), len(r.label)+len(r.meta)+len(t.columns) > 0})
		offset += len(r.bytes)
	}
	return rows
}

// reserve makes room for more rows, keeping the hash table at most three quarters full.
func (t *Table) reserve(more int) {
	t.places, t.deaths = slices.Grow(t.places, more), slices.Grow(t.deaths, more)
	rows := t.Len() + more
	if rows+rows/3 < len(t.slots) {
		return
	}
	old := t.slots
	t.slots = make([]slot, 1<<bits.Len(uint(rows+rows/3)))
	for _, s := range old {
		if s.rowFromOne != 0 {
			*t.probe(s.hash, func(int) bool { return false }) = s
		}
	}
}

func (t *Table) hash(id []byte) uint32 { return uint32(maphash.Bytes(t.seed, id)) }

// probe returns the slot with the given hash whose row matches, or else the empty one that such a row would take.
func (t *Table) probe(hash uint32, matches func(row int) bool) *slot {
	mask := uint32(len(t.slots) - 1)
	for i := hash & mask; ; i = (i + 1) & mask {
		if s := &t.slots[i]; s.rowFromOne == 0 || s.hash == hash && matches(int(s.rowFromOne-1)) {
			return s
		}
	}
}

func (t *Table) slotOf(id []byte) *slot {
	return t.probe(t.hash(id), func(row int) bool { return bytes.Equal(t.Row(row).id, id) })
}

// markDead marks a slot's row as dead, if it has one that is alive.
func (t *Table) markDead(s *slot) {
	if row := int(s.rowFromOne) - 1; row >= 0 && t.IsAlive(row) {
		t.dead++
		t.DeadBytes += int64(len(t.Row(row).bytes))
		atomic.StoreUint32(&t.deaths[row], t.dead)
	}
}

// Find returns the live row that has an id, if there is one.
func (t *Table) Find(id string) (row int, ok bool) {
	row = int(t.slotOf([]byte(id)).rowFromOne) - 1
	return row, row >= 0 && t.IsAlive(row)
}

// Delete marks as dead the rows that have the ids, which [JoinIDs] has joined.
func (t *Table) Delete(ids []byte) error {
	for len(ids) > 0 {
		var id []byte
		id, ids = cutString(ids)
		if id == nil {
			return errMalformed
		}
		t.markDead(t.slotOf(id))
	}
	return nil
}
