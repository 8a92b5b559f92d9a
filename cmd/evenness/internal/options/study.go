package options

import (
	"flag"
	"fmt"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/dml/tune"
)

// StudyFlags are --dir and --shard, for the verbs that run many trials.
type StudyFlags struct {
	dir   string
	shard tune.Shard
}

// AddStudyFlags declares --dir and --shard.
func AddStudyFlags(flags *flag.FlagSet) *StudyFlags {
	f := &StudyFlags{}
	flags.StringVar(&f.dir, "dir", "", "keep each trial's result in `DIR`, so that a rerun skips what is finished")
	flags.Func("shard", "run only part `I/N` of the trials, from 1/N to N/N; needs --dir", func(text string) error {
		var err error
		f.shard.Index, f.shard.Count, err = cli.ParseShard(text)
		return err
	})
	return f
}

// Open returns the study that the flags name.
func (f *StudyFlags) Open() (*tune.Study, error) {
	if f.shard.Count > 0 && f.dir == "" {
		return nil, cli.Usagef("--shard needs --dir, a folder that all the shards share")
	}
	study, err := tune.Open(f.dir, f.shard)
	if err != nil {
		return nil, fmt.Errorf("--dir: %w", err)
	}
	return study, nil
}

// Pending prints the result of a shard whose work ended in tune.ErrPending, which is a success.
func (f *StudyFlags) Pending(env *cli.Env, study *tune.Study) error {
	return env.ShardDone(f.shard.Index, f.shard.Count, study.Ran(), "result", f.dir)
}
