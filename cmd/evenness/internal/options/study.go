package options

import (
	"flag"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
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
		i, n, _ := strings.Cut(text, "/")
		index, err1 := strconv.Atoi(strings.TrimSpace(i))
		count, err2 := strconv.Atoi(strings.TrimSpace(n))
		if err1 != nil || err2 != nil || index < 1 || index > count {
			return fmt.Errorf("it takes I/N, with I from 1 to N, such as 2/4")
		}
		f.shard = tune.Shard{Index: index, Count: count}
		return nil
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
	r := struct {
		Pending bool   `json:"pending"`
		Shard   int    `json:"shard"`
		Shards  int    `json:"shards"`
		Ran     int    `json:"ran"`
		Dir     string `json:"dir"`
	}{true, f.shard.Index, f.shard.Count, study.Ran(), f.dir}
	return env.Result(r, func(w io.Writer) {
		fmt.Fprintf(w, "Shard %d/%d has done its part, and added %s to %s.\n",
			r.Shard, r.Shards, term.Count(r.Ran, "result"), term.Escape(r.Dir))
		fmt.Fprintln(w, "When all the shards have ended, run the same command without --shard to finish and merge.")
	})
}
