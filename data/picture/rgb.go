package picture

// This file converts any image to RGB, a row at a time.

import (
	"image"
	"image/color"
)

type rgb [3]uint8

// A rowReader fills row with the pixels from (x, y) rightwards.
type rowReader func(row []rgb, x, y int)

// rowsOf returns a reader for img. Like Pillow's convert("RGB"), it drops the alpha channel.
// A sample of 16 bits gives its high byte.
func rowsOf(img image.Image) rowReader {
	switch img := img.(type) {
	case *image.YCbCr:
		return ycbcrRows(img)
	case *image.NYCbCrA:
		return ycbcrRows(&img.YCbCr)
	case *image.Gray:
		return sampleRows(img.Pix, img.PixOffset, 1, 0)
	case *image.Gray16:
		return sampleRows(img.Pix, img.PixOffset, 2, 0)
	case *image.NRGBA:
		return sampleRows(img.Pix, img.PixOffset, 4, 1)
	case *image.NRGBA64:
		return sampleRows(img.Pix, img.PixOffset, 8, 2)
	case *image.RGBA: // its colours are multiplied by alpha
		if img.Opaque() {
			return sampleRows(img.Pix, img.PixOffset, 4, 1)
		}
	case *image.RGBA64:
		if img.Opaque() {
			return sampleRows(img.Pix, img.PixOffset, 8, 2)
		}
	case *image.Paletted:
		return paletteRows(img)
	case *image.CMYK:
		return func(row []rgb, x, y int) {
			for i := range row {
				row[i] = fromCMYK(img.CMYKAt(x+i, y))
			}
		}
	}
	return func(row []rgb, x, y int) {
		for i := range row {
			row[i] = fromColor(img.At(x+i, y))
		}
	}
}

// sampleRows reads pixels that lie pixelStep bytes apart, and whose channels lie channelStep apart.
func sampleRows(samples []uint8, offset func(x, y int) int, pixelStep, channelStep int) rowReader {
	return func(row []rgb, x, y int) {
		at := offset(x, y)
		for i := range row {
			p := &row[i]
			p[0], p[1], p[2] = samples[at], samples[at+channelStep], samples[at+2*channelStep]
			at += pixelStep
		}
	}
}

func paletteRows(img *image.Paletted) rowReader {
	var palette [256]rgb
	for i := range min(len(img.Palette), len(palette)) {
		palette[i] = fromColor(img.Palette[i])
	}
	return func(row []rgb, x, y int) {
		for i, index := range img.Pix[img.PixOffset(x, y):][:len(row)] {
			row[i] = palette[index]
		}
	}
}

func fromColor(c color.Color) rgb {
	switch c := c.(type) {
	case color.CMYK:
		return fromCMYK(c)
	case color.NRGBA64:
		return rgb{uint8(c.R >> 8), uint8(c.G >> 8), uint8(c.B >> 8)}
	}
	plain := color.NRGBAModel.Convert(c).(color.NRGBA)
	return rgb{plain.R, plain.G, plain.B}
}

// fromCMYK gives each channel (1 − ink)(1 − black), rounded.
func fromCMYK(c color.CMYK) rgb {
	white := 255 - int(c.K)
	channel := func(ink uint8) uint8 { return uint8(white - (int(ink)*white+127)/255) }
	return rgb{channel(c.C), channel(c.M), channel(c.Y)}
}

// ycbcrRows converts a JPEG's pixels as libjpeg-turbo does. Where chroma is stored at half
// the resolution, a pixel takes 3/4 of the nearest sample and 1/4 of the next nearest, along
// each halved axis ("fancy upsampling"). Rounding alternates between pixels, to avoid a bias.
func ycbcrRows(img *image.YCbCr) rowReader {
	bounds := img.Rect
	first, last := bounds.Min, bounds.Max.Sub(image.Pt(1, 1))
	samples := img.COffset(last.X, first.Y) + 1 // in a row of chroma

	var halfX, halfY int // 1 along an axis that is halved
	var rounding [2]int32
	switch ratio := img.SubsampleRatio; {
	case first.X < 0 || first.Y < 0: // package image pairs these pixels unevenly
		return nearestChromaRows(img)
	case ratio == image.YCbCrSubsampleRatio444:
	case ratio == image.YCbCrSubsampleRatio440:
		halfY = 1
	case ratio == image.YCbCrSubsampleRatio422 && samples > 2:
		halfX, rounding = 1, [2]int32{4, 8}
	case ratio == image.YCbCrSubsampleRatio420 && samples > 2:
		halfX, halfY, rounding = 1, 1, [2]int32{8, 7}
	default:
		return nearestChromaRows(img)
	}

	// These hold four times the chroma of the current row, with the end samples repeated.
	blue, red := make([]int32, samples+2), make([]int32, samples+2)
	return func(row []rgb, x, y int) {
		near := img.COffset(first.X, y)
		far := img.COffset(first.X, min(max(y+halfY*(y&1*4-2), first.Y), last.Y))
		blendRows(blue, img.Cb[near:], img.Cb[far:])
		blendRows(red, img.Cr[near:], img.Cr[far:])
		round := rounding
		if halfX == 0 {
			round[0] = int32(4 + y&1*4)
			round[1] = round[0]
		}
		origin := first.X>>halfX - 1
		for i, luma := range img.Y[img.YOffset(x, y):][:len(row)] {
			odd := (x + i) & 1
			near := (x+i)>>(halfX&1) - origin
			far := near + halfX*(2*odd-1)
			row[i].setYCbCr(int32(luma),
				(3*blue[near]+blue[far]+round[odd])>>4-128, (3*red[near]+red[far]+round[odd])>>4-128)
		}
	}
}

// blendRows sets all but the ends of sums to 3·near + far, and each end to its neighbour.
func blendRows(sums []int32, near, far []uint8) {
	inner := sums[1 : len(sums)-1]
	near, far = near[:len(inner)], far[:len(inner)]
	for i := range inner {
		inner[i] = 3*int32(near[i]) + int32(far[i])
	}
	sums[0], sums[len(sums)-1] = inner[0], inner[len(inner)-1]
}

func nearestChromaRows(img *image.YCbCr) rowReader {
	return func(row []rgb, x, y int) {
		for i := range row {
			c := img.YCbCrAt(x+i, y)
			row[i].setYCbCr(int32(c.Y), int32(c.Cb)-128, int32(c.Cr)-128)
		}
	}
}

// setYCbCr applies JFIF's matrix, scaled by 2¹⁶, to chroma that is centred on 0.
func (p *rgb) setYCbCr(y, cb, cr int32) {
	y = y<<16 + 1<<15
	p[0], p[1], p[2] = clamp((y+91881*cr)>>16), clamp((y-22554*cb-46802*cr)>>16), clamp((y+116130*cb)>>16)
}

func clamp(v int32) uint8 { return uint8(min(max(v, 0), 255)) }
