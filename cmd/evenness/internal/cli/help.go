package cli

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
)

// printVerbs lists the verbs whose names begin with prefix, under their groups' headings.
func (p *Program) printVerbs(w io.Writer, prefix string) {
	fmt.Fprintf(w, "%s\n\nUsage: %s VERB [FILES] [FLAGS]\n", p.Summary, p.Name)
	var verbs []*Verb
	nameWidth := 0
	for _, v := range p.Verbs {
		if strings.HasPrefix(v.Name, prefix) {
			verbs = append(verbs, v)
			nameWidth = max(nameWidth, len(v.Name))
		}
	}
	for i, v := range verbs {
		if i == 0 || v.Heading != verbs[i-1].Heading {
			fmt.Fprintf(w, "\n%s:\n", cmp.Or(v.Heading, "Verbs"))
		}
		fmt.Fprintf(w, "  %-*s  %s\n", nameWidth, v.Name, v.Summary)
	}
	fmt.Fprintf(w, "\nRun '%s help VERB' for a verb's flags and an example.\n", p.Name)
}

func (p *Program) printHelp(w io.Writer, v *Verb, flags *flag.FlagSet) {
	command := append([]string{p.Name, v.Name}, v.Args...)
	for _, name := range v.Required {
		command = append(command, synopsis(flags.Lookup(name)))
	}
	fmt.Fprintf(w, "%s.\n\nUsage: %s [FLAGS]\n", v.Summary, strings.Join(command, " "))
	if v.Details != "" {
		fmt.Fprintf(w, "\n%s\n", strings.TrimSpace(v.Details))
	}
	fmt.Fprintf(w, "\nExample:\n  %s\n", strings.ReplaceAll(strings.TrimSpace(v.Example), "\n", "\n  "))
	printFlags(w, flags, v.FlagGroups)
}

// printFlags lists each flag once, under the heading of its group.
func printFlags(w io.Writer, flags *flag.FlagSet, groups []FlagGroup) {
	rest := FlagGroup{Heading: "Flags"}
	if groups != nil {
		rest.Heading = "Other flags"
	}
	width := 0
	flags.VisitAll(func(f *flag.Flag) {
		rest.Names = append(rest.Names, f.Name)
		width = max(width, len(synopsis(f)))
	})
	listed := map[string]bool{}
	for _, group := range append(slices.Clone(groups), rest) {
		lines := ""
		for _, name := range group.Names {
			if f := flags.Lookup(name); f != nil && !listed[name] {
				listed[name] = true
				lines += fmt.Sprintf("  %-*s  %s\n", width, synopsis(f), usage(f))
			}
		}
		if lines != "" {
			fmt.Fprintf(w, "\n%s:\n%s", group.Heading, lines)
		}
	}
}

// usage returns what a flag does, with its default.
func usage(f *flag.Flag) string {
	_, text := flag.UnquoteUsage(f)
	if slices.Contains([]string{"", "0", "0s", "false", "default"}, f.DefValue) {
		return text
	}
	return text + " (default " + f.DefValue + ")"
}

// synopsis returns a flag with the name of its value, such as "--model FILE".
func synopsis(f *flag.Flag) string {
	value, _ := flag.UnquoteUsage(f)
	return strings.TrimSpace(dashed(f.Name) + " " + strings.ToUpper(value))
}
