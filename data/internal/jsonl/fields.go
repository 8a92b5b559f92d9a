package jsonl

// This file finds the fields of the sampled records, and decides which are the label, the id
// and the features.

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/data/internal/column"
)

// fields are those of the sampled records, in the order of the file. A field's kind is what it
// holds in the first record where it is not null, or a vector if it ever holds one.
type fields struct {
	columns []column.Column
	paths   [][]string  // the keys that lead to each
	numbers [][]float64 // the single numbers that each holds
	values  [][]string  // the single numbers and strings that each holds, as they are written
	records int         // how many were sampled
	index   map[string]int
	base64  string // the name of one that holds base64

	isOneValue bool            // the file is a single object
	several    map[string]bool // the lists of objects or lists that have more than one item
}

// Nested fields are looked for down to this depth, and under paths up to this length.
const (
	maxDepth = 8
	maxPath  = 200
)

func findFields(sample []record) (*fields, error) {
	f := &fields{index: map[string]int{}, several: map[string]bool{}, records: len(sample)}
	for _, rec := range sample {
		if _, err := parse(rec.text); err != nil {
			return nil, fmt.Errorf("%s: %w", rec.where(), err)
		}
		f.observe(nil, toStandardJSON(rec.text))
	}
	if f.columns == nil {
		return nil, check.ErrNoRows
	}
	f.isOneValue = len(sample) == 1 && !sample[0].inList
	return f, nil
}

// isDistinct reports whether field j has a value of its own in every sampled record.
func (f *fields) isDistinct(j int) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(f.values[j])))) == f.records
}

// texts returns the sampled values of field j, without their quotes.
func (f *fields) texts(j int) (texts []string) {
	for _, value := range f.values[j] {
		texts = append(texts, asText([]byte(value), " "))
	}
	return texts
}

func isOuterValue(c column.Column) bool { return !c.Inner && c.Kind != column.Nested }

// observe adds the members of the value at a path.
func (f *fields) observe(parent []string, value json.RawMessage) {
	for key, member := range members(value) {
		path := append(slices.Clip(parent), key)
		name := strings.Join(path, ".")
		j, ok := f.index[name]
		if !ok {
			j = len(f.columns)
			f.index[name] = j
			f.columns = append(f.columns, column.Column{Name: name, Inner: parent != nil})
			f.paths, f.numbers, f.values = append(f.paths, path), append(f.numbers, nil), append(f.values, nil)
		}
		kind, width := kindOf(member)
		c := &f.columns[j]
		isNumberList := kind == column.Vector && member[0] == '['
		if c.Kind == column.Empty || c.Kind == column.Words && isNumberList {
			c.Kind, c.Width = kind, width
			if kind == column.Words && f.base64 == "" && column.IsBase64(asText(member, " ")) {
				f.base64 = name
			}
		}
		if kind == column.Number || kind == column.Words {
			f.values[j] = append(f.values[j], string(member))
		}
		if v, err := strconv.ParseFloat(string(member), 64); err == nil {
			f.numbers[j] = append(f.numbers[j], v)
		}
		if kind == column.Nested && len(path) < maxDepth && len(name) < maxPath {
			var items []json.RawMessage
			_ = json.Unmarshal(member, &items) // an object has none
			f.several[name] = f.several[name] || len(items) > 1
			f.observe(path, member)
		}
	}
}

// members yields an object's members in order, or a list's first item under the key "0".
// The value must be valid JSON, so decoding it cannot fail.
func members(value json.RawMessage) func(yield func(string, json.RawMessage) bool) {
	return func(yield func(string, json.RawMessage) bool) {
		d := json.NewDecoder(bytes.NewReader(value))
		open, _ := d.Token()
		isObject := open == json.Delim('{')
		for more := isObject || open == json.Delim('['); more && d.More(); {
			key := "0"
			if isObject {
				token, _ := d.Token()
				key, _ = token.(string)
			}
			var member json.RawMessage
			_ = d.Decode(&member)
			more = yield(key, member) && isObject
		}
	}
}

var quotedNumbers = regexp.MustCompile(`^\[(\s*"[-\d.eE+]+"\s*[,\]]){2,}$`)

