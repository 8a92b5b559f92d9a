package input

import (
	"slices"
	"strconv"
	"strings"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/data"
)

// refuseOverruled refuses --columns and --categorical if t was read otherwise than they say, as it is
// when a model finds its columns by name. Flags that only repeat the model's choice are accepted.
func (f *Flags) refuseOverruled(env *cli.Env, t *data.Table) error {
	read, named := t.Schema(), f.Roles.Columns
	isNumber := func(name string) bool {
		_, err := strconv.Atoi(name)
		return err == nil
	}
	if t.Columns == nil || t.Array != "" || slices.ContainsFunc(slices.Concat(named, f.Roles.Categorical), isNumber) {
		return nil
	}
	// A cell that holds a vector gives several columns, whose names begin with its own.
	gives := func(name, column string) bool {
		return strings.HasPrefix(column, name) || data.MatchColumns([]string{column}, []string{name})[0] == 0
	}
	isUnread := func(name string) bool {
		all := slices.Concat(read.Columns, read.Categories, read.Texts)
		return !slices.ContainsFunc(all, func(column string) bool { return gives(name, column) })
	}
	isUnnamed := func(column string) bool {
		return !slices.ContainsFunc(named, func(name string) bool { return gives(name, column) })
	}
	const reason = "to a model, which finds its own columns by name"
	return env.RefuseIgnored(
		cli.Ignored(slices.ContainsFunc(named, isUnread) || slices.ContainsFunc(read.Columns, isUnnamed),
			reason, "columns"),
		cli.Ignored(slices.Contains(data.MatchColumns(read.Categories, f.Roles.Categorical), -1),
			reason, "categorical"))
}
