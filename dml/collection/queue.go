package collection

// This file lets concurrent writes share one sync, which databases call group commit.
//
// A write makes its records without any lock, and joins a queue. Whichever waiting write next
// gets the writers' lock saves its own records and those of the other small ones as one batch.
// So the writes that arrive during one sync all take the next.

import (
	"context"
	"slices"
	"sync"

	"github.com/evenness/evenness/dml/collection/internal/journal"
)

// groupBytes limits the size of a group, so that a write that has joined one is soon done.
const groupBytes = 1 << 20

// A request is a write that is ready to be saved.
type request struct {
	ctx     context.Context
	records []journal.Record
	bytes   int
	check   func(*state) error // says whether the records suit the state from before their group
	done    chan error
}

// A queue holds the requests that no group has taken.
type queue struct {
	mu      sync.Mutex
	waiting []*request
}

// submit commits records, unless check refuses them. It gives up if ctx ends before they are being saved.
func (c *Collection) submit(ctx context.Context, records []journal.Record, check func(*state) error) error {
	r := &request{ctx: ctx, records: records, check: check, done: make(chan error, 1)}
	for _, record := range records {
		r.bytes += len(record.Payload)
	}
	c.queue.add(r)
	select {
	case err := <-r.done:
		return err
	case <-ctx.Done():
		if removed := c.queue.remove(r); removed {
			return ctx.Err()
		}
	case c.writing <- struct{}{}:
		defer c.writing.Unlock()
		if removed := c.queue.remove(r); removed {
			c.commitGroup(append(c.queue.take(groupBytes-r.bytes), r))
		}
	}
	return <-r.done
}

// commitGroup saves requests as one batch, and tells each how it went. The caller holds c.writing.
func (c *Collection) commitGroup(group []*request) {
	var batch []journal.Record
	var accepted []*request
	for _, r := range group {
		err := c.checkWritable(r.ctx)
		if err == nil {
			err = r.check(c.state)
		}
		if err != nil {
			r.done <- err
			continue
		}
		batch, accepted = append(batch, r.records...), append(accepted, r)
	}
	err := c.commit(batch)
	for _, r := range accepted {
		r.done <- err
	}
}

func (q *queue) add(r *request) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, r)
}

// remove takes r out of the queue, and returns false if a group has taken it already.
func (q *queue) remove(r *request) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	i := slices.Index(q.waiting, r)
	if i >= 0 {
		q.waiting = slices.Delete(q.waiting, i, i+1)
	}
	return i >= 0
}

// take removes and returns the earliest requests that fit in the given number of bytes.
func (q *queue) take(bytes int) (group []*request) {
	q.mu.Lock()
	defer q.mu.Unlock()
	var left []*request
	for _, r := range q.waiting {
		if r.bytes <= bytes {
			group, bytes = append(group, r), bytes-r.bytes
		} else {
			left = append(left, r)
		}
	}
	q.waiting = left
	return group
}
