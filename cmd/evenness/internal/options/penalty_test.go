package options

import (
	"context"
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
)

func TestPenaltyFlags(t *testing.T) {
	probe := &cli.Program{Name: "probe", Verbs: []*cli.Verb{{Name: "show", Setup: func(flags *flag.FlagSet) cli.Action {
		read := AddPenaltyFlags(flags, "uer")
		return func(_ context.Context, env *cli.Env, _ []string) error {
			penalty, lambda, project, err := read(env)
			if err == nil {
				fmt.Fprintln(env.Stdout, penalty.Name(), lambda, project)
			}
			return err
		}
	}}}}
	for _, test := range []struct {
		args   string
		status int
		want   string
	}{
		{"", 0, "uer 0 false"},
		{"--reg ACS --lambda 2 --project", 0, "acs 2 true"},
		{"--lambda 0 --project", 0, "none 0 true"},
		{"--reg none --lambda 1", 2, "no effect"},
		{"--reg dropout --lambda 0.5", 0, "dropout 0.5 false"},
		{"--reg dropout --lambda 1", 2, "at most 0.95"},
		{"--reg decv", 2, "did you mean decov?"},
		{"--lambda -1", 2, "zero or more"},
		{"--lambda nan", 2, "finite"},
		{"--lambda inf", 2, "finite"},
	} {
		var out strings.Builder
		status := probe.Run(t.Context(), strings.Fields("show "+test.args), strings.NewReader(""), &out, &out)
		if status != test.status || !strings.Contains(out.String(), test.want) {
			t.Errorf("%q: status %d and %q, want status %d and %q",
				test.args, status, out.String(), test.status, test.want)
		}
	}
}
