package column

// This file builds a table row by row, once the columns have their roles.

import (
	"fmt"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/array"
	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/data/internal/dates"
	"github.com/evenness/evenness/data/internal/lines"
	"github.com/evenness/evenness/data/internal/numeral"
)

// Builder collects the rows of a table whose columns have their roles.
type Builder struct {
	*Roles
	Table *data.Table

	rows      int
	named     bool
	undecided [][]string // the cells of each of Roles.Undecided
	pool      lines.Pool
	times     []string
	blocks    array.Blocks
	rounding  array.Rounding
}

// Width returns the number of numeric features.
func (r *Roles) Width() (width int) {
	for _, j := range r.Numbers {
		if c := r.Columns[j]; c.Kind == Vector {
			width += c.Width
		} else {
			width++
		}
	}
	return width
}

// Builder returns a builder of a table with no rows yet. The numeric columns get
// their names if named is true, but a lone vector's are unnamed, as an npy file's are.
func (r *Roles) Builder(named bool) (*Builder, error) {
	if err := check.Size(1, int64(r.Width())); err != nil {
		return nil, err
	}
	t := &data.Table{Notes: r.Notes, HasImages: r.HasImages}
	if r.Label >= 0 {
		t.LabelColumn = r.Name(r.Label)
	}
	if r.Group >= 0 {
		t.GroupColumn = r.Name(r.Group)
	}
	if r.Time >= 0 {
		t.TimeColumn = r.Name(r.Time)
	}
	for _, j := range r.Categories {
		t.Categories = append(t.Categories, data.TextColumn{Name: r.Name(j)})
	}
	for _, j := range r.Texts {
		t.Texts = append(t.Texts, data.TextColumn{Name: r.Name(j)})
	}
	for _, j := range r.Numbers {
		switch c := r.Columns[j]; {
		case !named:
		case c.Kind != Vector:
			t.Columns = append(t.Columns, c.Name)
		case len(r.Numbers) == 1:
			t.Array = c.Name
		default:
			for k := range c.Width {
				t.Columns = append(t.Columns, fmt.Sprintf("%.200s[%d]", c.Name, k))
			}
		}
	}
	b := &Builder{Roles: r, Table: t, named: named, pool: lines.Pool{}, undecided: make([][]string, len(r.Undecided))}
	return b, check.Array(t, r.Options)
}

// Add adds a row that has the given numbers. cell returns the text in one of its other columns.
func (b *Builder) Add(numbers []float64, cell func(j int) string) error {
	t := b.Table
	if b.ID >= 0 {
		t.IDs = append(t.IDs, strings.Clone(cell(b.ID)))
	} else if b.key >= 0 {
		t.Keys = append(t.Keys, strings.Clone(cell(b.key)))
	}
	if b.Label >= 0 {
		t.Labels = append(t.Labels, b.pool.Get(cell(b.Label)))
	}
	if b.Group >= 0 {
		group := cell(b.Group)
		if group == "" && b.Options.Group != "" {
			return check.Malformed("%s %s has no group; give the row one, or remove it", b.noun, b.Quoted(b.Group))
		}
		t.Groups = append(t.Groups, b.pool.Get(numeral.Whole(group)))
	}
	if b.Time >= 0 {
		b.times = append(b.times, b.pool.Get(cell(b.Time)))
	}
	for k, j := range b.Categories {
		t.Categories[k].Values = append(t.Categories[k].Values, b.pool.Get(cell(j)))
	}
	for k, j := range b.Texts {
		t.Texts[k].Values = append(t.Texts[k].Values, cell(j))
	}
	for k, j := range b.Undecided {
		value := cell(j)
		if b.Columns[j].Kind != Prose {
			value = b.pool.Get(value)
		}
		b.undecided[k] = append(b.undecided[k], value)
	}
	if b.rows < array.RoundingRows {
		for j, v := range numbers {
			b.rounding.Observe(j, v)
		}
	}
	b.rows++
	b.blocks.Add(numbers)
	return check.Size(int64(b.rows), int64(len(numbers)))
}

// Finish returns the table. source names it in errors.
func (b *Builder) Finish(source string) (t *data.Table, err error) {
	t = b.Table
	t.Source, t.Numbers = source, b.blocks.Matrix(b.Width())
	check.Rename(t, b.Model)
	if b.Options.Schema == nil {
		if err := b.rounding.Check(t); err != nil {
			return check.In(source, nil, err)
		}
	}
	b.settle()
	if t.Numbers == nil && len(t.Categories)+len(t.Texts) == 0 {
		return check.In(source, nil, b.Errorf("there is no column of features; %s", t.DescribeLeftOut()))
	}
	t.Headerless = !b.named && t.Numbers != nil && b.Width() == len(b.Numbers)
	if b.Time >= 0 {
		if err := dates.SetTimes(t, b.times, b.Options); err != nil {
			return nil, err
		}
	}
	return t, nil
}
