package lstm

import (
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/data/safetensors"
	"github.com/evenness/evenness/mat"
)

func must[V any](v V, err error) V {
	if err != nil {
		panic(err)
	}
	return v
}

// fixture returns the file that bench/fixture.py wrote.
func fixture() *safetensors.File {
	return must(safetensors.Decode(must(os.ReadFile("testdata/pytorch.safetensors"))))
}

func TestOutputsAndGradientsMatchPyTorch(t *testing.T) {
	f := fixture()
	get := func(name string) *mat.Dense[float32] {
		tensor := f.Tensors[name]
		values, cols := must(safetensors.Values[float32](tensor)), tensor.Shape[len(tensor.Shape)-1]
		return mat.FromSlice(len(values)/cols, cols, values)
	}
	var lengths []int
	for _, n := range must(safetensors.Values[int32](f.Tensors["lengths"])) {
		lengths = append(lengths, int(n))
	}
	loaded := must(FromPyTorch[float32](f, "lstm."))
	if want := (Config{3, 5, 2, true}); loaded.Config() != want {
		t.Fatalf("the shape is %+v, want %+v", loaded.Config(), want)
	}
	p := newPass[float32](loaded.Config(), lengths...)
	for i, parameter := range p.Parameters() {
		mat.Copy(parameter.Weights, loaded.Parameters()[i].Weights)
	}

	state, dState := &State[float32]{get("h0"), get("c0")}, &State[float32]{get("grad.hn"), get("grad.cn")}
	y := p.Forward(&p.tape, get("x"), lengths, state)
	p.Backward(&p.tape, get("grad.y"), p.dx, dState)

	got := map[string]*mat.Dense[float32]{
		"y": y, "hn": state.H, "cn": state.C, "grad.x": p.dx, "grad.h0": dState.H, "grad.c0": dState.C,
	}
	for _, parameter := range p.Parameters() {
		got["grad.lstm."+parameter.Name] = parameter.Grad
		if second, ok := secondBias(parameter.Name); ok {
			got["grad.lstm."+second] = parameter.Grad
		}
	}
	for name, m := range got {
		near(t, name, m.Data(), get(name).Data(), 1e-5)
	}
}

func TestExportHasPyTorchsNamesAndShapes(t *testing.T) {
	theirs := fixture()
	maps.DeleteFunc(theirs.Tensors, func(name string, _ safetensors.Tensor) bool {
		return !strings.HasPrefix(name, "lstm.")
	})
	layer := must(FromPyTorch[float32](theirs, "lstm."))
	ours := must(safetensors.Decode(must(safetensors.Encode(layer.ToPyTorch("lstm.")))))
	sameLayout := func(a, b safetensors.Tensor) bool { return a.DType == b.DType && slices.Equal(a.Shape, b.Shape) }
	if !maps.EqualFunc(ours.Tensors, theirs.Tensors, sameLayout) {
		t.Errorf("exported %v", slices.Sorted(maps.Keys(ours.Tensors)))
	}
	for i, p := range must(FromPyTorch[float32](ours, "lstm.")).Parameters() {
		near(t, p.Name, p.Weights.Data(), layer.Parameters()[i].Weights.Data(), 0)
	}
}

func TestImportWithoutBiases(t *testing.T) {
	f := fixture()
	maps.DeleteFunc(f.Tensors, func(name string, _ safetensors.Tensor) bool {
		return strings.HasPrefix(name, "lstm.bias")
	})
	near(t, "bias", must(FromPyTorch[float64](f, "lstm.")).Parameters()[2].Weights.Data(), make([]float64, 20), 0)
}

func TestImportRefusesOtherTensors(t *testing.T) {
	type tensors = map[string]safetensors.Tensor
	for want, spoil := range map[string]func(tensors){
		"check the prefix": func(f tensors) { delete(f, "lstm.weight_ih_l0") },
		"proj_size":        func(f tensors) { f["lstm.weight_hr_l0"] = f["x"] },
		"l1_reverse":       func(f tensors) { f["lstm.weight_hh_l1_reverse"] = f["x"] },
		"bias_hh_l1":       func(f tensors) { delete(f, "lstm.bias_hh_l1") },
		"float()": func(f tensors) {
			f["lstm.weight_ih_l0"] = safetensors.NewTensor(make([]int32, 60), 20, 3)
		},
	} {
		f := fixture()
		spoil(f.Tensors)
		_, err := FromPyTorch[float32](f, "lstm.")
		if !errors.Is(err, ErrNotLSTM) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestIncompleteWeightsAreRefused(t *testing.T) {
	shape := Config{Inputs: 2, Hidden: 3, Layers: 3, Bidirectional: true}
	layer := NewLayer(shape, make([]float32, shape.Size()), nil)
	for name := range layer.ToPyTorch("").Tensors {
		f := layer.ToPyTorch("")
		delete(f.Tensors, name)
		if _, err := FromPyTorch[float32](f, ""); !errors.Is(err, ErrNotLSTM) {
			t.Errorf("without %s: error %v", name, err)
		}
	}
}
