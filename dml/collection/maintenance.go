package collection

// This file holds a collection's background maintenance: indexing and compaction.
//
// A write only appends, and searches measure the rows that the index lacks. The
// rest is done by a goroutine that runs while there is something to do:
//
//   - It adds new rows to the index's cells, once there are enough for a matrix product.
//   - It rebuilds the collection when it has become large enough to partition, when
//     it has outgrown its cells, or when a fifth of it is dead rows.
//
// Each rebuild follows changes in proportion to the collection's size, so its cost
// for each change stays small.

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/collection/internal/partition"
	"github.com/evenness/evenness/dml/collection/internal/store"
)

// thresholds say when maintenance is due. Tests lower them.
type thresholds struct {
	partitionRows int   // below this, an exact search takes about as long as any other
	unindexedRows int   // this many rows may wait to be added to the index
	deadBytes     int64 // this many dead bytes are never worth a rebuild
}

var defaultThresholds = thresholds{partitionRows: 20_000, unindexedRows: 256, deadBytes: 256 << 10}

// maintenance is the state of that work. It is guarded by Collection.writing, apart from token and err.
type maintenance struct {
	thresholds
	token   semaphore             // held while anyone is extending the index or rebuilding
	cancel  context.CancelFunc    // stops the background goroutine; nil if there has been none
	retryAt int64                 // after a failure, the count of changed bytes at which to try again
	err     atomic.Pointer[error] // that failure, or nil
}

func (t thresholds) wantsIndex(s *snapshot) bool {
	return s.rows.Live() >= t.partitionRows && s.sparse == 0 && s.dense <= partition.MaxWidth
}

// due returns the next maintenance task, or nil. The caller holds c.writing.
func (c *Collection) due() func(context.Context) error {
	s, t := c.state.snapshot(), c.maintenance.thresholds
	switch {
	case s.rows.DeadBytes > max(t.deadBytes, (s.rows.Bytes+int64(c.state.modelBytes))/5),
		t.wantsIndex(s) && c.state.hasOutgrownCells():
		return func(ctx context.Context) error { return c.rebuild(ctx, s.embedder, nil) }
	case s.index != nil && s.rows.Len()-s.index.Len() >= t.unindexedRows:
		return c.extendIndex
	}
	return nil
}

// changedBytes grows with every write, until the next rebuild.
func (s *state) changedBytes() int64 { return s.table.Bytes + s.table.DeadBytes }

// startMaintenance starts the background goroutine if it is needed. The caller holds c.writing.
func (c *Collection) startMaintenance() {
	u := &c.maintenance
	if c.readOnly || c.closed.Load() || c.state.changedBytes() < u.retryAt || c.due() == nil {
		return
	}
	select {
	case u.token <- struct{}{}:
	default:
		return // The token's holder calls this again when it releases it.
	}
	ctx, cancel := context.WithCancel(context.Background())
	u.cancel = cancel
	go func() {
		defer c.releaseToken()
		defer cancel()
		if err := c.catchUp(ctx); !errors.Is(err, context.Canceled) {
			c.writing.Lock()
			defer c.writing.Unlock()
			c.recordMaintenance(err)
		}
	}()
}

// recordMaintenance records how maintenance has ended. After a failure, such as a full disk, it
// waits for more writes. The caller holds c.writing.
func (c *Collection) recordMaintenance(err error) {
	c.maintenance.err.Store(&err)
	c.maintenance.retryAt = 0
	if err != nil {
		c.maintenance.retryAt = c.state.changedBytes()*17/16 + 1
	}
}

// acquireToken stops the background goroutine, and waits to acquire the maintenance token.
func (c *Collection) acquireToken(ctx context.Context) error {
	if err := c.writing.LockOrCancel(ctx); err != nil {
		return err
	}
	err := c.checkWritable(ctx)
	if err == nil && c.maintenance.cancel != nil {
		c.maintenance.cancel()
	}
	c.writing.Unlock()
	if err != nil {
		return err
	}
	if err := c.maintenance.token.LockOrCancel(ctx); err != nil {
		return err
	}
	if err := c.checkWritable(ctx); err != nil {
		c.releaseToken()
		return err
	}
	return nil
}

func (c *Collection) releaseToken() {
	c.writing.Lock()
	defer c.writing.Unlock()
	c.maintenance.token.Unlock()
	c.startMaintenance()
}

// catchUp does all the maintenance that is due. The caller holds the maintenance token.
func (c *Collection) catchUp(ctx context.Context) error {
	for {
		c.writing.Lock()
		do := c.due()
		c.writing.Unlock()
		if do == nil {
			return nil
		}
		if err := do(ctx); err != nil {
			return err
		}
	}
}

// recordRows is the most rows whose codes go in one record.
const recordRows = 1 << 20

// extendIndex adds to the index the rows that it lacks. The caller holds the maintenance token.
func (c *Collection) extendIndex(ctx context.Context) error {
	s := c.snapshot()
	entries, err := s.index.Encode(ctx, s.index.Len(), min(s.rows.Len(), s.index.Len()+recordRows), s.rows.Dense)
	if err != nil {
		return err
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	return c.commit(recordsOf(kindCodes, store.Bytes(entries)))
}

// Compact finishes now the indexing and compaction that otherwise happen as needed.
// Afterwards the folder holds no trace of items that had been deleted or replaced.
// Searches and writes go on meanwhile. After an error the collection has the same items.
func (c *Collection) Compact(ctx context.Context) error {
	if err := c.acquireToken(ctx); err != nil {
		return err
	}
	defer c.releaseToken()
	s, trained := c.snapshot(), c.state.trained // Only the token's holder changes that.
	// Cells that were made for nearly all the rows are as good as new ones.
	if s.rows.Live() < s.rows.Len() || c.maintenance.wantsIndex(s) && s.rows.Len() > trained+trained/32 {
		return c.rebuild(ctx, s.embedder, nil)
	}
	if s.index != nil && s.index.Len() < s.rows.Len() {
		return c.extendIndex(ctx)
	}
	return c.sync() // An earlier compaction may have failed only at this step.
}

// sync makes sure that the folder on the disk holds the journal, and nothing after its whole batches.
func (c *Collection) sync() error {
	if c.journal == nil {
		return nil
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	return c.journal.Sync()
}

// SetModel moves the collection to another model, by embedding again the texts
// and vectors that it keeps. Ready vectors become the model's inputs. If both
// models name their numeric columns, each vector is cut down and reordered to the
// new one's.
//
// Searches and writes go on meanwhile, under the old model. If ctx is cancelled, an
// item does not suit the model, or the program dies, the collection is as it was.
// progress, if not nil, is told from time to time how many items are done.
func (c *Collection) SetModel(ctx context.Context, model *dml.Model, progress func(done, total int)) error {
	if model == nil {
		return invalidf("model: it is nil")
	}
	if err := c.acquireToken(ctx); err != nil {
		return err
	}
	defer c.releaseToken()
	return c.rebuild(ctx, newEmbedder(model, 0), progress)
}
