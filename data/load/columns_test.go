package load

import (
	"bytes"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/tabletest"
)

func readBytes(b []byte, opts data.ReadOptions) (*data.Table, error) {
	return Read(bytes.NewReader(b), "in", Options{ReadOptions: opts})
}

func TestModelKeepsItsArray(t *testing.T) {
	one, two := tabletest.NPY("<f4", "1, 1", []float32{1}), tabletest.NPY("<f4", "1, 1", []float32{2})
	const header = `"y":{"dtype":"F32","shape":[1],"data_offsets":[0,4]},` +
		`"title":{"dtype":"F32","shape":[1,1],"data_offsets":[4,8]}`
	for name, files := range map[string][2][]byte{
		"npz": {
			tabletest.Zip(map[string][]byte{"y.npy": one, "X.npy": one, "body.npy": two}),
			tabletest.Zip(map[string][]byte{"y.npy": one, "title.npy": one}),
		},
		"safetensors": {
			tabletest.Safetensors(`{`+header+`,"body":{"dtype":"F32","shape":[1,1],"data_offsets":[8,12]}}`,
				[]float32{1, 1, 2}),
			tabletest.Safetensors(`{`+header+`}`, []float32{1, 1}),
		},
	} {
		train, err := readBytes(files[0], data.ReadOptions{Columns: []string{"body"}})
		if err != nil {
			t.Fatal(name, err)
		}
		model := train.Schema()
		table, err := readBytes(files[0], data.ReadOptions{Schema: &model})
		tabletest.Check(t, name, table, err, `y["1"] [[2]]`)
		_, err = readBytes(files[1], data.ReadOptions{Schema: &model})
		tabletest.CheckError(t, name, err, data.ErrColumns, `"body"`, "Options.Columns")
	}
}

func TestFlagsThatNameNothing(t *testing.T) {
	x := tabletest.NPY("<f4", "1, 1", []float32{1})
	for name, file := range map[string][]byte{
		"LIBSVM": []byte("1 1:2\n"), "npy": x, "npz": tabletest.Zip(map[string][]byte{"X.npy": x}),
	} {
		_, err := readBytes(file, data.ReadOptions{Label: "nosuch", Labels: data.LabelsOptional})
		tabletest.CheckError(t, name, err, data.ErrColumns, "Options.Label")
		_, err = readBytes(file, data.ReadOptions{ID: "nosuch", Labels: data.LabelsOptional})
		tabletest.CheckError(t, name, err, data.ErrColumns, "Options.ID")
	}
}

func TestLIBSVMLabelsUseTheModelsSeparator(t *testing.T) {
	table, err := readBytes([]byte("1,2 1:5\n"),
		data.ReadOptions{Schema: &data.Schema{Numbers: 1, LabelSeparator: ";"}})
	tabletest.Check(t, "two labels", table, err, `y["1;2"] [[5]]`)
}
