package column

// This file gives a role to each column that is not plainly numeric, and that neither an option nor
// a model names. It waits until all the rows are read, since the first rows of a sorted file mislead.

import (
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/dates"
	"github.com/evenness/evenness/data/internal/numeral"
	"github.com/evenness/evenness/internal/unitext"
	"github.com/evenness/evenness/mat"
)

// Why a column is left out.
const (
	IsEmpty      = "empty"
	IsConstant   = "constant"
	IsCounter    = "only counts the rows"
	IsIdentifier = "names or codes"
	isUnchosen   = "text that was not chosen"
)

const (
	// MinConstant is the fewest rows in which one value shows a column to be constant.
	MinConstant = 10

	// A column of categories has up to manyValues values, or else nine in ten of its cells have one of so many.
	manyValues = 1000
)

// LeaveOut takes column j, and records why it is not a feature, unless a model chose the others.
func (r *Roles) LeaveOut(j int, reason string) {
	r.Take(j)
	if r.Options.Schema == nil {
		name := r.Name(j)
		if r.names[j] == "" && slices.ContainsFunc(r.names, func(name string) bool { return name != "" }) {
			name = "" // a number would say that the file has no header
		}
		r.leftOut = append(r.leftOut, data.LeftOut{Name: name, Reason: reason})
	}
}

// ForLearning reports whether the rows are read to learn from or to be scored. Otherwise their numbers
// may be ready vectors, to which no guess may add a column.
func ForLearning(opts data.ReadOptions) bool {
	return opts.Schema == nil && opts.Labels != data.LabelsOptional
}

// settle gives each undecided column its role.
func (b *Builder) settle() {
	t := b.Table
	var names, phrases []string
	hasProse := len(t.Texts) > 0
	isChosen := len(b.Options.Columns) > 0
	for k, j := range b.Undecided {
		column := data.TextColumn{Name: b.Name(j), Values: b.undecided[k]}
		cells := slices.DeleteFunc(slices.Clone(column.Values), numeral.IsGap)
		counts := map[string]int{}
		for _, cell := range cells {
			counts[unitext.NFC(cell)]++
		}
		isID := idName.MatchString(b.names[j]) && !isChosen
		isProse := len(counts) > min(len(cells)/2, manyValues) && looksLikeProse(cells)
		switch {
		case len(cells) == 0:
			b.LeaveOut(j, IsEmpty)
		case !isID && b.addNumbers(j, column.Values, cells):
		case len(counts) == 1 && len(cells) == b.rows && b.rows >= MinConstant && !isChosen && ForLearning(b.Options):
			b.LeaveOut(j, IsConstant)
		case isID && len(counts) > min(manyValues, b.rows/10):
			b.LeaveOut(j, IsIdentifier)
		case isID:
			t.Categories, names = append(t.Categories, column), append(names, column.Name)
		case !isProse && repeats(counts, len(cells), b.rows):
			t.Categories = append(t.Categories, column)
		case b.Options.Text != nil && !isChosen:
			b.LeaveOut(j, isUnchosen)
		default:
			t.Texts = append(t.Texts, column)
			switch {
			case isProse || isChosen:
				hasProse = true
			case b.Columns[j].Kind == Prose:
				phrases = append(phrases, column.Name)
			default:
				names = append(names, column.Name)
			}
		}
	}
	if !hasProse { // Beside a text, a title is a part of it.
		names = append(names, phrases...)
	}
	t.Identifiers, t.LeftOut = names, b.leftOut
}

// repeats reports whether a column has few values, as categories do. It has so many cells that are not gaps.
func repeats(counts map[string]int, cells, rows int) bool {
	if len(counts) <= manyValues {
		return len(counts) <= max(rows/2, min(cells-1, 10))
	}
	ascending, common := slices.Sorted(maps.Values(counts)), 0
	for _, count := range ascending[len(ascending)-manyValues:] {
		common += count
	}
	return 10*common >= 9*cells
}

