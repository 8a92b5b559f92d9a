// Package store holds a collection's rows in memory, and finds them by id, by
// label or metadata, and by the columns of their sparse parts.
//
// An item has a row, or one for each of its passages. Rows are only ever added at the end, and marked
// as dead. A [View] is then just the lengths of a few slices and a count of the dead, and stays valid however
// the table changes afterwards. Searches work on views, and hold a lock only while they look up
// an id or a list of rows.
package store

import (
	"bytes"
	"errors"
	"hash/maphash"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/internal/parallel"
)

// A Table is rows that can be added to and deleted from, by one goroutine at a time.
// Others must use copies of its View that were taken between changes.
type Table struct {
	View
	options Options
	seed    maphash.Seed

	// A view holds mu to look rows up, and a change holds it for lockedRows rows at a time.
	mu       sync.RWMutex
	slots    []slot
	replaced map[int32]uint32 // for a row whose id had one before, that row's number from 1
	tagged   [][]int32        // for each bucket of labels and metadata, the rows that have one; nil if none has
	columns  [][]posting      // for each sparse column, the rows that use it
}

// lockedRows is few enough that a search never waits long for a large batch.
const lockedRows = 64

// Options describes a table's rows.
type Options struct {
	Dense, Sparse  int            // the widths of an embedding's two parts
	LabelSeparator string         // for the rows that have none of their own
	IsBlank        func(Row) bool // reports whether no search may find a row; nil if all may be found
}

// New returns an empty table.
func New(opts Options) *Table {
	t := &Table{
		options: opts, seed: maphash.MakeSeed(),
		slots: make([]slot, 8), replaced: map[int32]uint32{}, columns: make([][]posting, opts.Sparse),
	}
	t.View = View{table: t, width: opts.Dense}
	return t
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
		t.mu.Lock()
		t.pages = append(t.pages, page)
		t.Bytes += int64(len(page))
		t.mu.Unlock()
		for some := range slices.Chunk(summaries[p], lockedRows) {
			t.mu.Lock()
			for _, r := range some {
				t.addRow(r)
			}
			t.mu.Unlock()
		}
	}
	return nil
}

// reserve makes room for more rows. It copies without the lock.
func (t *Table) reserve(more int) {
	places, deaths, slots := slices.Grow(t.places, more), slices.Grow(t.deaths, more), t.slotsFor(t.Len()+more)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.places, t.deaths, t.slots = places, deaths, slots
}

// addRow adds a row of the last page. The caller holds t.mu.
func (t *Table) addRow(r summary) {
	row := t.Len()
	t.places = append(t.places, place{uint32(len(t.pages) - 1), r.offset, r.passage})
	t.deaths = append(t.deaths, 0)
	if r.isBlank {
		t.isBlank = append(append(t.isBlank, make([]bool, row-len(t.isBlank))...), true)
	}
	if r.isListed {
		first, own := t.Row(t.First(row)), t.Row(row)
		t.addTags(row, &first)
		t.addSparse(row, own.Embedding())
	}
	if r.passage > 0 {
		return
	}
	t.items++
	s := probe(t.slots, r.hash, func(other int) bool { return bytes.Equal(t.Row(other).id, t.Row(row).id) })
	if s.rowFromOne != 0 {
		t.replaced[int32(row)] = s.rowFromOne
	}
	t.markDead(s)
	*s = slot{r.hash, uint32(row + 1)}
}

// A summary is enough to add most rows without reading them again.
type summary struct {
	offset, hash uint32
	passage      uint32
	isListed     bool // it has tags or a sparse part
	isBlank      bool
}

// summarize checks a page, and returns nil unless it is well formed and has some rows.
func (t *Table) summarize(page []byte) (rows []summary) {
	isOutside := func(column int32) bool { return column < 0 || int(column) >= len(t.columns) }
	var item summary
	var length int // of the item's text
	for offset := 0; offset < len(page); {
		r, ok := parseRow(page[offset:], t.width)
		e := r.Embedding()
		if !ok || !IsFinite(e.Dense) || !IsFinite(e.Values) || slices.ContainsFunc(e.Columns, isOutside) {
			return nil
		}
		if rows == nil {
			rows = make([]summary, 0, len(page)/len(r.bytes))
		}
		item.offset, item.passage = uint32(offset), item.passage+1
		if len(r.id) > 0 {
			length, item = len(r.text), summary{
				offset: uint32(offset), hash: t.hash(r.id), isListed: len(r.label)+len(r.meta)+len(t.columns) > 0,
				isBlank: t.options.IsBlank != nil && t.options.IsBlank(r),
			}
		}
		if p := r.Passage(); p.Start > p.End || p.End > length || len(r.id) == 0 && p.End == 0 {
			return nil
		}
		rows = append(rows, item)
		offset += len(r.bytes)
	}
	return rows
}

// markDead marks the rows of a slot's item as dead, if it has one that is alive.
func (t *Table) markDead(s *slot) {
	first := int(s.rowFromOne) - 1
	if first < 0 || !t.IsAlive(first) {
		return
	}
	t.items--
	for row := first; row < t.Len() && t.First(row) == first; row++ {
		t.dead++
		t.DeadBytes += int64(len(t.Row(row).bytes))
		atomic.StoreUint32(&t.deaths[row], t.dead)
	}
}

// Delete marks as dead the rows that have the ids, which [JoinIDs] has joined.
func (t *Table) Delete(ids []byte) error {
	for len(ids) > 0 {
		var id []byte
		id, ids = cutString(ids)
		if id == nil {
			return errMalformed
		}
		t.mu.Lock()
		t.markDead(t.slotOf(id))
		t.mu.Unlock()
	}
	return nil
}
