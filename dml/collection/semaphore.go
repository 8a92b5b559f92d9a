package collection

import "context"

// A semaphore is a mutex that can be waited for in a select. Sending locks it.
type semaphore chan struct{}

func newSemaphore() semaphore { return make(semaphore, 1) }

// Lock waits for s, and takes it.
func (s semaphore) Lock() { s <- struct{}{} }

// Unlock releases s.
func (s semaphore) Unlock() { <-s }

// LockOrCancel is like Lock, but gives up if ctx ends first.
func (s semaphore) LockOrCancel(ctx context.Context) error {
	select {
	case s <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
