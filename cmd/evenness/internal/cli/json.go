package cli

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/evenness/evenness/cmd/evenness/internal/term"
)

// writeJSON writes value on one line. An undefined rate is NaN in Go and null
// in JSON, but encoding/json refuses NaN, so value is first rebuilt without any.
func writeJSON(w io.Writer, value any) error {
	b, err := json.Marshal(withNulls(reflect.ValueOf(value)))
	if err != nil {
		return err
	}
	// JSON lets a string hold some characters that a terminal would obey.
	var line strings.Builder
	for _, r := range string(b) {
		if term.IsCommand(r) {
			fmt.Fprintf(&line, `\u%04x`, r)
		} else {
			line.WriteRune(r)
		}
	}
	_, err = fmt.Fprintln(w, line.String())
	return err
}

// withNulls returns a value that encodes as v does, except that non-finite
// numbers are null and a nil slice is an empty array.
func withNulls(v reflect.Value) any {
	if !v.IsValid() {
		return nil
	}
	switch v.Interface().(type) {
	case json.Marshaler, encoding.TextMarshaler:
		return v.Interface()
	}
	switch v.Kind() {
	case reflect.Float32, reflect.Float64:
		if math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0) {
			return nil
		}
	case reflect.Pointer, reflect.Interface:
		return withNulls(v.Elem())
	case reflect.Slice, reflect.Array:
		elements := make([]any, v.Len())
		for i := range elements {
			elements[i] = withNulls(v.Index(i))
		}
		return elements
	case reflect.Map:
		members := map[string]any{}
		for key, value := range v.Seq2() {
			members[fmt.Sprint(key)] = withNulls(value)
		}
		return members
	case reflect.Struct:
		return fields(v)
	}
	return v.Interface()
}

// object is a JSON object that keeps its members in order.
type object []member

type member struct {
	name  string
	value any
}

// fields returns a struct's members, following its json tags.
func fields(v reflect.Value) object {
	o := object{}
	for i := range v.NumField() {
		field, value := v.Type().Field(i), v.Field(i)
		tag := strings.Split(field.Tag.Get("json"), ",")
		name, options := tag[0], tag[1:]
		omit := value.IsZero() && (slices.Contains(options, "omitempty") || slices.Contains(options, "omitzero"))
		isEmbedded, inner := field.Anonymous && name == "", reflect.Indirect(value)
		switch {
		case isEmbedded && inner.Kind() == reflect.Struct:
			o = append(o, fields(inner)...)
		case isEmbedded && !inner.IsValid(): // a nil pointer has no members to add
		case field.IsExported() && name != "-" && !omit:
			o = append(o, member{cmp.Or(name, field.Name), withNulls(value)})
		}
	}
	return o
}

func (o object) MarshalJSON() ([]byte, error) {
	members := make([]string, len(o))
	for i, m := range o {
		value, err := json.Marshal(m.value)
		if err != nil {
			return nil, err
		}
		members[i] = fmt.Sprintf("%q:%s", m.name, value)
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}
