package metric

import (
	"bytes"
	"context"
	"testing"
	"time"

	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
)

// expiring is a penalty that ends a fit as a deadline would, whenever expired says so.
type expiring struct {
	uer.None[float32]
	expired func() bool
}

func (e expiring) OnOutputs(_, _ *mat.Dense[float32], _ float64) (float64, error) {
	if e.expired() {
		return 0, context.DeadlineExceeded
	}
	return 0, nil
}

func saved(t *testing.T, model *dml.Model) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := model.Write(&file); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestASearchThatRunsOutOfTimeKeepsTheCheckedFit(t *testing.T) {
	table, fit := rings(1), quick
	fit.Penalty = uer.None[float32]{}
	want, err := dml.FitTable(t.Context(), table, fit)
	if err != nil {
		t.Fatal(err)
	}
	if want.Settings().Loss == dml.NCA {
		t.Fatal("the check kept the defaults, so this test would show nothing")
	}
	for _, finished := range []int{0, 1} { // This many trials finish before the next runs out of time.
		fitted, ended := false, 0
		fit.Penalty = expiring{expired: func() bool { return fitted && ended == finished }}
		fit.Progress = func(p dml.Progress) { fitted = fitted || p.Step == p.Steps }
		r := mustTune(t, table, Options{Fit: fit, Trials: 2, Budget: time.Hour, Progress: func(tune.Trial) { ended++ }})
		if r.Trials[finished].Status != tune.OutOfTime || !r.TimedOut {
			t.Errorf("after %d trials: %+v", finished, r)
		}
		if !bytes.Equal(saved(t, r.Model), saved(t, want)) {
			t.Errorf("after %d trials the model has %+v, want %+v", finished, r.Model.Settings(), want.Settings())
		}
	}
}

func TestAnAmpleBudgetChangesNothing(t *testing.T) {
	opts := Options{Fit: quick, Trials: 3}
	want := mustTune(t, rings(1), opts)
	opts.Budget = time.Hour
	got := mustTune(t, rings(1), opts)
	if got.Best != want.Best || got.TimedOut || !bytes.Equal(saved(t, got.Model), saved(t, want.Model)) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
