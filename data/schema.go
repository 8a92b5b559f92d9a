package data

// This file holds what all the readers share: their limits, errors and options, and the
// description of the columns that a model expects.

import (
	"errors"
	"math"
	"strings"

	"github.com/evenness/evenness/internal/unitext"
)

// The limits of every reader.
const (
	MaxRows          = 100_000_000
	MaxColumns       = 1 << 20
	MaxSparseColumns = 1 << 22
	MaxValues        = min(1<<32, math.MaxInt/8) // rows × columns: 16 GiB of float32, or 1 GiB on a 32-bit machine
	MaxLine          = 32 << 20                  // bytes in a line or a cell

	// A compressed file may unpack to MaxRatio times its own size, plus UnpackAllowance bytes.
	MaxRatio        = 500
	UnpackAllowance = 32 << 20
)

// Errors that readers and pipelines wrap.
var (
	// ErrFormat reports a file that breaks its format's rules.
	ErrFormat = errors.New("malformed data")
	// ErrLimit reports data that is past one of the limits.
	ErrLimit = errors.New("too large")
	// ErrColumns reports a column that is missing, or whose role is unclear.
	ErrColumns = errors.New("cannot match columns")
)

// An OptionError names the options that would make an input acceptable. Its message writes
// them as a Go program does, such as Options.Label, and so do a [Table]'s Notes.
type OptionError struct {
	// Options are the names of the fields to set or correct, such as "Label". They are
	// fields of [ReadOptions], or of the Options of package load, feature or temporal.
	Options []string
	Err     error
}

// Error returns the message of e.Err.
func (e *OptionError) Error() string { return e.Err.Error() }

// Unwrap returns e.Err.
func (e *OptionError) Unwrap() error { return e.Err }

// Schema describes the columns that a model was trained on.
type Schema struct {
	Label          string   `json:"label,omitempty"`           // as in [Table.LabelColumn]
	LabelSeparator string   `json:"label_separator,omitempty"` // as in [Table.LabelSeparator]
	Numbers        int      `json:"numbers"`                   // the number of numeric columns
	Columns        []string `json:"columns,omitempty"`         // their names, if they have any
	Counters       []int    `json:"counters,omitempty"`        // as in [Table.Counters]
	Array          string   `json:"array,omitempty"`           // as in [Table.Array]
	Base           Base     `json:"base,omitempty"`            // as in [Table.Base]
	Categories     []string `json:"categories,omitempty"`      // the names of the categorical columns
	Texts          []string `json:"texts,omitempty"`           // the names of the text columns
	TextSeparator  string   `json:"text_separator,omitempty"`  // what lies between a text's tags, if it has tags
	Images         bool     `json:"images,omitempty"`          // as in [Table.HasImages]

	Formats map[string]Format `json:"formats,omitempty"` // as in [Table.Formats]

	// Skipped numbers from 1 the columns that were left out of a file without a header, apart from Counters.
	Skipped []int `json:"skipped,omitempty"`

	// Group and Time are the columns of [Table.Groups] and [Table.Times]. A later file may lack them.
	Group string `json:"group,omitempty"`
	Time  string `json:"time,omitempty"`
}

// Format says how a numeric column is written. A model remembers it, since a later
// file may have too few rows to show whether 1.200 is over a thousand, or 3/4/2021 in March.
type Format struct {
	DecimalComma bool   `json:"decimal_comma,omitempty"` // a point then separates thousands; otherwise a comma does
	Words        bool   `json:"words,omitempty"`         // a word, such as "refused", is a gap
	Dates        bool   `json:"dates,omitempty"`         // the cells are dates, read as days since 1970
	Order        string `json:"order,omitempty"`         // "day-first" or "month-first", if the dates need it
}

// Base says what number a LIBSVM file gives its first column, or a file of pairs
// its first row. It is "" for any other format, and if it is not known.
type Base string

// The two ways to count.
const (
	ZeroBased Base = "zero"
	OneBased  Base = "one"
)

// LabelUse says whether a file must hold labels.
type LabelUse int

// The uses of labels.
const (
	// LabelsRequired makes a file without labels an error. It suits training and evaluation.
	LabelsRequired LabelUse = iota
	// LabelsOptional reads labels if the file has them. It suits queries and rows to embed.
	LabelsOptional
	// LabelsIfNamed is like LabelsOptional, but never guesses which column of a wider table
	// holds the labels. It suits rows whose labels are in another file.
	LabelsIfNamed
)

// Header says whether delimited text begins with the names of its columns. The
// zero value leaves it to the reader to judge.
type Header string

// The values that say that there is a header, and that there is none.
const (
	WithHeader    Header = "yes"
	WithoutHeader Header = "no"
)

// ReadOptions tells a reader which column is which. The zero value reads a
// labelled file, and finds the labels wherever that is unambiguous. A column is
// given by its name, in any letter case, or by its number from 1.
type ReadOptions struct {
	Label  string // the label column, or an archive's array of labels
	Labels LabelUse
	ID     string // the column that names each row, if it is not called "id" or "_id"

	// Group and Time are the columns for [Table.Groups] and [Table.Times]. They are not features.
	// The defaults are those of Schema, if the file has them and Ignore does not name them.
	Group, Time string

	Text        []string // the columns of free text
	Categorical []string // the columns whose values are categories, even if they are numbers
	Columns     []string // if set, the only other features: columns, JSON fields or dotted paths, or an archive's array
	Ignore      []string // the columns to leave out

	Header Header

	// Verbatim reads every column of delimited text or JSON as a text, just as it is written, and gives
	// none another role. The columns that other options name then only help to find the header.
	Verbatim bool

	// Format2 reads a table as did the releases that wrote model format 2, which resuming one of their
	// checkpoints needs. Dates are then categories, and constant columns and repeating ids are features.
	Format2 bool

	// Images says whether to read images. Their column is found unasked, or is the one that Text names.
	// Other columns are then features only if Columns or Categorical names them. A relative path
	// starts from ImageFolder, whose default is the folder of the table's file.
	Images      ImageUse
	ImageFolder string

	// LabelSeparator is what lies between a row's labels, or [NoSeparator], and
	// TextSeparator between the tags of a text. A reader joins a list with them.
	// The defaults are those of Schema, or else "|" and a space.
	LabelSeparator, TextSeparator string

	// Schema, if set, is what a model expects. Its columns are read, in its
	// order, and any others but the label are ignored.
	Schema *Schema
}

// MatchColumns returns the index in have of each name in want, or -1. Letter case, and how
// an accent is encoded, matter only between names that differ in nothing else.
func MatchColumns(have, want []string) []int {
	exact, folded := make(map[string]int, len(have)), make(map[string]int, len(have))
	for j := len(have) - 1; j >= 0; j-- {
		exact[have[j]], folded[foldName(have[j])] = j, j
	}
	at := make([]int, len(want))
	claimed := make([]bool, len(have))
	for k, name := range want {
		at[k] = -1
		if j, ok := exact[name]; ok {
			at[k], claimed[j] = j, true
		}
	}
	for k, name := range want {
		if j, ok := folded[foldName(name)]; ok && at[k] < 0 && !claimed[j] {
			at[k], claimed[j] = j, true
		}
	}
	return at
}

func foldName(name string) string { return unitext.NFC(strings.ToLower(name)) }
