package modelfile_test

import (
	"bytes"
	"testing"

	"github.com/evenness/evenness/data/modelfile"
)

func TestSharedFloatsGiveTheBytesOfCopiedOnes(t *testing.T) {
	single, double := []float32{1, -2, 0.5, 3}, []float64{0.1, 7}
	shared, copied := modelfile.New("test"), modelfile.New("test")
	modelfile.ShareFloats(shared, "a", single, 2, 2)
	modelfile.ShareFloats(shared, "b", double)
	modelfile.SetFloats(copied, "a", single, 2, 2)
	modelfile.SetFloats(copied, "b", double)
	var got, want bytes.Buffer
	if shared.Write(&got) != nil || copied.Write(&want) != nil || !bytes.Equal(got.Bytes(), want.Bytes()) {
		t.Errorf("got %q, want %q", &got, &want)
	}
}
