// Package modelfile stores a model as one safetensors file, which records the kind
// of model and has a checksum.
//
// Three metadata keys are the package's own: "kind", "format_version" and
// "checksum". The checksum is the SHA-256 of the entire file, taken while its
// own 64 hexadecimal digits are all zeros, so it covers the header too. Every
// other key is a setting, whose value is JSON.
//
//	f := modelfile.New("metric")
//	f.Set("normalize", true)
//	modelfile.SetFloats(f, "weight", w, m, d)
//	err := f.Save(path)
package modelfile

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"strconv"
	"strings"

	"github.com/evenness/evenness/data/safetensors"
	"github.com/evenness/evenness/internal/atomicfile"
	"github.com/evenness/evenness/internal/fault"
	"github.com/evenness/evenness/internal/fromfile"
	"github.com/evenness/evenness/mat"
)

// Version is the format version that this package writes. It reads every earlier one too.
const Version = 3

// The reasons for which a file is refused. Errors wrap them.
var (
	// ErrNotModel reports a file of some other format.
	ErrNotModel = errors.New("not an evenness model")
	// ErrDamaged reports a file that is not as it was written.
	ErrDamaged = fault.ErrDamaged
	// ErrVersion reports a file whose format is newer than [Version].
	ErrVersion = fault.ErrVersion
	// ErrKind reports a model of another kind than the one that was asked for.
	ErrKind = errors.New("wrong kind of model")
	// ErrNotFinite reports a model that holds a NaN or an infinity.
	ErrNotFinite = mat.ErrNotFinite
)

const (
	kindKey     = "kind"
	versionKey  = "format_version"
	checksumKey = "checksum"
)

var blankChecksum = strings.Repeat("0", 2*sha256.Size)

// File is a model's settings and tensors, in memory.
type File struct {
	kind     string
	settings map[string]string
	tensors  map[string]safetensors.Tensor
	err      error // the first failure of Set, which Write reports
}

// New returns an empty file for a model of the given kind.
func New(kind string) *File {
	return &File{kind: kind, settings: map[string]string{}, tensors: map[string]safetensors.Tensor{}}
}

// Kind returns the kind of model that f holds.
func (f *File) Kind() string { return f.kind }

// Save writes f to path. A failure leaves any file that was there whole.
func (f *File) Save(path string) error { return atomicfile.Write(path, f.Write) }

// Write writes f to w. Equal models give equal bytes. If any value is not
// finite, it writes nothing and returns [ErrNotFinite].
func (f *File) Write(w io.Writer) error {
	if f.err != nil {
		return f.err
	}
	if err := f.checkFinite(); err != nil {
		return err
	}
	metadata := map[string]string{kindKey: f.kind}
	maps.Copy(metadata, f.settings)
	return encode(w, &safetensors.File{Metadata: metadata, Tensors: f.tensors}, Version)
}

// encode sets raw's format version and checksum, and writes it. It copies no tensor.
func encode(w io.Writer, raw *safetensors.File, version int) error {
	raw.Metadata[versionKey], raw.Metadata[checksumKey] = strconv.Itoa(version), blankChecksum
	parts, err := safetensors.Parts(raw)
	if err != nil {
		return err
	}
	h, header := sha256.New(), parts[0]
	for _, part := range parts {
		h.Write(part)
	}
	hex.Encode(header[findChecksum(header, blankChecksum):], h.Sum(nil))
	if growing, ok := w.(*bytes.Buffer); ok { // Growing by steps would take three times the memory.
		size := 0
		for _, part := range parts {
			size += len(part)
		}
		growing.Grow(size)
	}
	for _, part := range parts {
		if _, err := w.Write(part); err != nil {
			return err
		}
	}
	return nil
}

// Digests returns the hexadecimal SHA-256 of what [File.Write] wrote, as each release from the
// first format to the newest would have marked it. A digest that was taken of a model in an
// older format is among them, if the model's settings and tensors are still the same.
func Digests(written []byte) (digests []string) {
	raw, err := safetensors.Decode(written)
	if err != nil {
		panic(fmt.Sprintf("modelfile: Digests of something other than a model: %v", err))
	}
	for version := 1; version <= Version; version++ {
		h := sha256.New()
		_ = encode(h, raw, version) // It was encoded once already.
		digests = append(digests, hex.EncodeToString(h.Sum(nil)))
	}
	return digests
}