// looksLikeProse reports whether the cells are sentences and not names: they have over three words
// in the mean, or over six if nearly all are capitalized.
func looksLikeProse(cells []string) bool {
	var words, lower, characters int
	for _, cell := range cells {
		for word := range strings.FieldsSeq(cell) {
			words++
			for k, r := range word {
				if k == 0 && unicode.IsLetter(r) && !unicode.IsUpper(r) {
					lower++
				}
				if r > unicode.MaxLatin1 && unicode.In(r, unspacedScripts...) {
					characters++
				}
			}
		}
	}
	words += characters / 2
	return words > 6*len(cells) || words > 3*len(cells) && 4*(lower+characters) > words
}

// unspacedScripts put no spaces between words.
var unspacedScripts = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
}

// findFormat returns how some cells, none of them gaps, write numbers or dates, if they do.
// A few words among many different numbers, such as "refused" or "<5", stand for gaps.
func (b *Builder) findFormat(cells []string) (f data.Format, ok bool) {
	const maxWords, minNumbers = 3, 10 // distinct ones
	var marks numeral.Marks
	marks.Add(cells[:min(len(cells), manyValues)])
	mark, _ := marks.Decimal(0)
	f.DecimalComma = mark == ','
	words, numbers := map[string]bool{}, map[float64]bool{}
	for _, cell := range cells {
		if v, ok := Parse(cell, f); !ok {
			words[cell] = true
		} else if v == v && len(numbers) <= minNumbers {
			numbers[v] = true
		}
		if len(words) > maxWords {
			break
		}
	}
	f.Words = len(words) > 0
	if len(words) == 0 && len(numbers) > 0 || len(words) <= maxWords && len(numbers) > minNumbers {
		return f, true
	}
	order, ok := dates.Order(cells)
	return data.Format{Dates: true, Order: order}, ok && len(cells) > 0 && ForLearning(b.Options)
}

// Parse returns the value of a cell of a numeric column, which is NaN for a gap.
func Parse(cell string, f data.Format) (value float64, ok bool) {
	if f.Dates && !numeral.IsGap(cell) {
		return dates.Days(cell, f.Order)
	}
	mark := byte('.')
	if f.DecimalComma {
		mark = ','
	}
	value, ok = numeral.ParseFormatted(cell, mark)
	if !ok && f.Words {
		return math.NaN(), true
	}
	return value, ok
}

// SetFormat records how column j is written, for a model to remember.
func (b *Builder) SetFormat(j int, f data.Format) {
	if b.Table.Formats == nil {
		b.Table.Formats = map[string]data.Format{}
	}
	b.Table.Formats[b.Name(j)] = f
}

// ModelFormat returns how column j was written in the model's training file, if not as plain numbers.
func (r *Roles) ModelFormat(j int) (f data.Format, ok bool) {
	for name, f := range r.Model.Formats {
		if strings.EqualFold(unitext.NFC(name), unitext.NFC(r.Name(j))) {
			return f, true
		}
	}
	return f, false
}

// addNumbers makes a numeric column of column j, in its place among the others, if its values are
// numbers or dates. cells are those that are not gaps.
func (b *Builder) addNumbers(j int, values, cells []string) bool {
	t, width := b.Table, b.Width()
	if width != len(b.Numbers) { // the numbers are vectors
		return false
	}
	f, ok := b.findFormat(cells)
	if !ok {
		return false
	}
	b.SetFormat(j, f)
	at := slices.IndexFunc(append(slices.Clip(b.Numbers), j+1), func(other int) bool { return other > j })
	wider := mat.New[float32](b.rows, width+1)
	for i, cell := range values {
		row := wider.Row(i)
		if width > 0 {
			copy(row, t.Numbers.Row(i)[:at])
			copy(row[at+1:], t.Numbers.Row(i)[at:])
		}
		value, _ := Parse(cell, f)
		row[at] = float32(value)
	}
	t.Numbers, b.Numbers = wider, slices.Insert(b.Numbers, at, j)
	if b.named {
		t.Columns = slices.Insert(t.Columns, at, b.names[j])
	}
	return true
}
