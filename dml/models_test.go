package dml_test

// This file tests the models among which a fit chooses: bins, a head, a hidden layer and a sketch.

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/collection"
	"github.com/evenness/evenness/mat"
)

// checkerboard returns rows spread evenly over a cube, whose class is the sign of two columns' product.
func checkerboard(n int, seed uint64) *data.Table {
	rng := rand.New(rand.NewPCG(seed, 5))
	t := &data.Table{Source: "checkerboard", Numbers: mat.New[float32](n, 3)}
	for i := range n {
		x, y := 2*rng.Float32()-1, 2*rng.Float32()-1
		copy(t.Numbers.Row(i), []float32{x, y, rng.Float32()})
		t.Labels = append(t.Labels, strconv.FormatBool(x*y > 0))
	}
	return t
}

func TestCheckChoosesANonlinearModelUnlessToldNotTo(t *testing.T) {
	slow(t)
	train, test, opts := checkerboard(400, 1), checkerboard(400, 2), dml.Options{Steps: 100, Batch: 48}
	model := mustFitChecked(t, train, opts)
	if got := accuracyOf(t, model, test); model.Settings().Hidden == 0 || got < 0.93 {
		t.Errorf("accuracy is %v with %+v", got, model.Settings())
	}

	opts.Hidden = dml.None
	model = mustFitChecked(t, train, opts)
	f, err := modelfile.Read(bytes.NewReader(saved(t, model)), "")
	if err != nil {
		t.Fatal(err)
	}
	weight, weightErr := modelfile.Floats[float32](f, "weight", model.Width(), 3)
	bias, biasErr := modelfile.Floats[float32](f, "bias", model.Width())
	if err := errors.Join(weightErr, biasErr); err != nil || model.Encoder() != nil {
		t.Fatalf("%v, with %+v", err, model.Settings())
	}
	z := mustEmbed(t, model, test)
	for i := range test.Len() {
		want := slices.Clone(bias)
		for c := range want {
			want[c] += asm.Dot(weight[3*c:][:3], test.Numbers.Row(i))
		}
		if model.Normalized() {
			asm.Normalize(want, want)
		}
		if asm.SquaredDistance(z.Row(i), want) > 1e-8*asm.Dot(want, want) {
			t.Fatalf("row %d is %v, and by the file's weight and bias %v", i, z.Row(i), want)
		}
	}
}

// bands returns rows whose class alternates along their first column. The second is constant.
func bands(n int, seed uint64) *data.Table {
	rng := rand.New(rand.NewPCG(seed, 6))
	t := &data.Table{Source: "bands", Numbers: mat.New[float32](n, 3)}
	for i := range n {
		band := rng.IntN(4)
		copy(t.Numbers.Row(i), []float32{float32(band) + 0.3*rng.Float32(), 7, rng.Float32()})
		t.Labels = append(t.Labels, strconv.Itoa(band%2))
	}
	return t
}

func TestBinsLetAHeadFollowAColumnUpAndDown(t *testing.T) {
	train, test := bands(200, 1), bands(200, 2)
	opts := dml.Options{Loss: dml.Softmax, Steps: 150, Batch: 32}
	straight := accuracyOf(t, mustFit(t, train, opts), test)
	opts.Bins = 8
	if binned := accuracyOf(t, mustFit(t, train, opts), test); straight > 0.85 || binned < 0.97 {
		t.Errorf("accuracy is %v without bins, and %v with them", straight, binned)
	}
}

// These checked models have between them bins, a head, a hidden layer, tags and a sketch.
func TestEveryKindOfModel(t *testing.T) {
	slow(t)
	for name, c := range map[string]struct {
		table *data.Table
		opts  dml.Options
	}{
		"bins":   {bands(60, 1), dml.Options{Bins: 8, Loss: dml.Softmax}},
		"deep":   {bands(60, 1), dml.Options{Bins: 8, Loss: dml.NCASoftmax, Hidden: 4}},
		"tags":   {tagged(60, 1), dml.Options{Bins: dml.None}},
		"sketch": {requests(45, 1, 0, 1, 2), dml.Options{Dropout: 0.3}},
	} {
		t.Run(name, func(t *testing.T) {
			c.opts.Steps, c.opts.Batch, c.opts.Lambda, c.opts.Temperature = 20, 32, 0.3, 0.15
			model := mustFitChecked(t, c.table, c.opts)
			if s := model.Settings(); name == "sketch" && s.Sketch == 0 || s.Bins != max(c.opts.Bins, 0) {
				t.Fatalf("the settings are %+v", s)
			}
			wantSameAfterSaving(t, model, c.table)
			wantOneRowLikeMany(t, model, c.table)
			wantMisshapenTensorsRefused(t, model)
		})
	}
}

func wantSameAfterSaving(t *testing.T, model *dml.Model, table *data.Table) {
	for _, model := range []*dml.Model{model, model.WithBlend(0), model.WithBlend(0.4), model.WithBlend(1)} {
		read, err := dml.Read(bytes.NewReader(saved(t, model)))
		if err != nil {
			t.Fatal(err)
		}
		opts := dml.ClassifyOptions{Top: 3, Reject: 0.1}
		want, _ := classify(t, model, table, opts)
		got, _ := classify(t, read, table, opts)
		if !reflect.DeepEqual(got, want) || !bytes.Equal(saved(t, read), saved(t, model)) ||
			!slices.Equal(mustEmbed(t, read, table).Data(), mustEmbed(t, model, table).Data()) {
			t.Errorf("it differs with %+v", model.Settings())
		}
	}
}

