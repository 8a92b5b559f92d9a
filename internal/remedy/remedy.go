// Package remedy defines how the library's errors and notes name the options that would make an
// input acceptable: as Options.Label, or with a value, as Options.Header = "no". The library
// lists them in an error, and the command shows its flags in their place.
package remedy

import (
	"strconv"
	"strings"
	"unicode"
)

// An Option is a field of an options struct that a message names.
type Option struct {
	Name     string
	Value    string
	HasValue bool
}

// A Part is a piece of a message. Option is nil unless the piece names one.
type Part struct {
	Text   string
	Option *Option
}

// Parse divides a message into the options that it names and the text between them. What is in
// quotes comes from the user's file, and is always text.
func Parse(message string) (parts []Part) {
	start := 0 // of the text that is not yet in parts
	for i := 0; i < len(message); i++ {
		if i > 0 && isWordCharacter(rune(message[i-1])) {
			continue
		}
		if quoted, _ := quotedPrefix(message[i:]); quoted != "" {
			i += len(quoted) - 1
		} else if option, size := optionPrefix(message[i:]); option != nil {
			parts = append(parts, Part{Text: message[start:i]}, Part{message[i : i+size], option})
			start, i = i+size, i+size-1
		}
	}
	return append(parts, Part{Text: message[start:]})
}

// optionPrefix returns the option that s begins with, if any, and its length in bytes.
func optionPrefix(s string) (option *Option, size int) {
	after, ok := strings.CutPrefix(strings.TrimPrefix(strings.TrimPrefix(s, "Read"), "Table"), "Options.")
	if !ok || after == "" || !unicode.IsUpper(rune(after[0])) { // Options.csv is a file
		return nil, 0
	}
	rest := strings.TrimLeftFunc(after, isWordCharacter)
	if len(rest) > 1 && strings.ContainsRune("./", rune(rest[0])) && isWordCharacter(rune(rest[1])) {
		return nil, 0 // and so is Options.Text.csv
	}
	option = &Option{Name: strings.TrimSuffix(after, rest)}
	if assigned, ok := strings.CutPrefix(rest, " = "); ok {
		if quoted, value := quotedPrefix(assigned); quoted != "" {
			option.Value, option.HasValue, rest = value, true, assigned[len(quoted):]
		}
	}
	return option, len(s) - len(rest)
}

// quotedPrefix returns the string in double quotes that s begins with, if any, and its value.
func quotedPrefix(s string) (quoted, value string) {
	if strings.HasPrefix(s, `"`) {
		quoted, _ = strconv.QuotedPrefix(s)
		value, _ = strconv.Unquote(quoted)
	}
	return quoted, value
}

func isWordCharacter(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' }
