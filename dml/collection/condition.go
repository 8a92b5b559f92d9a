package collection

// This file turns a query's conditions into a filter.

import (
	"encoding/csv"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/evenness/evenness/data/cell"
	"github.com/evenness/evenness/dml/collection/internal/store"
)

// A Condition is a test of an item's metadata, for [Query.Filter]. An item that lacks the key fails it.
//
// The bound of a range is a number, or a date with or without a time, such as "20", "2024-03-31" or
// "2024-03-31T12:00:00Z". The items' values are read as the same kind, in any form that a table may have, and
// those that are not of that kind fail. A date without a time stands for its whole day, in UTC.
type Condition struct {
	key, operator string
	values        []string
}

// OneOf asks that a key have one of some values, which are compared as [Query.Where] does. The key "" stands
// for the label, as in [Query.Label].
func OneOf(key string, values ...string) Condition { return Condition{key, "=", slices.Clone(values)} }

// AtLeast asks that a key's value be the bound or more.
func AtLeast(key, bound string) Condition { return Condition{key, ">=", []string{bound}} }

// AtMost asks that a key's value be the bound or less.
func AtMost(key, bound string) Condition { return Condition{key, "<=", []string{bound}} }

// Above asks that a key's value be more than the bound.
func Above(key, bound string) Condition { return Condition{key, ">", []string{bound}} }

// Below asks that a key's value be less than the bound.
func Below(key, bound string) Condition { return Condition{key, "<", []string{bound}} }

// Key returns the key that c tests.
func (c Condition) Key() string { return c.key }

// ParseCondition reads a condition such as "price<20", "date>=2024-03-01" or "team=eu,us". A value of the last
// kind that has a comma goes between double quotes, as in CSV. With no key, as in "=cards,login", it is a label.
func ParseCondition(text string) (Condition, error) {
	at := strings.IndexAny(text, "<>=")
	if at < 0 || strings.HasSuffix(text[:at], "!") {
		return Condition{}, invalidf("condition: it must be KEY=A,B or have one of <, <=, > and >=, as in price<20")
	}
	key, rest := strings.TrimSpace(text[:at]), text[at+1:]
	if text[at] != '=' {
		bound, isInclusive := strings.CutPrefix(rest, "=")
		c := Condition{key, text[at : at+1], []string{strings.TrimSpace(bound)}}
		if isInclusive {
			c.operator += "="
		}
		if _, _, _, err := c.interval(); err != nil {
			return Condition{}, invalidf("condition: %w", err)
		}
		return c, nil
	}
	list := csv.NewReader(strings.NewReader(strings.TrimSpace(rest)))
	list.TrimLeadingSpace = true
	lines, err := list.ReadAll()
	if err != nil || len(lines) != 1 || strings.IndexAny(rest, "<>=") == 0 {
		return Condition{}, invalidf("condition: after = must come values between commas, in double quotes if need be")
	}
	return OneOf(key, lines[0]...), nil
}

// interval returns the least and the greatest value that meet a range, in days if it is one of dates.
func (c Condition) interval() (least, most float64, isDate bool, err error) {
	if c.key == "" {
		return 0, 0, false, errors.New("a range needs a key")
	}
	first := cell.Numbers(c.values)[0] // The bound stands for the values from first to last.
	last := first
	if math.IsNaN(first) {
		days, err := cell.Days(c.values)
		if err != nil {
			return 0, 0, false, err
		}
		first, last, isDate = days[0], days[0], true
		if !strings.Contains(c.values[0], ":") {
			last = math.Nextafter(first+1, first)
		}
	}
	if math.IsNaN(first) {
		return 0, 0, false, fmt.Errorf("%.40q is neither a number nor a date such as 2024-03-31", c.values[0])
	}
	least, most = math.Inf(-1), math.Inf(1)
	switch c.operator {
	case ">=":
		least = first
	case ">":
		least = math.Nextafter(last, most)
	case "<=":
		most = last
	case "<":
		most = math.Nextafter(first, least)
	}
	return least, most, isDate, nil
}

// filter returns the filter of all a query's conditions.
func (s *snapshot) filter(q *Query) (f store.Filter, err error) {
	if q.Label != "" {
		f.AddLabel(q.Label)
	}
	for _, key := range slices.Sorted(maps.Keys(q.Where)) {
		f.AddChoice(key, q.Where[key])
	}
	for _, c := range q.Filter {
		switch {
		case c.operator == "=" && c.key == "":
			f.AddLabel(slices.DeleteFunc(slices.Clone(c.values), func(label string) bool { return label == "" })...)
		case c.operator == "=":
			f.AddChoice(c.key, c.values...)
		default:
			if err := s.addRange(&f, c); err != nil {
				return f, invalidf("query: the range of %.60q: %w", c.key, err)
			}
		}
	}
	return f, nil
}

func (s *snapshot) addRange(f *store.Filter, c Condition) error {
	least, most, isDate, err := c.interval()
	if err != nil {
		return err
	}
	type column struct {
		key    string
		isDate bool
	}
	values, err := derive(s, column{c.key, isDate}, func() (values []float64, err error) {
		cells, kind := s.rows.Column(c.key), "number"
		if isDate {
			kind = "date"
			values, err = cell.Days(cells)
		} else {
			values = cell.Numbers(cells)
		}
		example := slices.IndexFunc(cells, func(text string) bool { return text != "" })
		if err == nil && example >= 0 && !slices.ContainsFunc(values, func(v float64) bool { return v == v }) {
			err = fmt.Errorf("its bound is a %s, and no item's value is; one is %.40q", kind, cells[example])
		}
		return values, err
	})
	f.AddRange(values, least, most)
	return err
}
