package store

// This file reads a table as it was at some moment.

import (
	"sync/atomic"
	"unsafe"
)

// A View is a table as it was at some moment. It is safe for concurrent use.
type View struct {
	table  *Table // for looking rows up
	width  int
	pages  [][]byte
	places []place
	deaths []uint32 // for each row, 0 if it is alive, or n if it was the nth to be deleted
	dead   uint32
	items  int // that are alive

	isBlank []bool    // for each row, up to the last that is blank
	squares []float64 // the squared length of each row's sparse part

	Bytes, DeadBytes int64 // in all the rows, and in the dead ones
}

type place struct {
	page, offset uint32
	passage      uint32 // the number of its item's rows that come before it
}

// Len returns the number of rows, dead or alive.
func (v *View) Len() int { return len(v.places) }

// Live returns the number of rows that are alive.
func (v *View) Live() int { return len(v.places) - int(v.dead) }

// Items returns the number of items that are alive.
func (v *View) Items() int { return v.items }

// First returns the first row of a row's item, which has the item's fields.
func (v *View) First(row int) int { return row - int(v.places[row].passage) }

// IsItem reports whether a row is the first of an item that is alive.
func (v *View) IsItem(row int) bool { return v.places[row].passage == 0 && v.IsAlive(row) }

// Passage returns the text of a row's passage. It keeps the row's whole page in memory.
func (v *View) Passage(row int) string {
	r := v.Row(row)
	text := r.text
	if first := v.First(row); first != row {
		text = v.Row(first).text
	}
	return r.Passage().Of(unsafe.String(unsafe.SliceData(text), len(text))) // A page never changes.
}

// IsAlive reports whether a row is alive.
func (v *View) IsAlive(row int) bool {
	return v.dead == 0 || atomic.LoadUint32(&v.deaths[row])-1 >= v.dead
}

// IsSearchable reports whether a row is alive and not blank.
func (v *View) IsSearchable(row int) bool {
	return v.IsAlive(row) && (row >= len(v.isBlank) || !v.isBlank[row])
}

// AllAreSearchable reports whether no row is dead or blank.
func (v *View) AllAreSearchable() bool { return v.dead == 0 && v.isBlank == nil }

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
			if v.IsItem(row) {
				b.startItem()
			}
			if v.IsAlive(row) {
				b.open = append(b.open, v.Row(row).bytes...)
			}
		}
	}
	return b.Pages()
}
