// Package input reads what verbs are given: tables, models and galleries. It declares the flags
// that say how, and tells the user what the readers noticed.
package input

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/load"
	"github.com/evenness/evenness/data/picture"
	"github.com/evenness/evenness/data/safetensors"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/transformer"
)

// OnDiskAbove is the size in bytes above which the verbs that can stream leave an npy file on disk.
// Tests lower it.
var OnDiskAbove int64 = 256 << 20

// Flags are the flags that say how to read a table.
type Flags struct {
	Roles       data.ReadOptions
	LabelsFile  string
	PairsFile   string
	QueriesFile string
	FillMissing bool
	Encoder     EncoderFlags // for the verbs that take it in place of a model

	// The verb sets these, not the user.
	QuerySchema *data.Schema // what a model expects of queries
	Split       string       // which part to read of a folder in BEIR's layout
	Stream      bool         // whether a large npy file may stay on disk; the caller then closes the table
	Documents   bool         // whether a folder is one of documents, as in [load.Options]
	OnlyProse   bool         // likewise
	Quiet       bool         // whether to keep the reader's notes back

	flags     *flag.FlagSet // nil unless AddFlags declared them
	PairsBase data.Base
	images    []string // see [Flags.AcceptImages]
}

// AddFlags declares the flags that give the columns their roles.
func AddFlags(flags *flag.FlagSet) *Flags {
	f := &Flags{flags: flags}
	list := func(columns *[]string, name, usage string) {
		flags.Func(name, usage+"; separate several with commas", func(value string) error {
			for column := range strings.SplitSeq(value, ",") {
				column = strings.TrimSpace(column)
				if column != "" {
					*columns = append(*columns, column)
				}
			}
			return nil
		})
	}
	flags.StringVar(&f.Roles.Label, "label", "", "the `COLUMN` that holds the labels, by name or number")
	flags.StringVar(&f.Roles.ID, "id", "", "the `COLUMN` that names each row")
	flags.StringVar(&f.Roles.Group, "group", "",
		"the `COLUMN` that says whose row each is, such as a patient's; it is not a feature")
	flags.StringVar(&f.Roles.Time, "time", "",
		"the `COLUMN` of dates or numbers that says when each row arose; it is not a feature")
	list(&f.Roles.Text, "text", "a `COLUMN` of free text")
	list(&f.Roles.Categorical, "categorical", "a `COLUMN` of categories")
	list(&f.Roles.Columns, "columns", "a `COLUMN` to use, leaving out all that no flag names")
	list(&f.Roles.Ignore, "ignore", "a `COLUMN` to leave out")
	flags.StringVar(&f.LabelsFile, "labels", "", "a `FILE` with a label for each row: npy, or one a line")
	flags.StringVar(&f.Roles.LabelSeparator, "label-separator", "",
		"the `TEXT` between a row's several labels, or none (default: the model's, or | if the labels look like tags)")
	flags.BoolVar(&f.FillMissing, "fill-missing", false,
		"fill gaps with the training mean even in arrays and vectors, and make no feature of being missing")
	f.AddHeaderFlag(flags)
	return f
}

// AddHeaderFlag declares --header, for a verb that needs none of the other flags of [AddFlags].
func (f *Flags) AddHeaderFlag(flags *flag.FlagSet) {
	const usage = "whether the first row of delimited text names the columns: `YES|NO` (default: judged from the rows)"
	flags.Func("header", usage, func(value string) error {
		f.Roles.Header = data.Header(strings.ToLower(value))
		if f.Roles.Header != data.WithHeader && f.Roles.Header != data.WithoutHeader {
			return errors.New("it must be yes or no")
		}
		return nil
	})
}

// AddPairsFlags declares the flags that let a file of pairs take the place of labels.
func (f *Flags) AddPairsFlags(flags *flag.FlagSet) {
	flags.StringVar(&f.PairsFile, "pairs", "", "a `FILE` of pairs, in place of labels: "+
		"two rows' ids or numbers a line, and 1 if they are similar or 0 if not; "+
		"with queries, a query's id, a document's, and any grade")
	const usage = "the `NUMBER` that the file of pairs gives the first row, 0 or 1; it then names rows by number"
	flags.Func("first-row", usage, func(value string) error {
		f.PairsBase = map[string]data.Base{"0": data.ZeroBased, "1": data.OneBased}[value]
		if f.PairsBase == "" {
			return errors.New("it must be 0 or 1")
		}
		return nil
	})
}

