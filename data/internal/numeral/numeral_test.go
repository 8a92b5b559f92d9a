package numeral

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestNumbersAgreeWithStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		cell := strconv.FormatFloat(random.NormFloat64()*math.Pow10(random.IntN(12)-4), 'f', random.IntN(14), 64)
		want, _ := strconv.ParseFloat(cell, 64)
		if got, ok := Parse(cell, '.'); !ok || got != want {
			t.Fatalf("%s gives %v", cell, got)
		}
	}
	for _, cell := range []string{".", "-", "1.2.3", "0x10", "1_000", "1 2", "--1"} {
		if got, ok := Parse(cell, '.'); ok {
			t.Errorf("%q gives %v", cell, got)
		}
	}
}

func TestAmbiguous(t *testing.T) {
	for cell, want := range map[string]bool{
		"1.200": true, "-12,345": true, "+999.000": true,
		"0.200": false, "1234.567": false, "1.20": false, ".200": false, "-.200": false, "1.2e3": false,
		"x.200": false, "1.2.345": false,
	} {
		if Ambiguous(cell) != want {
			t.Errorf("%q: want %v", cell, want)
		}
	}
}
