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

var Temporal = &cli.Verb{
	Name:    "temporal",
	Summary: "Turn a long table of id, time, item and value into a row of features for each id",
	Details: `Each item gives its mean, its slope and its curvature over time, in days. The mean
of an item that an id lacks is left empty, for fit --fill-missing. An id keeps its
label, and the texts of --text. For test rows, name the long training table with
--items-of, so that they have every column that the model needs.`,
	Example:  "evenness temporal labs.csv -o patients.csv --id admission --item test --label diagnosis",
	Args:     []string{"LONG"},
	Required: []string{"o"},
	Setup: func(flags *flag.FlagSet) cli.Action {
		var in input.Flags
		var opts temporal.Options
		output := flags.String("o", "", "the CSV `FILE` to write")
		flags.StringVar(&in.Roles.ID, "id", "id", "the `COLUMN` that says whose measurement a row is")
		flags.StringVar(&opts.Time, "time", "time", "the `COLUMN` of dates, or of plain numbers")
		flags.StringVar(&opts.Item, "item", "item", "the `COLUMN` that says what was measured")
		value := flags.String("value", "value", "the `COLUMN` of measurements")
		flags.StringVar(&in.Roles.Label, "label", "", "the `COLUMN` that holds each id's label (default: the one named label, if any)")
		in.AddHeaderFlag(flags)
		text := flags.String("text", "", "a `COLUMN` of free text to keep")
		itemsOf := flags.String("items-of", "", "another long `FILE`, whose items also get columns")
		order := cli.Choice(flags, "dates", "auto", "the `ORDER` of a date such as 03/04/2021", "auto", string(temporal.DayFirst), string(temporal.MonthFirst))
		return func(_ context.Context, env *cli.Env, args []string) error {
			if err := cli.CheckOutput(*output, args[0], *itemsOf); err != nil {
				return err
			}
			in.Roles.Categorical, in.Roles.Columns = []string{opts.Time, opts.Item}, []string{*value}
			if *text != "" {
				in.Roles.Text = []string{*text}
			}
			if *order != "auto" {
				opts.Order = temporal.Order(*order)
			}
			// The reader's errors name its own options, for which this verb has other flags.
			ownFlags := strings.NewReplacer("--categorical "+input.QuoteArgument(opts.Time)+" ", "--time "+input.QuoteArgument(opts.Time)+" ",
				"--categorical "+input.QuoteArgument(opts.Item)+" ", "--item "+input.QuoteArgument(opts.Item)+" ",
				"--columns "+input.QuoteArgument(*value)+" ", "--value "+input.QuoteArgument(*value)+" ")
			read := func(path, label string) (*data.Table, error) {
				in := in
				in.Roles.Label = label
				t, err := in.Read(env, path, nil, data.LabelsIfNamed)
				if errors.Is(err, data.ErrColumns) {
					err = errors.New(ownFlags.Replace(input.OptionsToFlags(err.Error())))
				} else if err == nil && len(t.Categories) < 2 {
					err = cli.Usagef("--time and --item must each name a column")
				}
				return t, err
			}
			if *itemsOf != "" {
				other, err := read(*itemsOf, "")
				if err != nil {
					return err
				}
				opts.Items = other.Categories[1].Values
			}
			long, err := read(args[0], in.Roles.Label)
			if err != nil {
				return err
			}
			opts.Time, opts.Item = long.Categories[0].Name, long.Categories[1].Name // a flag may give a number
			wide, err := temporal.Features(long, opts)
			if err == nil {
				input.PrintNotes(env, wide)
				err = atomicfile.Write(*output, func(w io.Writer) error { return writeWide(w, wide) })
			}
			if err != nil {
				return err
			}
			return env.Result(map[string]any{"output": *output, "rows": wide.Len(), "features": len(wide.Columns)}, func(w io.Writer) {
				fmt.Fprintf(w, "Wrote %d rows of %d features to %s\n", wide.Len(), len(wide.Columns), term.Escape(*output))
			})
		}
	},
}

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
			if record = append(record, ""); !math.IsNaN(float64(v)) {
				record[len(record)-1] = strconv.FormatFloat(float64(v), 'g', -1, 32)
			}
		}
		err = out.Write(record)
	}
	out.Flush()
	return out.Error()
}
