package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/evenness/evenness/lstm/lm"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/train"
)

const lmSteps = 152 // a multiple of four, for the penalty

func benchLM(p *peer) {
	train := dataPath("ptb/train.txt")
	if train == "" {
		return
	}
	w := newWorkshop()
	defer w.remove()
	text, steps := must(lm.NewText(string(must(os.ReadFile(train))))), fmt.Sprint(lmSteps)
	loop, theirs := lmLoop(text, nil), p.trainer("lm", train, steps)
	heading(steps+" steps of ptb-small, s", "PyTorch")
	versus("our loop, their loop", time.Second, loop, theirs)
	command := w.side("lm", "train", train, "-o", w.path("model"), "--preset", "ptb-small", "--steps", steps)
	versus("our whole command, their loop", time.Second, command, theirs)
	fmt.Printf("%-36s%9s%11s%9s\n", "", "no UER", "UER", "ratio")
	versus("UER at every fourth step", time.Second, loop, lmLoop(text, uer.Uniform[float32]{}))
}

// lmLoop returns the side that times the steps of training alone.
func lmLoop(text *lm.Text, penalty uer.Penalty[float32]) side {
	return func() (seconds float64) {
		opts := lm.PTBSmall()
		opts.Training.Steps, opts.Training.Optimizer.Penalty, opts.Training.Optimizer.Every = lmSteps, penalty, 4
		opts.Training.Progress = func(p train.Progress) { seconds = float64(p.Step*opts.Batch*opts.Unroll) / p.Speed }
		_, _, err := lm.Train(context.Background(), text, nil, opts)
		check(err)
		return seconds
	}
}
