package train

// A checkpoint may hold days of work, so a run replaces or removes only the file that
// it wrote itself or resumed from. The file is known by its identity on the disk, not
// by its name, since another run may have been given the same name meanwhile.

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// ErrCheckpointExists is wrapped by the error for a run that would overwrite a file
// which it neither wrote nor resumed from.
var ErrCheckpointExists = errors.New("the checkpoint already exists")

// A Checkpoint is the file that a run last wrote or resumed from. The zero value is none.
type Checkpoint struct {
	Steps int // the steps that the run had taken by then

	path string
	file fs.FileInfo
}

type checkpointKey struct{}

// WithCheckpoint returns a context under which [Run] keeps c up to date. Whoever calls
// a model's training function with it can then remove the checkpoint once the model is saved.
// Runs under one such context may replace each other's file. If c is nil, it is ctx's own, or else a new one.
func WithCheckpoint(ctx context.Context, c *Checkpoint) context.Context {
	if c == nil {
		c = checkpointOf(ctx)
	}
	return context.WithValue(ctx, checkpointKey{}, c)
}

// checkpointOf returns the Checkpoint that ctx carries, or else a new one.
func checkpointOf(ctx context.Context) *Checkpoint {
	if c, ok := ctx.Value(checkpointKey{}).(*Checkpoint); ok {
		return c
	}
	return new(Checkpoint)
}

// Exists reports whether the file is still as the run left it.
func (c *Checkpoint) Exists() bool {
	now, err := os.Stat(c.path)
	return err == nil && now.Mode().IsRegular() && os.SameFile(c.file, now) && c.file.ModTime().Equal(now.ModTime())
}

// Remove removes the file, if it is still as the run left it. A symbolic link is followed.
func (c *Checkpoint) Remove() error {
	if !c.Exists() {
		return nil
	}
	target, err := filepath.EvalSymlinks(c.path)
	if err != nil {
		return err
	}
	return os.Remove(target)
}

// claim records that the file now at path is this run's.
func (c *Checkpoint) claim(path string, steps int) error {
	file, err := os.Stat(path)
	if err != nil {
		return err
	}
	os.SameFile(file, file) // Windows reads a file's identity at the first comparison, so make that now.
	c.Steps, c.path, c.file = steps, path, file
	return nil
}

// CheckWritable returns [ErrCheckpointExists] if path holds anything but c, so that
// writing there would destroy it. An empty file or a device holds nothing.
func (c *Checkpoint) CheckWritable(path string) error {
	file, err := os.Stat(path)
	if err != nil || !file.Mode().IsRegular() || file.Size() == 0 || path == c.path && c.Exists() {
		return nil
	}
	return fmt.Errorf("%s: %w", path, ErrCheckpointExists)
}
