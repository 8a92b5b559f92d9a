package lsm_test

import (
	"bytes"
	"errors"
	"runtime"
	"slices"
	"testing"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/uer"
	_ "github.com/evenness/evenness/uer/lsm/autoencoder"
	_ "github.com/evenness/evenness/uer/lsm/ensemble"
	"github.com/evenness/evenness/uer/lsm/internal/fixture"
	"github.com/evenness/evenness/uer/lsm/internal/latent"
	_ "github.com/evenness/evenness/uer/lsm/rbm"
	"github.com/evenness/evenness/uer/lsm/topic"
	"github.com/evenness/evenness/uer/network"
	"github.com/evenness/evenness/uer/rival"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func saved(model *dml.Model) []byte {
	var file bytes.Buffer
	return must(&file, model.Write(&file)).Bytes()
}

func TestEachFamilyLearnsSavesAndEmbeds(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	test := fixture.Documents(80, 2)
	for _, family := range network.Families() {
		train := fixture.Documents(200, 1)
		if !family.Needs().Labels {
			train.Labels = nil
		}
		opts := dml.Options{Family: family, Components: 6, Steps: 150, Batch: 32}
		runtime.GOMAXPROCS(1)
		model := must(dml.FitTable(t.Context(), train, opts))
		runtime.GOMAXPROCS(8)
		if !bytes.Equal(saved(model), saved(must(dml.FitTable(t.Context(), train, opts)))) {
			t.Errorf("%s: eight threads give another file than one", family.Name())
		}
		loaded := must(dml.Read(bytes.NewReader(saved(model))))
		z := must(loaded.EmbedTable(t.Context(), test))
		one := must(model.EmbedText(test.Text(3)))
		if asm.SquaredDistance(one, z.Row(3)) > 1e-8 || loaded.Kind() != family.Name() {
			t.Errorf("%s: a text gives %v, and after loading a %s, %v", family.Name(), one, loaded.Kind(), z.Row(3))
		}
		report := must(retrieval.Evaluate(t.Context(), retrieval.Set{Rows: data.Dense(z), Labels: test.LabelSets()},
			nil, retrieval.Options{}))
		if report.All.Precision < 0.97 {
			t.Errorf("%s: precision %v", family.Name(), report.All.Precision)
		}
	}
}

func TestEveryPenaltyActsOnEveryFamily(t *testing.T) {
	train := fixture.Documents(40, 1)
	for _, family := range network.Families() {
		fit := func(penalty uer.Penalty[float32], lambda float64) *dml.Model {
			return must(dml.FitTable(t.Context(), train, dml.Options{
				Family: family, Components: 3, Steps: 12, Penalty: penalty, Lambda: lambda,
			}))
		}
		plain := fit(uer.None[float32]{}, 0).Components()
		for _, name := range rival.Names() {
			if name == "entropy" && family == (topic.Family{}) {
				_, err := dml.FitTable(t.Context(), train, dml.Options{Family: family, Penalty: uer.Entropy[float32]{}})
				if !errors.Is(err, dml.ErrOptions) {
					t.Errorf("topics under a constraint that they cannot meet: error %v", err)
				}
				continue
			}
			same := slices.Equal(fit(must(rival.ByName[float32](name)), 0.1).Components().Data(), plain.Data())
			if same != (name == "none") {
				t.Errorf("%s with %s: the weights are those of no penalty: %v", family.Name(), name, same)
			}
		}
	}
}

func TestUERLowersItsFigure(t *testing.T) {
	for _, family := range network.Families() {
		figure := func(penalty uer.Penalty[float32]) float64 {
			opts := dml.Options{Family: family, Components: 8, Steps: 150, Batch: 32, Penalty: penalty}
			return must(uer.Diagnose(must(dml.FitTable(t.Context(), fixture.Documents(100, 1), opts)).Components())).UER
		}
		if with, without := figure(nil), figure(uer.None[float32]{}); with >= without {
			t.Errorf("%s: R is %v with the penalty and %v without", family.Name(), with, without)
		}
	}
}

func TestNegativeFeaturesAreRefused(t *testing.T) {
	x := latent.NewParameters[float32](9, 3)
	x.Randomize(1, 1)
	_, err := dml.Fit(t.Context(), data.Dense(x.W), nil, dml.Options{Family: topic.Family{}})
	if !errors.Is(err, dml.ErrData) {
		t.Errorf("error %v", err)
	}
}

func TestRareAndGreatest(t *testing.T) {
	values := []float64{1, 3, 0, 4, 2, 3}
	if got := latent.Rare(values); !slices.Equal(got, []bool{true, false, false, false, true, false}) {
		t.Errorf("Rare gives %v", got)
	}
	if got := latent.Greatest(values, 3); !slices.Equal(got, []int{3, 1, 5}) {
		t.Errorf("Greatest gives %v", got)
	}
}
