package lstm_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/lstm"
)

func TestDiagnoseStoredLayers(t *testing.T) {
	config, file := lstm.Config{Inputs: 5, Hidden: 4, Layers: 1}, modelfile.New("test")
	random := lstm.NewLayer(config, make([]float32, config.Size()), nil)
	random.Init(rand.New(rand.NewPCG(1, 2)))
	random.Store(file, "random.")
	lstm.NewLayer(config, make([]float32, config.Size()), nil).Store(file, "zero.")

	layers, err := lstm.StoredLayers(file)
	if err != nil || len(layers) != 2 {
		t.Fatalf("got %v, %v", layers, err)
	}
	alone, err := lstm.Diagnose(random)
	if err != nil || !(alone.EffectiveRank > 1 && alone.EffectiveRank < 4) {
		t.Fatalf("got %+v, %v", alone, err)
	}
	// Every figure of the zero layer is 0, so it halves the mean.
	both, err := lstm.Diagnose(layers["random."], layers["zero."])
	if err != nil || math.Abs(2*both.EffectiveRank-alone.EffectiveRank) > 1e-12 {
		t.Errorf("got %+v, %v; want half of %+v", both, err, alone)
	}
}
