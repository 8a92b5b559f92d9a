package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/data/modelfile"
)

var versionVerb = &cli.Verb{
	Name:    "version",
	Summary: "Print the version of this program",
	Example: "evenness version --json",
	Setup:   func(*flag.FlagSet) cli.Action { return printVersion },
}

func printVersion(_ context.Context, env *cli.Env, _ []string) error {
	v := struct {
		Version     string `json:"version"`
		Go          string `json:"go"`
		Platform    string `json:"platform"`
		ModelFormat int    `json:"format_version"`
	}{"(devel)", runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH, modelfile.Version}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		v.Version = info.Main.Version
	}
	return env.Result(v, func(w io.Writer) {
		fmt.Fprintf(w, "evenness %s (%s, %s, model format %d)\n", v.Version, v.Go, v.Platform, v.ModelFormat)
	})
}
