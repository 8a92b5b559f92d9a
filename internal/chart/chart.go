// Package chart lays out line and scatter plots, for a template to draw.
package chart

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Chart plots some series. Points that an axis cannot show, such as NaN, are left out.
type Chart struct {
	Title, Note string
	X, Y        Axis
	Series      []Series // the first six have colours of their own
	Scatter     bool     // points, not lines
}

// Axis is one of a chart's two scales.
type Axis struct {
	Name  string
	Log   bool
	Whole bool // its values are counts
}

// Series is a named run of points.
type Series struct {
	Name   string
	X, Y   []float64
	Labels []string // shown when the pointer is over a point; may be nil
}

// The edges of the plotting area, in the picture's 400×270 units.
const left, right, top, bottom = 54, 384, 10, 226

// Drawing is a chart in the picture's units.
type Drawing struct {
	XTicks, YTicks []Mark
	Lines          []Line
}

// Mark is a tick or a point.
type Mark struct {
	X, Y  float64
	Label string
}

// Line is a drawn [Series].
type Line struct {
	Name, Path string
	Colour     int
	Points     []Mark
}

// Draw lays the chart out. It returns nil if there is no point to show.
func (c Chart) Draw() *Drawing {
	var xs, ys []float64
	shown := func(s Series, i int) bool { return c.X.shows(s.X[i]) && c.Y.shows(s.Y[i]) }
	for _, s := range c.Series {
		for i := range s.X {
			if shown(s, i) {
				xs, ys = append(xs, s.X[i]), append(ys, s.Y[i])
			}
		}
	}
	if len(xs) == 0 {
		return nil
	}
	d := new(Drawing)
	x, y := c.X.fit(xs, left, right), c.Y.fit(ys, bottom, top)
	for _, v := range x.ticks() {
		d.XTicks = append(d.XTicks, Mark{X: x.place(v), Label: tickLabel(v)})
	}
	for _, v := range y.ticks() {
		d.YTicks = append(d.YTicks, Mark{Y: y.place(v), Label: tickLabel(v)})
	}
	for k, s := range c.Series {
		line := Line{Name: s.Name, Colour: k % 6}
		var path []string
		for i := range s.X {
			if !shown(s, i) {
				continue
			}
			title := fmt.Sprintf("%s: %.4g at %s", s.Name, s.Y[i], tickLabel(s.X[i]))
			point := Mark{x.place(s.X[i]), y.place(s.Y[i]), title}
			if s.Labels != nil {
				point.Label = s.Labels[i] + ", " + point.Label
			}
			path = append(path, fmt.Sprintf("%v,%v", point.X, point.Y))
			if c.Scatter || len(s.X) <= 20 {
				line.Points = append(line.Points, point)
			}
		}
		if !c.Scatter {
			line.Path = strings.Join(path, " ")
		}
		if len(path) > 0 {
			d.Lines = append(d.Lines, line)
		}
	}
	return d
}

func (a Axis) shows(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) && (v > 0 || !a.Log) }

// A scale maps the range from low to high, which are logarithms on such an axis, to a span of the picture.
type scale struct {
	Axis
	low, high, from, to float64
}

func (a Axis) fit(values []float64, from, to float64) scale {
	low, high := slices.Min(values), slices.Max(values)
	if a.Log {
		low, high = math.Log10(low), math.Log10(high)
	}
	margin := 0.04 * (high - low)
	if margin <= 1e-6*math.Abs(high) {
		margin = max(0.5, 0.01*math.Abs(high))
	}
	return scale{a, low - margin, high + margin, from, to}
}

func (s scale) place(v float64) float64 {
	if s.Log {
		v = math.Log10(v)
	}
	return math.Round(10*(s.from+(s.to-s.from)*(v-s.low)/(s.high-s.low))) / 10
}

// ticks returns a few round values within the scale.
func (s scale) ticks() (ticks []float64) {
	low, high := s.low, s.high
	if s.Log {
		low, high = math.Pow(10, low), math.Pow(10, high)
	}
	keep := func(v float64) {
		if v >= low && v <= high && (!s.Whole || v == math.Round(v)) {
			ticks = append(ticks, v)
		}
	}
	if decades := s.high - s.low; s.Log && decades > 0.8 {
		for power := math.Floor(s.low); power <= s.high; power += math.Ceil(decades / 6) {
			keep(math.Pow(10, power))
			if decades < 2.5 {
				keep(2 * math.Pow(10, power))
				keep(5 * math.Pow(10, power))
			}
		}
		return ticks
	}
	step := math.Pow(10, math.Floor(math.Log10((high-low)/6)))
	for _, factor := range []float64{2, 2.5, 2} { // 1, 2, 5, 10
		if (high-low)/step > 6 {
			step *= factor
		}
	}
	for i := math.Floor(low / step); i*step <= high; i++ {
		keep(i * step)
	}
	return ticks
}

func tickLabel(v float64) string { return strconv.FormatFloat(v, 'g', 6, 64) }
