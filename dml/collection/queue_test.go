package collection

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"testing"

	"github.com/evenness/evenness/dml/collection/internal/journal"
	"github.com/evenness/evenness/dml/collection/internal/store"
)

func (q *queue) waitFor(requests int) {
	for n := -1; n != requests; runtime.Gosched() {
		q.mu.Lock()
		n = len(q.waiting)
		q.mu.Unlock()
	}
}

func TestWaitingWritesShareASyncAndObeyTheirContexts(t *testing.T) {
	const writers = 20
	dir, x := t.TempDir(), []float32{1}
	c := openFor(t, dir, Options{Width: 1}, defaultThresholds)
	c.writing.Lock() // as a long write would
	results := make(chan error)
	for w := range writers {
		go func() { results <- c.Put(t.Context(), Item{ID: fmt.Sprint(w), Vector: x}) }()
	}
	ctx, cancel := context.WithCancel(t.Context())
	go func() { results <- c.Put(ctx, Item{ID: "late", Vector: x}) }()
	go func() { results <- c.Delete(ctx, "0") }()
	c.queue.waitFor(writers + 2)
	cancel()
	_, tableErr := c.PutTable(ctx, table(1, 1, "n"), TableOptions{})
	for _, err := range []error{<-results, <-results, tableErr, c.Compact(ctx)} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled write gives %v", err)
		}
	}
	c.writing.Unlock()
	for range writers {
		check(<-results)
	}
	batches := 0
	check(journal.Read(dir, func([]journal.Record) error {
		batches++
		return nil
	}))
	if c.Len() != writers || batches != 2 { // The first made the collection.
		t.Errorf("%d items in %d batches", c.Len(), batches)
	}
}

// A reader that waited for the writer, or saw its rows early, would fail here.
func TestReadersDoNotWaitForABatchThatIsBeingApplied(t *testing.T) {
	c := openFor(t, "", Options{Model: textModel(2).WithBlend(0.5)}, defaultThresholds)
	check(c.Put(t.Context(), Item{ID: "a", Text: "topic1", Label: "x"}))
	c.writing.Lock()
	defer c.writing.Unlock()
	b := store.NewBuilder()
	for _, id := range []string{"a", "b", "a"} {
		z := must(c.state.embed(t.Context(), []Item{{Text: "topic1"}}, nil))
		b.Add(z[0], store.Fields{ID: id, Text: "new", Label: "x"})
	}
	check(c.state.apply(recordsOf(kindRows, b.Pages()...)))
	hits := must(c.Search(t.Context(), Query{Text: "topic1", Label: "x"}))
	if _, err := c.Get("b"); len(hits) != 1 || must(c.Get("a")).Text != "topic1" || !errors.Is(err, ErrNotFound) {
		t.Errorf("before the batch is published: %v, and %v", hits, err)
	}
}