// kindOf returns a value's kind, and its width if it is a vector.
func kindOf(value []byte) (kind column.Kind, width int) {
	inner, isList := bytes.CutPrefix(value, []byte("["))
	width = bytes.Count(value, []byte(",")) + 1
	switch c := bytes.TrimSpace(inner)[0]; {
	case c == '"' && isList && quotedNumbers.Match(value):
		return column.Vector, width // and so an error, not a text made of digits
	case c == '"':
		width = column.VectorWidth(asText(value, ""))
		if width > 0 && !isList {
			return column.Vector, width
		}
		return column.Words, 0
	case c == '{' || c == '[':
		return column.Nested, 0
	case c == ']' || c == 'n' && !isList:
		return column.Empty, 0
	case isList:
		return column.Vector, width
	}
	return column.Number, 0
}

// assignRoles follows the options, or else the model. Failing both, the fields
// label, id and text are what they say, and the numbers are the lists of numbers
// or, if there is neither a list nor a text, the single numbers and strings. Any other field is ignored.
func (f *fields) assignRoles(opts data.ReadOptions) (r *column.Roles, err error) {
	isAllNested := len(f.columns) > 1 && !slices.ContainsFunc(f.columns, isOuterValue)
	if f.isOneValue && isAllNested && opts.Schema == nil && !check.Picks(opts) {
		return nil, check.Malformed("it is one nested value; write one object a line or one list of them, " +
			`as jq -c '.data[]' or pandas' to_json(orient="records") does`)
	}
	r = column.New("field", f.columns, opts)
	if opts.Verbatim {
		for j, c := range f.columns {
			hasMembers := c.Kind == column.Nested && j+1 < len(f.columns) && f.columns[j+1].Inner
			if !hasMembers {
				r.Texts = append(r.Texts, r.Take(j))
			}
		}
		return r, nil
	}
	isNestedVector := func(c column.Column) bool { return c.Inner && c.Kind == column.Vector }
	if j := slices.IndexFunc(f.columns, isNestedVector); j >= 0 {
		r.Hint = fmt.Sprintf(" (Options.Columns = %.300q takes the list of numbers at that path)", f.columns[j].Name)
	} else if f.base64 != "" {
		r.Hint = fmt.Sprintf(" (%.300q holds base64, which is not decoded; save vectors as lists of numbers)", f.base64)
	}
	if r.Numbers, err = r.FollowOptions(); err != nil {
		return nil, err
	}
	if err := r.TakeImages(f.texts); err != nil {
		return nil, err
	}
	if r.Numbers == nil {
		r.Numbers, _ = r.TakeNamed(append(slices.Clip(r.Model.Columns), r.Model.Array)...)
	}
	if r.Categories == nil {
		r.Categories, _ = r.TakeNamed(r.Model.Categories...)
	}
	if r.Texts == nil {
		r.Texts, _ = r.TakeNamed(r.Model.Texts...)
	}
	for _, name := range []string{r.Model.Label, "label"} {
		if r.Label < 0 && opts.Label == "" {
			r.Label = r.Take(r.Named(name))
		}
	}
	// BEIR calls the id "_id", and its documents have a title before their text.
	isBEIR := r.Named("_id") >= 0 && r.Named("text") >= 0 && opts.Labels != data.LabelsRequired
	if opts.Format2 {
		isBEIR = f.takeFormat2ID(r) && isBEIR
	} else {
		r.TakeIDs()
	}
	if isBEIR && r.Texts == nil && opts.Schema == nil && r.Numbers == nil && r.Left(column.Vector) == nil {
		r.Texts, _ = r.TakeNamed("title", "text")
	}
	if r.HasImages {
		r.TakeImageLabel()
	} else {
		f.infer(r)
	}
	r.TakeKeys(f.isDistinct)

	lacksNumbers := func(j int) bool {
		_, isFormatted := r.ModelFormat(j)
		return f.columns[j].Kind > column.Vector && !isFormatted
	}
	if k := slices.IndexFunc(r.Numbers, lacksNumbers); k >= 0 {
		return nil, r.Errorf("field %s does not hold numbers; name it with Options.Text or Options.Categorical",
			r.Quoted(r.Numbers[k]))
	}
	switch {
	case r.Label < 0 && opts.Labels == data.LabelsRequired:
		return nil, r.Errorf("it is not clear which field holds the labels; " +
			"name it with Options.Label, or give Options.LabelsFile")
	case len(r.Texts) < len(r.Model.Texts):
		return nil, r.Errorf("the model needs the text fields %q; name them with Options.Text", r.Model.Texts)
	case len(r.Numbers)+len(r.Categories)+len(r.Texts)+len(r.Undecided) == 0:
		return nil, r.Errorf("it is not clear which fields hold the features; " +
			"name them with Options.Text or Options.Columns")
	}
	if slices.ContainsFunc(r.Numbers, func(j int) bool { return f.columns[j].Kind == column.Vector }) {
		r.Hint = "" // the vectors were found
	}
	r.NoteUnused()
	f.noteSkippedItems(r)
	return r, nil
}

