// Package cli runs a program made of verbs, such as "evenness fit" and
// "evenness lm train". It parses flags, prints help and errors, and chooses the
// exit status, so that a verb need only declare its flags and do its work.
package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/evenness/evenness/cmd/evenness/internal/term"
)

// Program is a table of verbs.
type Program struct {
	Name    string
	Summary string
	Verbs   []*Verb

	// Reword, if not nil, rewrites the message of a verb's error before it is printed.
	Reword func(message string) string
}

// Verb is one thing that a program does.
type Verb struct {
	Name    string // "fit", or "lm train" for a sub-verb
	Summary string // one line, with no full stop
	Heading string // of its group in the list of verbs; see [Group]
	Details string // further paragraphs of help, if any
	Example string // one or more whole command lines

	// Args names the arguments, such as "TRAIN" or "[TEXT]". Those in brackets
	// may be left out, and one that holds "..." may be repeated.
	Args []string

	// Required names the flags that must be given, without dashes.
	Required []string

	// FlagGroups, if not nil, arranges the flags in the help. A flag is listed in the first group
	// that names it, or else at the end. Names that the verb lacks are skipped, so verbs can share groups.
	FlagGroups []FlagGroup

	// Setup declares the verb's flags, apart from --json, and returns the action
	// that reads them. A `WORD` in a flag's usage names its value in the help.
	Setup func(flags *flag.FlagSet) Action
}

// A FlagGroup is the flags that help lists under one heading, in order and without dashes.
type FlagGroup struct {
	Heading string
	Names   []string
}

// Group returns copies of the verbs, which help lists together under a heading.
func Group(heading string, verbs ...*Verb) []*Verb {
	group := make([]*Verb, len(verbs))
	for i, v := range verbs {
		member := *v
		member.Heading = heading
		group[i] = &member
	}
	return group
}

// Action does a verb's work. Ctrl-C cancels ctx.
type Action func(ctx context.Context, env *Env, args []string) error

type usageError struct{ error }

// Usagef returns an error that blames the command line, for exit status 2.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Main runs the process's command line and exits. The first Ctrl-C asks the
// verb to stop, and a second kills the process.
func (p *Program) Main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	os.Exit(p.Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// Run runs a command line, given without the program's name, and returns the
// exit status: 0 for success, 1 for a failure and 2 for bad usage.
func (p *Program) Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	if len(args) == 0 {
		p.printVerbs(stderr, "")
		return 2
	}
	if isHelp(args[0]) {
		args = append(slices.Clone(args[1:]), "--help")
	} else if args[0] == "--version" || args[0] == "-version" {
		args = append([]string{"version"}, args[1:]...)
	}

	command := p.Name
	verb, args, err := p.find(args, stdout)
	if verb != nil {
		command += " " + verb.Name
		err = p.run(ctx, verb, args, &Env{Stdin: stdin, Stdout: stdout, Stderr: stderr})
	}
	if err == nil {
		return 0
	}
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	message := err.Error()
	if p.Reword != nil {
		message = p.Reword(message)
	}
	fmt.Fprintf(stderr, "%s: %s\n", command, term.EscapeLines(message))
	if errors.As(err, new(usageError)) {
		fmt.Fprintf(stderr, "Run '%s --help' for usage.\n", command)
		return 2
	}
	return 1
}

func isHelp(arg string) bool { return slices.Contains([]string{"help", "-h", "-help", "--help"}, arg) }

// find returns the verb that args begin with, and the arguments after it. If
// args ask for a list of verbs instead, it prints that and returns no verb.
func (p *Program) find(args []string, stdout io.Writer) (*Verb, []string, error) {
	var first, second []string // every first word, and the words that may follow args[0]
	var longer []string        // the verbs that end with args[0]
	for _, v := range p.Verbs {
		words := strings.Fields(v.Name)
		if len(args) >= len(words) && slices.Equal(args[:len(words)], words) {
			return v, args[len(words):], nil
		}
		first = append(first, words[0])
		if words[len(words)-1] == args[0] {
			longer = append(longer, v.Name)
		}
		if words[0] == args[0] {
			second = append(second, words[1])
		}
	}
	switch {
	case isHelp(args[0]):
		p.printVerbs(stdout, "")
	case strings.HasPrefix(args[0], "-"):
		return nil, nil, Usagef("the verb must come before %s", args[0])
	case longer != nil:
		return nil, nil, Usagef("unknown verb %q; did you mean one of: %s?", args[0], strings.Join(longer, ", "))
	case second == nil:
		return nil, nil, Usagef("unknown verb %q%s", args[0], suggest(args[0], first, ""))
	case len(args) == 1:
		return nil, nil, Usagef("%s needs one of: %s", args[0], strings.Join(second, ", "))
	case isHelp(args[1]):
		p.printVerbs(stdout, args[0]+" ")
	default:
		return nil, nil, Usagef("%s needs one of: %s; not %q%s",
			args[0], strings.Join(second, ", "), args[1], suggest(args[1], second, args[0]+" "))
	}
	return nil, nil, nil
}

func (p *Program) run(ctx context.Context, v *Verb, args []string, env *Env) error {
	env.flags = flag.NewFlagSet(v.Name, flag.ContinueOnError)
	env.flags.BoolVar(&env.JSON, "json", false, "print the result as one JSON object")
	action := v.Setup(env.flags)
	args, err := parse(env.flags, args)
	if err == flag.ErrHelp {
		p.printHelp(env.Stdout, v, env.flags)
		return nil
	}
	if err != nil {
		return err
	}
	if len(args) < len(v.Args) && !strings.HasPrefix(v.Args[len(args)], "[") {
		return Usagef("%s is missing", v.Args[len(args)])
	}
	if len(args) > len(v.Args) && !strings.Contains(strings.Join(v.Args, ""), "...") {
		return Usagef("unexpected argument %q", args[len(v.Args)])
	}
	for _, name := range v.Required {
		if f := env.flags.Lookup(name); !env.Given(name) || f.Value.String() == "" {
			return Usagef("%s is missing", synopsis(f))
		}
	}
	env.keepOutputApart()
	return action(ctx, env, args)
}