// Load is [Read] for the file at path, which its errors name.
func Load(path, kind string) (*File, error) {
	return fromfile.Read(path, func(r io.Reader) (*File, error) { return Read(r, kind) })
}

// Read reads and verifies a model of the given kind, or of any kind if that is "".
func Read(r io.Reader, kind string) (*File, error) {
	// Its start is enough to refuse a file of another format, however large.
	var b bytes.Buffer
	_, err := b.ReadFrom(io.LimitReader(r, 1<<20))
	if err == nil && safetensors.Detect(b.Bytes()) {
		b.Grow(sizeOf(r) + bytes.MinRead) // Growing by steps would take three times the memory.
		_, err = b.ReadFrom(r)
	}
	if err != nil {
		return nil, err
	}
	return decode(b.Bytes(), kind)
}

// sizeOf returns at least the number of bytes that r has left, or 0 if it does not say.
func sizeOf(r io.Reader) int {
	switch r := r.(type) {
	case interface{ Len() int }:
		return r.Len()
	case fs.File:
		if info, err := r.Stat(); err == nil && info.Size() < math.MaxInt32-2<<20 {
			return int(info.Size())
		}
	}
	return 0
}

func decode(b []byte, kind string) (*File, error) {
	raw, err := safetensors.Decode(b)
	if err != nil {
		if bytes.Contains(b, []byte(`"`+versionKey+`":`)) || bytes.Contains(b, []byte(`"`+checksumKey+`":"`)) {
			return nil, fmt.Errorf("%w (%w); copy or train it again", ErrDamaged, err)
		}
		return nil, fmt.Errorf("%w (%w)", ErrNotModel, err)
	}
	sum, version := raw.Metadata[checksumKey], raw.Metadata[versionKey]
	if sum == "" && version == "" {
		return nil, fmt.Errorf("%w: it is a safetensors file without a format version or a checksum", ErrNotModel)
	}
	at := findChecksum(b, sum)
	intact := at >= 0 && checksum(b, at) == sum
	n, _ := strconv.Atoi(version)
	switch {
	case n > Version && intact:
		return nil, fmt.Errorf("%w: it has format %d, and this one reads up to %d; upgrade", ErrVersion, n, Version)
	case n > Version:
		return nil, fmt.Errorf("%w (format %d; this one reads up to %d), or else %w",
			ErrVersion, n, Version, ErrDamaged)
	case !intact:
		return nil, fmt.Errorf("%w: its checksum does not match its contents; copy or train it again", ErrDamaged)
	case n < 1:
		return nil, fmt.Errorf("%w: its format version is %q", ErrDamaged, version)
	}
	f := &File{kind: raw.Metadata[kindKey], settings: raw.Metadata, tensors: raw.Tensors}
	if kind != "" && f.kind != kind {
		return nil, fmt.Errorf("%w: it is %q, and %q is needed", ErrKind, f.kind, kind)
	}
	maps.DeleteFunc(f.settings, func(key, _ string) bool { return reserved(key) })
	if err := f.checkFinite(); err != nil {
		return nil, err
	}
	return f, nil
}

func reserved(key string) bool { return key == kindKey || key == versionKey || key == checksumKey }

// findChecksum returns where sum's digits lie in the file b, or -1. No setting
// can imitate the entry, because the quotes inside a JSON string are escaped.
func findChecksum(b []byte, sum string) int {
	const prefix = `"` + checksumKey + `":"`
	at := bytes.Index(b, []byte(prefix+sum))
	if at < 0 || len(sum) != len(blankChecksum) {
		return -1
	}
	return at + len(prefix)
}

// checksum hashes b as if the digits that start at b[at] were zeros.
func checksum(b []byte, at int) string {
	h := sha256.New()
	h.Write(b[:at])
	h.Write([]byte(blankChecksum))
	h.Write(b[at+len(blankChecksum):])
	return hex.EncodeToString(h.Sum(nil))
}
