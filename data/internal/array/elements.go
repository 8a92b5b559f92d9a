package array

// This file decodes an array's elements, of any type and byte order, into numbers, indices or
// strings.

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/internal/parallel"
)

const chunkBytes = 1 << 18

// chunks passes the elements to use in chunks, in order. Each holds whole elements, which are
// little-endian. One chunk is used while the next is being read.
func (a *Array) chunks(use func(b []byte) error) error {
	left := a.Bytes()
	size := min(left, int64(max(1, chunkBytes/a.Size)*a.Size))
	ready, next := make([]byte, 0, size), make([]byte, size)
	for left > 0 || len(ready) > 0 {
		next = next[:min(left, size)]
		left -= int64(len(next))
		err := parallel.Try(2, func(task int) error {
			if task == 1 {
				if _, err := io.ReadFull(a.r, next); err != nil {
					return check.CutShort(err)
				}
			} else if len(ready) > 0 {
				a.toLittleEndian(ready)
				return use(ready)
			}
			return nil
		})
		if err != nil {
			return err
		}
		ready, next = next, ready
	}
	// An archive verifies a member's checksum on reaching its end.
	if _, err := a.r.Read(make([]byte, 1)); err != nil && err != io.EOF {
		return check.CutShort(err)
	}
	return nil
}

func (a *Array) toLittleEndian(b []byte) {
	if a.BigEndian && a.Kind != 'S' {
		word := a.Size
		if a.Kind == 'U' {
			word = 4
		}
		for w := range slices.Chunk(b, word) {
			slices.Reverse(w)
		}
	}
}

// decode fills values with the little-endian numbers in b.
func (a *Array) decode(values []float32, b []byte) {
	switch {
	case a.Kind == 'f' && a.Size == 4:
		for k := range values {
			values[k] = math.Float32frombits(binary.LittleEndian.Uint32(b[4*k:]))
		}
	case a.Kind == 'u' && a.Size == 1:
		for k, v := range b {
			values[k] = float32(v)
		}
	default:
		for k := range values {
			values[k] = float32(a.number(b[k*a.Size:]))
		}
	}
}

// Floats reads the numbers, with the last index varying fastest.
func (a *Array) Floats() ([]float32, error) {
	if a.IsText() {
		return nil, check.Malformed("it holds strings, not numbers")
	}
	values := make([]float32, a.rows*a.cols)
	done := 0
	err := a.chunks(func(b []byte) error {
		n := len(b) / a.Size
		if a.Fortran {
			for k := range n {
				values[a.rowMajor(done+k)] = float32(a.number(b[k*a.Size:]))
			}
		} else {
			const run = 1 << 13 // Most of the time goes on the first touch of new memory, which threads can share.
			parallel.For((n+run-1)/run, parallel.Func(func(task int) {
				from, to := task*run, min((task+1)*run, n)
				a.decode(values[done+from:done+to], b[from*a.Size:to*a.Size])
			}))
		}
		a.observe(done, b)
		done += n
		return nil
	})
	return values, err
}

// observe passes to a.rounding those elements of b that are in the first rows. done is the
// number of elements before b.
func (a *Array) observe(done int, b []byte) {
	isExact := a.Size < 4 || a.Size == 4 && a.Kind == 'f'
	if isExact || !a.Fortran && done/a.cols >= RoundingRows {
		return
	}
	for k := range len(b) / a.Size {
		position := done + k
		if a.Fortran {
			position = a.rowMajor(position)
		}
		if position/a.cols < RoundingRows {
			a.rounding.Observe(position%a.cols, a.number(b[k*a.Size:]))
		}
	}
}

// Indices reads whole numbers that are not negative, with the last index varying fastest.
func (a *Array) Indices() ([]int, error) {
	if a.Kind != 'i' && a.Kind != 'u' || a.Fortran && len(a.shape) > 1 {
		return nil, check.Malformed("it is not a list of integers")
	}
	values := make([]int, 0, a.rows*a.cols)
	err := a.chunks(func(b []byte) error {
		for ; len(b) > 0; b = b[a.Size:] {
			u := a.bits(b)
			if u > math.MaxInt {
				return check.Malformed("it holds %s, which cannot be an index", a.format(b))
			}
			values = append(values, int(u))
		}
		return nil
	})
	return values, err
}