func wantOneRowLikeMany(t *testing.T, model *dml.Model, table *data.Table) {
	model = model.WithBlend(0.3)
	c, err := collection.Open("", collection.Options{Model: model})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	ids, err := c.PutTable(t.Context(), table, collection.TableOptions{})
	if err != nil {
		t.Fatal(err)
	}
	z := mustEmbed(t, model, table)
	for i := range 5 {
		var alone []float32
		query := collection.Query{K: 1}
		if table.Texts != nil {
			query.Text = table.Text(i)
			alone, err = model.EmbedText(query.Text)
		} else {
			query.Vector = table.Numbers.Row(i)
			alone, err = model.Embed(query.Vector)
		}
		if err != nil || asm.SquaredDistance(alone, z.Row(i)) > 1e-9*asm.Dot(alone, alone) {
			t.Fatalf("alone, row %d gives %v, %v; want %v", i, alone, err, z.Row(i))
		}
		if hits, err := c.Search(t.Context(), query); err != nil || hits[0].ID != ids[i] {
			t.Errorf("in a collection, row %d finds %+v, %v", i, hits, err)
		}
	}
}

// A tensor of the wrong size, under a valid checksum, must be refused when the file is read.
func wantMisshapenTensorsRefused(t *testing.T, model *dml.Model) {
	good := saved(t, model)
	refuse := func(name string, values []float32, shape ...int) {
		f, _ := modelfile.Read(bytes.NewReader(good), "")
		modelfile.SetFloats(f, name, values, shape...)
		var file bytes.Buffer
		if err := f.Write(&file); err != nil {
			t.Fatal(err)
		}
		if _, err := dml.Read(&file); !errors.Is(err, modelfile.ErrDamaged) {
			t.Errorf("%s of shape %v and values %.3v gives %v", name, shape, values, err)
		}
	}
	f, _ := modelfile.Read(bytes.NewReader(good), "")
	for _, name := range f.Names() {
		refuse(name, make([]float32, 1), 1, 1, 1)
		if tensor, _ := f.Tensor(name); name != "training.losses" && !slices.Contains(tensor.Shape, 0) {
			refuse(name, nil, make([]int, len(tensor.Shape))...)
		}
	}
	if edges, err := modelfile.Floats[float32](f, "bins.edges", -1); err == nil {
		refuse("bins.edges", make([]float32, len(edges)))
		refuse("bins.edges", append(slices.Clone(edges), 9))
		for _, counts := range [][]float32{{-1, 0, 1}, {1e30, 0, 1}, {0, 0, 0}} {
			refuse("bins.counts", counts)
		}
	}
}

func TestBinsAndHeadsOnAwkwardData(t *testing.T) {
	for _, opts := range []dml.Options{{Bins: 8}, {Loss: dml.Softmax}, {Bins: 8, Hidden: 3, Loss: dml.NCASoftmax}} {
		opts.Steps = 40
		fewest := blobs(10, 4, 1).Subset([]int{0, 5, 1})
		if got := accuracyOf(t, mustFitChecked(t, fewest, opts), fewest); got != 1 {
			t.Errorf("%v: accuracy is %v on three rows", opts, got)
		}
		wantError(t, fewest.Subset([]int{0, 1}), opts, dml.ErrData, "at least two classes")
		wantError(t, fewest.Subset([]int{0, 2}), opts, dml.ErrData, "no two rows share a label")

		model := mustFit(t, bands(60, 1), opts)
		for _, bad := range []float64{math.NaN(), math.Inf(1)} {
			if z, err := model.Embed([]float32{float32(bad), 7, 0}); err == nil {
				t.Errorf("%v: %v gives %v", opts, bad, z)
			}
		}
		if p, err := model.Classify(dml.Input{Vector: []float32{1e9, -1e9, 0}}, dml.ClassifyOptions{}); err != nil ||
			!(p.Confidence >= 0.5 && p.Confidence <= 1) {
			t.Errorf("%v: a far row gives %+v, %v", opts, p, err)
		}
	}
}

func TestUnseenClassesKeepTheirStructure(t *testing.T) {
	slow(t)
	opts := dml.Options{Steps: 30, Batch: 48, Lambda: 0.3, Dropout: 0.3, Temperature: 0.15} // a short search
	model := mustFitChecked(t, requests(90, 1, 0, 1, 2), opts)
	unseen := requests(150, 2, 5, 6, 7)
	kept := accuracy(mustEmbed(t, model, unseen), unseen.Labels)
	lost := accuracy(mustEmbed(t, model.WithBlend(0), unseen), unseen.Labels)
	seen := requests(150, 3, 0, 1, 2)
	own := accuracy(mustEmbed(t, model, seen), seen.Labels)
	if kept < lost+0.15 || own < 0.97 || model.Width() > 512 {
		t.Errorf("accuracy is %v on unseen classes, %v there without the blend, and %v on seen ones, in %d numbers",
			kept, lost, own, model.Width())
	}
}
