// Package dates reads a column of dates or times as people write them.
package dates

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/data/internal/numeral"
)

const (
	dayFirst   = "day-first"
	monthFirst = "month-first"
)

// Column is [Parse] for the column of Options.Time, which has no option for the order.
func Column(t *data.Table, cells []string) ([]float64, error) {
	return Parse(t, cells, "", "write dates as 2021-03-04")
}

var (
	// clock matches the end of a cell that has a time of day.
	clock = regexp.MustCompile(`(?:^|[ T,]+)` +
		`(\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?) ?` + // hours, minutes and any seconds
		`([AP]M)? ?` +
		`(Z|UTC|GMT|[+-]\d\d:?(?:\d\d)?)?$`) // the zone
	ordinal    = regexp.MustCompile(`(\d)(?:ST|ND|RD|TH)\b`)
	separators = regexp.MustCompile(`[ ,./-]+`)

	// These are the layouts of a date whose parts are divided by single spaces.
	plainLayouts = []string{
		"2006 1 2", "20060102", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2 Jan 06",
	}
	orderLayouts = map[string][]string{dayFirst: {"2 1 2006", "2 1 06"}, monthFirst: {"1 2 2006", "1 2 06"}}
)

// Parse returns a column of t's dates in days, or one of plain numbers as it is. It adds
// any doubt to t.Notes. order is "day-first", "month-first", or "" to tell from
// the dates, and remedy is the advice to give if they do not tell.
func Parse(t *data.Table, cells []string, order, remedy string) ([]float64, error) {
	day := func(order string) func(string) (float64, bool) {
		return func(cell string) (float64, bool) { return parseDate(cell, orderLayouts[order]) }
	}
	first, failed := parseAll(cells, day(order))
	if failed < 0 {
		return first, nil
	}
	var marks numeral.Marks
	marks.Add(cells)
	mark, sure := marks.Decimal(0)
	numbers, notNumber := parseAll(cells, func(cell string) (float64, bool) {
		v, ok := numeral.Parse(cell, mark)
		return v, ok && math.Abs(v) < 1e30
	})
	if notNumber < 0 {
		if i := slices.IndexFunc(cells, numeral.Ambiguous); i >= 0 && !sure {
			t.Notes = append(t.Notes, "the time "+numeral.AmbiguityNote(cells[i]))
		}
		return numbers, nil
	}
	if order == "" {
		byDay, notByDay := parseAll(cells, day(dayFirst))
		byMonth, notByMonth := parseAll(cells, day(monthFirst))
		switch {
		case notByDay < 0 && notByMonth < 0:
			return nil, check.Errorf("%s: %w: %q could have the day or the month first; %s",
				t.Where(failed), data.ErrFormat, cells[failed], remedy)
		case notByDay < 0:
			return byDay, nil
		case notByMonth < 0:
			return byMonth, nil
		}
		failed = max(notByDay, notByMonth)
	}
	failed = max(failed, notNumber)
	return nil, fmt.Errorf("%s: %w: %.40q is not a time like those before it; "+
		"write times as 2021-03-04 15:30, or as plain numbers with no thousands separator",
		t.Where(failed), data.ErrFormat, cells[failed])
}

// parseAll returns the cells' values and -1, or else nil and the index of the first cell that
// it cannot parse.
func parseAll(cells []string, parse func(string) (float64, bool)) (values []float64, failed int) {
	known := map[string]float64{}
	for i, cell := range cells {
		v, ok := known[cell]
		if !ok {
			v, ok = parse(strings.TrimSpace(cell))
			if !ok {
				return nil, i
			}
			known[cell] = v
		}
		values = append(values, v)
	}
	return values, -1
}

// parseDate returns the days since 1970. A time without a zone is taken as UTC.
func parseDate(cell string, layouts []string) (days float64, ok bool) {
	cell = strings.ToUpper(cell)
	rest, restLayout := "", ""
	if m := clock.FindStringSubmatch(cell); m != nil {
		cell, rest, restLayout = strings.TrimSuffix(cell, m[0]), " "+m[1], " 15:04"
		if m[2] != "" {
			restLayout = " 3:04"
		}
		if strings.Count(m[1], ":") == 2 {
			restLayout += ":05"
		}
		if m[2] != "" {
			rest, restLayout = rest+m[2], restLayout+"PM"
		}
		if zone := strings.ReplaceAll(m[3], ":", ""); strings.ContainsAny(zone, "+-") {
			rest, restLayout = rest+(zone + "00")[:5], restLayout+"-0700"
		}
	}
	date := strings.TrimSpace(separators.ReplaceAllString(ordinal.ReplaceAllString(cell, "$1"), " "))
	for _, layout := range append(layouts[:len(layouts):len(layouts)], plainLayouts...) {
		if t, err := time.Parse(layout+restLayout, date+rest); err == nil {
			return (float64(t.Unix()) + float64(t.Nanosecond())/1e9) / 86400, true
		}
	}
	return 0, false
}

// SetTimes sets t.Times from its column of times. Times only order a split, so if it is the
// model that names the column, cells that cannot be read leave the table without any.
func SetTimes(t *data.Table, cells []string, opts data.ReadOptions) (err error) {
	t.Times, err = Column(t, cells)
	if err == nil || opts.Time != "" {
		return err
	}
	if opts.Labels == data.LabelsRequired {
		t.Warnings = append(t.Warnings, fmt.Sprintf("the model's times, in %.60q, are not used: %v", t.TimeColumn, err))
	}
	t.Times, t.TimeColumn = nil, ""
	return nil
}

// Order returns the order in which all the cells are dates: "day-first", "month-first", or "" if they
// need none. ok is false if some are not dates, or if they could be in either order.
func Order(cells []string) (order string, ok bool) {
	var fitting []string
	for _, order := range []string{"", dayFirst, monthFirst} {
		if _, failed := parseAll(cells, func(cell string) (float64, bool) { return Days(cell, order) }); failed >= 0 {
			continue
		}
		if order == "" {
			return "", true
		}
		fitting = append(fitting, order)
	}
	if len(fitting) != 1 {
		return "", false
	}
	return fitting[0], true
}

// Days returns the days from 1970 to a date that has the given order.
func Days(cell, order string) (days float64, ok bool) { return parseDate(cell, orderLayouts[order]) }
