package idx

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/tabletest"
)

func TestEveryType(t *testing.T) {
	for code, values := range map[byte]any{
		9: []int8{1, -2}, 11: []int16{1, -2}, 12: []int32{1, -2}, 13: []float32{1, -2}, 14: []float64{1, -2},
	} {
		b := tabletest.Bytes(binary.BigEndian, []byte{0, 0, code, 1}, uint32(2), values)
		if got, err := ReadLabels(bytes.NewReader(b), int64(len(b)), "y"); err != nil || fmt.Sprint(got) != "[1 -2]" {
			t.Errorf("type %d gives %v, %v", code, got, err)
		}
		for n := range b {
			_, err := ReadLabels(bytes.NewReader(b[:n]), int64(n), "y")
			tabletest.CheckError(t, fmt.Sprint(n, " bytes"), err, data.ErrFormat)
		}
	}
}

func TestHugeShape(t *testing.T) {
	b := tabletest.Bytes(binary.BigEndian, []byte{0, 0, 8, 3}, []uint32{1<<32 - 1, 1<<32 - 1, 1<<32 - 1})
	_, err := Read(bytes.NewReader(b), int64(len(b)), "x", data.ReadOptions{})
	tabletest.CheckError(t, "huge", err, data.ErrLimit)
}
