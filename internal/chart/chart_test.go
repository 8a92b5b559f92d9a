package chart

import (
	"math"
	"strings"
	"testing"
)

func TestTicks(t *testing.T) {
	for _, c := range []struct {
		axis   Axis
		values []float64
		want   string
	}{
		{Axis{}, []float64{0, 100}, "0 20 40 60 80 100"},
		{Axis{}, []float64{0.1, 0.3}, "0.1 0.15 0.2 0.25 0.3"},
		{Axis{Whole: true}, []float64{1, 2}, "1 2"},
		{Axis{Whole: true}, []float64{7, 7}, "7"},
		{Axis{Log: true}, []float64{12, 100}, "20 50 100"},
		{Axis{Log: true}, []float64{1, 2000}, "1 10 100 1000"},
	} {
		var labels []string
		for _, v := range c.axis.fit(c.values, 0, 1).ticks() {
			labels = append(labels, tickLabel(v))
		}
		if got := strings.Join(labels, " "); got != c.want {
			t.Errorf("%+v over %v has the ticks %s, want %s", c.axis, c.values, got, c.want)
		}
	}
}

func TestDrawLeavesOutWhatItCannotShow(t *testing.T) {
	series := []Series{{X: []float64{0, 1, 10, 50, 100}, Y: []float64{9, 0, 1, math.NaN(), 2}}}
	c := Chart{X: Axis{Log: true}, Series: series}
	points := c.Draw().Lines[0].Points
	if len(points) != 3 || points[1].X != (left+right)/2 || points[1].Y != (top+bottom)/2 ||
		points[2].Y >= points[0].Y {
		t.Errorf("drew %v", points)
	}
	if (Chart{}).Draw() != nil {
		t.Error("drew an empty chart")
	}
}
