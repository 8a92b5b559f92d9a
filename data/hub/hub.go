// Package hub gets the files of a model on Hugging Face. It shares its cache with the
// Python client, so a file that either has downloaded is there for both.
//
// It is the only package of the library that uses the network.
package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/evenness/evenness/internal/fault"
)

// None of these errors matches [fs.ErrNotExist], which means only that a model lacks a file.
var (
	// ErrNoModel reports a model or a revision that does not exist, or that the token does not give access to.
	ErrNoModel = errors.New("no such model")
	// ErrUnavailable reports a file that is not in the cache, when offline or when the hub cannot be reached.
	ErrUnavailable = errors.New("the hub is unavailable")
	// ErrDamaged reports a download whose size or hash is not the one that the hub gave.
	ErrDamaged = fault.ErrDamaged
	// ErrOptions reports a bad name or setting.
	ErrOptions = fault.ErrOptions
)

// errAbsent is what a file that the model lacks gives, within this package.
var errAbsent = errors.New("the model has no such file")

var namePattern = regexp.MustCompile(`^\w([\w.-]{0,94}\w)?/\w([\w.-]{0,94}\w)?(@\w[\w.+-]*(/\w[\w.+-]*)*)?$`)

// IsName reports whether s has the form of a model's name: owner/model, or owner/model@revision,
// where the revision is a branch, a tag or a commit. A folder's path may have that form too.
func IsName(s string) bool {
	repository, _, _ := strings.Cut(s, "@")
	return namePattern.MatchString(s) && !strings.Contains(s, "..") && !strings.Contains(repository, "--")
}

// Open returns the files of the named model. It fetches nothing itself: opening a file finds it
// in the cache, or else downloads it first, for as long as ctx lasts. Each file is an [*os.File].
// Folders cannot be opened. The result is safe for concurrent use.
//
// All files come from one commit. If the cache knows a commit for the revision, that one is used,
// so a model does not change between runs, and a second run needs no network.
//
// Opening a file that the model lacks gives [fs.ErrNotExist]. If neither the hub nor the cache
// can say whether the model has it, the error is [ErrUnavailable].
func Open(ctx context.Context, name string, opts Options) (fs.FS, error) {
	if !IsName(name) {
		return nil, fault.Errorf(ErrOptions, "%q is not a model's name, such as owner/model or owner/model@revision",
			name)
	}
	if err := opts.complete(); err != nil {
		return nil, err
	}
	repository, revision, _ := strings.Cut(name, "@")
	m := &model{ctx: ctx, opts: opts, name: name, repository: repository, revision: cmp.Or(revision, "main")}
	if _, err := filepath.Localize(m.revision); err != nil {
		return nil, fault.Errorf(ErrOptions, "the revision %q cannot name a file on this system", revision)
	}
	m.cache = cache{opts.Cache, "models--" + strings.ReplaceAll(repository, "/", "--")}
	m.commit = m.cache.commitOf(m.revision)
	m.pause = pause
	return m, nil
}

// A model is the [fs.FS] of one commit.
type model struct {
	ctx              context.Context
	opts             Options
	name, repository string
	cache            cache
	pause            pauser

	mu       sync.Mutex // guards the rest, and lets one file be fetched at a time
	commit   string     // empty until the cache or the hub gives it
	revision string     // what requests ask for; it becomes the commit if the branch has moved on
	gaveUp   bool       // the hub did not answer, and the snapshot is taken to be whole
}

func (m *model) Open(file string) (fs.File, error) {
	f, err := m.open(file)
	switch {
	case err == nil:
		return f, nil
	case err == errAbsent:
		err = fs.ErrNotExist
	case errors.Is(err, fs.ErrNotExist): // something in the cache is missing, which says nothing of the model
		err = errors.New(err.Error())
	}
	return nil, &fs.PathError{Op: "open", Path: m.name + "/" + file, Err: err}
}

func (m *model) open(file string) (*os.File, error) {
	if _, err := filepath.Localize(file); err != nil || file == "." {
		return nil, fs.ErrInvalid
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.commit != "" {
		path := m.cache.snapshot(m.commit, file)
		switch info, err := os.Stat(path); {
		case err == nil && info.IsDir():
			return nil, fs.ErrInvalid
		case err == nil || errors.Is(err, fs.ErrPermission):
			return os.Open(path)
		case isFile(m.cache.absence(m.commit, file)):
			return nil, errAbsent
		}
	}
	if err := m.fetch(file); err != nil {
		return nil, err
	}
	return os.Open(m.cache.snapshot(m.commit, file))
}

// fetch puts a file in the snapshot, or records that the model lacks it.
func (m *model) fetch(file string) error {
	seemsAbsent := m.commit != "" && m.cache.seemsAbsent(m.commit, file)
	switch {
	case seemsAbsent && (m.opts.Offline || m.gaveUp):
		return errAbsent
	case m.opts.Offline:
		return fault.Errorf(ErrUnavailable, "it is not in the cache at %s, and downloads are turned off "+
			"(HF_HUB_OFFLINE): run once with the network, or give a folder that holds the model", m.opts.Cache)
	}

	var b blob
	describe := func() (err error) {
		b, err = m.describe(file)
		return err
	}
	var err error
	if seemsAbsent { // there is an answer to fall back on, so do not keep the user waiting
		err = describe()
	} else {
		err = m.retry(describe)
	}
	switch {
	case err == errAbsent:
		_ = touch(m.cache.absence(m.commit, file)) // a read-only cache only costs a request next time
		return errAbsent
	case err != nil && seemsAbsent && m.ctx.Err() == nil:
		m.gaveUp = true
		return errAbsent
	case err != nil:
		return err
	}
	if err := touch(m.cache.absence(m.commit, partialMark)); err != nil {
		return fmt.Errorf("cannot write to the cache (HF_HUB_CACHE): %w", err)
	}
	return m.download(file, b)
}
