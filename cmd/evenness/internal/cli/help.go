package cli

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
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
	usage := append([]string{p.Name, v.Name}, v.Args...)
	for _, name := range v.Required {
		usage = append(usage, synopsis(flags.Lookup(name)))
	}
	fmt.Fprintf(w, "%s.\n\nUsage: %s [FLAGS]\n", v.Summary, strings.Join(usage, " "))
	if v.Details != "" {
		fmt.Fprintf(w, "\n%s\n", strings.TrimSpace(v.Details))
	}
	fmt.Fprintf(w, "\nExample:\n  %s\n\nFlags:\n", strings.ReplaceAll(strings.TrimSpace(v.Example), "\n", "\n  "))
	columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	flags.VisitAll(func(f *flag.Flag) {
		_, text := flag.UnquoteUsage(f)
		if !slices.Contains([]string{"", "0", "0s", "false", "default"}, f.DefValue) {
			text += " (default " + f.DefValue + ")"
		}
		fmt.Fprintf(columns, "  %s\t%s\n", synopsis(f), text)
	})
	columns.Flush()
}

// synopsis returns a flag with the name of its value, such as "--model FILE".
func synopsis(f *flag.Flag) string {
	value, _ := flag.UnquoteUsage(f)
	return strings.TrimSpace(dashed(f.Name) + " " + strings.ToUpper(value))
}