// rowMajor returns the position, in C order, of the kth element in Fortran order.
func (a *Array) rowMajor(k int) (position int) {
	for _, n := range a.shape {
		position, k = position*n+k%n, k/n
	}
	return position
}

// bits returns the element that b begins with, sign-extended if it is a signed integer.
func (a *Array) bits(b []byte) (u uint64) {
	switch a.Size {
	case 1:
		u = uint64(b[0])
	case 2:
		u = uint64(binary.LittleEndian.Uint16(b))
	case 4:
		u = uint64(binary.LittleEndian.Uint32(b))
	default:
		u = binary.LittleEndian.Uint64(b)
	}
	if spare := 64 - 8*a.Size; a.Kind == 'i' {
		u = uint64(int64(u<<spare) >> spare)
	}
	return u
}

// number returns the value of the element that b begins with.
func (a *Array) number(b []byte) float64 {
	switch u := a.bits(b); {
	case a.Kind == 'i':
		return float64(int64(u))
	case a.Kind == 'B': // the upper half of a float32
		return float64(math.Float32frombits(uint32(u) << 16))
	case a.Kind != 'f':
		return float64(u)
	case a.Size == 8:
		return math.Float64frombits(u)
	case a.Size == 4:
		return float64(math.Float32frombits(uint32(u)))
	default:
		return Half(uint16(u))
	}
}

// Half decodes IEEE 754 binary16: a sign, 5 bits of exponent and 10 of fraction.
func Half(u uint16) float64 {
	exponent, fraction := int(u>>10&31), float64(u&1023)
	var v float64
	switch {
	case exponent == 0:
		v = fraction / (1 << 24)
	case exponent < 31:
		v = (1024 + fraction) * float64(int(1)<<exponent) / (1 << 25)
	case fraction == 0:
		v = math.Inf(1)
	default:
		v = math.NaN()
	}
	if u>>15 == 1 {
		return -v
	}
	return v
}

// Strings reads one label or text a row. Integers keep every digit, and a
// whole float is spelled as the integer, so that 1.0 and 1 are one class.
func (a *Array) Strings() ([]string, error) {
	if a.cols != 1 {
		return nil, check.Malformed("its shape is %v, and one label or text a row is needed", a.shape)
	}
	if err := check.Size(int64(a.rows), 1); err != nil {
		return nil, err
	}
	values := []string{}
	err := a.chunks(func(b []byte) error {
		for element := range slices.Chunk(b, a.Size) {
			s := a.format(element)
			if !utf8.ValidString(s) {
				return check.Malformed("row %d is not UTF-8 text; decode it and save array.astype(str)", len(values)+1)
			}
			if !a.IsText() && s == "NaN" {
				return check.Malformed("the label in row %d is NaN; give the row a label, or remove it", len(values)+1)
			}
			values = append(values, s)
		}
		return nil
	})
	return values, err
}

// format returns an element as text.
func (a *Array) format(b []byte) string {
	switch a.Kind {
	case 'S':
		return string(bytes.TrimRight(b, "\x00"))
	case 'U':
		for len(b) > 0 && binary.LittleEndian.Uint32(b[len(b)-4:]) == 0 {
			b = b[:len(b)-4]
		}
		var s strings.Builder
		for ; len(b) > 0; b = b[4:] {
			s.WriteRune(rune(binary.LittleEndian.Uint32(b)))
		}
		return s.String()
	case 'b':
		return [...]string{"False", "True"}[min(b[0], 1)]
	case 'i':
		return strconv.FormatInt(int64(a.bits(b)), 10)
	case 'u':
		return strconv.FormatUint(a.bits(b), 10)
	}
	v := a.number(b)
	if v == 0 {
		return "0" // not "-0"
	}
	return strconv.FormatFloat(v, 'f', -1, max(32, 8*a.Size))
}
