package match

// This file decides which columns of two tables hold the same thing, and whether that is text, numbers or dates.

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/cell"
	"github.com/evenness/evenness/internal/fault"
	"github.com/evenness/evenness/internal/slice"
)

// MaxColumns is the most columns that a table of records may have.
const MaxColumns = 100

// A Kind is what a column holds.
type Kind string

// The kinds. Numbers and dates can be near each other, besides being spelled alike.
const (
	Text   Kind = "text"
	Number Kind = "number"
	Date   Kind = "date"
)

// A Column is one thing that is compared between records.
type Column struct {
	// Left and Right name the columns that hold it in each table. The cells of several are joined, as when one
	// table has a name in two parts. Either may be empty.
	Left  []string `json:"left"`
	Right []string `json:"right"`
	Kind  Kind     `json:"kind"`
}

// Name returns the name under which the column is reported.
func (c Column) Name() string {
	if c.Left == nil {
		return strings.Join(c.Right, "+")
	}
	return strings.Join(c.Left, "+")
}

const (
	sampledRows = 2000 // of a table, to judge its columns by
	// Columns of different names hold the same thing if their trigrams have this cosine.
	alikeContents = 0.25
)

func checkTable(t *data.Table) error {
	switch {
	case t.Len() == 0:
		return fmt.Errorf("%s: %w: it has no rows", t.Source, fault.ErrData)
	case t.Numbers != nil || t.Sparse != nil || t.OnDisk != nil || t.Categories != nil || t.HasImages:
		return fmt.Errorf("%s: %w: every column must be a text, as load.RecordsFile reads them",
			t.Source, data.ErrColumns)
	case len(t.Texts) > MaxColumns:
		return fmt.Errorf("%s: %w: records may have %d columns, and these have %d; choose some with Options.Columns",
			t.Source, data.ErrLimit, MaxColumns, len(t.Texts))
	}
	names := namesOf(t)
	for j, c := range t.Texts {
		if len(c.Values) != t.Len() {
			panic(fmt.Sprintf("match: column %q has %d cells, in a table of %d rows", c.Name, len(c.Values), t.Len()))
		} else if slices.Index(names, c.Name) < j {
			return fmt.Errorf("%s: %w: two columns are called %.60q; rename one", t.Source, data.ErrColumns, c.Name)
		}
	}
	return nil
}

func namesOf(t *data.Table) (names []string) {
	for _, c := range t.Texts {
		names = append(names, c.Name)
	}
	return names
}

// alignColumns pairs the columns of two tables: by their names, and failing that by their contents.
func alignColumns(left, right *data.Table) (columns []Column) {
	tables := [2]*data.Table{left, right}
	places := [2][]int{slices.Repeat([]int{-1}, len(left.Texts)), slices.Repeat([]int{-1}, len(right.Texts))}
	place := func(side, j, column int) {
		if column == len(columns) {
			columns = append(columns, Column{})
		}
		places[side][j] = column
	}
	for i, j := range placesOf(namesOf(left), right) {
		_, err := strconv.Atoi(left.Texts[i].Name) // A file without a header has only numbered columns.
		if j >= 0 && (err != nil || left == right) {
			place(0, i, len(columns))
			place(1, j, len(columns)-1)
		}
	}
	if left != right {
		likeness := likeContents(left, right)
		for _, joins := range []bool{false, true} { // A column that finds no free partner may join a pair.
			for _, l := range likeness {
				a, b := places[0][l.a], places[1][l.b]
				if a < 0 && b < 0 {
					place(0, l.a, len(columns))
					place(1, l.b, len(columns)-1)
				} else if joins && min(a, b) < 0 && l.cosine > 1.5*alikeContents {
					places[0][l.a], places[1][l.b] = max(a, b), max(a, b)
				}
			}
		}
	}
	for side, t := range tables {
		for j, c := range t.Texts {
			if places[side][j] < 0 {
				place(side, j, len(columns))
			}
			if column := &columns[places[side][j]]; side == 0 {
				column.Left = append(column.Left, c.Name)
			} else {
				column.Right = append(column.Right, c.Name)
			}
		}
	}
	for k, c := range columns {
		columns[k].Kind = kindOf(sampleOf(left, c.Left), sampleOf(right, c.Right))
	}
	return columns
}