// AddQueriesFlags declares --queries and the flags of pairs, for the verbs that learn. With
// queries, the rows are the documents that answer them.
func (f *Flags) AddQueriesFlags(flags *flag.FlagSet) {
	f.AddPairsFlags(flags)
	flags.StringVar(&f.QueriesFile, "queries", "",
		"a `FILE` of queries, which --pairs matches with the rows as documents")
}

// Read reads the table at path, or standard input for "-", and prints the
// reader's notes. schema is what a model expects, or nil if there is no model.
func (f *Flags) Read(env *cli.Env, path string, schema *data.Schema, use data.LabelUse) (t *data.Table, err error) {
	opts := load.Options{
		ReadOptions: f.Roles, LabelsFile: f.LabelsFile, PairsFile: f.PairsFile, PairsBase: f.PairsBase,
		QueriesFile: f.QueriesFile, QuerySchema: f.QuerySchema, Split: f.Split,
		Documents: f.Documents, OnlyProse: f.OnlyProse,
	}
	if f.PairsBase != "" && f.PairsFile == "" {
		return nil, cli.Usagef("--first-row needs --pairs")
	}
	if f.QueriesFile != "" && f.PairsFile == "" && !IsFolder(path) {
		return nil, cli.Usagef("--queries needs --pairs, which says what documents answer them")
	}
	if f.Stream {
		opts.OnDiskAbove = OnDiskAbove
	}
	if f.flags != nil && f.flags.Lookup("text-separator") != nil { // the verbs that train have it
		opts.TextSeparator = f.flags.Lookup("text-separator").Value.String()
	}
	opts.Schema, opts.Labels = schema, use
	if opts.Images == data.ImagesIfFound {
		opts.Images = data.ImagesRefused
	}
	if path == "-" {
		t, err = load.Read(env.Stdin, "standard input", opts)
	} else if len(f.images) > 1 && path == f.images[0] {
		t, err = load.Images(f.images, opts)
	} else {
		t, err = load.File(path, opts)
	}
	if errors.Is(err, safetensors.ErrModel) {
		err = fmt.Errorf("%w; give it with --model", err)
	}
	if err == nil && schema != nil && schema.Columns != nil {
		err = f.refuseOverruled(env, t)
	}
	if err == nil && !f.Quiet {
		if schema == nil && f.flags != nil {
			printNotes(env, t, "features: "+t.DescribeColumns())
		} else {
			PrintNotes(env, t)
		}
	}
	return t, err
}

// ReadForEncoder says that tables will be given to an encoder, which may be nil. Without a model, images are
// read only for one that reads them.
func (f *Flags) ReadForEncoder(e *transformer.Encoder) {
	if e != nil && e.ReadsImages() {
		f.Roles.Images = data.ImagesRequired
	}
}

// AcceptImages lets several images stand for one table, which is then read under the name of the first.
func (f *Flags) AcceptImages(paths []string) error {
	other := slices.IndexFunc(paths, func(path string) bool { return !picture.HasExtension(path) })
	if len(paths) > 1 && other >= 0 {
		return cli.Usagef("unexpected argument %q: several files may be given only if all are images",
			paths[max(other, 1)])
	}
	f.images = paths
	return nil
}

// PrintNotes prints what the reader noticed in t and in its queries.
func PrintNotes(env *cli.Env, t *data.Table) {
	summary := ""
	if t.LeftOut != nil {
		summary = t.DescribeLeftOut()
	}
	printNotes(env, t, summary)
}

// printNotes is [PrintNotes] with the given summary of t's columns, which may be "".
func printNotes(env *cli.Env, t *data.Table, summary string) {
	if t.Queries != nil {
		PrintNotes(env, t.Queries)
	}
	for _, note := range t.Notes {
		env.Notef("%s: %s", t.Source, OptionsToFlags(note))
	}
	if summary != "" {
		env.Notef("%s: %s", t.Source, summary)
	}
	for _, warning := range t.Warnings {
		env.Warnf("%s: %s", t.Source, OptionsToFlags(warning))
	}
}

// IsFolder reports whether path names a folder.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// SameFile reports whether two paths name one file that exists.
func SameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// ReadFor reads a table as a model expects it. If model is nil, it reads the table as it is.
func (f *Flags) ReadFor(env *cli.Env, path string, model *dml.Model) (*data.Table, error) {
	if model == nil {
		return f.Read(env, path, nil, data.LabelsOptional)
	}
	return f.Read(env, path, model.Pipeline().Schema(), data.LabelsOptional)
}
