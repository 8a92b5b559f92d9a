package temporal

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/delimited"
)

func features(text string, order Order) (*data.Table, error) {
	long, err := delimited.Read(strings.NewReader("id,time,item,value,label\n"+text), "long.csv",
		data.ReadOptions{ID: "id", Categorical: []string{"time", "item"}, Columns: []string{"value"}})
	if err != nil {
		return nil, err
	}
	return Features(long, Options{Order: order})
}

func TestCurvatureAtUnevenAndLargeTimes(t *testing.T) {
	var s series
	for _, x := range []float64{0, 0.1, 0.1, 2, 7} {
		s.times, s.values = append(s.times, 1.7e9+x), append(s.values, 5-x+1.5*x*x)
	}
	if got := s.features()[2]; math.Abs(got-3) > 1e-5 {
		t.Errorf("the curvature is %v, want 3", got)
	}
}

func TestDatesAsPeopleWriteThem(t *testing.T) {
	const midnight = 18699 // 13 March 2021
	for want, cells := range map[float64][]string{
		midnight: {"2021-03-13", "2021/3/13", "20210313", "13/03/2021", "3/13/2021", "13.3.21", "13 Mar 2021",
			"13-MAR-21", "March 13th, 2021"},
		midnight + 0.75: {"2021-03-13 18:00", "2021-03-13T18:00:00Z", "2021-03-13T20:00:00.000+02:00",
			"3/13/2021 6:00 PM",
			"Mar 13, 2021, 6:00:00pm", "2021-03-13 13:00:00-05", "13 March 2021 18:00 UTC"},
		2.5: {"2.5", "2,5"},
	} {
		for _, cell := range cells {
			if got, err := parseTimes(&data.Table{}, []string{cell}, ""); err != nil || got[0] != want {
				t.Errorf("%q gives %v, %v; want %v", cell, got, err, want)
			}
		}
	}
}

func TestDayOrMonthFirst(t *testing.T) {
	const rows = "a,01/02/2021,x,0,l\na,02/02/2021,x,31,l\n"
	for order, want := range map[Order]float32{DayFirst: 31, MonthFirst: 1} {
		if wide, err := features(rows, order); err != nil || wide.Numbers.At(0, 1) != want {
			t.Errorf("%s: got %v, %v; want a slope of %v", order, wide, err, want)
		}
	}
	for more, want := range map[string]string{
		"":                         "Options.Order",
		"a,soon,x,1,l\n":           "line 4",
		"a,13/02/2021,x,1,other\n": "but \"l\" before",
	} {
		if _, err := features(rows+more, ""); !errors.Is(err, data.ErrFormat) || !strings.Contains(err.Error(), want) {
			t.Errorf("with %q: error %v, want %q", more, err, want)
		}
	}
}

func TestThousandsInTimes(t *testing.T) {
	_, err := features("a,500,x,0,l\na,\"1,500\",x,1,l\n", "")
	if !errors.Is(err, data.ErrFormat) || !strings.Contains(err.Error(), "thousands") {
		t.Errorf("1,500 gives the error %v", err)
	}
	if wide, err := features("a,500,x,0,l\na,1.500,x,1,l\n", ""); err != nil || len(wide.Notes) != 1 {
		t.Errorf("1.500 gives %v, %v; want a note", wide, err)
	}
}
