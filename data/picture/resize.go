package picture

// This file resizes an image in two passes, one along each axis. Each pass rounds to bytes,
// so their order matters. The stored rows are read once, from the top, whichever way the image
// is turned: turning it only mirrors the weights, and swaps the passes.

import (
	"fmt"
	"image"
)

// Resize converts img to RGB, scales it to width × height, and returns the part of that which
// lies in crop. For the same source pixels, the result is to the byte that of Pillow's
//
//	img.convert("RGB").resize((width, height), filter).crop(crop)
//
// So alpha is dropped, and any part of crop outside the scaled image is black. Unlike in
// Pillow, 16-bit grey is scaled, not clipped. The result is opaque, and its bounds start at (0, 0).
//
// Only the crop is computed, and only a few rows are held at a time.
// Resize panics if the image, the new size or the crop is empty.
func Resize(img image.Image, width, height int, crop image.Rectangle, filter Filter) *image.RGBA {
	old := img.Bounds().Size()
	if img.Bounds().Empty() || width <= 0 || height <= 0 || crop.Empty() {
		panic(fmt.Sprintf("picture: cannot resize %d×%d pixels to %d×%d and crop %v: one of them is empty",
			old.X, old.Y, width, height, crop))
	}
	result := image.NewRGBA(image.Rectangle{Max: crop.Size()})
	for i := 3; i < len(result.Pix); i += 4 {
		result.Pix[i] = 255
	}
	inside := crop.Intersect(image.Rect(0, 0, width, height))
	if inside.Empty() {
		return result
	}

	view, ok := img.(oriented)
	if !ok {
		view = oriented{stored: img}
	}
	bounds := view.stored.Bounds()
	size, from, to := view.swap(image.Pt(width, height)), view.swap(inside.Min), view.swap(inside.Max)
	across := filter.windows(bounds.Dx(), size.X, from.X, to.X, view.mirrorX)
	down := filter.windows(bounds.Dy(), size.Y, from.Y, to.Y, view.mirrorY)

	left := across[0].start
	wide, narrow := make([]rgb, across[len(across)-1].end()-left), make([]rgb, len(across))
	reader := rowsOf(view.stored)
	read := func(y int) []rgb {
		reader(wide, bounds.Min.X+left, bounds.Min.Y+y)
		return wide
	}
	write := func(y int, row []rgb) {
		for i := range row {
			p := view.swap(image.Pt(across[i].position, y)).Sub(crop.Min)
			*(*rgb)(result.Pix[result.PixOffset(p.X, p.Y):]) = row[i]
		}
	}

	// Pillow scales the width first, unless it is shortening a very tall image.
	heightFirst := int64(old.Y) > 100*int64(old.X) && height < old.Y
	if heightFirst == view.transpose {
		resampleColumns(down, len(narrow), func(y int) []rgb { return resampleRow(narrow, read(y), across) }, write)
	} else {
		resampleColumns(down, len(wide), read, func(y int, row []rgb) { write(y, resampleRow(narrow, row, across)) })
	}
	return result
}

// resampleRow fills and returns dst. The first pixel of src is the first window's.
func resampleRow(dst, src []rgb, windows []window) []rgb {
	for i, w := range windows {
		var r, g, b int32
		pixels := src[w.start-windows[0].start:][:len(w.weights)]
		for j, weight := range w.weights {
			p := &pixels[j]
			r += weight * int32(p[0])
			g += weight * int32(p[1])
			b += weight * int32(p[2])
		}
		dst[i].setRounded(r, g, b)
	}
	return dst
}

// resampleColumns reads each row that the windows cover, adds it to the sums of the
// windows that it is in, and writes each new row as soon as it is complete.
func resampleColumns(windows []window, width int, read func(y int) []rgb, write func(y int, row []rgb)) {
	var open, spare [][][3]int32 // the sums of the first few windows, and cleared sums for reuse
	finished := make([]rgb, width)
	for y := windows[0].start; len(windows) > 0; y++ {
		for len(open) < len(windows) && windows[len(open)].start <= y {
			if len(spare) == 0 {
				spare = append(spare, make([][3]int32, width))
			}
			open, spare = append(open, spare[len(spare)-1]), spare[:len(spare)-1]
		}
		row := read(y)
		for i, sums := range open {
			addRow(sums, row, windows[i].weights[y-windows[i].start])
		}
		for len(open) > 0 && windows[0].end() == y+1 {
			for x, sum := range open[0] {
				finished[x].setRounded(sum[0], sum[1], sum[2])
			}
			write(windows[0].position, finished)
			clear(open[0])
			spare, open, windows = append(spare, open[0]), open[1:], windows[1:]
		}
	}
}

func addRow(sums [][3]int32, row []rgb, weight int32) {
	row = row[:len(sums)]
	for x := range sums {
		sum, p := &sums[x], &row[x]
		sum[0] += weight * int32(p[0])
		sum[1] += weight * int32(p[1])
		sum[2] += weight * int32(p[2])
	}
}

// setRounded sets p from sums in fixed point.
func (p *rgb) setRounded(r, g, b int32) {
	p[0], p[1], p[2] = clamp((r+one/2)>>fractionBits), clamp((g+one/2)>>fractionBits), clamp((b+one/2)>>fractionBits)
}
