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
	"github.com/evenness/evenness/cmd/evenness/internal/term"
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

// Check makes sure that the model and the checkpoint can be written without harm to the inputs or
// to another run's checkpoint. Call it before any long work.
func (c *CheckpointFlags) Check(env *cli.Env, output string, inputs ...string) error {
	if err := cli.CheckOutput(output, inputs...); err != nil {
		return err
	}
	path := c.Path(output)
	if path == "" {
		return env.RefuseIgnored(cli.Ignored(true,
			"when -o is a device or a pipe; name a file with --checkpoint", "checkpoint-every", "resume"))
	}
	if err := cli.CheckOutput(path, append(inputs, output)...); err != nil {
		return err
	}
	model, _ := filepath.Abs(output)
	checkpoint, _ := filepath.Abs(path)
	_, err := os.Stat(path)
	switch {
	case c.Every <= 0:
		return cli.Usagef("--checkpoint-every must be a positive number")
	case model == checkpoint:
		return cli.Usagef("the model and the checkpoint cannot both be %s", output)
	case c.Resume && errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("there is no checkpoint %s; leave out --resume to start over", path)
	case !c.Resume && new(train.Checkpoint).CheckWritable(path) != nil:
		return fmt.Errorf("the checkpoint %s already exists; add --resume to continue from it, "+
			"or to start over delete it or name another with --checkpoint", path)
	}
	return nil
}

// A Training trains a model under ctx, and returns the function that saves it.
type Training func(ctx context.Context) (save func(path string) error, err error)

// Run trains a model, saves it as output, and then removes the checkpoint that this run wrote or
// resumed from. It adds the remedy to an error that has to do with the checkpoint.
func (c *CheckpointFlags) Run(ctx context.Context, env *cli.Env, output string, training Training) error {
	var own train.Checkpoint
	remove := func() {
		if err := own.Remove(); err != nil {
			env.Warnf("%v", err)
		}
	}
	save, err := training(train.WithCheckpoint(ctx, &own))
	if err == nil && c.Resume && own == (train.Checkpoint{}) { // This model needed no training steps.
		err = fmt.Errorf("%s: %w", c.Path(output), train.ErrOtherRun)
	}
	switch {
	case errors.Is(err, train.ErrOtherRun):
		return fmt.Errorf("%w; repeat the original command, or delete the checkpoint to start over", err)
	case errors.Is(err, train.ErrCheckpointExists):
		return fmt.Errorf("%w; another run has written it, so give each its own with --checkpoint", err)
	case errors.Is(err, context.Canceled) && own.Exists():
		return fmt.Errorf("interrupted after %s; to continue from %s, repeat the command with --resume",
			term.Count(own.Steps, "step"), c.Path(output))
	case errors.Is(err, train.ErrDiverged) && !c.Resume:
		remove() // It could only diverge again, and would block a run at another rate.
		return err
	case err != nil:
		return err
	}
	if err := save(output); err != nil {
		return err
	}
	remove()
	return nil
}
