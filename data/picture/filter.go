package picture

// This file computes the weights that resample one axis. With s source pixels for each new
// one, the new pixel i is centred on c = (i + ½)s, and gives the source pixel j the weight
//
//	kernel((j + ½ − c) / max(s, 1)),
//
// scaled so that its weights sum to 1. So the kernel widens as the image shrinks, which
// prevents aliasing. The conversions to float64 forbid fused multiply-adds, so that every
// processor gets the same weights.

import (
	"fmt"
	"math"
	"slices"
)

// A Filter says how a new pixel is interpolated from the old ones.
type Filter int

// The filters are Pillow's of the same names.
const (
	Bilinear Filter = iota // a triangle
	Bicubic                // Keys' cubic, with a = −½
)

// Weights are in fixed point. That leaves an int32 eight bits for a pixel, and two for overshoot and sign.
const (
	fractionBits = 22
	one          = 1 << fractionBits
)

// radius is the distance beyond which the kernel is 0.
func (f Filter) radius() float64 {
	switch f {
	case Bilinear:
		return 1
	case Bicubic:
		return 2
	}
	panic(fmt.Sprintf("picture: unknown filter %d", f))
}

func (f Filter) kernel(x float64) float64 {
	switch x = math.Abs(x); {
	case x >= f.radius():
		return 0
	case f == Bilinear:
		return 1 - x
	case x < 1:
		return float64((float64(1.5*x)-2.5)*x*x) + 1
	}
	return (float64((float64((x-5)*x)+8)*x) - 4) * -0.5
}

// A window is the run of source pixels that make one new pixel, and their weights.
type window struct {
	position int // of the new pixel
	start    int
	weights  []int32
}

func (w window) end() int { return w.start + len(w.weights) }

// windows returns those of the new pixels in [from, to), when an axis goes from oldSize pixels
// to newSize, after being mirrored if so asked. Their starts and their ends never decrease.
func (f Filter) windows(oldSize, newSize, from, to int, mirror bool) []window {
	scale := float64(oldSize) / float64(newSize)
	stretch := max(scale, 1)
	radius := float64(f.radius() * stretch)
	windows := make([]window, 0, to-from)
	var exact []float64
	for i := from; i < to; i++ {
		centre := float64((float64(i) + 0.5) * scale)
		start, end := max(int(centre-radius+0.5), 0), min(int(centre+radius+0.5), oldSize)
		if oldSize == newSize {
			start, end = i, i+1 // the other weights are 0
		}
		exact = exact[:0]
		sum := 0.0
		for j := start; j < end; j++ {
			weight := float64(f.kernel(float64((float64(j) - centre + 0.5) * (1 / stretch))))
			exact = append(exact, weight)
			sum += weight
		}
		weights := make([]int32, len(exact))
		for j, weight := range exact {
			weights[j] = int32(math.Round(weight / sum * one))
		}
		if mirror {
			start = oldSize - end
			slices.Reverse(weights)
		}
		windows = append(windows, window{i, start, weights})
	}
	if mirror {
		slices.Reverse(windows)
	}
	return windows
}
