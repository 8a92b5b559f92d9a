package input

// This file words the library's remedies for the command line.

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/remedy"
)

// flagOf gives the flag for each option that the library's errors and notes name.
var flagOf = map[string]string{
	"Label": "--label", "ID": "--id", "Text": "--text", "Categorical": "--categorical", "Columns": "--columns",
	"Ignore": "--ignore", "Header": "--header", "LabelSeparator": "--label-separator", "LabelsFile": "--labels FILE",
	"PairsFile": "--pairs FILE", "PairsBase": "--first-row", "FillMissing": "--fill-missing",
	"Order": "--dates", "Group": "--group", "Time": "--time", "Encoder": "--encoder",
}

// OptionsToFlags puts flags in place of the options that an error or a note of the
// library names, so that Options.Header = "no" becomes --header no.
func OptionsToFlags(message string) string {
	var b strings.Builder
	for _, part := range remedy.Parse(message) {
		switch option := part.Option; {
		case option == nil || flagOf[option.Name] == "":
			b.WriteString(part.Text)
		case option.Name == "PairsBase" && option.Value == string(data.ZeroBased):
			b.WriteString("--first-row 0")
		case option.HasValue:
			b.WriteString(flagOf[option.Name] + " " + QuoteArgument(option.Value))
		default:
			b.WriteString(flagOf[option.Name])
		}
	}
	return b.String()
}

// QuoteArgument returns a flag's value as a user would type it: in quotes, unless it is one plain word.
func QuoteArgument(value string) string {
	isSpecial := func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N) && !strings.ContainsRune("_.-", r) }
	if value == "" || strings.ContainsFunc(value, isSpecial) {
		return strconv.Quote(value)
	}
	return value
}
