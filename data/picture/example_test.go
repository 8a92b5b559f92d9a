package picture_test

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"log"

	"github.com/evenness/evenness/data/picture"
)

// Scale a picture so that its shorter side has 256 pixels, and keep the middle 224 × 224.
func Example() {
	var file bytes.Buffer
	png.Encode(&file, image.NewGray(image.Rect(0, 0, 60, 40)))

	img, err := picture.Decode(&file)
	if err != nil {
		log.Fatal(err)
	}
	middle := image.Rect(0, 0, 224, 224).Add(image.Pt((384-224)/2, (256-224)/2))
	fmt.Println(picture.Resize(img, 384, 256, middle, picture.Bicubic).Bounds())
	// Output: (0,0)-(224,224)
}
