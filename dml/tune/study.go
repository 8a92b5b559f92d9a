// Package tune runs studies of many trials, and searches for good settings. It
// knows no model: a trial is a callback. Package metric applies it to metrics.
//
// A [Study] remembers each trial's outcome, so that work can be stopped, resumed
// and shared among machines with no scheduler. [Do] runs one trial and [Each] a
// list of them. [Search] compares settings on the same folds: the check of
// a fit runs it briefly, tuning goes on from there, and a comparison uses it for each method.
package tune

// Nothing is locked, and no process talks to another. A trial's file is named by a
// hash of all that decides its outcome, the program included, and appears by an
// atomic rename. So two processes that run the same trial write the same result, a
// killed one leaves nothing that will be read, and other data, settings or code lead
// to other names. A checksum over the name and the contents detects any other
// damage to a file, and its trial is then run again.

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/evenness/evenness/internal/atomicfile"
	"github.com/evenness/evenness/internal/identity"
)

var (
	// ErrPending says that a shard has done all that it can, and that the answer
	// needs trials which belong to other shards.
	ErrPending = errors.New("other shards have trials to finish")

	// ErrFailed, wrapped in a trial's error, says that its settings are at fault,
	// as when training diverges. The failure is recorded and the study goes on.
	// Any other error ends the study and is not recorded.
	ErrFailed = errors.New("the trial failed")
)

// Shard is one of Count parts of a study, from 1. The zero value is the whole.
type Shard struct{ Index, Count int }

// A Study holds the outcomes of trials. It is not safe for concurrent use, but
// any number of studies and processes may share a directory.
type Study struct {
	dir     string
	sum     identity.Sum
	shard   Shard
	records map[identity.Sum][]byte // those read or written so far, by the identity of their trial
	ran     *int
}

// Open returns a study that keeps its outcomes in dir, or in memory if dir is "".
// identity is whatever decides the outcomes, apart from each trial's key: the
// [Digest] of the data, and the fixed settings. It must marshal as JSON.
//
// Outcomes in dir are reused only by the same program, so a change to any code
// makes the trials run again. A released or downloaded program is known by its
// version, on any architecture, and any other by the contents of its executable.
// A program that has neither, as under WebAssembly, reuses only its own process's.
func Open(dir string, shard Shard, identity ...any) (*Study, error) {
	if shard != (Shard{}) && (shard.Index < 1 || shard.Index > shard.Count) {
		return nil, fmt.Errorf("there is no shard %d of %d; they count from 1", shard.Index, shard.Count)
	}
	if shard.Count > 1 && dir == "" {
		return nil, errors.New("shards need a directory to share")
	}
	if dir != "" {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return nil, err
		}
	}
	return newStudy(dir, shard).With(identity...)
}

func newStudy(dir string, shard Shard) *Study {
	return &Study{dir: dir, shard: shard, records: map[identity.Sum][]byte{}, ran: new(int)}
}

// With returns a study in the same directory and shard, with more to its identity.
func (s *Study) With(identity ...any) (*Study, error) {
	sum, err := s.sum.With(identity)
	if err != nil {
		return nil, err
	}
	narrower := *s
	narrower.sum = sum
	return &narrower, nil
}

// Whole returns the same study without its shard. It suits a search that is run
// inside one trial of s.
func (s *Study) Whole() *Study {
	whole := *s
	whole.shard = Shard{}
	return &whole
}

// Ran returns how many trials s and the studies made from it have run, as
// opposed to found finished. It is 0 if s is nil.
func (s *Study) Ran() int {
	if s == nil {
		return 0
	}
	return *s.ran
}

// owns reports whether the i-th trial of a list belongs to this shard. Trials are
// assigned round-robin. The identity of the first one decides where to begin, so
// that many short lists do not all fall to the first shard.
func (s *Study) owns(first identity.Sum, i int) bool {
	offset := int(first[0])<<8 + int(first[1])
	return s.shard.Count < 2 || (offset+i)%s.shard.Count == s.shard.Index-1
}

// Outcome is what came of a trial.
type Outcome[R any] struct {
	Value   R
	Failure string  // if not "", why there is no value; see [ErrFailed]
	Seconds float64 // how long it took, when it was run
}

// Do returns the outcome of the trial with the given key, and calls run only if
// it is not yet known, whatever the shard. If s is nil, it always does. The key must marshal as JSON, and R
// must suit package gob.
func Do[R any](ctx context.Context, s *Study, key any, run func(context.Context) (R, error)) (Outcome[R], error) {
	return findOrRun(ctx, s, key, true, run)
}

