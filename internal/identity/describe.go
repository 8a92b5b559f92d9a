package identity

import (
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
)

// maxListed is the length of the longest list or string that a description spells out.
const maxListed = 64

// Describe returns a text that is the same for equal values, in any process. It
// suits structs of options, which may hold callbacks, interfaces and large tables.
//
// The text resembles that of the verb %+v, with these differences. Pointers are
// followed, since addresses vary from run to run. The type in an interface is
// named. Functions and channels are left out. A long list or string is replaced
// by its digest. No String method is called, since one may omit something.
func Describe(value any) string { return describer{}.text(reflect.ValueOf(value)) }

// A describer holds the references that lead to the value being described, in order to detect cycles.
type describer map[reference]bool

type reference struct {
	address uintptr
	to      reflect.Type
}

func (d describer) text(v reflect.Value) string {
	var b strings.Builder
	d.write(&b, v)
	return b.String()
}

func (d describer) write(w io.Writer, v reflect.Value) {
	kind := v.Kind()
	if kind == reflect.Pointer || kind == reflect.Map || kind == reflect.Slice {
		r := reference{v.Pointer(), v.Type()}
		if d[r] {
			fmt.Fprint(w, "cycle")
			return
		}
		d[r] = true
		defer delete(d, r)
	}
	if (kind == reflect.Slice || kind == reflect.String) && v.Len() > maxListed {
		fmt.Fprint(w, d.digest(v).Labelled())
		return
	}
	d.writeContents(w, v)
}

// digest returns the digest of a list or a string. Lists of float32 are not
// formatted as text, since word vectors can hold a hundred million numbers.
func (d describer) digest(v reflect.Value) Digest {
	digest := NewDigest()
	if v.Type() != reflect.TypeFor[[]float32]() {
		d.writeContents(digest, v)
		return digest
	}
	chunk := make([]float32, 0, 1024)
	for i := range v.Len() {
		chunk = append(chunk, float32(v.Index(i).Float()))
		if len(chunk) == cap(chunk) || i == v.Len()-1 {
			WriteNumbers(digest, chunk)
			chunk = chunk[:0]
		}
	}
	return digest
}

func (d describer) writeContents(w io.Writer, v reflect.Value) {
	switch v.Kind() {
	case reflect.Invalid:
		fmt.Fprint(w, "nil")
	case reflect.Func, reflect.Chan, reflect.UnsafePointer:
	case reflect.Pointer:
		d.write(w, v.Elem())
	case reflect.Interface:
		if !v.IsNil() {
			fmt.Fprint(w, v.Elem().Type())
		}
		d.write(w, v.Elem())
	case reflect.Struct:
		var fields []string
		for i := range v.NumField() {
			fields = append(fields, v.Type().Field(i).Name+":"+d.text(v.Field(i)))
		}
		fmt.Fprintf(w, "{%s}", strings.Join(fields, " "))
	case reflect.Map:
		var entries []string
		for key, value := range v.Seq2() {
			entries = append(entries, d.text(key)+":"+d.text(value))
		}
		slices.Sort(entries)
		fmt.Fprint(w, entries)
	case reflect.Slice, reflect.Array:
		fmt.Fprint(w, "[")
		for i := range v.Len() {
			d.write(w, v.Index(i))
			fmt.Fprint(w, ",")
		}
		fmt.Fprint(w, "]")
	case reflect.String:
		fmt.Fprintf(w, "%q", v.String())
	default:
		fmt.Fprintf(w, "%#v", v)
	}
}
