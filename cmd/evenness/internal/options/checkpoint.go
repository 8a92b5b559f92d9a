package options

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/internal/atomicfile"
	"github.com/evenness/evenness/uer/train"
)

// CheckpointFlags are the flags of the verbs that can be stopped and resumed.
type CheckpointFlags struct {
	file   string
	Every  time.Duration
	Resume bool
}

// Add declares --checkpoint, --checkpoint-every and --resume.
func (c *CheckpointFlags) Add(flags *flag.FlagSet) {
	flags.StringVar(&c.file, "checkpoint", "", "keep the checkpoint in `FILE`, not in MODEL.checkpoint")
	flags.DurationVar(&c.Every, "checkpoint-every", 5*time.Minute, "the `TIME` between checkpoints")
	flags.BoolVar(&c.Resume, "resume", false, "continue from the checkpoint")
}

// Path returns the checkpoint's file, given the model's. It returns "" if the model goes to a
// device or a pipe, and --checkpoint names no file.
func (c *CheckpointFlags) Path(output string) string {
	if c.file == "" && !atomicfile.IsDirect(output) {
		return output + ".checkpoint"
	}
	return c.file
}

// Check makes sure that the model and the checkpoint can be written without harm to the inputs, and
// reports whether the checkpoint exists.
func (c *CheckpointFlags) Check(output string, inputs ...string) (exists bool, err error) {
	path := c.Path(output)
	if err := cli.CheckOutput(output, inputs...); err != nil || path == "" {
		return false, err
	}
	if err := cli.CheckOutput(path, append(inputs, output)...); err != nil {
		return false, err
	}
	model, _ := filepath.Abs(output)
	checkpoint, _ := filepath.Abs(path)
	_, err = os.Stat(path)
	switch {
	case c.Every <= 0:
		return false, cli.Usagef("--checkpoint-every must be a positive number")
	case model == checkpoint:
		return false, cli.Usagef("the model and the checkpoint cannot both be %s", output)
	case c.Resume && errors.Is(err, fs.ErrNotExist):
		return false, fmt.Errorf("there is no checkpoint %s; leave out --resume to start afresh", path)
	}
	return err == nil, nil
}

// ExplainStop adds the remedy to an error that has to do with a checkpoint.
func ExplainStop(err error, checkpoint string, steps int) error {
	switch {
	case errors.Is(err, train.ErrOtherRun):
		return fmt.Errorf("%w; repeat the original command, or delete the checkpoint to start afresh", err)
	case errors.Is(err, context.Canceled):
		if _, statErr := os.Stat(checkpoint); statErr == nil {
			return fmt.Errorf("interrupted after %d steps; to continue from %s, repeat the command with --resume",
				steps, checkpoint)
		}
		return context.Canceled
	}
	return err
}

// RemoveCheckpoint removes a checkpoint that is no longer needed. A failure is only a warning.
func RemoveCheckpoint(env *cli.Env, path string) {
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		env.Warnf("%v", err)
	}
}
