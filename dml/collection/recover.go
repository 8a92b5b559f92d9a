package collection

// This file recovers what is whole in a damaged collection.

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/evenness/evenness/dml/collection/internal/journal"
	"github.com/evenness/evenness/dml/collection/internal/store"
	"github.com/evenness/evenness/internal/fault"
)

// A Recovery says what [Recover] found.
type Recovery struct {
	Items     int   // the number of items in the new collection
	LostBytes int64 // the size of the parts of the old file that were damaged, or are known to be missing
}

// Recover makes a collection in the folder to, from whatever is whole in the damaged one in the folder
// from, which it leaves as it is. It skips the damaged parts of the file, so the writes in them are
// undone: their items are missing, and the items that they deleted or replaced are back. A batch may
// be recovered in part. If the model itself is damaged, the error is [ErrDamaged].
func Recover(ctx context.Context, from, to string) (Recovery, error) {
	if Exists(to) {
		return Recovery{}, fault.Errorf(fs.ErrExist, "%s is in use already; recover into a new folder", to)
	}
	old, lost, err := salvage(ctx, from)
	if err != nil {
		return Recovery{}, err
	}
	j, err := journal.Open(to, func([]journal.Record) error { return fs.ErrExist }) // if one was made meanwhile
	if err != nil {
		return Recovery{}, err
	}
	c := &Collection{state: old, journal: j, writing: newSemaphore()}
	c.maintenance.thresholds = defaultThresholds
	c.publish()
	if err := errors.Join(c.rebuild(ctx, old.embedder, nil), j.Close()); err != nil {
		return Recovery{}, err
	}
	return Recovery{Items: c.Len(), LostBytes: lost}, nil
}

// salvage applies the records that are whole, apart from those of the index, which is built again.
func salvage(ctx context.Context, dir string) (s *state, lost int64, err error) {
	s = new(state)
	lost, err = journal.Salvage(dir, func(r journal.Record, isCut bool) error {
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case s.table == nil && (isCut || r.Kind != kindModel && r.Kind != kindWidth):
			return errNoModel
		case isCut && r.Kind == kindRows:
			r.Payload = store.WholeRows(r.Payload, s.dense)
		case isCut, r.Kind == kindCells, r.Kind == kindCodes:
			return nil
		}
		if len(r.Payload) == 0 {
			return nil
		}
		return s.apply([]journal.Record{r})
	})
	if err == nil && s.table == nil {
		err = fmt.Errorf("%s: %w", dir, errNoModel)
	}
	return s, lost, err
}

var errNoModel = fault.Errorf(ErrDamaged, "nothing can be recovered, since the record of its model or width is damaged")
