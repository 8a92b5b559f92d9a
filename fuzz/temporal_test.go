package fuzz

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/load"
)

// dateLayouts are ways to write a time that leave no doubt about the day and the month.
var dateLayouts = []string{
	time.RFC3339, time.DateTime, time.DateOnly, "2006/01/02 15:04", "2 Jan 2006", "January 2, 2006 3:04 pm",
	"02-Jan-2006 15:04:05", "2006-01-02 15:04:05 -0700",
}

// FuzzDates has package time write a moment in some layout, above a cell of any text. The moment
// must be read as package time reads it, unless the other cell makes the column an error.
func FuzzDates(f *testing.F) {
	others := []string{"2021-03-13T18:00:00+02:00", "May 4th, 2021 6:00 pm", "13/03/21", "1.4.2021 1:15:30.5", "1e3"}
	for k := range dateLayouts {
		f.Add(uint32(951_782_400+k*43_201), int8(3*k-11), uint8(k), others[k%len(others)])
	}
	f.Fuzz(func(t *testing.T, seconds uint32, halfHours int8, style uint8, other string) {
		layout := dateLayouts[int(style)%len(dateLayouts)]
		cell := time.Unix(int64(seconds), 0).In(time.FixedZone("", int(halfHours)%25*1800)).Format(layout)
		moment, err := time.Parse(layout, cell)
		if err != nil {
			t.Fatal(err)
		}
		for _, second := range []string{cell, other} {
			text := fmt.Sprintf("label,u,when\na,1,\"%s\"\nb,2,\"%s\"\n", cell, strings.ReplaceAll(second, `"`, `""`))
			opts := load.Options{ReadOptions: data.ReadOptions{Time: "when"}}
			table, err := load.Read(strings.NewReader(text), "in", opts)
			switch {
			case err != nil && second == cell:
				t.Fatalf("%q: %v", cell, err)
			case err == nil && math.Abs(table.Times[0]*86400-float64(moment.Unix())) > 1e-3:
				t.Fatalf("above %q, %q is read as day %v", second, cell, table.Times[0])
			}
		}
	})
}
