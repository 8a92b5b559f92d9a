package prepare

import (
	"context"
	"encoding/csv"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/input"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/temporal"
	"github.com/evenness/evenness/internal/atomicfile"
	"github.com/evenness/evenness/internal/formula"
)

// Temporal is the verb "temporal".
var Temporal = &cli.Verb{
	Name:    "temporal",
	Summary: "Turn a long table of id, time, item and value into a row of features for each id",
	Details: `Each item gives its mean, its slope and its curvature over time, in days. The mean
of an item that an id lacks is left empty, for fit to fill in. An id keeps its
label, and the texts of --text. For test rows, name the long training table with
--items-of, so that they have every column that the model needs.`,
	Example:  "evenness temporal labs.csv -o patients.csv --id admission --item test --label diagnosis",
	Args:     []string{"LONG"},
	Required: []string{"o"},
	Setup: func(flags *flag.FlagSet) cli.Action {
		c := new(temporalCommand)
		flags.StringVar(&c.output, "o", "", "the CSV `FILE` to write")
		flags.StringVar(&c.input.Roles.ID, "id", "id", "the `COLUMN` that says whose measurement a row is")
		flags.StringVar(&c.time, "time", "time", "the `COLUMN` of dates, or of plain numbers")
		flags.StringVar(&c.item, "item", "item", "the `COLUMN` that says what was measured")
		flags.StringVar(&c.value, "value", "value", "the `COLUMN` of measurements")
		flags.StringVar(&c.label, "label", "",
			"the `COLUMN` that holds each id's label (default: the one named label, if any)")
		c.input.AddHeaderFlag(flags)
		flags.StringVar(&c.text, "text", "", "a `COLUMN` of free text to keep")
		flags.StringVar(&c.itemsOf, "items-of", "", "another long `FILE`, whose items also get columns")
		c.order = cli.Choice(flags, "dates", "auto", "the `ORDER` of a date such as 03/04/2021",
			"auto", string(temporal.DayFirst), string(temporal.MonthFirst))
		return c.run
	},
}

type temporalCommand struct {
	input                          input.Flags
	time, item, value, label, text string // columns, by name or number
	output, itemsOf                string
	order                          *string
}

func (c *temporalCommand) run(_ context.Context, env *cli.Env, args []string) error {
	if err := cli.CheckOutput(c.output, args[0], c.itemsOf); err != nil {
		return err
	}
	var opts temporal.Options
	if *c.order != "auto" {
		opts.Order = temporal.Order(*c.order)
	}
	if c.itemsOf != "" {
		other, err := c.readLong(env, c.itemsOf, "")
		if err != nil {
			return err
		}
		opts.Items = other.Categories[1].Values
	}
	long, err := c.readLong(env, args[0], c.label)
	if err != nil {
		return err
	}
	opts.Time, opts.Item = long.Categories[0].Name, long.Categories[1].Name // the flags may have given numbers
	wide, err := temporal.Features(long, opts)
	if err != nil {
		return err
	}
	input.PrintNotes(env, wide)
	if err := atomicfile.Write(c.output, func(w io.Writer) error { return writeWide(w, wide) }); err != nil {
		return err
	}
	result := map[string]any{"output": c.output, "rows": wide.Len(), "features": len(wide.Columns)}
	return env.Result(result, func(w io.Writer) {
		fmt.Fprintf(w, "Wrote %s of %s to %s\n",
			term.Count(wide.Len(), "row"), term.Count(len(wide.Columns), "feature"), term.Escape(c.output))
	})
}

// readLong reads a long table. Its two columns of categories are the times and the items, in that order.
func (c *temporalCommand) readLong(env *cli.Env, path, label string) (*data.Table, error) {
	in := c.input
	in.Roles.Label, in.Roles.Categorical, in.Roles.Columns = label, []string{c.time, c.item}, []string{c.value}
	if c.text != "" {
		in.Roles.Text = []string{c.text}
	}
	t, err := in.Read(env, path, nil, data.LabelsIfNamed)
	switch {
	case errors.Is(err, data.ErrColumns):
		return nil, errors.New(c.withOwnFlags(input.OptionsToFlags(err.Error())))
	case err != nil:
		return nil, err
	case len(t.Categories) < 2:
		return nil, cli.Usagef("--time and --item must each name a column")
	}
	return t, nil
}

// withOwnFlags puts this verb's flags in a message, in place of those that the other verbs have for the same roles.
func (c *temporalCommand) withOwnFlags(message string) string {
	given := func(flag, column string) string { return flag + " " + input.QuoteArgument(column) + " " }
	return strings.NewReplacer(
		given("--categorical", c.time), given("--time", c.time),
		given("--categorical", c.item), given("--item", c.item),
		given("--columns", c.value), given("--value", c.value),
	).Replace(message)
}

// writeWide writes the features as CSV. A missing value is an empty cell.
func writeWide(w io.Writer, t *data.Table) error {
	columns := []data.TextColumn{{Name: "id", Values: t.IDs}}
	if t.Labels != nil {
		columns = append(columns, data.TextColumn{Name: "label", Values: t.Labels})
	}
	if t.Texts != nil {
		columns = append(columns, data.TextColumn{Name: "text", Values: t.Texts[0].Values})
	}
	var record []string
	for _, column := range columns {
		record = append(record, column.Name)
	}
	for _, name := range t.Columns {
		record = append(record, formula.Guard(name))
	}
	out := csv.NewWriter(w)
	err := out.Write(record)
	for i := 0; i < t.Len() && err == nil; i++ {
		record = record[:0]
		for _, column := range columns {
			record = append(record, formula.Guard(column.Values[i]))
		}
		for _, v := range t.Numbers.Row(i) {
			cell := ""
			if !math.IsNaN(float64(v)) {
				cell = strconv.FormatFloat(float64(v), 'g', -1, 32)
			}
			record = append(record, cell)
		}
		err = out.Write(record)
	}
	out.Flush()
	return out.Error()
}