// plainNames returns a table's names without their letter case, spaces and punctuation.
func plainNames(t *data.Table) (names []string) {
	for _, name := range namesOf(t) {
		if plain := strings.Join(wordsOf(name), ""); plain != "" && !slices.Contains(names, plain) {
			name = plain
		}
		names = append(names, name)
	}
	return names
}

// A likeness is that of column a of one table and column b of another.
type likeness struct {
	a, b   int
	cosine float64
}

// likeContents returns the pairs of columns whose contents are alike, the most alike first.
func likeContents(left, right *data.Table) (alike []likeness) {
	type profile struct {
		trigrams map[string]float64
		kind     Kind
	}
	profiles := func(t *data.Table) (all []profile) {
		for _, c := range t.Texts {
			counts, sample := map[string]float64{}, sampleOf(t, []string{c.Name})
			for _, value := range sample {
				text := " " + strings.Join(wordsOf(value), " ") + " "
				for i := 0; i+3 <= len(text); i++ {
					counts[text[i:i+3]]++
				}
			}
			all = append(all, profile{counts, kindOf(sample)})
		}
		return all
	}
	dot := func(x, y profile) (sum float64) { // The counts are whole, so their order does not matter.
		for trigram, count := range x.trigrams {
			sum += count * y.trigrams[trigram]
		}
		return sum
	}
	others := profiles(right)
	for a, x := range profiles(left) {
		for b, y := range others {
			cosine := dot(x, y) / math.Sqrt(dot(x, x)*dot(y, y))
			areDates := x.kind == Date && y.kind == Date // which may be spelled quite differently
			if len(left.Texts) == 1 && len(right.Texts) == 1 || cosine <= alikeContents && areDates {
				cosine = 1.01 * alikeContents
			}
			if cosine > alikeContents {
				alike = append(alike, likeness{a, b, cosine})
			}
		}
	}
	slices.SortStableFunc(alike, func(x, y likeness) int { return cmp.Compare(y.cosine, x.cosine) })
	return alike
}

// placesOf returns the place of each name among a table's columns, or -1.
func placesOf(names []string, t *data.Table) []int {
	places := data.MatchColumns(namesOf(t), names)
	for k, place := range data.MatchColumns(plainNames(t), plainNames(tableOf(names))) {
		if places[k] < 0 && !slices.Contains(places, place) {
			places[k] = place
		}
	}
	return places
}

// cellsOf returns the cells of some of a table's columns, joined by spaces. The names must be the table's.
func cellsOf(t *data.Table, names []string) []string {
	places := placesOf(names, t)
	if len(places) == 1 {
		return t.Texts[places[0]].Values
	}
	joined := make([]string, t.Len())
	for i := range joined {
		for _, j := range places {
			if value := t.Texts[j].Values[i]; !cell.IsGap(value) {
				joined[i] += " " + value
			}
		}
	}
	return joined
}

func tableOf(names []string) *data.Table {
	t := new(data.Table)
	for _, name := range names {
		t.Texts = append(t.Texts, data.TextColumn{Name: name})
	}
	return t
}

// sampleOf returns some of those cells that are not gaps.
func sampleOf(t *data.Table, names []string) []string {
	return slices.DeleteFunc(slice.Pick(cellsOf(t, names), slice.Sample(t.Len(), sampledRows, 0)), cell.IsGap)
}

// kindOf returns what most of the cells hold, in each sample.
func kindOf(samples ...[]string) Kind {
	for _, kind := range []Kind{Date, Number} {
		holds, cells := true, 0
		for _, sample := range samples {
			sample = sample[:min(len(sample), 200)]
			read := len(slices.DeleteFunc(kind.values(sample), math.IsNaN))
			holds, cells = holds && 5*read >= 4*len(sample), cells+len(sample)
		}
		if holds && cells > 0 {
			return kind
		}
	}
	return Text
}

// values returns the number or the day in each cell, or NaN. It returns nil for text.
func (k Kind) values(cells []string) []float64 {
	switch k {
	case Number:
		values := cell.Numbers(cells)
		for i, value := range values {
			if math.IsInf(value, 0) { // It is near to nothing, so it is compared as a word.
				values[i] = math.NaN()
			}
		}
		return values
	case Date:
		return cell.LikelyDays(cells)
	}
	return nil
}
