package cli

import (
	"flag"
	"fmt"
	"math"
	"slices"
	"strings"
)

// parse sets the flags that args hold, wherever they stand, and returns the
// other arguments. Everything after "--" is an argument, and so is "-".
func parse(flags *flag.FlagSet, args []string) (rest []string, err error) {
	for i := 0; i < len(args); i++ {
		if args[i] == "--" {
			return append(rest, args[i+1:]...), nil
		}
		if len(args[i]) < 2 || args[i][0] != '-' {
			rest = append(rest, args[i])
			continue
		}
		name, value, hasValue := strings.Cut(strings.TrimPrefix(args[i][1:], "-"), "=")
		f := flags.Lookup(name)
		switch {
		case f == nil && (name == "h" || name == "help"):
			return nil, flag.ErrHelp
		case f == nil:
			var known []string
			flags.VisitAll(func(f *flag.Flag) { known = append(known, dashed(f.Name)) })
			return nil, Usagef("unknown flag %s%s", dashed(name), suggest(dashed(name), known, ""))
		case hasValue: // as in --seed=1
		case isBool(f):
			value = "true"
		case i+1 == len(args):
			return nil, Usagef("%s needs a value", dashed(name))
		default:
			i++
			value = args[i]
		}
		if err := flags.Set(name, value); err != nil {
			return nil, Usagef("%s cannot be %q: %s", dashed(name), value, expected(f, err))
		}
		if getter, ok := f.Value.(flag.Getter); ok {
			if v, ok := getter.Get().(float64); ok && (math.IsNaN(v) || math.IsInf(v, 0)) {
				return nil, Usagef("%s cannot be %q: it takes a finite number", dashed(name), value)
			}
		}
	}
	return rest, nil
}

func isBool(f *flag.Flag) bool {
	b, ok := f.Value.(interface{ IsBoolFlag() bool })
	return ok && b.IsBoolFlag()
}

// expected says what a flag takes, where package flag would say only "parse error".
func expected(f *flag.Flag, err error) string {
	if getter, ok := f.Value.(flag.Getter); ok {
		switch getter.Get().(type) {
		case bool:
			return "it takes true or false"
		case int, int64:
			return "it takes a whole number"
		case uint, uint64:
			return "it takes a whole number, zero or more"
		case float64:
			return "it takes a number, such as 0.5"
		}
	}
	return err.Error()
}

// dashed returns a flag's name as help and errors spell it: -k, but --seed.
func dashed(name string) string {
	if len(name) == 1 {
		return "-" + name
	}
	return "--" + name
}

// Choice declares a flag whose value must be one of choices, and returns where
// the value is kept. The choices are added to its usage.
func Choice(flags *flag.FlagSet, name, value, usage string, choices ...string) *string {
	c := &choice{value, choices}
	flags.Var(c, name, usage+": "+strings.Join(choices, ", "))
	return &c.value
}

type choice struct {
	value   string
	choices []string
}

func (c *choice) String() string { return c.value }

// Choices returns the values that the flag takes.
func (c *choice) Choices() []string { return c.choices }

func (c *choice) Set(s string) error {
	s = strings.ToLower(s)
	if !slices.Contains(c.choices, s) {
		return fmt.Errorf("it takes one of %s%s", strings.Join(c.choices, ", "), suggest(s, c.choices, ""))
	}
	c.value = s
	return nil
}

// suggest returns "; did you mean X?" for the known word nearest to a mistyped
// one, with prefix before it, or "" if none is near.
func suggest(word string, known []string, prefix string) string {
	word = strings.ToLower(strings.TrimLeft(word, "-"))
	best, least := "", min(len(word)/3, 2)+1
	for _, k := range known {
		bare := strings.TrimLeft(k, "-")
		d := editDistance(word, bare)
		if min(len(word), len(bare)) >= 3 && (strings.HasPrefix(bare, word) || strings.HasPrefix(word, bare)) {
			d = min(d, 1)
		}
		if d < least {
			best, least = k, d
		}
	}
	if best == "" {
		return ""
	}
	return "; did you mean " + prefix + best + "?"
}

// editDistance returns the optimal string alignment distance: the number of insertions, deletions,
// substitutions and swaps of neighbours that turn a into b. d[i][j] is that number for a[:i] and
// b[:j].
func editDistance(a, b string) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			switch {
			case i == 0 || j == 0:
				d[i][j] = i + j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			default:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-1][j-1])
				if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
					d[i][j] = min(d[i][j], 1+d[i-2][j-2])
				}
			}
		}
	}
	return d[len(a)][len(b)]
}

// BorrowFlags adds to flags those that declare makes, apart from the ones left out, which keep
// their defaults.
func BorrowFlags(flags *flag.FlagSet, declare func(all *flag.FlagSet), leftOut ...string) {
	all := flag.NewFlagSet("", flag.ContinueOnError)
	declare(all)
	all.VisitAll(func(f *flag.Flag) {
		if !slices.Contains(leftOut, f.Name) {
			flags.Var(f.Value, f.Name, f.Usage)
		}
	})
}
