package modelfile

import (
	"bytes"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/data/internal/tabletest"
)

func sample(t *testing.T) []byte {
	f := New("metric")
	f.Set("a trap", `"checksum":"`+blankChecksum)
	SetFloats(f, "weight", []float64{1, -2})
	var b bytes.Buffer
	if err := f.Write(&b); err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

// forge changes a file and gives it a valid checksum again.
func forge(b []byte, old, new string) []byte {
	b = bytes.Replace(b, []byte(old), []byte(new), 1)
	at := bytes.Index(b, []byte(`"checksum":"`)) + len(`"checksum":"`)
	copy(b[at:], checksum(b, at))
	return b
}

func TestAnyDamageIsRefused(t *testing.T) {
	whole := sample(t)
	if _, err := Read(bytes.NewReader(whole), ""); err != nil {
		t.Fatal(err)
	}
	for i := range whole {
		for _, bits := range []byte{1, 0x20, 0xff} {
			b := slices.Clone(whole)
			b[i] ^= bits
			if _, err := Read(bytes.NewReader(b), "metric"); !errors.Is(err, ErrDamaged) {
				t.Errorf("byte %d of %q flipped by %#x: %v", i, whole[max(0, i-5):i+1], bits, err)
			}
		}
		_, err := Read(bytes.NewReader(whole[:i]), "metric")
		if !errors.Is(err, ErrDamaged) && !errors.Is(err, ErrNotModel) {
			t.Errorf("cut to %d bytes: %v", i, err)
		}
	}
}

func TestReasons(t *testing.T) {
	for _, c := range []struct {
		file []byte
		kind error
		says string
	}{
		{forge(sample(t), `"format_version":"3"`, `"format_version":"9"`), ErrVersion, "upgrade"},
		{forge(sample(t), "metric", "topics"), ErrKind, `"topics"`},
		{forge(sample(t), "\xf0\x3f", "\xf0\x7f"), ErrNotFinite, "element 0"},
		{[]byte("label,u\na,1\n"), ErrNotModel, ""},
		{tabletest.Safetensors("{}"), ErrNotModel, "without a format version"},
	} {
		_, err := Read(bytes.NewReader(c.file), "metric")
		tabletest.CheckError(t, c.says, err, c.kind, c.says)
	}
	large := strings.NewReader(strings.Repeat("a,1\n", 1<<20))
	if _, err := Read(large, ""); !errors.Is(err, ErrNotModel) || large.Len() == 0 {
		t.Errorf("a large table gives %v, with %d bytes unread", err, large.Len())
	}
}

func TestNonFiniteModelIsNeverSaved(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model")
	if err := New("old").Save(path); err != nil {
		t.Fatal(err)
	}
	for name, spoil := range map[string]func(*File){
		"float32": func(f *File) { SetFloats(f, "w", []float32{1, float32(math.Inf(-1))}) },
		"float64": func(f *File) { SetFloats(f, "w", []float64{math.NaN()}) },
		"setting": func(f *File) { f.Set("rate", math.NaN()) },
	} {
		f := New("new")
		spoil(f)
		tabletest.CheckError(t, name, f.Save(path), ErrNotFinite, path)
	}
	if _, err := Load(path, "old"); err != nil {
		t.Error(err)
	}
	_, err := Load(path+"x", "")
	tabletest.CheckError(t, "no file", err, os.ErrNotExist, path)
}

func TestContentsThatDoNotFit(t *testing.T) {
	f, err := Read(bytes.NewReader(sample(t)), "metric")
	if err != nil {
		t.Fatal(err)
	}
	_, missing := Floats[float32](f, "bias", 2)
	_, shape := Floats[float32](f, "weight", 3)
	for _, err := range []error{missing, shape, f.Get("absent", new(int)), f.Get("a trap", new(int))} {
		tabletest.CheckError(t, "contents", err, ErrDamaged)
	}
}
