package transformer

// This file brings an image to the size that the network takes, as preprocessor_config.json says to.

import (
	"cmp"
	"encoding/json"
	"fmt"
	"image"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/picture"
)

const preprocessorFile = "preprocessor_config.json"

// maxAspect is the most times that an image's longer side may be its shorter one.
const maxAspect = 1 << 16

type imageReader struct {
	size   extent      // what the image is resized to
	crop   image.Point // the size of its middle part, which is kept
	filter picture.Filter

	factor          float64
	mean, deviation []float64
}

// An extent is a height and a width, or else the length of the shorter side.
type extent struct {
	Height, Width int
	Shortest      int `json:"shortest_edge"`
	plain         int // a number alone, whose meaning depends on the processor
}

func (s *extent) UnmarshalJSON(text []byte) error {
	type fields extent
	*s = extent{}
	if json.Unmarshal(text, &s.plain) == nil {
		return nil
	}
	return json.Unmarshal(text, (*fields)(s))
}

func readImage(f *folder, c *config) (*imageReader, error) {
	file := struct {
		Processor string    `json:"image_processor_type"`
		Resize    bool      `json:"do_resize"`
		Size      extent    `json:"size"`
		Filter    *int      `json:"resample"`
		Crop      *bool     `json:"do_center_crop"`
		CropSize  extent    `json:"crop_size"`
		Rescale   bool      `json:"do_rescale"`
		Factor    float64   `json:"rescale_factor"`
		Normalize bool      `json:"do_normalize"`
		Mean      []float64 `json:"image_mean"`
		Deviation []float64 `json:"image_std"`
	}{Resize: true, Rescale: true, Factor: 1.0 / 255, Normalize: true}
	if err := f.decode(preprocessorFile, &file); err != nil {
		return nil, err
	}
	r := &imageReader{size: file.Size, factor: file.Factor, mean: file.Mean, deviation: file.Deviation}
	const bilinear, bicubic = 2, 3 // as Pillow numbers them
	filter := bilinear
	usual := map[string]string{"vit": "ViTImageProcessor", "dinov2": "BitImageProcessor"}
	switch cmp.Or(file.Processor, usual[c.Type]) {
	case "ViTImageProcessor", "ViTImageProcessorFast", "ViTFeatureExtractor":
		r.size.Height, r.size.Width = cmp.Or(r.size.Height, r.size.plain), cmp.Or(r.size.Width, r.size.plain)
		r.crop = image.Pt(r.size.Width, r.size.Height)
	case "BitImageProcessor", "BitImageProcessorFast":
		r.size.Shortest, filter = cmp.Or(r.size.Shortest, r.size.plain), bicubic
		r.crop = image.Pt(r.size.Width, r.size.Height)
		if s := file.CropSize; file.Crop == nil || *file.Crop {
			r.crop = image.Pt(cmp.Or(s.Width, s.plain), cmp.Or(s.Height, s.plain))
		}
	default:
		return nil, unsupported("its image processor is %.40q, and must be ViT's or BiT's", file.Processor)
	}
	var known bool
	filters := map[int]picture.Filter{bilinear: picture.Bilinear, bicubic: picture.Bicubic}
	r.filter, known = filters[*cmp.Or(file.Filter, &filter)]
	if !known || !file.Resize {
		return nil, unsupported("its images are not resized by the bilinear or the bicubic filter")
	}
	if !file.Rescale {
		r.factor = 1
	}
	if !file.Normalize {
		r.mean, r.deviation = []float64{0, 0, 0}, []float64{1, 1, 1}
	}
	return r, r.check(c)
}

func (r *imageReader) check(c *config) error {
	smallest := image.Pt(cmp.Or(r.size.Shortest, r.size.Width), cmp.Or(r.size.Shortest, r.size.Height))
	switch {
	case len(r.mean) != channels || len(r.deviation) != channels || slices.Min(r.deviation) <= 0:
		return fmt.Errorf("%s: %w: it must give a mean and a deviation for each of three colours",
			preprocessorFile, data.ErrFormat)
	case min(r.crop.X, r.crop.Y) < c.Patch || r.crop.X > smallest.X || r.crop.Y > smallest.Y,
		c.Type == "vit" && r.crop != image.Pt(c.ImageSize, c.ImageSize):
		return unsupported("its images do not all come to a size that its network takes")
	case max(smallest.X, smallest.Y) > 4096 || r.crop.X/c.Patch*(r.crop.Y/c.Patch) >= maxTokens:
		return fmt.Errorf("%s: %w: an image may have 4096 pixels on a side, and %d patches",
			preprocessorFile, data.ErrLimit, maxTokens)
	}
	return nil
}

// standardize returns the network's input for a level of a colour.
func (r *imageReader) standardize(channel, level int) float64 {
	return (float64(level)*r.factor - r.mean[channel]) / r.deviation[channel]
}

func (r *imageReader) read(img image.Image) (sequence, error) {
	if img == nil || img.Bounds().Empty() {
		return sequence{}, fmt.Errorf("%w: the image has no pixels", data.ErrFormat)
	}
	from, to := img.Bounds().Size(), image.Pt(r.size.Width, r.size.Height)
	if shorter := min(from.X, from.Y); max(from.X, from.Y)/shorter > maxAspect {
		return sequence{}, fmt.Errorf("%w: one side of the image is over %d times the other", data.ErrLimit, maxAspect)
	} else if r.size.Shortest > 0 {
		scaled := func(side int) int { return int(int64(side) * int64(r.size.Shortest) / int64(shorter)) }
		to = image.Pt(scaled(from.X), scaled(from.Y))
	}
	middle := image.Rectangle{Max: r.crop}.Add(to.Sub(r.crop).Div(2))
	return sequence{pixels: picture.Resize(img, to.X, to.Y, middle, r.filter)}, nil
}
