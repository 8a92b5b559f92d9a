package collection

// This file builds a collection's state in memory from its journal.
//
// A collection is its journal's records, applied in order. A write makes records,
// saves them and applies them, and opening applies those that were saved. So memory
// holds nothing that a restart would not bring back.

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/collection/internal/journal"
	"github.com/evenness/evenness/dml/collection/internal/partition"
	"github.com/evenness/evenness/dml/collection/internal/store"
	"github.com/evenness/evenness/dml/internal/textsearch"
	"github.com/evenness/evenness/internal/fault"
)

// The kinds of record. A journal begins with one of the first two.
const (
	kindWidth     = 1 // of ready vectors
	kindModel     = 2 // a model file
	kindRows      = 3 // a page of rows
	kindDeletions = 4 // some ids
	kindCells     = 5 // the parameters of a new index, which has no rows yet
	kindCodes     = 6 // the index's entries for its next rows
	kindSettings  = 7 // the settings from here on, as JSON
)

func recordsOf(kind byte, payloads ...[]byte) []journal.Record {
	records := make([]journal.Record, len(payloads))
	for i, payload := range payloads {
		records[i] = journal.Record{Kind: kind, Payload: payload}
	}
	return records
}

func deletions(ids []string) (records []journal.Record) {
	for some := range slices.Chunk(ids, 1<<14) {
		records = append(records, recordsOf(kindDeletions, store.JoinIDs(some))...)
	}
	return records
}

// settings are what a collection remembers besides its model and its rows.
type settings struct {
	Columns    Columns `json:"columns"`
	LastNumber uint64  `json:"last_number"` // the greatest that it has given out as an id

	// Folders are the paths of those that were put, by the numbers that stand for them in rows.
	Folders map[uint32]string `json:"folders,omitempty"`
}

// changeTo returns the records, if any, that turn s into next.
func (s settings) changeTo(next settings) ([]journal.Record, error) {
	before, beforeErr := json.Marshal(s)
	after, afterErr := json.Marshal(next)
	if err := errors.Join(beforeErr, afterErr); err != nil || bytes.Equal(before, after) {
		return nil, err
	}
	return recordsOf(kindSettings, after), nil
}

// state is the result of applying the records so far.
type state struct {
	*embedder
	table *store.Table
	index *partition.Index  // of the first rows, or nil
	words *textsearch.Index // of the first rows; the searches that need it extend it

	settings settings

	modelBytes int
	trained    int     // the number of rows for which the index's cells were made
	spread     float64 // those rows' mean squared distance from their centroids
}

// hasOutgrownCells reports whether the rows have doubled since the cells were made,
// or whether enough have come that lie far from every centroid.
func (s *state) hasOutgrownCells() bool {
	added := s.table.Len() - s.trained
	return s.index == nil || added >= s.trained || added > s.trained/32 && s.index.Spread() > 1.05*s.spread
}

// A snapshot is a state as it was at some moment.
type snapshot struct {
	*embedder
	rows     store.View
	index    *partition.Index
	words    *textsearch.Index
	settings settings

	derived sync.Map // what searches have worked out from the rows; see [derive]
}

func (s *state) snapshot() *snapshot {
	return &snapshot{embedder: s.embedder, rows: s.table.View, index: s.index, words: s.words, settings: s.settings}
}

// derive returns what compute makes of a snapshot, and keeps it under a key for later searches.
func derive[V any](s *snapshot, key any, compute func() (V, error)) (V, error) {
	if kept, ok := s.derived.Load(key); ok {
		return kept.(V), nil
	}
	value, err := compute()
	if err == nil {
		s.derived.Store(key, value)
	}
	return value, err
}

// apply applies a batch. Only a file that this package did not write can make it fail.
func (s *state) apply(batch []journal.Record) error {
	hasNewCells := false
	for len(batch) > 0 {
		kind, payloads := batch[0].Kind, [][]byte{batch[0].Payload}
		// Pages are added together, so that room is made for their rows once.
		for batch = batch[1:]; kind == kindRows && len(batch) > 0 && batch[0].Kind == kindRows; batch = batch[1:] {
			payloads = append(payloads, batch[0].Payload)
		}
		err := s.applyRecord(kind, payloads)
		if errors.Is(err, modelfile.ErrKind) || errors.Is(err, modelfile.ErrVersion) {
			return err
		}
		if err != nil {
			return fault.Errorf(ErrDamaged, "the collection is damaged: %w", err)
		}
		hasNewCells = hasNewCells || kind == kindCells
	}
	if s.table == nil {
		return fault.Errorf(ErrDamaged, "the collection is damaged: it has neither a model nor a width")
	}
	if hasNewCells {
		s.trained, s.spread = s.index.Len(), s.index.Spread()
	}
	return nil
}

func (s *state) applyRecord(kind byte, payloads [][]byte) (err error) {
	payload, isFirst := payloads[0], s.table == nil
	switch {
	case isFirst && kind == kindWidth && len(payload) == 4:
		width := store.Words[uint32](payload)[0]
		if width == 0 || width > maxWidth {
			return fmt.Errorf("its width is %d", width)
		}
		s.start(newEmbedder(nil, int(width)), 0)
	case isFirst && kind == kindModel:
		model, err := dml.Decode(payload)
		if err != nil {
			return err
		}
		s.start(newEmbedder(model, 0), len(payload))
		if model.Pretrained() != nil {
			s.saved = payload
		}
	case !isFirst && kind == kindRows:
		err = s.table.Add(payloads...)
	case !isFirst && kind == kindDeletions:
		err = s.table.Delete(payload)
	case !isFirst && kind == kindSettings:
		s.settings = settings{} // Snapshots share the old one's slices.
		err = json.Unmarshal(payload, &s.settings)
	case !isFirst && kind == kindCells && s.sparse == 0:
		s.index, err = partition.FromParameters(s.dense, store.Words[float32](payload))
	case s.index != nil && kind == kindCodes:
		s.index, err = s.index.Extend(store.Words[uint32](payload))
		if err == nil && s.index.Len() > s.table.Len() {
			err = errors.New("its index has more rows than it has")
		}
	default:
		err = fmt.Errorf("a record of kind %d is out of place", kind)
	}
	return err
}

// start makes s an empty collection.
func (s *state) start(e *embedder, modelBytes int) {
	opts := store.Options{Dense: e.dense, Sparse: e.sparse, LabelSeparator: cmp.Or(e.schema.LabelSeparator, "|")}
	if e.model != nil {
		opts.IsBlank = e.isBlankRow
	}
	*s = state{embedder: e, table: store.New(opts), words: new(textsearch.Index), modelBytes: modelBytes}
}

// firstRecord returns the record that a journal of e's begins with.
func (e *embedder) firstRecord() (journal.Record, error) {
	if e.model == nil {
		return journal.Record{Kind: kindWidth, Payload: store.Bytes([]uint32{uint32(e.dense)})}, nil
	}
	if e.saved != nil {
		return journal.Record{Kind: kindModel, Payload: e.saved}, nil
	}
	var b bytes.Buffer
	err := e.model.Write(&b)
	return journal.Record{Kind: kindModel, Payload: b.Bytes()}, err
}
