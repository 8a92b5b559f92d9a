package cli

// This file holds what the verbs that take --shard share.

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/evenness/evenness/cmd/evenness/internal/term"
)

// ParseShard reads the value of --shard.
func ParseShard(text string) (index, count int, err error) {
	i, n, _ := strings.Cut(text, "/")
	index, indexErr := strconv.Atoi(strings.TrimSpace(i))
	count, countErr := strconv.Atoi(strings.TrimSpace(n))
	if indexErr != nil || countErr != nil || index < 1 || index > count {
		return 0, 0, errors.New("it takes I/N, with I from 1 to N, such as 2/4")
	}
	return index, count, nil
}

// ShardDone prints the result of a shard that has added so many of what noun names to a shared folder.
func (e *Env) ShardDone(index, count, ran int, noun, dir string) error {
	r := struct {
		Pending bool   `json:"pending"`
		Shard   int    `json:"shard"`
		Shards  int    `json:"shards"`
		Ran     int    `json:"ran"`
		Dir     string `json:"dir"`
	}{true, index, count, ran, dir}
	return e.Result(r, func(w io.Writer) {
		fmt.Fprintf(w, "Shard %d/%d has done its part, and added %s to %s.\n",
			index, count, term.Count(ran, noun), term.Escape(dir))
		fmt.Fprintln(w, "When all the shards have ended, run the same command without --shard to finish and merge.")
	})
}
