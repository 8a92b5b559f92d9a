package modelfile_test

import (
	"bytes"
	"fmt"

	"github.com/evenness/evenness/data/modelfile"
)

func Example() {
	f := modelfile.New("metric")
	f.Set("normalize", true)
	modelfile.SetFloats(f, "weight", []float32{1, 2, 3, 4}, 2, 2)
	var file bytes.Buffer
	if err := f.Write(&file); err != nil {
		panic(err)
	}
	f, err := modelfile.Read(&file, "metric")
	if err != nil {
		panic(err)
	}
	fmt.Println(modelfile.Floats[float64](f, "weight", 2, -1))
	// Output: [1 2 3 4] <nil>
}
