package compat

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/baseline"
	"github.com/evenness/evenness/dml/collection"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/dml/retrieval/gallery"
	"github.com/evenness/evenness/eig"
	"github.com/evenness/evenness/lstm"
	"github.com/evenness/evenness/lstm/lm"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/pgd"
	"github.com/evenness/evenness/uer/rival"
	"github.com/evenness/evenness/uer/train"
)

// faultNames lists, for each fault, every exported error that stands for it.
var faultNames = map[string][]error{
	"not finite": {
		mat.ErrNotFinite, eig.ErrNotFinite, uer.ErrNotFinite, feature.ErrNotFinite,
		modelfile.ErrNotFinite, retrieval.ErrNotFinite, dml.ErrNotFinite,
	},
	"data":     {dml.ErrData, lstm.ErrData},
	"options":  {train.ErrOptions, dml.ErrOptions, lstm.ErrOptions},
	"diverged": {pgd.ErrDiverged, train.ErrDiverged, dml.ErrDiverged, lstm.ErrDiverged},
	"damaged":  {modelfile.ErrDamaged, collection.ErrDamaged},
	"version":  {modelfile.ErrVersion, collection.ErrVersion},
	"mismatch": {gallery.ErrMismatch, collection.ErrMismatch},
}

func TestAFaultIsTheSameErrorInEveryPackage(t *testing.T) {
	// expect checks that err matches every name of the given faults, and no other.
	expect := func(call string, err error, faults ...string) {
		t.Helper()
		for fault, names := range faultNames {
			for i, name := range names {
				if got := errors.Is(err, name); got != slices.Contains(faults, fault) {
					t.Errorf("%s: errors.Is gives %v for name %d of %q; the error is: %v", call, got, i, fault, err)
				}
			}
		}
	}
	inf := float32(math.Inf(1))
	column := func(values ...float32) *mat.Dense[float32] { return mat.FromSlice(len(values), 1, values) }
	labelled := func(x *mat.Dense[float32]) *data.Table {
		return &data.Table{Numbers: x, Labels: []string{"a", "a", "b", "b"}}
	}
	good, infinite := labelled(column(1, 4, 2, 7)), labelled(column(1, 2, inf, 7))
	model := must(dml.Load(savedFiles("metric-numbers")[0]))
	classify := func(series []lstm.Series[float32], opts lstm.Options[float32]) error {
		_, _, err := lstm.TrainClassifier(ctx, series, nil, lstm.ClassifierOptions[float32]{Hidden: 2, Training: opts})
		return err
	}

	nan := mat.FromSlice(1, 1, []float64{math.NaN()})
	_, _, err := eig.Sym(nan)
	expect("eig.Sym", err, "not finite")
	expect("mat.Cholesky", mat.Cholesky(mat.New[float64](1, 1), nan), "not finite")
	expect("uer.Diagnose", errorOf(uer.Diagnose(column(1, inf))), "not finite")
	expect("Model.Embed", errorOf(model.Embed([]float32{3e38, -3e38})), "not finite")
	file := modelfile.New("test")
	modelfile.SetFloats(file, "weight", []float32{inf}, 1)
	expect("File.Write", file.Write(io.Discard), "not finite")

	// Such a value in the caller's rows is a fault of the data too.
	vectors := must(collection.Open("", collection.Options{Width: 1}))
	defer vectors.Close()
	infiniteSeries := []lstm.Series[float32]{series[0], {Steps: column(inf), Class: 1}}
	for call, err := range map[string]error{
		"feature.Fit":          errorOf(feature.Fit(infinite, feature.Options{})),
		"dml.FitTable":         errorOf(dml.FitTable(ctx, infinite, dml.Options{})),
		"dml.Fit":              errorOf(dml.Fit(ctx, data.Dense(infinite.Numbers), good.Similarity(), dml.Options{})),
		"retrieval.NewIndex":   errorOf(retrieval.NewIndex(infinite.Numbers)),
		"Collection.Put":       vectors.Put(ctx, collection.Item{ID: "a", Vector: []float32{inf}}),
		"lstm.TrainClassifier": classify(infiniteSeries, lstm.Options[float32]{}),
	} {
		expect(call+" of an infinity", err, "not finite", "data")
	}

	empty := &data.Table{Numbers: mat.New[float32](0, 1)}
	expect("feature.Fit of no rows", errorOf(feature.Fit(empty, feature.Options{})), "data")
	expect("dml.FitTable of no rows", errorOf(dml.FitTable(ctx, empty, dml.Options{})), "data")
	expect("lstm.TrainClassifier of no series", classify(nil, lstm.Options[float32]{}), "data")
	expect("lm.NewText", errorOf(lm.NewText("")), "data")

	expect("feature.Options", errorOf(feature.Fit(good, feature.Options{Vocabulary: -1})), "options")
	expect("dml.Options", errorOf(dml.FitTable(ctx, good, dml.Options{Loss: "unheard of"})), "options")
	expect("lstm.Options", classify(series, lstm.Options[float32]{Epochs: -1}), "options")
	expect("collection.Options", errorOf(collection.Open("", collection.Options{Width: -1})), "options")
	expect("baseline.ByName", errorOf(baseline.ByName("unheard of")), "options")
	expect("rival.ByName", errorOf(rival.ByName[float32]("unheard of")), "options")

	reckless := lstm.Options[float32]{Rate: 1e38, Epochs: 5}
	reckless.Optimizer.Penalty = uer.Uniform[float32]{}
	expect("lstm.TrainClassifier at a huge rate", classify(series, reckless), "diverged")
	_, err = dml.FitTable(ctx, good, dml.Options{Paper: true, Rate: 1e30})
	expect("dml.FitTable at a huge rate", err, "diverged")

	saved := must(os.ReadFile(savedFiles("metric-numbers")[0]))
	expect("dml.Read of a file cut short", errorOf(dml.Read(bytes.NewReader(saved[:len(saved)-1]))), "damaged")
	// A change to the version also breaks the checksum, so either may be the fault.
	newer := bytes.Replace(saved, []byte(`"format_version":"1"`), []byte(`"format_version":"9"`), 1)
	expect("dml.Read of a newer format", errorOf(dml.Read(bytes.NewReader(newer))), "version", "damaged")

	dir := t.TempDir()
	check(must(collection.Open(dir, collection.Options{Width: 1, AllowUnlocked: true})).Close())
	open := func(model *dml.Model) error {
		return errorOf(collection.Open(dir, collection.Options{Model: model, AllowUnlocked: true}))
	}
	expect("collection.Open with a model", open(model), "mismatch")
	_, err = gallery.Load(ctx, collectionPath(1, "embeddings.npy"),
		must(dml.Load(savedFiles("metric-mixed-blended")[0])), gallery.Options{Rows: good})
	expect("gallery.Load with other rows", err, "mismatch")

	// A collection's header has its version at byte 8, and its checksum at byte 20.
	path := filepath.Join(dir, "collection.data")
	journal := must(os.ReadFile(path))
	binary.LittleEndian.PutUint32(journal[8:], collection.Version+1)
	check(os.WriteFile(path, journal, 0o666))
	expect("collection.Open of a bad header", open(nil), "damaged")
	binary.LittleEndian.PutUint32(journal[20:], crc32.Checksum(journal[:20], crc32.MakeTable(crc32.Castagnoli)))
	check(os.WriteFile(path, journal, 0o666))
	expect("collection.Open of a newer format", open(nil), "version")
}

func errorOf[T any](_ T, err error) error { return err }