// takeFormat2ID takes the id as [data.ReadOptions.Format2] does, and reports whether it is BEIR's.
func (f *fields) takeFormat2ID(r *column.Roles) bool {
	if r.ID < 0 {
		r.ID = r.Take(r.Named("id"))
	}
	j := r.Named("_id")
	if r.ID >= 0 || j < 0 || f.columns[j].Kind != column.Words || r.Options.Labels == data.LabelsRequired {
		return false
	}
	r.ID = r.Take(j)
	return true
}

// noteSkippedItems adds a note about a feature whose path leads through a list of several items.
func (f *fields) noteSkippedItems(r *column.Roles) {
	for _, j := range slices.Concat(r.Numbers, r.Categories, r.Texts) {
		for depth := range f.paths[j] {
			if list := strings.Join(f.paths[j][:depth], "."); f.several[list] {
				r.Notef("only the first item of the list %.300q is read; "+
					"to make a row of each, use jq -c '.%.300[1]s[]'", list)
				return
			}
		}
	}
}

// infer chooses the features and the label that neither the options nor the model has named.
func (f *fields) infer(r *column.Roles) {
	opts, model, hasModel := r.Options, r.Model, r.Options.Schema != nil
	// Where the model's names apply, no other field stands in for one that is missing.
	byName := check.Named(opts.Schema) || len(r.Numbers) == 1 && r.Name(r.Numbers[0]) == model.Array
	// A text beside its embedding is not a second feature.
	needsNumbers := func() bool { return r.Numbers == nil && (!hasModel && r.Texts == nil || model.Numbers > 0) }
	if needsNumbers() {
		r.Numbers = r.TakeVectors()
	}
	if r.Texts == nil && (!hasModel && r.Numbers == nil || len(model.Texts) == 1) {
		r.Texts, _ = r.TakeNamed("text")
		words, numbers := r.Left(column.Words), r.Left(column.Number)
		onlyCounters := !slices.ContainsFunc(numbers, func(j int) bool {
			return !column.CountsRows(len(f.numbers[j]), func(i int) float64 { return f.numbers[j][i] })
		})
		mayStandIn := !byName || len(f.columns) == 1
		needsText := hasModel || r.Label >= 0 && onlyCounters
		if r.Texts == nil && len(words) == 1 && mayStandIn && needsText {
			r.Texts = r.TakeAll(words)
			r.Notef("field %s is taken for the text; Options.Text names another", r.Quoted(words[0]))
			for _, j := range numbers {
				if !hasModel {
					r.LeaveOut(j, column.IsCounter)
				}
			}
		}
	}
	isTable := needsNumbers()
	if isTable {
		r.TakeKeys(func(j int) bool { return f.columns[j].Kind == column.Number && f.isDistinct(j) })
		r.TakeForeignKeys(true, column.Number)
		r.Numbers = r.TakeAll(r.Left(column.Number))
	}
	words := r.Left(column.Words)
	needsLabel := r.Label < 0 && opts.Label == "" && opts.Labels == data.LabelsRequired
	if needsLabel && !byName && len(words) == 1 && r.Name(words[0]) != "text" {
		r.Label = r.Take(words[0])
		r.Notef("field %s is taken for the labels; Options.Label names another", r.Quoted(r.Label))
	}
	if isTable && column.ForLearning(opts) && !opts.Format2 && r.Hint == "" { // a hint says where the vectors are
		r.TakeKeys(f.isDistinct)
		r.Undecided = append(r.Undecided, r.TakeAll(r.Left(column.Words, column.Empty))...)
	}
}
