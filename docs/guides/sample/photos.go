package main

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"math"
)

// photos draws pictures of three products, in any colour and on any background.
func photos(s *set) {
	products := []struct {
		name   string
		covers func(x, y float64) bool // around its middle, in units of its size
	}{
		{"ball", func(x, y float64) bool { return math.Hypot(x, y) < 1 }},
		{"box", func(x, y float64) bool { return max(math.Abs(x), math.Abs(y)) < 0.9 }},
		{"cone", func(x, y float64) bool { return y < 1 && 2*math.Abs(x) < y+1 }},
	}
	const side = 96
	colour := func(least int) color.Color {
		return color.RGBA{uint8(least + s.IntN(110)), uint8(least + s.IntN(110)), uint8(least + s.IntN(110)), 255}
	}
	draw := func(path string, covers func(x, y float64) bool) {
		img, paint, background := image.NewRGBA(image.Rect(0, 0, side, side)), colour(20), colour(145)
		middleX, middleY, size := 38+20*s.Float64(), 38+20*s.Float64(), 18+14*s.Float64()
		for i := range side * side {
			x, y := i%side, i/side
			img.Set(x, y, background)
			if covers((float64(x)-middleX)/size, (float64(y)-middleY)/size) {
				img.Set(x, y, paint)
			}
		}
		var file bytes.Buffer
		_ = jpeg.Encode(&file, img, nil) // Writing to memory cannot fail.
		s.files[path] = file.Bytes()
	}
	for _, p := range products {
		for i := 1; i <= 5; i++ {
			draw(fmt.Sprintf("photos/%s/%d.jpg", p.name, i), p.covers)
		}
		for i := 1; i <= 3; i++ {
			draw(fmt.Sprintf("photos-test/%s/%d.jpg", p.name, i), p.covers)
		}
	}
	draw("new.jpg", products[2].covers)
}
