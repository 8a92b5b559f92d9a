package layers

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/mat"
)

func TestSketchKeepsDistances(t *testing.T) {
	// Each row is less than the next in every feature, so without its signs a sketch would be eight times too long.
	const n, d, width = 50, 2000, 256
	rng, x := rand.New(rand.NewPCG(1, 2)), mat.New[float32](n, d)
	for i := 1; i < n; i++ {
		for j := range d {
			x.Set(i, j, x.At(i-1, j)+rng.Float32()*float32(rng.IntN(2)))
		}
	}
	sketch, byComponents := Sketch(d, width), mat.New[float32](n, width)
	mat.Mul(byComponents, x, sketch.Components())
	for _, b := range denseAndSparse(x) {
		z, squaredError := mat.New[float32](n, width), 0.0
		sketch.Encode(z, b)
		for i := 1; i < n; i++ {
			ratio := asm.SquaredDistance(z.Row(i), z.Row(i-1)) / asm.SquaredDistance(x.Row(i), x.Row(i-1))
			squaredError += float64((ratio-1)*(ratio-1)) / (n - 1)
		}
		if got, want := math.Sqrt(squaredError), math.Sqrt(2.0/width); !(got < 1.3*want) {
			t.Errorf("sparse %v: squared distances are off by %v, want about %v", b.IsSparse, got, want)
		}
		mat.AddScaled(z, -1, byComponents)
		if !(mat.SumSquares(z) < 1e-10*mat.SumSquares(byComponents)) {
			t.Errorf("sparse %v: the sketch is not the product with its components", b.IsSparse)
		}
	}
}

func TestAWideSketchIsTheIdentity(t *testing.T) {
	if got := Sketch(9, 9).Components().Data(); !slices.Equal(got, mat.Identity[float32](9).Data()) {
		t.Errorf("got %v", got)
	}
}

// A model's file does not hold the signs, so they must be the same in every release.
func TestSketchSignsNeverChange(t *testing.T) {
	var got []byte
	for _, sign := range Sketch(48, 1).Components().Data() {
		got = append(got, "- +"[int(sign)+1])
	}
	if want := "++-++-----++--+++++++--------+------+--+--++--++"; string(got) != want {
		t.Errorf("the signs are %s, want %s", got, want)
	}
}
