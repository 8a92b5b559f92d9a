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
