package hub

// This file downloads a blob. It grows under another name, from which a later attempt or a later
// run can resume, and takes its own name only once its size and its hash are right.

import (
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/evenness/evenness/internal/atomicfile"
	"github.com/evenness/evenness/internal/fault"
)

const incomplete = ".incomplete"

// A blob is the contents of a file. A large one is named by its SHA-256, and a small one by git's SHA-1.
type blob struct {
	name string
	size int64
}

// check returns [ErrDamaged] unless the file at path is the blob.
func (b blob) check(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	hash := sha256.New()
	if len(b.name) == sha1Digits {
		hash = sha1.New()
		fmt.Fprintf(hash, "blob %d\x00", b.size)
	}
	size, err := io.Copy(hash, f)
	switch sum := fmt.Sprintf("%x", hash.Sum(nil)); {
	case err != nil:
		return err
	case size != b.size:
		return fault.Errorf(ErrDamaged, "the download is not the %d bytes long that the hub said", b.size)
	case len(sum) == len(b.name) && sum != b.name: // a name of another length is not a hash
		return fault.Errorf(ErrDamaged, "the download is damaged: its hash is %s, and should be %s", sum, b.name)
	}
	return nil
}

// download puts a file in the snapshot. Whoever holds a blob's lock downloads it, while others wait.
func (m *model) download(file string, b blob) error {
	path := m.cache.path("blobs", b.name)
	partial := path + incomplete
	switch lock, err := m.lock(m.cache.lock(b.name)); {
	case err == nil:
		defer lock.Close()
	case errors.Is(err, errors.ErrUnsupported): // with no locks, each download keeps to a file of its own
		partial = path + "." + rand.Text() + incomplete
		defer os.Remove(partial)
	default:
		return err
	}
	snapshot := m.cache.snapshot(m.commit, file)
	if isFile(snapshot) {
		return nil
	}
	if b.check(path) != nil {
		err := m.receive(file, b, partial)
		if errors.Is(err, ErrDamaged) { // perhaps only the part that was resumed from
			err = m.receive(file, b, partial)
		}
		if err != nil {
			return err
		}
		if err := atomicfile.Rename(partial, path); err != nil {
			return err
		}
	}
	return link(path, snapshot)
}

// lock waits for the lock on a file, which lasts until the result is closed or the process dies.
func (m *model) lock(path string) (*os.File, error) {
	for {
		f, err := create(path)
		if errors.Is(err, os.ErrPermission) { // it is another user's, in a shared cache
			f, err = os.Open(path)
		}
		if err != nil {
			return nil, errors.ErrUnsupported
		}
		locked, err := tryLock(f)
		if locked {
			// Python's client may delete the file as it unlocks it, and a lock on a deleted file keeps no one out.
			held, _ := f.Stat()
			if named, err := os.Stat(path); err == nil && held != nil && os.SameFile(held, named) {
				return f, nil
			}
		}
		f.Close()
		if err != nil {
			return nil, errors.ErrUnsupported
		}
		if err := pause(m.ctx, min(m.opts.RetryWait, time.Second/10)); err != nil {
			return nil, err
		}
	}
}

// receive completes the file at path, and checks it. If it is damaged, it is emptied.
func (m *model) receive(file string, b blob, path string) error {
	f, err := create(path)
	if err != nil {
		return err
	}
	defer f.Close()
	done, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	t := &transfer{model: m, file: file, to: f, done: done, total: b.size}
	m.opts.Progress(file, min(done, b.size), b.size)
	for t.done < t.total {
		// An attempt that gets further than any before it is a success, so it resets the count of failures.
		furthest := t.done
		err := m.retry(func() error {
			err := t.resume()
			if t.done > furthest && errors.As(err, new(transient)) {
				return nil
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	if err := f.Sync(); err != nil {
		return err
	}
	if err := b.check(path); err != nil {
		return errors.Join(err, f.Truncate(0))
	}
	return f.Close()
}

// A transfer appends a file's bytes to its blob, and reports its progress.
type transfer struct {
	model       *model
	file        string
	to          *os.File
	done, total int64
}

func (t *transfer) Write(p []byte) (int, error) {
	n, err := t.to.WriteAt(p, t.done)
	t.done += int64(n)
	t.model.opts.Progress(t.file, min(t.done, t.total), t.total)
	return n, err
}

// resume makes one request for the rest of the file.
func (t *transfer) resume() error {
	m := t.model
	r, err := m.send(http.MethodGet, t.file, t.done)
	if err != nil {
		return err
	}
	defer r.Body.Close()
	if commit := r.get("X-Repo-Commit"); commit != "" && commit != m.commit {
		if err := m.pin(commit); err != nil {
			return err
		}
		return t.resume()
	}
	switch {
	case r.StatusCode == http.StatusOK: // the whole file, even if less was asked for
		t.done = 0
	case r.StatusCode != http.StatusPartialContent:
		return m.refusal(r)
	case !strings.HasPrefix(r.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", t.done)):
		t.done = 0
		return connectionError(r.host(), errors.New("it sent the wrong part of the file"))
	}
	// One byte more than is due shows a file to be too long, without letting it fill the disk.
	if _, err := io.Copy(t, io.LimitReader(r.Body, t.total-t.done+1)); err != nil {
		return err
	}
	if t.done < t.total {
		return connectionError(r.host(), fmt.Errorf("it ended after %d of %d bytes", t.done, t.total))
	}
	return nil
}