// Each returns the outcomes of a list of trials, running those that belong to
// the study's shard and are not yet known. If others are then still unknown, it
// returns [ErrPending]. Every shard must be given the same list.
func Each[K, R any](
	ctx context.Context, s *Study, keys []K, run func(context.Context, K) (R, error),
) ([]Outcome[R], error) {
	return distribute(s, keys, func(key K, owned bool) (Outcome[R], error) {
		return findOrRun(ctx, s, key, owned, func(ctx context.Context) (R, error) { return run(ctx, key) })
	})
}

// distribute calls do for this shard's keys, and then for the others, which by then
// have had the longest time to finish. Without a study, every key is this shard's.
func distribute[K, R any](s *Study, keys []K, do func(key K, owned bool) (R, error)) ([]R, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	if s == nil {
		s = new(Study)
	}
	first, err := s.sum.With(keys[0])
	if err != nil {
		return nil, err
	}
	results := make([]R, len(keys))
	for _, owned := range []bool{true, false} {
		for i, key := range keys {
			if s.owns(first, i) != owned {
				continue
			}
			results[i], err = do(key, owned)
			if err != nil {
				return nil, err
			}
		}
	}
	return results, nil
}

// findOrRun is [Do], but returns [ErrPending] rather than run a trial that this shard does not own.
// Without a study, it always runs the trial.
func findOrRun[R any](
	ctx context.Context, s *Study, key any, owned bool, run func(context.Context) (R, error),
) (Outcome[R], error) {
	if s == nil {
		return runTimed(ctx, run)
	}
	var fresh Outcome[R]
	id, err := s.sum.With(key)
	if err != nil {
		return fresh, err
	}
	if known, err := decodeOutcome[R](s.read(id)); err == nil {
		return known, nil
	}
	if !owned {
		return fresh, ErrPending
	}
	if fresh, err = runTimed(ctx, run); err != nil {
		return fresh, err
	}
	var record bytes.Buffer
	if err := gob.NewEncoder(&record).Encode(fresh); err != nil {
		return fresh, err
	}
	if err := s.write(id, record.Bytes()); err != nil {
		return fresh, err
	}
	*s.ran++

	// The caller gets what a later run would read, so the two cannot differ.
	return decodeOutcome[R](record.Bytes())
}

// runTimed runs a trial. Its failure is an outcome, and any other error is returned.
func runTimed[R any](ctx context.Context, run func(context.Context) (R, error)) (o Outcome[R], err error) {
	if err := ctx.Err(); err != nil {
		return o, err
	}
	began := time.Now()
	value, err := run(ctx)
	o.Seconds = time.Since(began).Seconds()
	switch {
	case err == nil:
		o.Value = value
	case errors.Is(err, ErrFailed):
		o.Failure = err.Error()
	default:
		return o, err
	}
	return o, nil
}

// decodeOutcome returns the outcome in a record. An empty record is an error.
func decodeOutcome[R any](record []byte) (Outcome[R], error) {
	var outcome Outcome[R]
	err := gob.NewDecoder(bytes.NewReader(record)).Decode(&outcome)
	return outcome, err
}

// path returns the file of a trial. Files of one program and study have the same prefix.
func (s *Study) path(id identity.Sum) string {
	prefix := identity.SumOf([]byte(identity.Program()), s.sum[:])
	return filepath.Join(s.dir, fmt.Sprintf("%x-%x.trial", prefix[:4], id[:12]))
}

// read returns a trial's record, or nil if it is missing or damaged.
func (s *Study) read(id identity.Sum) []byte {
	if s.records[id] != nil || s.dir == "" {
		return s.records[id]
	}
	const checksumSize = len(identity.Sum{})
	file, err := os.ReadFile(s.path(id))
	if err != nil || len(file) <= checksumSize || !bytes.Equal(file, withChecksum(id, file[checksumSize:])) {
		return nil
	}
	s.records[id] = file[checksumSize:]
	return s.records[id]
}

func (s *Study) write(id identity.Sum, record []byte) error {
	s.records[id] = record
	if s.dir == "" {
		return nil
	}
	return atomicfile.Write(s.path(id), func(w io.Writer) error {
		_, err := w.Write(withChecksum(id, record))
		return err
	})
}

// withChecksum returns the contents of a record's file: a checksum, and then the record.
func withChecksum(id identity.Sum, record []byte) []byte {
	checksum := identity.SumOf([]byte(identity.Program()), id[:], record)
	return slices.Concat(checksum[:], record)
}
